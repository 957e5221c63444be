"""What the diff pane is about, and the slow work of reading and comparing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from irtui.diff import Diff, Document, diff_snapshots
from irtui.diff.compare import only_lines, without_debug_lines
from irtui.diff.source_map import SourceMap, source_map_of
from irtui.model import Counts, Location, Row
from irtui.queries.earlier_run import EarlierRun
from irtui.queries.sides import Sides, sides_of, sides_of_range
from irtui.queries.source.behind import Behind
from irtui.queries.source.trace import lines_from
from irtui.queries.stats import largest_tensor, op_changes, regrouped_ops
from irtui.render.abridging import abridge
from irtui.render.gist import gist_of
from irtui.render.labels import Piece, op_pieces, regrouping_pieces, tensor_text
from irtui.render.layout import Abridged, Mode
from irtui.render.texts import abridge_text
from irtui.store import Capture
from irtui.ui.background import Checkpoint
from irtui.ui.sheet import Sheet

# With more changed lines, a diff is shown before its repeats have been found.
_ABRIDGED_AT_ONCE = 5000


@dataclass(frozen=True)
class Subject:
    """One row, or the range from `first` to `row`."""

    row: Row
    first: Row | None = None
    raw: bool = False
    metadata: bool = False
    function: str | None = None  # the one to which the diff is narrowed
    earlier: EarlierRun | None = None  # to show the row against, if it differs there
    source: Location | None = None  # the line of the user's program to whose IR it is narrowed

    @property
    def row_ids(self) -> list[int]:
        return [self.first.id, self.row.id] if self.first else [self.row.id]


class Digest(NamedTuple):
    """What makes a diff quick to read."""

    abridged: Abridged | None
    gist: Sequence[list[Piece]]  # ways to say what kind of change it is, the fullest first


class Summary(NamedTuple):
    pieces: list[Piece]  # the ops that came and went, and the largest tensor
    source_maps: Mapping[Document, SourceMap]  # of each side, ready to answer at once


@dataclass
class Loaded:
    subject: Subject
    diff: Diff | None = None
    known_side: Mode | None = None  # the only side that there is, if there is only one
    note: str | None = None
    is_of_two_runs: bool = False  # its sides are the row's after in the run before, and now
    source: Location | None = None  # set if the diff holds only the IR of that line
    digest: Digest | None = None  # that of a large diff follows it
    summary: Summary | None = None  # it follows the diff

    @cached_property
    def sheet(self) -> Sheet | None:
        return Sheet(self.diff, self.known_side) if self.diff else None

    @cached_property
    def counts(self) -> Counts | None:
        """Of the diff, if it has two sides in one language."""
        return None if self.diff is None or self.is_text else self.diff.counts

    @property
    def abridged(self) -> Abridged | None:
        return self.digest.abridged if self.digest else None

    @property
    def is_text(self) -> bool:
        """Whether it is one or two whole texts, and no diff."""
        return bool(self.known_side or (self.diff and self.diff.is_lowering))

    def file_name(self, document: Document) -> str:
        """A name under which to save one side."""
        side = "after" if self.diff and document is self.diff.after else "before"
        return f"row-{self.subject.row.id}-{side}{document.dialect.suffix}"


def load(capture: Capture, subject: Subject, checkpoint: Checkpoint) -> Loaded:
    def goes_on(pairing: object) -> bool:
        checkpoint()
        return True

    before, after, note = _read_sides(capture, subject)
    outcome = subject.earlier.compare(subject.row) if subject.earlier else None
    if outcome and outcome.afters:
        (before, after), note = outcome.afters, outcome.note
    elif outcome:
        note = "\n".join(filter(None, [outcome.note, note]))
    # A side that is alone is compared with itself, which shows it with no changes.
    old, new = before or after, after or before
    if old is None or new is None:
        return Loaded(subject, note=note)
    known_side = None
    if before is None:
        known_side = Mode.AFTER
    elif after is None:
        known_side = Mode.BEFORE
    elif not before.text:  # an input, of which every line is new
        old, known_side = new, Mode.AFTER
    function = subject.function
    diff = diff_snapshots(
        old, new, raw=subject.raw, metadata=subject.metadata, wanted=goes_on, function=function
    )
    if diff.is_lowering and not (subject.raw or subject.metadata):
        diff = without_debug_lines(diff)
    own = _only_from(capture, subject.source, subject.row, diff) if subject.source else None
    diff, source = (own, subject.source) if own else (diff, None)
    # The lines are split on first use, which should be here and not on the keyboard's thread.
    _ = diff.before.lines, diff.compared_before.lines, diff.after.lines
    loaded = Loaded(subject, diff, known_side, note, bool(outcome and outcome.afters), source)
    if sum(loaded.counts or (len(diff.before.lines), len(diff.after.lines))) <= _ABRIDGED_AT_ONCE:
        loaded.digest = digest_of(loaded, checkpoint)
    return loaded


def digest_of(loaded: Loaded, checkpoint: Checkpoint) -> Digest:
    assert loaded.diff
    is_whole = not (loaded.subject.raw or loaded.source)
    if loaded.is_text:
        return Digest(abridge_text(loaded.diff, checkpoint) if is_whole else None, ())
    return Digest(abridge(loaded.diff, checkpoint), gist_of(loaded.diff) if is_whole else ())


def summarise(loaded: Loaded, behind: Behind, checkpoint: Checkpoint) -> Summary:
    diff = loaded.diff
    assert diff
    source_maps = {side: source_map_of(side) for side in (diff.before, diff.after) if side.lines}
    for sources in source_maps.values():
        behind.places(loaded.subject.row.unit, sources, 0)  # the first answer builds its indexes
    pieces = op_pieces(op_changes(diff))
    regrouped = regrouping_pieces(*regrouped_ops(diff))
    pieces += regrouped if pieces else regrouped[1:]  # it starts with a separator
    tensors = []
    for side in (diff.before, diff.after):
        checkpoint()
        tensors.append(largest_tensor(side))
    if text := tensor_text(*tensors):
        pieces.append((f" · {text}" if pieces else text, "dim"))
    return Summary(pieces, source_maps)


def _only_from(capture: Capture, place: Location, row: Row, diff: Diff) -> Diff | None:
    """With the fusions that hold its ops. None if no line is known to be from there."""

    def own_lines(side: Document) -> set[int]:
        lines = lines_from(side, place, files)
        holders, dialect = source_map_of(side).holders(lines), side.dialect
        return {*lines, *(i for i in holders if dialect.op_of(side.lines[i]) == dialect.fusion)}

    files = capture.source_files(row.unit)
    own = only_lines(diff, own_lines(diff.before), own_lines(diff.after))
    return own if own.spans else None


def _read_sides(capture: Capture, subject: Subject) -> Sides:
    try:
        if subject.first:
            return sides_of_range(capture, subject.first, subject.row, subject.function)
        return sides_of(capture, subject.row)
    finally:
        # Once rows have been taken back, their snapshots' ids may stand for other text.
        # Reading a row raises if that has happened.
        capture.row(subject.row.id)
