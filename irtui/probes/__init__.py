"""Hooks that run inside the user's process, and write what its compilers do to a spool.

They use only the standard library and the compiler that the script itself imported, and run on
Python 3.9. Under `irtui script.py` the package is loaded as `_irtui_probes`, so imports within it
are relative.
"""

from __future__ import annotations

from functools import partial
from importlib import import_module
from types import ModuleType

from . import spool
from .imports import after_import

# A module of a compiler: the name of that compiler, and the probe to install once it has run.
_PROBES = {
    "jax._src.compiler": ("jax", "xla"),
    "llvmlite.binding": ("llvmlite", "llvm"),
    "numba.core.compiler": ("numba", "numba"),
    "tensorflow": ("tensorflow", "tensorflow"),
    "triton.compiler.compiler": ("triton", "triton"),
    "tvm": ("tvm", "tvm"),
}
_installed: set[str] = set()


def install() -> None:
    """Probe each compiler, now if it is imported, and otherwise as soon as it is."""
    for module, (compiler, probe) in _PROBES.items():
        after_import(module, partial(_install_one, compiler, probe))


def _install_one(compiler: str, probe: str, module: ModuleType) -> None:
    with spool.guard(f"nothing that {compiler} compiled was recorded"):
        spool.emit("imported", compiler=compiler)
        if probe not in _installed:
            _installed.add(probe)
            import_module(f".{probe}", __name__).install(module)
