"""Pairs the numbered snapshots of one XLA module into passes.

Neighbouring files do not make a pass: pipelines nest, repeat, and run inside other passes. And
unless every pass was dumped, a file's neighbour may be many passes away.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from irtui.model import Kind, Snapshot
from irtui.reading.notes import NO_BEFORE
from irtui.reading.timeline import Timeline

_START, _END = "pipeline-start", "pipeline-end"
_FILE_NAME = re.compile(
    r"module_\d+\.(?:.+\.)?(\d{4,})\.([^.]+)\.(?:after_([^.]+))?\.?(?:before_([^.]+))?\.txt"
)


class Mark(NamedTuple):
    """Where a snapshot was taken, from its file name."""

    step: int
    pipeline: str
    after: str | None
    before: str | None

    @classmethod
    def of(cls, file_name: str) -> Self | None:
        found = _FILE_NAME.fullmatch(file_name)
        if not found or not (found[3] or found[4]):
            return None
        return cls(int(found[1]), found[2], found[3], found[4])

    @property
    def is_inside_a_pass(self) -> bool:
        return not (self.after and self.before)


@dataclass
class _Pipeline:
    name: str
    next_pass: str | None
    in_pass: bool = False  # whether its next pass has been entered, to run a pipeline of its own


def dumps_only_changes(marks: Sequence[Mark]) -> bool:
    """Whether these come from `--xla_dump_hlo_pass_re=.*`, which skips just the no-ops.

    Any other pattern dumps a pipeline's start only along with the pass that follows it.
    """
    first_pass: dict[str, str | None] = {}
    for mark in marks:
        if not mark.is_inside_a_pass:
            if first_pass.pop(mark.pipeline, mark.after) not in (mark.after, _END):
                return True
            if mark.after == _START:
                first_pass[mark.pipeline] = mark.before
    return sum(name != _END for name in first_pass.values()) > 2


class HloPasses:
    def __init__(self, timeline: Timeline, only_changes: bool = False) -> None:
        self._timeline = timeline
        self._only_changes = only_changes
        self._stack: list[_Pipeline] = []
        self._step = -1
        self._files_missing = False
        self._latest: Snapshot | None = None  # counting those from inside a pass

    def needs_later_marks(self, mark: Mark, later: Sequence[Mark]) -> bool:
        """Whether it is too early to tell if a pipeline that starts here is inside another."""
        top = self._stack[-1] if self._stack else None
        return (
            top is not None
            and mark.after == _START
            and top.next_pass not in (_END, mark.pipeline)
            and not any(other.pipeline == top.name for other in later)
        )

    def add(self, mark: Mark, snapshot: Snapshot, later: Sequence[Mark]) -> None:
        self._files_missing |= mark.step != self._step + 1
        self._step = mark.step
        if mark.is_inside_a_pass:
            name = mark.after or f"before_{mark.before}"
            self._timeline.detail(mark.pipeline, name, self._latest, snapshot)
        else:
            if mark.after == _START:
                self._start_pipeline(mark, snapshot, later)
            else:
                self._end_pass(mark, snapshot)
            self._stack[-1].next_pass = mark.before
            self._files_missing = False
        self._latest = snapshot

    def close(self, error: str | None) -> None:
        """With an error, blame the pass that was about to run at the last snapshot, if any."""
        while self._stack:
            top = self._stack[-1]
            if error is not None and top.next_pass not in (None, _END):
                if not top.in_pass:
                    self._timeline.enter(top.next_pass or "")
                self._timeline.fail(error, self._timeline.depth - 1)
                top.in_pass, error = False, None
            self._pop()

    def _start_pipeline(self, mark: Mark, snapshot: Snapshot, later: Sequence[Mark]) -> None:
        timeline, name = self._timeline, mark.pipeline
        resumes_after = None
        while self._stack and self._stack[-1].name != name:
            top = self._stack[-1]
            resumes_after = name if top.next_pass == name else _next_pass(top, later)
            if resumes_after:
                break
            self._pop()
        if resumes_after and resumes_after != name:
            top = self._stack[-1]
            runs_it = top.next_pass == resumes_after or (
                self._only_changes and not self._files_missing and snapshot != timeline.current
            )
            if runs_it and not top.in_pass:
                timeline.enter(resumes_after)
                top.in_pass = True
        if _gains_schedule(timeline.current, snapshot) and not resumes_after:
            timeline.reach(snapshot, "scheduling", "XLA orders the instructions outside any pass.")
        timeline.reach(snapshot)
        if not self._stack or self._stack[-1].name != name:  # else it is repeating to a fixed point
            timeline.enter(name, Kind.GROUP)
            self._stack.append(_Pipeline(name, None))

    def _end_pass(self, mark: Mark, snapshot: Snapshot) -> None:
        timeline, stack = self._timeline, self._stack
        while stack and stack[-1].name != mark.pipeline:
            parent = stack[-2] if len(stack) > 1 else None
            is_own_child = parent and parent.name == mark.pipeline and not parent.in_pass
            if is_own_child and stack[-1].name == mark.after:
                stack.pop()
                timeline.leave(snapshot)
                return
            self._pop()
        if not stack:
            timeline.enter(mark.pipeline, Kind.GROUP)
            stack.append(_Pipeline(mark.pipeline, None))
        top = stack[-1]
        if top.in_pass:
            top.in_pass = False
            timeline.leave(snapshot)
            return
        follows = top.next_pass == mark.after or (self._only_changes and top.next_pass is not None)
        if snapshot != timeline.current and (self._files_missing or not follows):
            timeline.current = None
        timeline.enter(mark.after or "")
        timeline.leave(snapshot, note=None if timeline.current else NO_BEFORE)

    def _pop(self) -> None:
        if self._stack.pop().in_pass:
            self._timeline.leave(None)
        self._timeline.drop()


def _next_pass(pipeline: _Pipeline, later: Sequence[Mark]) -> str | None:
    """The pass after which a pipeline is next dumped, or None if it is over."""
    if pipeline.next_pass == _END:
        return None
    marks = (m for m in later if m.pipeline == pipeline.name and not m.is_inside_a_pass)
    mark = next(marks, None)
    return mark.after if mark and mark.after != _START else None


def _gains_schedule(before: Snapshot | None, after: Snapshot) -> bool:
    def is_scheduled(snapshot: Snapshot) -> bool:
        return "is_scheduled=true" in snapshot.text[: snapshot.text.find("\n")]

    return before is not None and is_scheduled(after) and not is_scheduled(before)
