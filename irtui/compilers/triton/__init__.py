"""Triton, which builds on MLIR."""
