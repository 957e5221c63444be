"""Reads TVM's passes: live from the probe, or from what TVM's own instruments print."""

from irtui.compilers.tvm.reader.builds import TvmBuilds

__all__ = ["TvmBuilds"]
