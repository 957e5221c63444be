"""Arranges a diff in screen rows. A row is worked out only when it is asked for."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate, chain, compress, groupby, pairwise
from operator import add
from typing import NamedTuple

from irtui.diff import Diff, Document, Span
from irtui.model import Counts
from irtui.render.facing import Pair, pairs_in_order, pairs_of

# Unchanged lines that are shown on each side of a change. An empty line ends them sooner.
_CONTEXT = 2
# A fold takes a row itself, so it must hide at least this many.
_SHORTEST_FOLD = 2


class Mode(Enum):
    SPLIT = auto()
    UNIFIED = auto()
    BEFORE = auto()
    AFTER = auto()


class Position(NamedTuple):
    """A line of a diff."""

    line: int  # its index in its side
    on_right: bool

    def side_of(self, diff: Diff) -> Document:
        return diff.after if self.on_right else diff.before

    def is_in(self, span: Span) -> bool:
        return self.line in (span.right if self.on_right else span.left)


class Aside(NamedTuple):
    """Changed lines that are folded away at first."""

    reason: str
    counts: Counts


class Abridged(NamedTuple):
    """A diff's spans, cut so that each is either shown or folded."""

    spans: list[Span]
    asides: dict[int, Aside]  # by the index of their span
    times: dict[Position, int]  # how often the edit was made that starts on this line
    starts: Sequence[Position] = ()  # the first real change, on each side of its hunk
    is_text: bool = False  # it is an input or a lowering, whose folds have no context


class Block(NamedTuple):
    """Rows of one kind: a change, unchanged lines, or the one row of a fold."""

    span: int  # its index in the layout's spans
    changed: bool
    left: Sequence[int]
    right: Sequence[int]
    is_fold: bool = False
    fold: int | None = None  # the one that it is, lies in or is the context of
    asides: Mapping[str, Counts] = {}  # the changes in a fold, by the reason for folding them


class ScreenRow(NamedTuple):
    block: Block
    left: int | None
    right: int | None


class Layout:
    def __init__(
        self,
        diff: Diff,
        mode: Mode,
        *,
        fold: bool = True,
        unfolded: Collection[int] = (),
        abridged: Abridged | None = None,
    ) -> None:
        """`unfolded` holds the `fold` of each that should be open."""
        self.diff = diff
        self.mode = mode
        is_one_sided = mode in (Mode.BEFORE, Mode.AFTER)
        if abridged is None or (not fold if abridged.is_text else is_one_sided):
            is_reordered = is_one_sided and diff.facing is not None
            spans = _in_text_order(diff, mode is Mode.AFTER) if is_reordered else diff.spans
            abridged = Abridged(spans, {}, {})
        self.spans, self._asides, self.times, self._starts_of_change, is_text = abridged
        if is_text:
            blocks = self._blocks_of_text(unfolded)
        else:
            blocks = list(self._blocks(fold and not diff.is_lowering, unfolded))
        heights = list(map(self._height, blocks))
        self.blocks = list(compress(blocks, heights))
        # The first row of each block, and then the number of rows.
        self.starts = [0, *accumulate(filter(None, heights))]
        # The first row of each run of changes.
        self.hunks = [
            self.starts[index]
            for index, block in enumerate(self.blocks)
            if block.changed and (index == 0 or not self.blocks[index - 1].changed)
        ]
        self._pairs: dict[int, list[Pair]] = {}  # by span

    def __len__(self) -> int:
        return self.starts[-1]

    @property
    def first_change(self) -> int:
        """The row of the first real one."""
        rows = [row for row in map(self.row_of, self._starts_of_change) if row is not None]
        return min(rows or self.hunks or [0])

    @cached_property
    def lookalikes(self) -> set[str]:
        """The abbreviations that stand for one line that went, and for another that came."""
        diff, abbreviate = self.diff, self.diff.after.dialect.abbreviate
        went = {diff.before.lines[line].strip() for line in diff.removed()}
        came = {diff.after.lines[line].strip() for line in diff.added()}
        return set(map(abbreviate, went - came)).intersection(map(abbreviate, came - went))

    def __getitem__(self, row: int) -> ScreenRow:
        index = bisect_right(self.starts, row) - 1
        block, offset = self.blocks[index], row - self.starts[index]
        left, right = block.left, block.right
        if not block.changed:  # a fold may hold lines of one side only
            return ScreenRow(
                block, left[offset] if left else None, right[offset] if right else None
            )
        if self.mode is Mode.SPLIT:
            return ScreenRow(block, *self._pair_at(block, offset))
        if self.mode is Mode.AFTER:
            return ScreenRow(block, None, right[offset])
        if offset < len(left):
            return ScreenRow(block, left[offset], None)
        return ScreenRow(block, None, right[offset - len(left)])

    def partner(self, row: ScreenRow) -> Pair:
        """Both lines of the pair that a row shows one or both of."""
        if row.block.changed and self.mode is not Mode.SPLIT:
            if row.left is not None:
                return self._pair_with(row.block, Position(row.left, on_right=False))
            if row.right is not None:
                return self._pair_with(row.block, Position(row.right, on_right=True))
        return Pair(row.left, row.right)

    def position_of(self, row: int, prefers_right: bool) -> Position | None:
        """The line on a row. The preference decides where two stand side by side."""
        _, left, right = self[row]
        wants_right = prefers_right if self.mode is Mode.SPLIT else self.mode is not Mode.BEFORE
        if right is not None and (wants_right or left is None):
            return Position(right, on_right=True)
        return None if left is None else Position(left, on_right=False)

    def row_of(self, position: Position) -> int | None:
        """The row that shows a line, or the fold that hides it."""
        line, on_right = position
        for start, block in zip(self.starts, self.blocks, strict=False):
            lines = block.right if on_right else block.left
            if line not in lines:
                continue
            if block.changed and self.mode is Mode.SPLIT and self._is_paired_by_likeness(block):
                return start + self._offset_by_likeness(block, position)
            offset = lines.index(line)
            if block.changed and self.mode is Mode.UNIFIED and on_right:
                offset += len(block.left)
            return start + min(offset, self._height(block) - 1)
        return None

    def function_after(self, row: int) -> str:
        """The one that goes on below a fold. Below the last there may be one that is left out."""
        if row + 1 < len(self):
            _, _, left, right, *_ = self[row + 1].block
            side, lines = (self.diff.after, right) if right else (self.diff.before, left)
            return side.function_at(lines[0])
        right = self[row].block.right
        return self.diff.after.function_at(right[-1]) if right else ""

    def _blocks(self, fold: bool, unfolded: Collection[int]) -> Iterator[Block]:
        spans = self.spans
        order = list(range(len(spans)))
        if self.mode is Mode.BEFORE:  # functions that moved go back to where they were
            order = sorted((i for i in order if spans[i].left), key=lambda i: spans[i].left[0])
        shown = {i for i in order if spans[i].changed} - self._asides.keys()
        for is_shown, group in groupby(order, shown.__contains__):
            run, name = list(group), None
            if fold and shown and not is_shown:
                name = run[0]
                if name not in unfolded and (blocks := self._folded(run, order[0], order[-1])):
                    yield from blocks
                    continue
            for i in run:
                yield Block(i, spans[i].changed, spans[i].left, spans[i].right, False, name)

    def _blocks_of_text(self, unfolded: Collection[int]) -> list[Block]:
        blocks = []
        for index, (changed, left, right, _) in enumerate(self.spans):
            aside = self._asides.get(index)
            if aside and index not in unfolded:
                blocks.append(Block(index, False, left, right, True, index, dict([aside])))
            else:
                blocks.append(Block(index, changed, left, right, False, index if aside else None))
        is_split = self.diff.is_lowering and self.mode is Mode.SPLIT
        return list(_side_by_side(blocks)) if is_split else blocks

    def _folded(self, run: list[int], first: int, last: int) -> list[Block]:
        """The spans between two changes that are shown, as a fold between its context.

        There are no blocks if it would hide too little.
        """
        name, spans = run[0], [self.spans[index] for index in run]
        if len(spans) == 1:
            left, right = spans[0].left, spans[0].right
        else:
            left, right = _join([s.left for s in spans]), _join([s.right for s in spans])
        above = 0 if run[0] == first else self._context_in(spans[0], 1)
        below = 0 if run[-1] == last else self._context_in(spans[-1], -1)
        if max(len(left), len(right)) - above - below < _SHORTEST_FOLD:
            return []
        asides: dict[str, Counts] = {}
        for reason, counts in filter(None, map(self._asides.get, run)):
            asides[reason] = Counts(*map(add, asides.get(reason, Counts()), counts))
        left_end, right_end = len(left) - below, len(right) - below
        return [
            Block(name, False, left[:above], right[:above], False, name),
            Block(name, False, left[above:left_end], right[above:right_end], True, name, asides),
            Block(name, False, left[left_end:], right[right_end:], False, name),
        ]

    def _context_in(self, span: Span, direction: int) -> int:
        """How many lines at its start (1) or its end (-1) are context."""
        texts, count = self.diff.after.lines, 0
        for line in () if span.changed else span.right[::direction][:_CONTEXT]:
            if not texts[line]:
                break
            count += 1
        return count

    def _height(self, block: Block) -> int:
        if block.is_fold:
            return 1
        left, right = len(block.left), len(block.right)
        if block.changed and self.mode is Mode.SPLIT and self.diff.facing is not None:
            return len(pairs_of(self.diff, block.left, block.right))
        if not block.changed or self.mode is Mode.SPLIT:
            return max(left, right)
        if self.mode is Mode.UNIFIED:
            return left + right
        return left if self.mode is Mode.BEFORE else right

    def _pair_at(self, block: Block, offset: int) -> Pair:
        """The lines on one row of a changed block, when it is shown side by side."""
        if self._is_paired_by_likeness(block):
            return self._pairs_by_likeness(block)[offset]
        left = block.left[offset] if offset < len(block.left) else None
        right = block.right[offset] if offset < len(block.right) else None
        return Pair(left, right)

    def _pair_with(self, block: Block, position: Position) -> Pair:
        if self._is_paired_by_likeness(block):
            offset = self._offset_by_likeness(block, position)
        else:
            offset = bisect_left(block.right if position.on_right else block.left, position.line)
        return self._pair_at(block, offset)

    def _is_paired_by_likeness(self, block: Block) -> bool:
        return not pairs_in_order(self.diff, block.left, block.right)

    def _offset_by_likeness(self, block: Block, position: Position) -> int:
        pairs = self._pairs_by_likeness(block)
        side = [pair.right if position.on_right else pair.left for pair in pairs]
        return side.index(position.line)

    def _pairs_by_likeness(self, block: Block) -> list[Pair]:
        if block.span not in self._pairs:
            self._pairs[block.span] = pairs_of(self.diff, block.left, block.right)
        return self._pairs[block.span]


def _side_by_side(blocks: list[Block]) -> Iterator[Block]:
    """Each block has one side. Lines that are shown share their rows, and a fold has its own."""
    olds = deque(block for block in blocks if block.left)
    news = deque(block for block in blocks if block.right)
    while olds and news:
        if olds[0].is_fold or news[0].is_fold:
            yield (olds if olds[0].is_fold else news).popleft()
            continue
        old, new = olds.popleft(), news.popleft()
        height = min(len(old.left), len(new.right))
        fold = old.fold if new.fold is None else new.fold
        yield new._replace(left=old.left[:height], right=new.right[:height], fold=fold)
        if len(old.left) > height:
            olds.appendleft(old._replace(left=old.left[height:]))
        if len(new.right) > height:
            news.appendleft(new._replace(right=new.right[height:]))
    yield from olds or news


def _join(parts: list[Sequence[int]]) -> Sequence[int]:
    """As a range where the parts are consecutive, since that is searched in no time."""
    parts = [part for part in parts if part]
    if len(parts) < 2:
        return parts[0] if parts else ()
    whole = range(parts[0][0], parts[-1][-1] + 1)
    parts_meet = all(first[-1] + 1 == second[0] for first, second in pairwise(parts))
    if parts_meet and len(whole) == sum(map(len, parts)):
        return whole
    return list(chain.from_iterable(parts))


def _in_text_order(diff: Diff, on_right: bool) -> list[Span]:
    """The spans of a graph, cut and sorted so that one side reads as it was printed."""
    facing = diff.facing or {}
    partner = facing if on_right else {i: j for j, i in facing.items()}
    spans = [span for span in diff.spans if not span.changed]
    for span in (span for span in diff.spans if span.changed):
        places = enumerate(sorted(span.right if on_right else span.left))
        for _, run in groupby(places, key=lambda each: each[1] - each[0]):
            lines = [line for _, line in run]
            others = [partner[line] for line in lines if line in partner]
            left, right = (others, lines) if on_right else (lines, others)
            spans.append(span._replace(left=left, right=right))
    return sorted(spans, key=lambda span: span.right[0] if on_right else span.left[0])
