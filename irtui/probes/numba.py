"""Numba's own passes. Its LLVM passes come from the llvmlite probe, as units below these."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import llvm, numba_constants, sources, spool
from .imports import after_import
from .patching import wrap

# Exceptions with which a pass ends or restarts its pipeline on purpose.
_CONTROL_FLOW = ("_EarlyPipelineCompletion", "ForceLiteralArg")
_units: dict[str, str] = {}


def install(compiler: ModuleType) -> None:
    wrap(sys.modules["numba.core.compiler_machinery"].PassManager, "_runPass", _run_pass)
    after_import("numba.core.caching", _bypass_cache)
    # What reaches LLVM outside any function of the user's is Numba's runtime.
    wrap(sys.modules["numba.core.codegen"].CPUCodeLibrary, "finalize", _in_library)
    wrap(sys.modules["numba.core.codegen"].CPUCodeLibrary, "add_llvm_module", _in_library)
    wrap(sys.modules["numba.core.codegen"].JITCodeLibrary, "_finalize_specific", _assemble)


def _bypass_cache(caching: ModuleType) -> None:
    """A hit runs no pass. The cache is neither read nor written, so it stays as it was."""
    with spool.guard("functions from Numba's cache are missing"):
        for name in ("load_overload", "save_overload", "flush"):
            wrap(caching.Cache, name, lambda *args: None)


def _run_pass(real: Callable[..., Any], manager: Any, index: int, pass_: Any, state: Any) -> Any:
    owner, saved, unit = llvm.owner, dict(vars(llvm.owner)), None
    with spool.guard("a Numba pass was not recorded"):
        function = state.func_id
        name, internal = function.func_qualname, _is_numbas(function.modname)
        owner.unit, owner.name, owner.is_internal = None, name, lambda module: True
        if spool.is_wanted(name) and spool.wait_for_room():
            sources.report(function.filename)
            key = _unit_for(function.unique_name, index, saved.get("unit"))
            before = _snapshot(state)
            spool.emit(
                "enter", unit=key, title=name, internal=internal, name=pass_.name(), **before
            )
            unit = owner.unit = key
            owner.is_internal = lambda module: internal or not _is_of(name, module)

    dumps, start, error = owner.dumps, time.perf_counter(), None
    try:
        return real(manager, index, pass_, state)
    except BaseException as raised:
        if type(raised).__name__ not in _CONTROL_FLOW:
            error = spool.describe(raised)
        raise
    finally:
        seconds = time.perf_counter() - start if owner.dumps == dumps else None
        dumps = owner.dumps + 1  # the pass around this one has paid for these snapshots
        vars(owner).clear()
        vars(owner).update(saved, dumps=dumps)
        if unit and error:
            spool.emit("fail", unit=unit, error=error)
        elif unit:
            after: dict[str, Any] = {"ir": "numba", "text": None}
            with spool.guard("a Numba pass lacks its result"):
                after = _snapshot(state)
            spool.emit("leave", unit=unit, seconds=seconds, **after)


def _unit_for(function: str, index: int, enclosing: str | None) -> str:
    """A pipeline that starts again on the same function, as for object mode, is a new unit."""
    if function not in _units or (index == 0 and _units[function] != enclosing):
        _units[function] = spool.new_key()
    return _units[function]


def _in_library(real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    owner = llvm.owner
    if "is_internal" in vars(owner):
        return real(*args, **kwargs)
    owner.is_internal = lambda module: True
    try:
        return real(*args, **kwargs)
    finally:
        del owner.is_internal


def _assemble(real: Callable[..., Any], library: Any) -> None:
    unit = assembly = None
    with spool.guard("a Numba function lacks its assembly"):
        unit = llvm.unit_of(library._final_module)
        if unit and not unit["internal"]:
            with llvm.unrecorded():  # from a copy, since generating code rewrites the module
                assembly = library._codegen._tm.emit_assembly(library._final_module.clone())
    real(library)
    if unit and assembly:
        spool.emit("lowered", unit=unit["unit"], ir="asm", text=assembly)


def _snapshot(state: Any) -> dict[str, Any]:
    if state.func_ir is None:
        return {"ir": "text", "text": (state.bc.dump() if state.bc else "") + "\n"}
    return {"ir": "numba", "text": numba_constants.dump(state.func_ir)}


def _is_numbas(module: str | None) -> bool:
    """Numba also compiles helpers that it generates with `exec`, and these have no module."""
    return not module or module.partition(".")[0] in ("numba", "<dynamic>")


def _is_of(function: str, module: str) -> bool:
    """Numba names a function's modules after it. The others hold wrappers."""
    return module.partition("$")[0].rpartition(".")[2] == function.rpartition(".")[2]
