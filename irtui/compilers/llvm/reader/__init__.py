"""Reads what LLVM prints about its passes, with any of its printing flags."""

from irtui.compilers.llvm.reader.log import LlvmLog

__all__ = ["LlvmLog"]
