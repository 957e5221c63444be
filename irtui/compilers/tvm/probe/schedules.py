"""Schedule primitives, which change a module without being passes."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ....probing import spool
from ....probing.imports import after_import
from ....probing.patching import wrap
from .events import Scheduled, Scheduling
from .recorder import Recorder

_NOT_PRIMITIVES = (
    "_",
    "get",
    "sample",
    "can_",
    "show",
    "copy",
    "seed",
    "fork_seed",
    "work_on",
    "remove_rv",
    "enter_postproc",
)


def install(recorder: Recorder) -> None:
    inside = threading.local()

    def primitive(real: Callable[..., Any], schedule: Any, /, *args: Any, **kwargs: Any) -> Any:
        # A pass that schedules, as dlight does, makes hundreds of these calls.
        if recorder.depth or getattr(inside, "primitive", False) or not spool.wait_for_room():
            return real(schedule, *args, **kwargs)
        is_reported = recorder.report(Scheduling, schedule.mod)
        inside.primitive = True
        try:
            result = real(schedule, *args, **kwargs)
        finally:
            inside.primitive = False
        if is_reported:
            recorder.report(Scheduled, schedule.mod, real.__name__)
        return result

    def wrap_primitives(module: ModuleType) -> None:
        with spool.guard("TVM's schedule primitives were not recorded"):
            for name, member in list(vars(module.Schedule).items()):
                if inspect.isfunction(member) and not name.startswith(_NOT_PRIMITIVES):
                    wrap(module.Schedule, name, primitive)

    for name in ("tvm.s_tir.schedule", "tvm.tir.schedule"):
        after_import(name, wrap_primitives)
