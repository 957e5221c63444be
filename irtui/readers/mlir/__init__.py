"""Reads what MLIR's pass manager prints, in any tool that is built on it."""

from irtui.readers.mlir.dumps import is_banner
from irtui.readers.mlir.log import MlirLog

__all__ = ["MlirLog", "is_banner"]
