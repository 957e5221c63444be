"""Passes that run other passes, and which of them is credited with each change.

If the passes inside one change nothing, its diff is its own work. If they do, it spans them, and
its own work is listed among them in steps that bear its name. Either way a change counts once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irtui.model import Kind, Run, Sink
from irtui.reading.notes import OWN_WORK


@dataclass(eq=False)
class OpenPass:
    """A pass or pipeline that has begun and not ended."""

    run: Run
    is_busy: bool = False  # whether something inside it has changed the IR

    @property
    def spans(self) -> bool:
        """Whether other rows show what it did."""
        return self.is_busy or self.run.kind is Kind.GROUP


class _Held(NamedTuple):
    run: Run
    owner: OpenPass | None  # the pass whose own work this is, if any


def pipeline_of(around: Sequence[OpenPass]) -> tuple[str, ...]:
    return tuple(outer.run.name for outer in around)


def mark_busy(around: Sequence[OpenPass]) -> None:
    for outer in around:
        outer.is_busy = True


class Nesting:
    """Passes runs on to a sink, in order. `around` is the open passes, outermost first.

    A step of own work is held back, with all that follows it, until its pass is busy. If the pass
    ends first, the step is dropped, since the pass's own diff shows the change.
    """

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._held: list[_Held] = []

    def add(self, run: Run, around: Sequence[OpenPass]) -> None:
        if not run.spans and run.after and run.before != run.after:
            mark_busy(around)
        self._held.append(_Held(run, None))
        self._release()

    def add_own_work(self, step: Run, around: Sequence[OpenPass]) -> None:
        """Credit a change to the innermost open pass."""
        owner = around[-1]
        step.name, step.explanation = owner.run.name, OWN_WORK
        self._held.append(_Held(step, owner))
        self._release()

    def end(self, ended: OpenPass) -> Run:
        """Returns its run, for the caller to complete and add."""
        self._held = [held for held in self._held if held.owner is not ended]
        self._release()
        ended.run.spans = ended.spans
        return ended.run

    def _release(self) -> None:
        if all(owner is None or owner.is_busy for _, owner in self._held):
            for run, _ in self._held:
                self._sink.add(run)
            self._held.clear()
