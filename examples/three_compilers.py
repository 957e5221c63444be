"""One small program for each of XLA, TVM and LLVM, in one process."""

import runpy
from pathlib import Path

for example in ("xla/attention.py", "tvm/tir_matmul.py", "llvm/llvmlite_sum.py"):
    runpy.run_path(str(Path(__file__).parent / example), run_name="__main__")
