"""Turns "a pass began, a pass ended" into runs, so that no change falls between them."""

from dataclasses import dataclass

from irtui.model import Kind, Run, Sink, Snapshot, Status, Unit
from irtui.reading.notes import OWN_WORK, UNACCOUNTED

INPUT = "input"
BETWEEN_PASSES = "between passes"


def input_step(unit: Unit, first: Snapshot) -> Run:
    return Run(unit, INPUT, first.ir, Snapshot(first.ir, ""), first, Kind.STEP)


@dataclass(eq=False)
class _Frame:
    """A pass or pipeline that has begun and not ended."""

    name: str
    kind: Kind
    before: Snapshot | None
    scope: str | None
    busy: bool = False  # whether something inside it has changed the IR


class Timeline:
    """The history of one unit whose every snapshot is the whole of its IR.

    A pass may run others inside itself. If they change nothing, its diff is its own work. If they
    do, it spans them, and its own work is listed among them in steps that bear its name.
    """

    def __init__(self, sink: Sink, unit: Unit, ir: str) -> None:
        self.unit = unit
        self.current: Snapshot | None = None  # None before the first IR, or when it is unknown
        self._sink = sink
        self._ir = ir
        self._started = False
        self._frames: list[_Frame] = []
        # Runs that wait to learn if the pass around them is busy, each with the frame it is the
        # own work of.
        self._held: list[tuple[Run, _Frame | None]] = []

    @property
    def depth(self) -> int:
        return len(self._frames)

    def reach(
        self, now: Snapshot, name: str = BETWEEN_PASSES, note: str | None = UNACCOUNTED
    ) -> None:
        """The IR is `now`. If that is news, add a step."""
        self._ir = now.ir
        inside = self._frames[-1] if self._frames else None
        if not self._started:
            self._emit(input_step(self.unit, now))
        elif self.current is None:
            self._emit(self._run(name, None, now, Kind.STEP))
        elif now == self.current:
            return
        elif inside and inside.kind is Kind.PASS and now.ir == self.current.ir:
            self._emit(self._run(inside.name, self.current, now, Kind.STEP, OWN_WORK), inside)
        else:
            self._emit(self._run(name, self.current, now, Kind.STEP, note))
        self.current = now

    def resume(self, now: Snapshot | None) -> None:
        """Another reader has told the unit's story, and it ends at `now`."""
        self.current = now
        self._started |= now is not None

    def step(self, name: str, after: Snapshot, note: str | None = None) -> None:
        """A known change outside any pass, such as a lowering. It is a row even if a no-op."""
        self._emit(self._run(name, self.current, after, Kind.STEP, note))
        self.current, self._ir = after, after.ir

    def detail(self, within: str, name: str, before: Snapshot | None, after: Snapshot) -> None:
        """A part of a pass, whose own row will show this change too."""
        run = self._run(name, before, after, Kind.STEP)
        run.pipeline, run.spans = (*run.pipeline, within), True
        self._emit(run)

    def enter(self, name: str, kind: Kind = Kind.PASS, scope: str | None = None) -> None:
        self._frames.append(_Frame(name, kind, self.current, scope))

    def leave(
        self, after: Snapshot | None, seconds: float | None = None, note: str | None = None
    ) -> None:
        frame = self._frames[-1]
        if after is not None and (frame.busy or frame.kind is Kind.GROUP):
            self.reach(after)
        run = self._close(after, note)
        run.seconds = seconds
        self._emit(run)
        self.current = after
        self._ir = run.ir

    def drop(self) -> None:
        """End a pipeline that the compiler does not report as a run of its own."""
        self._frames.pop()
        self._release()

    def fail(self, message: str, depth: int = 0, is_culprit: bool = True) -> None:
        """The innermost pass failed, or one that it ran did, which ended all down to `depth`."""
        while self.depth > depth:
            run = self._close(None, "It did not finish, since a pass inside it failed.")
            if is_culprit:
                run.kind, run.status, run.spans = Kind.PASS, Status.FAILED, False
                run.error, run.explanation = message, None
            self._emit(run)
            is_culprit = False

    def _close(self, after: Snapshot | None, note: str | None) -> Run:
        frame = self._frames.pop()
        self._held = [(run, owner) for run, owner in self._held if owner is not frame]
        run = self._run(frame.name, frame.before, after, frame.kind, note)
        run.scope, run.spans = frame.scope, frame.busy or frame.kind is Kind.GROUP
        return run

    def _run(
        self,
        name: str,
        before: Snapshot | None,
        after: Snapshot | None,
        kind: Kind,
        note: str | None = None,
    ) -> Run:
        pipeline = tuple(frame.name for frame in self._frames)
        ir = after.ir if after else self._ir
        return Run(self.unit, name, ir, before, after, kind, pipeline, explanation=note)

    def _emit(self, run: Run, own_work_of: _Frame | None = None) -> None:
        self._started = True
        self._held.append((run, own_work_of))
        if own_work_of is None and not run.spans and run.after and run.before != run.after:
            for frame in self._frames:
                frame.busy = True
        self._release()

    def _release(self) -> None:
        if not any(owner and not owner.busy for _, owner in self._held):
            for run, _ in self._held:
                self._sink.add(run)
            self._held.clear()
