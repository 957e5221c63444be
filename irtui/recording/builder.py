"""The sink of every reader: it counts each run's changes, and writes the row."""

import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from irtui.compilers import registry
from irtui.errors import IrtuiError
from irtui.model import NO_OPS, Invocation, Kind, Location, Names, Report, Run, Status, Unit
from irtui.recording.destination import Destination
from irtui.recording.functions import FunctionFilter
from irtui.recording.indexing import Indexer, names_in
from irtui.recording.judging import judge
from irtui.recording.progress import Reporter
from irtui.recording.source_lines import SourceLines
from irtui.store.writer import CaptureWriter, Checkpoint, Verdict, add_last_words, why_lost

# Seconds between commits: short at first, so that a viewer can open, and then at most the last.
_FIRST_COMMIT = 0.05
_LAST_COMMIT = 0.8
_UNITS_NAMED = 5


class Title(NamedTuple):
    typed: str
    public: str  # for an export, which must not give away a script's arguments


class Saved(NamedTuple):
    """A capture, as of one commit."""

    path: Path
    file: os.stat_result
    passes: int
    has_rows: bool = True

    def is_in_place(self) -> bool:
        return why_lost(self.path, self.file) is None


class Mark(NamedTuple):
    store: Checkpoint = Checkpoint()
    passes: int = 0


class _Untimed(NamedTuple):
    row_id: int
    name: str  # as a timer gives it


class CaptureBuilder:
    def __init__(
        self,
        destination: Destination,
        title: Title,
        progress: Reporter,
        *,
        only: str | None = None,
        function: str | None = None,
        will_time: bool = False,
        on_commit: Callable[[Saved], None] | None = None,
    ) -> None:
        """`only` and `function` are patterns for what to keep. `set_times` needs `will_time`."""
        self.progress = progress
        self.passes = 0
        self.functions = FunctionFilter(function)
        self._destination = destination
        self._title = title
        self._only = re.compile(only) if only else None
        self._units_left_out: dict[str, None] = {}  # their names, in order
        self._will_time = will_time
        self._on_commit = on_commit
        self._writer: CaptureWriter | None = None
        self._indexer: Indexer | None = None
        self._source_lines = SourceLines()
        self._invocation_of = cache(Invocation)  # for dumps, of which only the compiler is known
        self._untimed: defaultdict[Unit, list[_Untimed]] = defaultdict(list)
        self._noted: set[str] = set()
        self._unwritten_notes: list[tuple[str, bool]] = []
        self._unwritten_reports: list[tuple[Unit, Report]] = []
        self._interval = _FIRST_COMMIT
        self._next_commit = 0.0
        self._status = ""

    @property
    def path(self) -> Path | None:
        """The capture, once it has a row."""
        return self._writer.path if self._writer else None

    @property
    def has_rows(self) -> bool:
        return self._writer is not None

    def add(
        self, run: Run, invocation: Invocation | None = None, verdict: Verdict | None = None
    ) -> None:
        """A new unit is put down to its parent's invocation, or to this one, or else by its IR."""
        if self._only and not self._is_wanted(run.unit):
            self.leave_out(run.unit.name)
        else:
            self.keep(run, invocation, verdict)

    def leave_out(self, unit_name: str) -> None:
        """`only` does not match it."""
        self._units_left_out[unit_name] = None

    def leave_out_functions(self, symbols: Iterable[str]) -> None:
        self.functions.leave_out(symbols)

    def keep(self, run: Run, invocation: Invocation | None, verdict: Verdict | None = None) -> None:
        """As `add`, for a run whose unit is known to be wanted."""
        names = names_in(run)
        if run.status is not Status.FAILED and not self.functions.keeps(names.function):
            return
        if not run.unit.id:
            self._attribute(run.unit, invocation or self._invocation_for(run))
        if about := _compilers_own_words(run, names):
            names = names._replace(about=about)
        is_new, verdict = not run.id, verdict or judge(run)
        try:  # not `_writing`, which would take a tenth of the time of a no-op's row
            (self._writer or self._open()).add(run, names, verdict)
            if verdict.status is not Status.UNCHANGED:
                self._index(run, verdict, is_new)
        except (OSError, sqlite3.Error) as error:
            raise self._cannot_write(error) from error
        if is_new and run.kind is Kind.PASS:
            self.passes += 1
            if self._will_time:  # a timer leaves out the flag that a banner adds to a name
                name = run.name.removesuffix(f" ({names.short_name})")
                self._untimed[run.unit].append(_Untimed(run.id, name))
        self.tick()

    def describe(self, unit: Unit, report: Report) -> None:
        if self._is_wanted(unit):
            self._unwritten_reports.append((unit, report))

    def note(self, text: str, is_warning: bool = False) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._unwritten_notes.append((text, is_warning))

    def warn(self, text: str) -> None:
        if text not in self._noted:
            self.progress.say(text)
        self.note(text, is_warning=True)

    def why_left_out(self) -> str | None:
        """If there were passes, and `only` or `function` kept none of them."""
        if not self._writer and (no_match := self.functions.no_match()):
            return f"nothing was recorded: {no_match}"
        if self._writer or not self._only or not self._units_left_out:
            return None
        names = list(self._units_left_out)
        more = f" and {len(names) - _UNITS_NAMED:,} more" if len(names) > _UNITS_NAMED else ""
        return (
            f"nothing was recorded: no unit matches --only {self._only.pattern}. "
            f"The units are: {', '.join(names[:_UNITS_NAMED])}{more}"
        )

    def unwritten_warnings(self) -> list[str]:
        return [text for text, is_warning in self._unwritten_notes if is_warning]

    def trust_sources(self, paths: Iterable[str]) -> None:
        """These files were run or compiled, so the lines that the IR points to may be kept."""
        self._source_lines.trust(paths)

    def add_cell(self, name: str, lines: list[str]) -> None:
        """Code that was run, and is in no file."""
        self._source_lines.add_cell(name, lines)

    def copy_source_lines(self, text_at: Callable[[Location], str | None]) -> None:
        """Take the lines that the IR points to from somewhere other than this machine's files."""
        with self._writing() as writer:
            for place in self._source_lines.wanted:
                if text := text_at(place):
                    writer.tables.set_source_text(place, text)

    def set_times(self, times: Iterable[tuple[str, float]], unit: Unit | None = None) -> bool:
        """Give the rows since the last call, of one unit or all, the times of another run.

        Only a pass that ran equally often in both gets them. Returns whether any did.
        """
        units = [unit] if unit else list(self._untimed)
        rows: defaultdict[str, list[int]] = defaultdict(list)
        seconds: defaultdict[str, list[float]] = defaultdict(list)
        for row_id, name in sorted(row for each in units for row in self._untimed.pop(each, [])):
            rows[name].append(row_id)
        for name, value in times:
            seconds[name].append(value)
        matched: dict[int, float] = {}
        for name in rows:
            if len(rows[name]) == len(seconds[name]):
                matched.update(zip(rows[name], seconds[name], strict=True))
        if matched:
            with self._writing() as writer:
                writer.set_seconds(matched)
        return bool(matched)

    def add_time(
        self, unit: Unit | None, stage: str, seconds: float, pass_name: str | None = None
    ) -> None:
        """Time that belongs to no one row. Without a unit, it was measured over several."""
        if self._writer:
            with self._writing() as writer:
                writer.add_time(unit, stage, pass_name, seconds)

    def add_totals(self, stage: str, totals: Iterable[tuple[str, float]]) -> None:
        """The time of each pass, over all its rows since the last call of `set_times`."""
        unit = next(iter(self._untimed)) if len(self._untimed) == 1 else None
        for name, seconds in totals:
            self.add_time(unit, stage, seconds, name)

    def close_units(self) -> None:
        """No unit so far will get another row, so what is kept of them in memory can go."""
        if self._writer:
            self._writer.close_units()

    def mark(self) -> Mark:
        if not self._writer:
            return Mark()
        with self._writing() as writer:
            return Mark(writer.checkpoint(), self.passes)

    def undo(self, mark: Mark) -> None:
        """Take back the units and rows that were added since the mark."""
        self.passes = mark.passes
        self._untimed.clear()
        if self._writer:
            with self._writing() as writer:
                writer.restore(mark.store)

    def show(self, text: str) -> None:
        self.progress.show(text)

    def set_status(self, done: str) -> None:
        """How far the work has come, to be shown beside the number of passes."""
        self._status = f"{done}, "

    def tick(self) -> None:
        """Commit and show progress, if it is time to."""
        now = time.monotonic()
        if now >= self._next_commit:
            self.progress.show(f"{self._status}{self.passes:,} passes recorded")
            if self._writer:
                self._commit()
                self._interval = min(2 * self._interval, _LAST_COMMIT)
            self._next_commit = now + self._interval

    def finish(self, ending: str | None) -> None:
        """Without an ending, the capture stays marked as unfinished."""
        if self._writer:
            if no_match := self.functions.no_match():
                self.warn(f"Only the passes of whole modules were recorded, since {no_match}")
            if about_libraries := self.functions.about_libraries():
                self.progress.say(about_libraries)
                self.note(about_libraries)
            try:
                self._commit()  # the rows first, so that a fault in what follows cannot cost them
                self._commit(ending)
            finally:
                if self._writer:
                    self._writer.close()

    def _attribute(self, unit: Unit, invocation: Invocation | None) -> None:
        if unit.parent and not unit.parent.id:
            self._attribute(unit.parent, invocation)
        if unit.invocation is None:
            unit.invocation = unit.parent.invocation if unit.parent else invocation

    def _invocation_for(self, run: Run) -> Invocation | None:
        owner = registry.owner_of(*filter(None, [run.before, run.after]))
        owner = owner or registry.of_dialect(run.ir)
        return self._invocation_of(owner.name) if owner else None

    def _index(self, run: Run, verdict: Verdict, is_new: bool) -> None:
        before, after = run.before, run.after
        if not self._indexer or not after:
            return
        if is_new and not run.spans:
            is_new_ir = before is None or not before.text or before.ir != after.ir
            enters = is_new_ir and run.kind is Kind.STEP
            self._indexer.add(run.unit, run.id, after.ir, lambda: after, enters)
        is_shown_by_others = run.spans and verdict.status is not Status.UNKNOWN
        is_no_op = verdict.status in NO_OPS or before == after
        if not is_shown_by_others and not is_no_op:
            places = self._indexer.locate(run.unit, run.id, before, after, verdict.edits)
            self._source_lines.want(places)

    def _open(self) -> CaptureWriter:
        self._writer = writer = CaptureWriter(self._destination.claim(), *self._title)
        self._indexer = Indexer(writer.tables, self.functions.pattern)
        self._next_commit = time.monotonic() + _FIRST_COMMIT
        if self._on_commit:
            self._on_commit(Saved(writer.path, writer.file, 0, has_rows=False))
        return writer

    def _commit(self, ending: str | None = None) -> None:
        with self._writing() as writer:
            while self._unwritten_notes:
                writer.tables.insert("notes", *self._unwritten_notes.pop(0))
            self._write_reports(writer)
            for place, text in self._source_lines.take():
                writer.tables.set_source_text(place, text)
            if ending:
                writer.set_ending(ending)
            writer.commit()
        if self._on_commit:
            self._on_commit(Saved(writer.path, writer.file, self.passes))

    def _write_reports(self, writer: CaptureWriter) -> None:
        """That of a unit with no row yet has to wait."""
        reports, self._unwritten_reports = self._unwritten_reports, []
        for unit, report in reports:
            if unit.id:
                writer.tables.set_report(unit, report)
            else:
                self._unwritten_reports.append((unit, report))

    @contextmanager
    def _writing(self) -> Iterator[CaptureWriter]:
        try:
            yield self._writer or self._open()
        except (OSError, sqlite3.Error) as error:
            raise self._cannot_write(error) from error

    def _cannot_write(self, error: Exception) -> IrtuiError:
        writer, self._writer = self._writer, None
        if writer is None:
            return IrtuiError(f"cannot write the capture: {error}")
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


def _compilers_own_words(run: Run, names: Names) -> str | None:
    said = run.unit.invocation.about if run.unit.invocation else {}
    return said.get(run.name) or said.get(names.short_name)
