"""What the diff pane is about, and what to say above it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from irtui.dialects.symbols import symbol_name
from irtui.diff import Diff, diff_snapshots
from irtui.model import Row, Status
from irtui.queries.links import locator_of
from irtui.queries.sides import sides_of, sides_of_range
from irtui.queries.stats import largest_tensor, op_changes
from irtui.render.labels import (
    Piece,
    count_pieces,
    duration,
    full_name,
    op_pieces,
    outcome_pieces,
    tensor_text,
)
from irtui.render.layout import Mode
from irtui.store import Capture
from irtui.ui.bar import BarLine

_NOTE_LINES = 3


@dataclass(frozen=True)
class Subject:
    """One row, or the range from `first` to `row`."""

    row: Row
    first: Row | None = None
    raw: bool = False
    metadata: bool = False


@dataclass
class Loaded:
    subject: Subject
    diff: Diff | None = None
    known_side: Mode | None = None  # the only side that there is, if there is only one
    note: str | None = None
    summary: list[Piece] = field(default_factory=list)


def load(capture: Capture, subject: Subject, checkpoint: Callable[[], bool]) -> Loaded:
    first, row = subject.first, subject.row
    before, after, note = sides_of_range(capture, first, row) if first else sides_of(capture, row)
    old, new = before or after, after or before
    if old is None or new is None:
        return Loaded(subject, note=note)
    if not old.text:  # an input: the whole of it is the news
        old, before = new, None
    diff = diff_snapshots(
        old, new, raw=subject.raw, metadata=subject.metadata, wanted=lambda _: checkpoint()
    )
    diff.before.lines, diff.after.lines  # noqa: B018 - split here, and not on the keyboard's thread
    known_side = None if before and after else Mode.AFTER if after else Mode.BEFORE
    return Loaded(subject, diff, known_side, note)


def summarise(diff: Diff, checkpoint: Callable[[], bool]) -> list[Piece]:
    """The ops that came and went, and the largest tensor. This can follow the diff by a moment."""
    pieces = op_pieces(op_changes(diff))
    tensors = []
    for side in (diff.before, diff.after):
        checkpoint()
        locator_of(side)
        tensors.append(largest_tensor(side))
    text = tensor_text(*tensors)
    return [*pieces, (f"{' · ' if pieces and text else ''}{text}", "dim")]


def header_lines(loaded: Loaded, stay_on: str | None) -> list[BarLine]:
    subject, diff = loaded.subject, loaded.diff
    row = subject.row
    if subject.first:
        low, high = sorted((subject.first.id, row.id))
        title = [(f" #{low}–{high} ", "accent"), ("combined", "bold")]
    else:
        title = [(f" #{row.id} ", "accent"), (full_name(row), "bold")]
    is_counted = diff and not diff.is_lowering and not loaded.known_side
    if diff and is_counted and (subject.first or subject.raw or subject.metadata):
        title += count_pieces(diff.counts)
    elif not subject.first:
        title += outcome_pieces(row)
    if row.seconds is not None and not subject.first:
        title.append((f"  {duration(row.seconds)}", "dim"))
    title.append((f"  {' › '.join([symbol_name(row.unit.name), *row.pipeline])}", "dim"))

    modes = ["raw"] if subject.raw else ["metadata"] if subject.metadata else []
    if diff and diff.metadata and not modes:
        modes.append("only metadata changed")
    if stay_on:
        modes.append(f"on {symbol_name(stay_on)[:24]}")
    lines = [BarLine(title, [(f" {mode} ", "warning") for mode in modes])]

    note = (loaded.note or "").splitlines()
    has_failed = row.status is Status.FAILED and not subject.first
    if not has_failed:
        lines.append(BarLine([(" ", ""), *loaded.summary]))
    lines += (
        BarLine([(f" {line}", "-" if has_failed else "warning")]) for line in note[:_NOTE_LINES]
    )
    if len(note) > _NOTE_LINES:
        lines[-1] = lines[-1]._replace(right=[(f" I: {len(note) - _NOTE_LINES} more ", "dim")])
    return lines
