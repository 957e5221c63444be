"""The sink of every reader: it counts each run's changes, and writes the row."""

import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from irtui.diff import count_changes
from irtui.errors import IrtuiError
from irtui.model import Counts, Kind, Run, Status, Unit
from irtui.recording.destination import Destination
from irtui.recording.progress import Reporter
from irtui.recording.source_lines import SourceLines
from irtui.store.writer import CaptureWriter, Checkpoint, add_last_words, why_lost

# Seconds between commits: short at first, so that a viewer can open, and then at most the last.
_FIRST_COMMIT = 0.05
_LAST_COMMIT = 0.8


class Saved(NamedTuple):
    """A capture, as of one commit."""

    path: Path
    file: os.stat_result
    passes: int
    has_rows: bool = True

    def is_in_place(self) -> bool:
        return why_lost(self.path, self.file) is None


class Mark(NamedTuple):
    store: Checkpoint | None
    passes: int


class CaptureBuilder:
    def __init__(
        self,
        destination: Destination,
        title: str,
        progress: Reporter,
        *,
        only: str | None = None,
        on_commit: Callable[[Saved], None] | None = None,
    ) -> None:
        self.progress = progress
        self.passes = 0
        self.passes_left_out = 0
        self.source_lines: SourceLines | None = None  # set only by what runs the user's own code
        self.passes_by_unit: dict[Unit, list[tuple[int, str]]] | None = None  # set to collect them
        self._destination = destination
        self._title = title
        self._only = re.compile(only) if only else None
        self._on_commit = on_commit
        self._writer: CaptureWriter | None = None
        self._noted: set[str] = set()
        self._unwritten_notes: list[tuple[str, bool]] = []
        self._interval = _FIRST_COMMIT
        self._next_commit = 0.0

    @property
    def path(self) -> Path | None:
        """The capture, once it has a row."""
        return self._writer.path if self._writer else None

    def add(self, run: Run) -> None:
        if self._only and not self._is_wanted(run.unit):
            self.passes_left_out += 1
            return
        is_new_pass = not run.id and run.kind is Kind.PASS
        verdict = judge(run)
        try:
            (self._writer or self._open()).add(run, *verdict)
        except (OSError, sqlite3.Error) as error:
            raise self._cannot_write(error) from error
        self.passes += is_new_pass
        if self.source_lines:
            self.source_lines.look_through(run)
        if is_new_pass and self.passes_by_unit is not None:
            self.passes_by_unit.setdefault(run.unit, []).append((run.id, run.name))
        self.tick()

    def mark(self) -> Mark:
        if not self._writer:
            return Mark(None, 0)
        with self._writing() as writer:
            return Mark(writer.checkpoint(), self.passes)

    def undo(self, mark: Mark) -> None:
        """Take back the units and rows that were added since the mark."""
        self.passes = mark.passes
        self.timeable()
        if self._writer:
            with self._writing() as writer:
                writer.restore(mark.store or Checkpoint())

    def note(self, text: str, is_warning: bool = False) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._unwritten_notes.append((text, is_warning))

    def warn(self, text: str) -> None:
        if text not in self._noted:
            self.progress.say(text)
        self.note(text, is_warning=True)

    def timeable(self, unit: Unit | None = None) -> list[tuple[int, str]]:
        """The id and name of each pass that was added since the last call: of one unit, or all."""
        by_unit = self.passes_by_unit or {}
        return sorted(
            row for key in ([unit] if unit else list(by_unit)) for row in by_unit.pop(key, [])
        )

    def set_times(self, rows: list[tuple[int, str]], times: list[tuple[str, float]]) -> int:
        """Match rows with the times of another run, where each ran a pass equally often."""
        ids: defaultdict[str, list[int]] = defaultdict(list)
        seconds: defaultdict[str, list[float]] = defaultdict(list)
        for row_id, name in rows:
            ids[re.sub(r" \([\w\-]+\)$", "", name)].append(row_id)  # a timer omits the flag
        for name, value in times:
            seconds[name].append(value)
        agreed = [name for name in ids if len(ids[name]) == len(seconds[name])]
        if agreed:
            with self._writing() as writer:
                writer.set_seconds(
                    pair for name in agreed for pair in zip(seconds[name], ids[name], strict=True)
                )
        return len(agreed)

    def add_time(self, stage: str, seconds: float, pass_name: str | None = None) -> None:
        """Time that belongs to no one row."""
        if self._writer:
            with self._writing() as writer:
                writer.add_time(stage, pass_name, seconds)

    def tick(self) -> None:
        """Commit and show progress, if it is time to."""
        now = time.monotonic()
        if now >= self._next_commit:
            self.progress.show(f"{self.passes:,} passes recorded")
            if self._writer:
                self._commit()
                self._interval = min(2 * self._interval, _LAST_COMMIT)
            self._next_commit = now + self._interval

    def finish(self, ending: str | None) -> None:
        """Without an ending, the capture stays marked as unfinished."""
        if self._writer:
            try:
                self._commit(ending)
            finally:
                if self._writer:
                    self._writer.close()

    def _open(self) -> CaptureWriter:
        self._writer = CaptureWriter(self._destination.claim(), self._title)
        self._next_commit = time.monotonic() + _FIRST_COMMIT
        if self._on_commit:
            self._on_commit(Saved(self._writer.path, self._writer.file, 0, has_rows=False))
        return self._writer

    def _commit(self, ending: str | None = None) -> None:
        with self._writing() as writer:
            while self._unwritten_notes:
                writer.add_note(*self._unwritten_notes.pop(0))
            for source_line in self.source_lines.take() if self.source_lines else ():
                writer.add_source_line(*source_line)
            if ending:
                writer.set_ending(ending)
            writer.commit()
        if self._on_commit:
            self._on_commit(Saved(writer.path, writer.file, self.passes))

    @contextmanager
    def _writing(self) -> Iterator[CaptureWriter]:
        try:
            yield self._writer or self._open()
        except (OSError, sqlite3.Error) as error:
            raise self._cannot_write(error) from error

    def _cannot_write(self, error: Exception) -> IrtuiError:
        if not self._writer:
            return IrtuiError(f"cannot write the capture: {error}")
        writer, self._writer = self._writer, None
        writer.close()
        lost = why_lost(writer.path, writer.file)
        return IrtuiError(lost or f"cannot write to {writer.path}: {error}")

    def _is_wanted(self, unit: Unit | None) -> bool:
        while unit and self._only and not self._only.search(unit.name):
            unit = unit.parent
        return unit is not None


def mark_incomplete(saved: Saved, fault: str, ending: str) -> None:
    """If even this cannot be written, the capture reads as unfinished."""
    warning = f"Recording stopped early, so all later passes are missing: {fault}."
    if saved.is_in_place():
        with suppress(OSError, sqlite3.Error):
            add_last_words(saved.path, warning, ending)


def judge(run: Run) -> tuple[Status, Counts]:
    before, after = run.before, run.after
    if before is None or after is None:
        return run.status or Status.UNKNOWN, Counts()
    if before is after or before == after:
        return run.status or Status.UNCHANGED, Counts()
    counts = count_changes(before, after)
    return run.status or (Status.CHANGED if any(counts) else Status.RENAMED), counts
