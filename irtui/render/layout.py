"""Arranges a diff in screen rows. A row is worked out only when it is asked for."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz import fuzz

from irtui.diff import Diff, Span
from irtui.diff.patch import CONTEXT

# The most pairs of lines in one hunk that are compared to find which belong opposite each other.
_MOST_PAIRS = 2500
_COMPARED_CHARACTERS = 300


class Mode(Enum):
    SPLIT = auto()
    UNIFIED = auto()
    BEFORE = auto()
    AFTER = auto()


class Block(NamedTuple):
    span: int  # its index in the diff
    changed: bool
    left: Sequence[int]
    right: Sequence[int]
    is_fold: bool = False


class ScreenRow(NamedTuple):
    block: Block
    left: int | None
    right: int | None


class Layout:
    def __init__(
        self, diff: Diff, mode: Mode, *, fold: bool = True, unfolded: Collection[int] = ()
    ) -> None:
        """`unfolded` holds the `span` of each fold that should be open."""
        self.diff = diff
        self.mode = mode
        self.blocks = list(self._blocks(fold and not diff.is_lowering, unfolded))
        self.starts = [0, *accumulate(map(self._height, self.blocks))]
        self.hunks = [
            self.starts[index]
            for index, block in enumerate(self.blocks)
            if block.changed and not (index and self.blocks[index - 1].changed)
        ]
        self._pairs: dict[int, list[tuple[int | None, int | None]]] = {}

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, row: int) -> ScreenRow:
        index = bisect_right(self.starts, row) - 1
        block, offset = self.blocks[index], row - self.starts[index]
        left, right = block.left, block.right
        if not block.changed:
            return ScreenRow(block, left[offset], right[offset])
        if self.mode is Mode.SPLIT:
            return ScreenRow(block, *self.opposite(block, offset))
        if self.mode is Mode.AFTER:
            return ScreenRow(block, None, right[offset])
        if offset < len(left):
            return ScreenRow(block, left[offset], None)
        return ScreenRow(block, None, right[offset - len(left)])

    def opposite(self, block: Block, offset: int) -> tuple[int | None, int | None]:
        """The lines that face each other on one row of a changed block."""
        left, right = block.left, block.right
        if self._is_paired_by_likeness(block):
            return self._paired(block)[offset]
        return left[offset] if offset < len(left) else None, right[offset] if offset < len(
            right
        ) else None

    def partner(self, row: ScreenRow) -> tuple[int | None, int | None]:
        """Both lines of the pair that a changed row shows one or both of."""
        block = row.block
        if self.mode is Mode.SPLIT or not (block.left and block.right):
            return row.left, row.right
        side, line = (1, row.right) if row.left is None else (0, row.left)
        if self._is_paired_by_likeness(block):
            return next(pair for pair in self._paired(block) if pair[side] == line)
        return self.opposite(block, bisect_left((block.left, block.right)[side], line or 0))

    def find(self, line: int, on_right: bool) -> tuple[int, Block] | None:
        """The row that shows a line, or the fold that hides it."""
        for start, block in zip(self.starts, self.blocks, strict=False):
            lines = block.right if on_right else block.left
            if lines and line in lines:
                offset = 0 if block.is_fold else lines.index(line)
                if block.changed and self.mode is Mode.SPLIT and self._is_paired_by_likeness(block):
                    offset = [pair[on_right] for pair in self._paired(block)].index(line)
                elif block.changed and self.mode is Mode.UNIFIED and on_right:
                    offset += len(block.left)
                return start + min(offset, self._height(block) - 1), block
        return None

    def _blocks(self, fold: bool, unfolded: Collection[int]) -> Iterator[Block]:
        spans = list(_merged(self.diff.spans))
        fold = fold and any(span.changed for _, span in spans)
        if self.mode is Mode.BEFORE:  # functions that moved go back to where they were
            spans = sorted(
                ((index, span) for index, span in enumerate(self.diff.spans) if span.left),
                key=lambda item: item[1].left[0],
            )
        for position, (index, (changed, left, right, _)) in enumerate(spans):
            head = CONTEXT if position else 0
            tail = len(left) - (CONTEXT if position < len(spans) - 1 else 0)
            if changed or not fold or index in unfolded or tail - head < 2:
                pieces = [Block(index, changed, left, right)]
            else:
                cuts = (slice(head), slice(head, tail), slice(tail, None))
                pieces = [Block(index, False, left[c], right[c], c is cuts[1]) for c in cuts]
            yield from filter(self._height, pieces)

    def _height(self, block: Block) -> int:
        left, right = len(block.left), len(block.right)
        if block.is_fold:
            return 1
        if not block.changed or self.mode is Mode.SPLIT:
            return max(left, right)
        return left * (self.mode is not Mode.AFTER) + right * (self.mode is not Mode.BEFORE)

    def _is_paired_by_likeness(self, block: Block) -> bool:
        left, right = len(block.left), len(block.right)
        return left != right and 0 < left * right <= _MOST_PAIRS and not self.diff.is_lowering

    def _paired(self, block: Block) -> list[tuple[int | None, int | None]]:
        if block.span not in self._pairs:
            old = [self.diff.before.lines[i][:_COMPARED_CHARACTERS] for i in block.left]
            new = [self.diff.after.lines[j][:_COMPARED_CHARACTERS] for j in block.right]
            pairs: list[tuple[int | None, int | None]]
            if len(old) < len(new):
                placed = dict(zip(_best_places(old, new), block.left, strict=True))
                pairs = [(placed.get(k), j) for k, j in enumerate(block.right)]
            else:
                placed = dict(zip(_best_places(new, old), block.right, strict=True))
                pairs = [(i, placed.get(k)) for k, i in enumerate(block.left)]
            self._pairs[block.span] = pairs
        return self._pairs[block.span]


def _merged(spans: Sequence[Span]) -> Iterator[tuple[int, Span]]:
    """Join unchanged neighbours, such as many untouched functions, so that they make one fold."""
    start = 0
    for index, span in enumerate([*spans, Span(True, (), ())]):
        if span.changed:
            run = spans[start:index]
            if len(run) == 1:
                yield start, run[0]
            elif run:
                yield (
                    start,
                    Span(False, _join([s.left for s in run]), _join([s.right for s in run])),
                )
            if index < len(spans):
                yield index, span
            start = index + 1


def _join(parts: list[Sequence[int]]) -> Sequence[int]:
    whole = range(parts[0][0], parts[-1][-1] + 1)
    if all(a[-1] + 1 == b[0] for a, b in pairwise(parts)) and len(whole) == sum(map(len, parts)):
        return whole
    return [line for part in parts for line in part]


def _best_places(few: list[str], many: list[str]) -> list[int]:
    """An ascending place in `many` for each of `few`, with the most likeness in total."""
    slack = len(many) - len(few)
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())] * (slack + 1)  # by places skipped
    for index, line in enumerate(few):
        for skipped in range(slack + 1):
            score, places = best[skipped]
            here = score + fuzz.ratio(line, many[index + skipped]) ** 2, (*places, index + skipped)
            best[skipped] = (
                here if not skipped or here[0] > best[skipped - 1][0] else best[skipped - 1]
            )
    return list(best[-1][1])
