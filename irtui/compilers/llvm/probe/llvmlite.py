"""LLVM, through llvmlite. Each call that runs passes is rehearsed first, with printing on."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from ....probing import spool
from ....probing.events import Note
from ....probing.logs import call_logged
from ....probing.rehearsal import Step, native
from .events import Timed
from .flags import CHANGES, EVERY_PASS, LOOP_INPUTS, REMARKS
from .hooks import hook, unhooked
from .legacy import Twins
from .owners import unit_for

# LLVM prints the whole module around each module pass, and at the start does so a byte at a time.
# With more elements than this in its globals, it is told to print only the functions that change.
_MOST_ELEMENTS = 250_000
_ORC = "llvmlite's ORC JIT runs constructors as it links, so its machine passes are not recorded."


class _Probe:
    """Its public methods stand in for llvmlite's C functions, and run under llvmlite's lock."""

    def __init__(self, binding: ModuleType) -> None:
        self._binding = binding
        self._lib = binding.ffi.lib
        # Up to llvmlite 0.44 there is a legacy pass manager, which ignores -print-changed.
        self._twins = Twins(binding) if hasattr(binding, "passmanagers") else None

    def run(self, real: Any, manager: Any, ir: Any, builder: Any) -> Any:
        if spool.held_back("llvm") is not None:
            # A builder that is used again would count each pass once more, and may crash.
            builder = type(builder)(builder._tm, builder._pto)
        call = partial(real, manager, ir, builder)
        return self._on_ir(ir, call, lambda: [native(real, manager, ir, builder)], builder)

    def run_legacy(self, run: str, real: Any, manager: Any, ir: Any, *remarks: Any) -> Any:
        """`run` names the variant of the function that writes no file of remarks."""

        def steps() -> list[Step]:
            assert self._twins
            return [native(unhooked(self._lib, run), self._twins.of(manager), ir)]

        return self._on_ir(ir, partial(real, manager, ir, *remarks), steps)

    def emit(self, real: Any, *args: Any) -> Any:
        return self._logged([args[1]], partial(real, *args), lambda: [native(real, *args)])

    def jit(self, real: Any, engine: Any, *args: Any) -> Any:
        """An engine generates code for all its new modules, when it first needs any."""
        done = engine.__dict__.setdefault("_irtui_compiled", set())
        modules = [module for module in engine._modules if id(module) not in done]
        is_lookup = bool(args)
        finalize = unhooked(self._lib, "LLVMPY_FinalizeObject")

        def steps() -> list[Step]:
            # The copy must run none of the script's code: neither cache hooks nor constructors.
            no_cache = native(unhooked(self._lib, "LLVMPY_SetObjectCache"), engine, None)
            return [no_cache, native(real if is_lookup else finalize, engine, *args)]

        result = self._logged(modules, partial(real, engine, *args), steps)
        if real is finalize or (is_lookup and result and len(modules) == 1):
            done.update(map(id, modules))
        return result

    def forget(self, real: Any, engine: Any, module: Any, *rest: Any) -> Any:
        engine.__dict__.get("_irtui_compiled", set()).discard(id(module))
        return real(engine, module, *rest)

    def link(self, real: Any, *args: Any) -> Any:
        spool.emit(Note(_ORC))
        return real(*args)

    def _on_ir(
        self, ir: Any, call: Callable[[], Any], steps: Callable[[], list[Step]], builder: Any = None
    ) -> Any:
        if isinstance(ir, self._binding.ModuleRef):
            return self._logged([ir], call, steps, ir, builder)
        return call() if ir.is_declaration else self._logged([ir.module], call, steps, ir, builder)

    def _logged(
        self,
        modules: list[Any],
        call: Callable[[], Any],
        steps: Callable[[], list[Step]],
        result: Any = None,
        builder: Any = None,
    ) -> Any:
        """For a pipeline: `result` is what it works on, and `builder` its builder."""
        unit, first, only_functions = None, None, []
        with spool.guard("an LLVM run was not recorded"):
            if modules and spool.wait_for_room():
                unit = unit_for(modules)
            if unit and result is not None and _has_large_globals(modules[0]):
                only_functions = [f.name for f in modules[0].functions if not f.is_declaration]
                first = str(modules[0])
        if unit is None:
            return call()
        times: list[tuple[float, str | None]] = []
        returned = call_logged(
            partial(self._timed, call, builder, times) if spool.settings.get("time") else call,
            lambda: [*self._start_printing(only_functions), *steps()],
            unit,
            "llvm",
            None if result is None else partial(str, result),
            first,
        )
        for seconds, report in times:
            spool.emit(
                Timed(unit, "code generation" if result is None else "LLVM", seconds, report)
            )
        return returned

    def _start_printing(self, only_functions: list[str]) -> list[Step]:
        flags = [*(EVERY_PASS if self._twins else CHANGES), *REMARKS]
        if spool.settings.get("deep") is not None and not self._twins:
            flags.append(LOOP_INPUTS)
        if only_functions:
            flags = [flag + "=quiet" if flag == "-print-changed" else flag for flag in flags]
            flags.append("-filter-print-funcs=" + ",".join(only_functions))
        set_option = unhooked(self._lib, "LLVMPY_SetCommandLine")
        return [native(set_option, b"irtui", flag.encode()) for flag in flags]

    def _timed(
        self, call: Callable[[], Any], builder: Any, times: list[tuple[float, str | None]]
    ) -> Any:
        # A builder has one timer, which the script may be using. An old llvmlite has none.
        can_report = getattr(builder, "_time_passes_handler", "absent") is None
        if can_report:
            self._binding.set_option("irtui", "-time-passes-per-run")
            builder.start_pass_timing()
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        report = builder.finish_pass_timing() if can_report else None
        if can_report:
            builder._time_passes_handler = None
        times.append((seconds, report))
        return result


def _has_large_globals(module: Any) -> bool:
    kinds = (getattr(value, "global_value_type", None) for value in module.global_variables)
    return sum(_elements(kind) for kind in kinds if kind is not None) > _MOST_ELEMENTS


def _elements(kind: Any) -> int:
    if kind.is_array:
        count: int = kind.element_count
        return count * _elements(next(iter(kind.elements)))
    return sum(map(_elements, kind.elements)) if kind.is_struct else 1


def install(binding: ModuleType) -> None:
    probe, lib = _Probe(binding), binding.ffi.lib
    hooks: dict[str, Callable[..., Any]] = {
        "RunNewModulePassManager": probe.run,
        "RunNewFunctionPassManager": probe.run,
        "TargetMachineEmitToMemory": probe.emit,
        "FinalizeObject": probe.jit,
        "GetFunctionAddress": probe.jit,
        "GetGlobalValueAddress": probe.jit,
        "RunStaticConstructors": probe.jit,
        "RemoveModule": probe.forget,
        "LLJIT_Link": probe.link,
    }
    for name in ("RunPassManager", "RunFunctionPassManager"):
        hooks[name] = hooks[f"{name}WithRemarks"] = partial(probe.run_legacy, f"LLVMPY_{name}")
    for name, stand_in in hooks.items():
        if hasattr(lib, f"LLVMPY_{name}"):
            hook(lib, f"LLVMPY_{name}", stand_in)
    if (limit := spool.held_back("llvm")) is not None:
        binding.set_option("irtui", f"-opt-bisect-limit={limit}")
