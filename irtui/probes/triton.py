"""Triton: a unit per kernel, with its MLIR passes, LLVM IR, and PTX or AMDGPU assembly."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from . import sources, spool
from .logs import call_logged
from .patching import wrap
from .rehearsal import Step

_TEXT_STAGES = {"llir": "llvm", "ptx": "ptx", "amdgcn": "asm"}


class _Thread(threading.local):
    unit: dict[str, Any] | None = None  # of the stage that is running


_thread = _Thread()


def install(compiler: ModuleType) -> None:
    wrap(compiler, "make_backend", _make_backend)
    wrap(compiler.ir.pass_manager, "run", _run_passes)
    wrap(compiler, "get_cache_manager", _without_hits)


def _without_hits(real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A hit runs no pass, so it is hidden. The entry that it found is left as it was."""
    cache = real(*args, **kwargs)
    entry: dict[str, str] = {}  # the path of each file, by its name

    def get_group(look_up: Callable[..., Any], name: str) -> None:
        entry.update(look_up(name) or {})

    def put(write: Callable[..., Any], data: Any, name: str, *rest: Any) -> Any:
        return entry.get(name) or write(data, name, *rest)

    with spool.guard("kernels from Triton's cache are missing"):
        wrap(cache, "put", put)
        wrap(cache, "put_group", lambda write, name, files: entry or write(name, files))
        wrap(cache, "get_group", get_group)
    return cache


def _make_backend(real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    backend = real(*args, **kwargs)
    with spool.guard("a Triton kernel was not recorded"):
        wrap(backend, "add_stages", _add_stages)
    return backend


def _add_stages(
    real: Callable[..., Any], stages: dict[str, Any], /, *args: Any, **kwargs: Any
) -> None:
    real(stages, *args, **kwargs)
    unit = {"unit": spool.new_key(), "name": "", "parent": None, "internal": False}
    for name, stage in stages.items():
        stages[name] = partial(_run_stage, unit, name, stage)


def _run_stage(
    unit: dict[str, Any], name: str, stage: Callable[..., Any], source: Any, metadata: Any
) -> Any:
    with spool.guard("a Triton stage was not recorded"):
        if not unit["name"]:
            kernel = re.search(r"func (?:public )?@(\w+)", str(source))
            unit["name"] = kernel[1] if kernel else "kernel"
            sources.report()
        _thread.unit = unit if spool.is_wanted(unit["name"]) else None
    try:
        result = stage(source, metadata)
    finally:
        _thread.unit = None
    if name in _TEXT_STAGES and spool.is_wanted(unit["name"]):
        spool.emit("lowered", unit=unit["unit"], ir=_TEXT_STAGES[name], text=str(result))
    return result


def _run_passes(real: Callable[..., Any], manager: Any, module: Any, /, *args: Any) -> Any:
    call = partial(real, manager, module, *args)
    if _thread.unit is None or not spool.wait_for_room():
        return call()

    def steps() -> list[Step]:
        if os.environ.get("MLIR_ENABLE_DUMP") == "1" and not os.environ.get("MLIR_DUMP_PATH"):
            return [call]  # the script has asked for the same dumps, and gets them too
        return [
            partial(os.putenv, "MLIR_ENABLE_DUMP", "1"),
            partial(os.unsetenv, "MLIR_DUMP_PATH"),
            manager.enable_debug,
            call,
        ]

    # Triton prints only before passes. They edit in place, so the module is the last one's after.
    return call_logged(call, steps, _thread.unit, "mlir", partial(str, module))
