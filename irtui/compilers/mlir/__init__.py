"""MLIR: mlir-opt and the drivers that are built like it, and their logs."""
