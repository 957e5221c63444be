"""Reads what LLVM prints about its passes, with any of its printing flags."""

from irtui.readers.llvm.log import LlvmLog

__all__ = ["LlvmLog"]
