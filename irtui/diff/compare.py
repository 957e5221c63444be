"""The diff of two snapshots, laid out as spans of changed and unchanged lines.

Debug info and locations are left out, unless asked for or unless nothing else changed.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial

from irtui.dialects.aliases import aliases_in
from irtui.diff.aliases import with_aliases_of
from irtui.diff.align import align
from irtui.diff.changes import (
    Change,
    Untouched,
    Wanted,
    compare_functions,
    compared_lines,
    document_of,
)
from irtui.diff.document import Document
from irtui.diff.functions import Pairing
from irtui.diff.graph.arranging import Arranger
from irtui.diff.graph.modules import are_graphs, compare_graphs
from irtui.diff.graph.regrouping import Regrouping
from irtui.diff.renames import as_printed, one_to_one
from irtui.diff.spans import Span, spans_of
from irtui.model import Counts, Snapshot


@dataclass
class Diff:
    before: Document
    after: Document
    metadata: bool  # whether debug info and locations were compared
    spans: list[Span] = field(default_factory=list)
    # For each moved line, its index on the other side.
    moved_left: dict[int, int] = field(default_factory=dict)
    moved_right: dict[int, int] = field(default_factory=dict)
    is_raw: bool = False  # it is to be shown as the text stands
    # Of two graphs: the changed line of the before that each of the after's stands opposite. The
    # lines of its spans are in reading order, which need not be that of the text.
    facing: Mapping[int, int] | None = None
    regrouping: Regrouping = field(default_factory=Regrouping)
    renumbered: Document | None = None  # the before, if the after numbers its aliases otherwise

    @property
    def compared_before(self) -> Document:
        """The before, line for line, in which an alias means what it does in the after."""
        return self.renumbered or self.before

    @property
    def is_lowering(self) -> bool:
        return self.before.dialect is not self.after.dialect

    def aliases_on(self, line: int) -> dict[str, str]:
        """What those on a line of the before are called in the after."""
        token = self.before.dialect.alias
        if not self.renumbered or not token:
            return {}
        sides = (aliases_in(side.lines[line], token) for side in (self.before, self.renumbered))
        return dict(zip(*sides, strict=True))

    def kept_lines(self) -> dict[int, int]:
        """For each line of the before that stayed or moved, its index in the after."""
        kept = dict(self.moved_left)
        for span in self.spans:
            if not span.changed:
                kept.update(zip(span.left, span.right, strict=True))
        return kept

    def removed(self) -> list[int]:
        """The lines of the before that their function has lost, and has not merely moved."""
        return [i for s in self.spans if s.changed for i in s.left if i not in self.moved_left]

    def added(self) -> list[int]:
        lines = (j for span in self.spans if span.changed for j in span.right)
        return sorted(j for j in lines if j not in self.moved_right)

    @property
    def counts(self) -> Counts:
        return self.regrouping.counts(self.added(), self.removed(), len(self.moved_left))


def diff_snapshots(
    before: Snapshot,
    after: Snapshot,
    *,
    raw: bool = False,
    metadata: bool = False,
    wanted: Wanted | None = None,
    function: str | None = None,
) -> Diff:
    """Align two snapshots. A raw diff compares whole lines as they stand, as `diff` does.

    With a `function`, the diff holds the lines of that one alone.
    """
    old, new = document_of(before), document_of(after)
    if before.ir != after.ir:
        whole = Span(True, _lines_of(old, function), _lines_of(new, function))
        return Diff(old, new, metadata, [whole], is_raw=raw)
    if raw:
        left, right = _lines_of(old, function), _lines_of(new, function)
        match = align([old.lines[i] for i in left], [new.lines[j] for j in right])
        return Diff(old, new, True, list(spans_of(match, left, right, {})), is_raw=True)
    if function:
        wanted = partial(_is_of, function)
    renumbered = with_aliases_of(new, old)
    diff = _lay_out(Diff(old, new, metadata), renumbered, wanted)
    if not metadata and before != after and not any(diff.counts) and new.dialect.has_metadata:
        full = _lay_out(Diff(old, new, metadata=True), renumbered, wanted)
        return full if any(full.counts) else diff
    return diff


def without_debug_lines(lowering: Diff) -> Diff:
    """A lowering holds every line of both sides, and most of those may be debug info."""

    def kept(document: Document, lines: Sequence[int]) -> Sequence[int]:
        if document.dialect.metadata_line is None:
            return lines
        tables = {line for section in document.metadata_sections() for line in section}
        is_metadata, texts = document.dialect.is_metadata, document.lines
        return [line for line in lines if line not in tables and not is_metadata(texts[line])]

    [whole] = lowering.spans
    span = Span(True, kept(lowering.before, whole.left), kept(lowering.after, whole.right))
    return replace(lowering, spans=[span])


def only_lines(diff: Diff, left: Set[int], right: Set[int]) -> Diff:
    """Some lines of each side. An unchanged one is kept if it is wanted on either."""
    moves = {i: j for i, j in diff.moved_left.items() if i in left or j in right}
    left, right = left | moves.keys(), right | set(moves.values())
    spans = []
    for span in diff.spans:
        if span.changed:
            old, new = [i for i in span.left if i in left], [j for j in span.right if j in right]
        else:
            pairs = zip(span.left, span.right, strict=True)
            kept = [(i, j) for i, j in pairs if i in left or j in right]
            old, new = [i for i, _ in kept], [j for _, j in kept]
        if old or new:
            spans.append(span._replace(left=old, right=new))
    return replace(
        diff, spans=spans, moved_left=moves, moved_right={j: i for i, j in moves.items()}
    )


def _lines_of(document: Document, function: str | None) -> Sequence[int]:
    return document.lines_of(function) if function else range(len(document.lines))


def _is_of(function: str, pairing: Pairing) -> bool:
    return any(section and section.name == function for section in (pairing.old, pairing.new))


def _lay_out(diff: Diff, renumbered: Document, wanted: Wanted | None) -> Diff:
    """Fill an empty diff. `renumbered` is its before, with the aliases of its after."""
    if renumbered is not diff.before:
        diff.renumbered = renumbered
    if not are_graphs(renumbered, diff.after):
        for function in compare_functions(renumbered, diff.after, diff.metadata, wanted):
            _add_in_order(diff, function)
        return diff
    graphs = compare_graphs(renumbered, diff.after, diff.metadata)
    functions = [each for each in graphs.functions if not wanted or wanted(each[0])]
    if len(functions) == len(graphs.functions):  # a function alone just gains and loses its ops
        diff.regrouping = graphs.regrouping
    arranger = Arranger(graphs.edited, diff.regrouping)
    diff.facing = arranger.facing
    for pairing, function in functions:
        if isinstance(function, Change) and (pairing.new is None or pairing.new.name):
            diff.spans += arranger.spans(function)
            _add_moves(diff, function)
        else:
            _add_in_order(diff, function)
    return diff


def _add_in_order(diff: Diff, function: Change | Untouched) -> None:
    if isinstance(function, Change):
        diff.spans += _spans_of(function)
        _add_moves(diff, function)
    elif left := compared_lines(function.old, diff.after.dialect, diff.metadata):
        right = compared_lines(function.new, diff.after.dialect, diff.metadata)
        diff.spans.append(Span(False, left, right))


def _spans_of(change: Change) -> Iterator[Span]:
    """Where regions reuse a name, what it became depends on the place."""
    left, right, alignment = change
    renames = one_to_one(alignment.renames)
    names_on = dict(zip(left, alignment.old_names, strict=False))
    for span in spans_of(alignment.match, left, right, renames):
        if span.changed and names_on:
            names = (name for line in span.left for name in names_on[line])
            yield span._replace(renames=as_printed(renames, names))
        else:
            yield span


def _add_moves(diff: Diff, change: Change) -> None:
    left, right, alignment = change
    for i, j in alignment.moves:
        diff.moved_left[left[i]] = right[j]
        diff.moved_right[right[j]] = left[i]
