"""A copy of a capture's rows, which is brought up to date by reading only what has changed."""

from dataclasses import dataclass, field
from itertools import chain

from irtui.model import NO_OPS, Kind, Row
from irtui.queries.listing import EFFECTIVE
from irtui.store import Capture
from irtui.store.capture import Version
from irtui.ui.background import Checkpoint

# How many consecutive ids make a block.
BLOCK_SIZE = 5000


@dataclass
class _Block:
    rows: dict[int, Row] = field(default_factory=dict)  # by id, in order
    own_no_ops: int = 0
    internal_no_ops: int = 0


class RowCache:
    """Most rows are no-ops, so those are only counted unless they are asked for.

    The counts are kept by block. A revised row may or may not have been counted before, so its
    block is counted again.
    """

    def __init__(self, capture: Capture, *, keeps_no_ops: bool) -> None:
        self.keeps_no_ops = keeps_no_ops
        self._capture = capture
        self._blocks: list[_Block] = []
        self._version = Version()  # the copy is at least as new as this

    def rows(self) -> list[Row]:
        return list(chain.from_iterable(block.rows.values() for block in self._blocks))

    def no_op_count(self, *, with_internal: bool) -> int:
        """Of passes only."""
        count = sum(block.own_no_ops for block in self._blocks)
        if with_internal:
            count += sum(block.internal_no_ops for block in self._blocks)
        return count

    def update(self, checkpoint: Checkpoint) -> None:
        """If this is stopped at a checkpoint, the next call goes on from there."""
        now = self._capture.version()
        if now.revisions != self._version.revisions:
            self._revise(self._capture.revised_rows(self._version))
            self._version = self._version._replace(revisions=now.revisions)
        while self._version.rows < now.rows:
            checkpoint()
            self._extend_last_block(now.rows)

    def _revise(self, revised: list[Row]) -> None:
        touched = set()
        for row in revised:
            index = (row.id - 1) // BLOCK_SIZE
            touched.add(index)
            if self.keeps_no_ops or row.status not in NO_OPS:
                self._blocks[index].rows[row.id] = row
            else:
                self._blocks[index].rows.pop(row.id, None)
        for index in touched:
            block = self._blocks[index]
            block.rows = dict(sorted(block.rows.items()))
            self._count_no_ops(index, self._version.rows)

    def _extend_last_block(self, row_count: int) -> None:
        after = self._version.rows
        index = after // BLOCK_SIZE
        up_to = min((index + 1) * BLOCK_SIZE, row_count)
        if index == len(self._blocks):
            self._blocks.append(_Block())
        statuses = () if self.keeps_no_ops else EFFECTIVE
        new_rows = self._capture.rows(statuses=statuses, after=after, up_to=up_to)
        self._blocks[index].rows.update({row.id: row for row in new_rows})
        self._count_no_ops(index, up_to)
        self._version = self._version._replace(rows=up_to)

    def _count_no_ops(self, index: int, last_id: int) -> None:
        after = index * BLOCK_SIZE
        tally = self._capture.tally(after, min(after + BLOCK_SIZE, last_id))
        block = self._blocks[index]
        block.own_no_ops = block.internal_no_ops = 0
        for unit, kind, status, count in tally:
            if kind is Kind.PASS and status in NO_OPS:
                if unit.internal:
                    block.internal_no_ops += count
                else:
                    block.own_no_ops += count
