"""The diff of two snapshots, and its counts. Both come from the same comparison.

Debug info and locations are left out, unless asked for or unless nothing else changed.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, cast

from irtui.dialects import Dialect, dialect_of
from irtui.diff.aliases import with_aliases_of
from irtui.diff.align import Match, align
from irtui.diff.bodies import Alignment, align_bodies
from irtui.diff.document import Document, Section, split_lines
from irtui.diff.functions import Pairing, pair_functions
from irtui.diff.lines import keys_of
from irtui.diff.renames import as_printed
from irtui.model import Counts, Edits, Snapshot

# Asked before each function is compared. It may leave the function out, or raise to stop the diff.
Wanted = Callable[[Pairing], bool]


class Span(NamedTuple):
    """Lines, by index, that stand opposite each other. Unchanged ones pair up one to one."""

    changed: bool
    left: Sequence[int]
    right: Sequence[int]
    renames: Mapping[str, str] = {}  # what the left side's names are called on the right


@dataclass
class Diff:
    before: Document
    after: Document
    metadata: bool  # whether debug info and locations were compared
    spans: list[Span] = field(default_factory=list)
    # For each moved line, its index on the other side.
    moved_left: dict[int, int] = field(default_factory=dict)
    moved_right: dict[int, int] = field(default_factory=dict)

    @property
    def is_lowering(self) -> bool:
        return self.before.dialect is not self.after.dialect

    def removed(self) -> list[int]:
        """The lines of the before that are gone, and have not merely moved."""
        return [i for s in self.spans if s.changed for i in s.left if i not in self.moved_left]

    def added(self) -> list[int]:
        return [j for s in self.spans if s.changed for j in s.right if j not in self.moved_right]

    @property
    def counts(self) -> Counts:
        changes = [span for span in self.spans if span.changed]
        moved = len(self.moved_left)
        added, removed = sum(len(s.right) for s in changes), sum(len(s.left) for s in changes)
        return Counts(added - moved, removed - moved, moved)


def measure(before: Snapshot, after: Snapshot) -> tuple[Counts, Edits | None]:
    """The counts of `diff_snapshots`, and its edits unless every line is new."""
    old, new = _document(before), _document(after)
    if before.ir != after.ir:
        return Counts(len(new.lines), len(old.lines)), None
    old = with_aliases_of(new, old)
    counts, edits = _measure(old, new, metadata=False)
    if not any(counts) and _has_metadata(new.dialect):
        with_metadata = _measure(old, new, metadata=True)
        if any(with_metadata[0]):
            counts, edits = with_metadata
    return counts, edits if before.text else None


def count_changes(before: Snapshot, after: Snapshot) -> Counts:
    return measure(before, after)[0]


def diff_snapshots(
    before: Snapshot,
    after: Snapshot,
    *,
    raw: bool = False,
    metadata: bool = False,
    wanted: Wanted = lambda pairing: True,
) -> Diff:
    """Align two snapshots. A raw diff compares whole lines as they stand, as `diff` does."""
    old, new = _document(before), _document(after)
    if before.ir != after.ir:
        whole = Span(True, range(len(old.lines)), range(len(new.lines)))
        return Diff(old, new, metadata, [whole])
    if raw:
        left, right = range(len(old.lines)), range(len(new.lines))
        return Diff(old, new, True, list(_spans(align(old.lines, new.lines), left, right, {})))
    renumbered = with_aliases_of(new, old)
    diff = _lay_out(Diff(old, new, metadata), renumbered, wanted)
    if not metadata and before != after and not any(diff.counts) and _has_metadata(new.dialect):
        full = _lay_out(Diff(old, new, True), renumbered, wanted)
        return full if any(full.counts) else diff
    return diff


@lru_cache(maxsize=2)  # one row's after is usually the next row's before
def _document(snapshot: Snapshot) -> Document:
    return Document(snapshot.text, dialect_of(snapshot.ir))


def _has_metadata(dialect: Dialect) -> bool:
    return bool(dialect.metadata or dialect.metadata_line)


def _measure(old: Document, new: Document, metadata: bool) -> tuple[Counts, Edits]:
    edits, moved = Edits([], [], [], metadata), 0
    for pairing in pair_functions(old, new):
        if pairing.old and pairing.new and _is_untouched(pairing):
            _anchor(edits, [(pairing.new.first, pairing.old.first)])
            continue
        left, right, alignment = _compare(pairing, new.dialect, metadata)
        moved_from, moved_to = ({pair[side] for pair in alignment.moves} for side in (0, 1))
        edits.removed.extend(left[i] for i in alignment.gone if i not in moved_from)
        edits.added.extend(right[j] for j in alignment.come if j not in moved_to)
        moved += len(alignment.moves)
        kept = [*zip(*alignment.match, strict=True), *alignment.moves]
        _anchor(edits, sorted([(right[j], left[i]) for i, j in kept]))
    edits.removed.sort()
    return Counts(len(edits.added), len(edits.removed), moved), edits


def _anchor(edits: Edits, kept: list[tuple[int, int]]) -> None:
    """`kept` pairs lines of the after, in order, with those of the before."""
    last_after, last_before = edits.anchors[-1] if edits.anchors else (0, 0)
    shift = last_before - last_after
    for after, before in kept:
        if before - after != shift:
            shift = before - after
            edits.anchors.append((after, before))


def _lay_out(diff: Diff, old: Document, wanted: Wanted) -> Diff:
    dialect, metadata = old.dialect, diff.metadata
    for pairing in filter(wanted, pair_functions(old, diff.after)):
        if _is_untouched(pairing):
            left, right = (_shown(side, dialect, metadata) for side in (pairing.old, pairing.new))
            if left:
                diff.spans.append(Span(False, left, right))
            continue
        left, right, alignment = _compare(pairing, dialect, metadata)
        diff.spans += _spans(alignment.match, left, right, as_printed(alignment.renames))
        for i, j in alignment.moves:
            diff.moved_left[left[i]], diff.moved_right[right[j]] = right[j], left[i]
    return diff


def _is_untouched(pairing: Pairing) -> bool:
    old, new, moved = pairing
    return old is not None and new is not None and not moved and old.text == new.text


def _compare(
    pairing: Pairing, dialect: Dialect, metadata: bool
) -> tuple[Sequence[int], Sequence[int], Alignment]:
    if pairing.old is None or pairing.new is None:
        left, right = (_shown(side, dialect, metadata) for side in (pairing.old, pairing.new))
        return left, right, Alignment(left, right, Match([], []))
    left, old = _keyed(pairing.old, dialect, metadata)
    right, new = _keyed(pairing.new, dialect, metadata)
    return left, right, align_bodies(old, new, dialect.names, pairing.moved)


def _keyed(section: Section, dialect: Dialect, metadata: bool) -> tuple[Sequence[int], list[str]]:
    """The indices of the lines that count, and what each is compared by."""
    keys = _keys(section.text, dialect, metadata)
    if None not in keys:
        return range(section.first, section.first + section.length), cast("list[str]", keys)
    kept = [key for key in keys if key is not None]
    return [index for index, key in enumerate(keys, section.first) if key is not None], kept


@lru_cache(maxsize=4)
def _keys(text: str, dialect: Dialect, metadata: bool) -> list[str | None]:
    return list(map(keys_of(dialect, metadata).__getitem__, split_lines(text)))


def _shown(section: Section | None, dialect: Dialect, metadata: bool) -> Sequence[int]:
    if section is None:
        return ()
    if (
        metadata
        or not dialect.metadata_line
        or not dialect.metadata_line.search("\n" + section.text)
    ):
        return range(section.first, section.first + section.length)
    return _keyed(section, dialect, metadata)[0]


def _spans(
    match: Match, left: Sequence[int], right: Sequence[int], renames: Mapping[str, str]
) -> Iterator[Span]:
    run_i = run_j = next_i = next_j = 0  # the current unchanged run is [run, next)
    for i, j in zip([*match.left, len(left)], [*match.right, len(right)], strict=True):
        at_end = i == len(left)
        if i != next_i or j != next_j or at_end:
            if next_i > run_i:
                yield Span(False, left[run_i:next_i], right[run_j:next_j])
            if i > next_i or j > next_j:
                yield Span(True, left[next_i:i], right[next_j:j], renames)
            run_i, run_j = i, j
        next_i, next_j = i + 1, j + 1
