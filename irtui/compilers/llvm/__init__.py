"""LLVM: llvmlite, opt, llc, clang and rustc, and their logs."""
