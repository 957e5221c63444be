"""LLVM, through llvmlite. LLVM prints to stderr, so that goes to a file during each call."""

from __future__ import annotations

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from . import spool
from .llvm_flags import CHANGES, EVERY_PASS, LOOP_INPUTS, REMARKS
from .native_stderr import native_stderr_to
from .patching import wrap


class Owner(threading.local):
    """What a front end knows of the modules that are being compiled on this thread."""

    unit: str | None = None
    name = ""
    is_internal: Callable[[str], bool] = staticmethod(lambda module_name: False)
    is_recorded = True
    dumps = 0  # counts calls that printed, whose time is therefore inflated


owner = Owner()


def unit_of(module: Any) -> dict[str, Any] | None:
    """How irtui was told of a module, if it has been."""
    identity, unit = getattr(module, "_irtui_unit", (None, None))
    return unit if identity is spool.identity() else None


@contextmanager
def unrecorded() -> Iterator[None]:
    owner.is_recorded = False
    try:
        yield
    finally:
        owner.is_recorded = True


class _Probe:
    def __init__(self, binding: ModuleType) -> None:
        self._binding = binding
        self._is_printing = False
        # Up to llvmlite 0.44 there is a legacy pass manager, which ignores -print-changed.
        self.is_legacy = hasattr(binding, "passmanagers")

    def run(self, real: Callable[..., Any], manager: Any, ir: Any, *rest: Any, **named: Any) -> Any:
        module = ir if isinstance(ir, self._binding.ModuleRef) else ir.module
        if module is not ir and ir.is_declaration:
            return real(manager, ir, *rest, **named)
        if not real.__module__.endswith("newpassmanagers"):
            return self._call([module], partial(real, manager, ir, *rest, **named), ir)
        builder = self._unused(*rest, **named)
        return self._call([module], partial(real, manager, ir, builder), ir, builder)

    def emit(self, real: Callable[..., Any], machine: Any, module: Any) -> Any:
        return self._call([module], partial(real, machine, module))

    def jit(self, real: Callable[..., Any], engine: Any, *args: Any, **kwargs: Any) -> Any:
        """An engine generates code for all its new modules, when it first needs any."""
        done = engine.__dict__.setdefault("_irtui_compiled", set())
        modules = [module for module in engine._modules if id(module) not in done]
        if not modules:
            return real(engine, *args, **kwargs)
        result = self._call(modules, partial(real, engine, *args, **kwargs))
        if real.__name__ == "finalize_object" or (result and len(modules) == 1):
            done.update(map(id, modules))
        return result

    def forget(self, real: Callable[..., Any], engine: Any, module: Any) -> Any:
        engine.__dict__.get("_irtui_compiled", set()).discard(id(module))
        return real(engine, module)

    def _unused(self, pb: Any) -> Any:
        """Each run leaves callbacks in its builder that point into a dead stack frame.

        With printing on they are called again by the next run, and crash it.
        """
        if pb.__dict__.get("_irtui_used"):
            timer, pb = getattr(pb, "_time_passes_handler", None), type(pb)(pb._tm, pb._pto)
            if timer:
                self._binding.ffi.lib.LLVMPY_EnableTimePasses(pb, timer)
        pb._irtui_used = True
        return pb

    def _call(
        self, modules: list[Any], call: Callable[[], Any], result: Any = None, builder: Any = None
    ) -> Any:
        """For a pipeline: `result` is what it works on, and `builder` its builder."""
        with ExitStack() as stack:
            path = None
            with spool.guard("an LLVM run was not recorded"):
                # llvmlite's lock keeps other threads out of LLVM, and so out of the log.
                stack.enter_context(self._binding.ffi.lib._lock)
                unit = self._unit(modules) if spool.is_recording() and owner.is_recorded else None
                if unit:
                    path = spool.new_path(".log")
                    open(path, "x").close()
                    owner.dumps += 1
                    spool.emit("log", path=path, **unit)
                    stack.callback(self._end_log, path, result)
                if unit and path and spool.settings.get("time") and not self._is_printing:
                    self._print_in_a_fork(path, call)
                    call = partial(
                        self._timed,
                        path,
                        call,
                        builder,
                        "code generation" if result is None else "LLVM",
                    )
                elif path:
                    stack.enter_context(native_stderr_to(path))
                    self.start_printing()
                elif self._is_printing:  # LLVM has no switch that turns printing off again
                    stack.enter_context(native_stderr_to(os.devnull))
            return call()

    def start_printing(self) -> None:
        if not self._is_printing:
            self._is_printing = True
            flags = [*(EVERY_PASS if self.is_legacy else CHANGES), *REMARKS]
            if spool.settings.get("deep") is not None and not self.is_legacy:
                flags.append(LOOP_INPUTS)
            if spool.settings.get("llvm_limit") is not None:
                flags.append(f"-opt-bisect-limit={spool.settings['llvm_limit']}")
            for flag in flags:
                self._binding.set_option("irtui", flag)

    def _end_log(self, path: str, result: Any) -> None:
        with spool.guard("the end of an LLVM run was not recorded"):
            final = None if result is None else str(result)
            spool.emit("log-end", path=path, ir="llvm", final=final, error=None)

    def _print_in_a_fork(self, path: str, call: Callable[[], Any]) -> None:
        """Printing inflates times and cannot be undone, so a copy of the process does it."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about threads, which the copy will not need
            child = os.fork()
        if child == 0:
            try:
                os.dup2(os.open(path, os.O_WRONLY), 2)
                self.start_printing()
                call()
            finally:
                os._exit(0)
        os.waitpid(child, 0)

    def _timed(self, path: str, call: Callable[[], Any], builder: Any, stage: str) -> Any:
        can_report = not getattr(builder, "_time_passes_handler", True)
        if can_report:
            self._binding.set_option("irtui", "-time-passes-per-run")
            builder.start_pass_timing()
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        report = builder.finish_pass_timing() if can_report else None
        if can_report:
            builder._time_passes_handler = None
        spool.emit("log-times", path=path, stage=stage, seconds=seconds, report=report)
        return result

    def _unit(self, modules: list[Any]) -> dict[str, Any] | None:
        known = list(filter(None, map(unit_of, modules)))
        if len(known) == 1 and (len(modules) == 1 or "is_internal" in vars(owner)):
            return known[0]  # the others are the empty modules with which Numba makes its engine
        name = ", ".join(sorted(module.name.replace("<string>", "module") for module in modules))
        if not spool.is_wanted(name) and not (owner.unit and spool.is_wanted(owner.name)):
            return None
        internal = owner.is_internal(name)
        unit = {"unit": spool.new_key(), "name": name, "parent": owner.unit, "internal": internal}
        if len(modules) == 1:
            modules[0]._irtui_unit = spool.identity(), unit
        return unit


def install(binding: ModuleType) -> None:
    probe = _Probe(binding)
    patch = partial(wrap, always=True)  # LLVM goes on printing after a recording
    # Generating code prints too, so all of it must be wrapped before any printing is turned on.
    engine, machine = binding.ExecutionEngine, binding.TargetMachine
    for name in ("finalize_object", "get_function_address", "get_global_value_address"):
        patch(engine, name, probe.jit)
    patch(engine, "run_static_constructors", probe.jit)
    patch(engine, "remove_module", probe.forget)
    patch(machine, "emit_object", probe.emit)
    patch(machine, "emit_assembly", probe.emit)
    for name in ("newpassmanagers", "passmanagers"):
        for member in vars(getattr(binding, name, object)).values():
            if isinstance(member, type) and "run" in vars(member):
                patch(member, "run", probe.run)
    if probe.is_legacy and spool.is_recording():
        probe.start_printing()  # it decides what to print as each pass is added
