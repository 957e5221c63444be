"""Reads TVM's passes: live from the probe, or from what TVM's own instruments print."""

from irtui.readers.tvm.builds import TvmBuilds

__all__ = ["TvmBuilds"]
