"""Triton: a unit per kernel, with its MLIR passes, LLVM IR, and PTX or AMDGPU assembly."""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from . import spool
from .native_stderr import native_stderr_to
from .patching import wrap

_TEXT_STAGES = {"llir": "llvm", "ptx": "ptx", "amdgcn": "asm"}
_one_log_at_a_time = threading.RLock()


def install(compiler: ModuleType) -> None:
    wrap(compiler, "make_backend", _make_backend)
    wrap(compiler, "get_cache_manager", _empty_cache)


def _empty_cache(real: Callable[..., Any], key: str) -> Any:
    """A hit runs no pass. An absolute path as the key puts the entry outside the user's cache."""
    with spool.guard("kernels from Triton's cache are missing"):
        return sys.modules["triton.runtime.cache"].FileCacheManager(spool.new_path())
    return real(key)


def _make_backend(real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    backend = real(*args, **kwargs)
    with spool.guard("a Triton kernel was not recorded"):
        wrap(backend, "add_stages", _add_stages)
    return backend


def _add_stages(
    real: Callable[..., Any], stages: dict[str, Any], *args: Any, **kwargs: Any
) -> None:
    real(stages, *args, **kwargs)
    unit = {"unit": spool.new_key(), "name": "", "parent": None, "internal": False}
    for name, stage in stages.items():
        stages[name] = partial(_run_stage, unit, name, stage)


def _run_stage(
    unit: dict[str, Any], name: str, stage: Callable[..., Any], source: Any, metadata: Any
) -> Any:
    with ExitStack() as stack:
        with spool.guard("a Triton stage was not recorded"):
            if not isinstance(source, (str, bytes)):
                kernel = re.search(r"func (?:public )?@(\w+)", str(source))
                unit["name"] = unit["name"] or (kernel[1] if kernel else "kernel")
                if spool.is_wanted(unit["name"]):
                    stack.enter_context(_logging_passes(unit, source))
        result = stage(source, metadata)
    if name in _TEXT_STAGES and spool.is_wanted(unit["name"]):
        spool.emit("lowered", unit=unit["unit"], ir=_TEXT_STAGES[name], text=str(result))
    return result


@contextmanager
def _logging_passes(unit: dict[str, Any], module: Any) -> Iterator[None]:
    path, error = spool.new_path(".log"), None
    with _one_log_at_a_time, native_stderr_to(path):
        saved = dict.fromkeys(("MLIR_ENABLE_DUMP", "MLIR_DUMP_PATH"))
        for variable in saved:
            saved[variable] = os.environ.pop(variable, None)
        os.environ["MLIR_ENABLE_DUMP"] = "1"
        spool.emit("log", path=path, **unit)
        try:
            yield
        except BaseException as raised:
            error = spool.describe(raised)
            raise
        finally:
            del os.environ["MLIR_ENABLE_DUMP"]
            os.environ.update({key: value for key, value in saved.items() if value is not None})
            # Triton prints only before passes. They edit in place, so this is the last after.
            final = None if error else str(module)
            spool.emit("log-end", path=path, ir="mlir", final=final, error=error)
