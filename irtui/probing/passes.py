"""Reports the passes of a compiler whose passes can be wrapped in Python.

with passes.running(name, program, title=program.name) as run:
    run.result = real(name, program)
"""

from __future__ import annotations

import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from . import sources, spool
from .events import Ir, PassBegan, PassEnded, PassFailed, UnitKey

# Programs that a later pass may still take up.
_REMEMBERED = 256


class _Thread(threading.local):
    dumps = 0  # how often it has printed IR, which inflates the time of any pass around that


_thread = _Thread()


def spoil_times() -> None:
    """The passes that are running on this thread have just paid for a dump."""
    _thread.dumps += 1


class _Unit:
    def __init__(self, key: UnitKey) -> None:
        self.key = key
        self.recording = spool.identity()
        self.thread: int | None = None  # the one that is running its passes
        self.depth = 0
        self.last_error: int | None = None  # the id of the exception that is on its way out


class Passes:
    """A pass belongs to the unit whose program it takes up, and any other program begins a unit.

    Programs are told apart by identity and never by name. One that another thread is working on
    begins a unit of its own.
    """

    def __init__(self, compiler: str, snapshot: Callable[[Any], Ir] | None = None) -> None:
        """`snapshot` prints a program, unless `running` is given another way to."""
        self._compiler = compiler
        self._snapshot = snapshot
        self._lock = threading.RLock()
        self._units: OrderedDict[int, tuple[Callable[[], Any], _Unit]] = OrderedDict()

    def running(
        self,
        name: str,
        program: Any,
        *,
        title: str,
        internal: bool = False,
        starts_anew: bool = False,
        snapshot: Callable[[Any], Ir] | None = None,
        is_failure: Callable[[BaseException], bool] = lambda error: True,
    ) -> Run:
        """A context in which a pass runs. Nothing that goes wrong in here reaches the script.

        `title` and `internal` describe a new unit. With `starts_anew`, a program that is not inside
        a pass begins one in any case. `is_failure` may excuse exceptions that steer a pipeline.
        """
        run = Run(self, program, snapshot or self._snapshot, is_failure)
        with spool.guard(f"a pass of {title} was not recorded"):
            if spool.is_wanted(title) and spool.wait_for_room():
                before = run.print(program)
                sources.report()
                run.begin(self._take_up(program, title, internal, starts_anew), name, before)
        return run

    def _take_up(self, program: Any, title: str, internal: bool, starts_anew: bool) -> _Unit:
        thread = threading.get_ident()
        with self._lock:
            reference, unit = self._units.get(id(program), (lambda: None, None))
            if unit and reference() is program and unit.recording is spool.identity():
                goes_on = unit.thread == thread if unit.depth else not starts_anew
            else:
                goes_on = False
            if unit is None or not goes_on:
                unit = _Unit(UnitKey(spool.new_key(), self._compiler, title, None, internal))
            unit.thread, unit.depth, unit.last_error = thread, unit.depth + 1, None
            self._remember(program, unit)
        return unit

    def hand_on(self, unit: _Unit, program: Any, result: Any) -> None:
        """The unit goes on with `result`. Another pass on `program` would be another history."""
        with self._lock:
            unit.depth -= 1
            if self._units.get(id(program), (None, None))[1] is unit:
                del self._units[id(program)]
            self._remember(result, unit)

    def _remember(self, program: Any, unit: _Unit) -> None:
        try:
            reference: Callable[[], Any] = weakref.ref(program)
        except TypeError:  # such as a string, which must be held so that its id is not reused
            reference = lambda: program  # noqa: E731
        self._units[id(program)] = reference, unit
        self._units.move_to_end(id(program))
        if len(self._units) > _REMEMBERED:
            self._units.popitem(last=False)


class Run:
    """Set `result` if the pass returns a new program, and leave it if the pass works in place."""

    def __init__(
        self,
        passes: Passes,
        program: Any,
        snapshot: Callable[[Any], Ir] | None,
        is_failure: Callable[[BaseException], bool],
    ) -> None:
        self.result = program
        self._passes = passes
        self._program = program
        self._snapshot = snapshot
        self._is_failure = is_failure
        self._unit: _Unit | None = None
        self._dumps = 0
        self._start = 0.0

    @property
    def unit(self) -> UnitKey | None:
        """None if the pass is not being recorded."""
        return self._unit.key if self._unit else None

    def print(self, program: Any) -> Ir:
        assert self._snapshot, "Passes needs a way to print a program"
        spoil_times()
        return self._snapshot(program)

    def begin(self, unit: _Unit, name: str, before: Ir) -> None:
        spool.emit(PassBegan(unit.key, name, before))
        self._unit, self._dumps, self._start = unit, _thread.dumps, time.perf_counter()

    def __enter__(self) -> Run:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        unit = self._unit
        if unit is None or unit.recording is not spool.identity():  # as in a forked child
            return
        seconds = time.perf_counter() - self._start if _thread.dumps == self._dumps else None
        if error is not None and self._is_failure(error):
            is_culprit, unit.last_error = unit.last_error != id(error), id(error)
            spool.emit(PassFailed(unit.key, spool.describe(error), is_culprit))
        else:
            after = None
            with spool.guard(f"a pass of {unit.key.name} lacks its result"):
                after = self.print(self.result)
            spool.emit(PassEnded(unit.key, after, seconds))
        self._passes.hand_on(unit, self._program, self.result)
