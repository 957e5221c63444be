"""LLVM's legacy pass manager decides what to print as each pass is added, and not as it runs.

So each manager gets a twin, which is built with printing on and is run only in a rehearsal. Its
builder needs a twin too, since filling a manager uses up the builder's inliner.
"""

from __future__ import annotations

import ctypes
from types import ModuleType
from typing import Any

from .flags import EVERY_PASS
from .hooks import hook, unhooked


class Twins:
    def __init__(self, binding: ModuleType) -> None:
        self._lib = lib = binding.ffi.lib
        self._kinds = (binding.ffi.LLVMPassManagerRef, binding.ffi.LLVMPassManagerBuilderRef)
        self._twins: dict[int | None, Any] = {}  # by the address of the original
        for name, function in list(lib._fntab.items()):
            if function.restype in self._kinds:
                hook(lib, name, self._create)
            elif self._is_shared(name, function):
                hook(lib, name, self._repeat, always=True)

    def of(self, manager: Any) -> Any:
        twin = self._twins.get(_address(manager))
        if twin is None:
            raise LookupError("its pass manager was made before recording began")
        return twin

    def _is_shared(self, name: str, function: Any) -> bool:
        """Whether a function acts on a manager or a builder, and runs no pass."""
        takes_one = any(kind in self._kinds for kind in function.argtypes or ())
        runs = ("LLVMPY_Run", "LLVMPY_InitializeFunction", "LLVMPY_FinalizeFunction")
        return takes_one and not name.startswith(runs)

    def _create(self, real: Any, *args: Any) -> Any:
        original = real(*args)
        self._twins[_address(original)] = real(*args)
        return original

    def _repeat(self, real: Any, *args: Any) -> Any:
        originals = {
            index: _address(args[index])
            for index, kind in enumerate(real.argtypes)
            if kind in self._kinds
        }
        has_twins = all(address in self._twins for address in originals.values())
        if has_twins:
            twin_args = list(args)
            for index, address in originals.items():
                twin_args[index] = self._twins[address]
            self._set_printing("true")
            try:
                real(*twin_args)
            finally:
                self._set_printing("false")
        if not has_twins or "Dispose" in real.__name__:
            for address in originals.values():
                self._twins.pop(address, None)
        return real(*args)

    def _set_printing(self, value: str) -> None:
        for flag in EVERY_PASS:
            unhooked(self._lib, "LLVMPY_SetCommandLine")(b"irtui", f"{flag}={value}".encode())


def _address(reference: Any) -> int | None:
    return ctypes.cast(reference, ctypes.c_void_p).value
