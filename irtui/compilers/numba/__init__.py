"""Numba, which builds on LLVM."""
