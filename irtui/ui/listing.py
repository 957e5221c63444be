"""All that the pass list shows, worked out away from the keyboard's thread."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from operator import attrgetter

from irtui.model import Kind, Row, Unit
from irtui.queries.listing import EFFECTIVE, hides_internal
from irtui.store import Capture
from irtui.ui.background import Checkpoint
from irtui.ui.row_cache import RowCache
from irtui.ui.tree import Choice, Node, build_tree

# Rows that are enough for the first frame.
_FIRST_ROWS = 1000


class Listing:
    def __init__(
        self, roots: Sequence[Node] = (), no_ops: int = 0, hidden_libraries: int = 0
    ) -> None:
        self.roots = list(roots)
        self.no_ops = no_ops
        self.hidden_libraries = hidden_libraries  # a count of units
        nodes = [node for root in roots for node in root.walk()]
        self.leaves = [node for node in nodes if not node.children]
        self.position = {node: index for index, node in enumerate(self.leaves)}
        self.by_key = {node.key: node for node in nodes}
        # A pipeline's heading can also be found by the id of the pipeline's own row.
        self.by_key |= {node.row.id: node for node in nodes if node.children and node.row}
        rows = self.rows()
        self.largest = max((row.size for row in rows if row.kind is Kind.PASS), default=0)
        self.id_width = len(str(max((row.id for row in rows), default=0)))
        self.has_times = any(row.seconds is not None for row in rows)

    def rows(self) -> list[Row]:
        return [node.row for node in self.leaves if node.row]

    def nearest(self, row_id: int) -> Node | None:
        def distance(node: Node) -> int:
            return abs(node.row.id - row_id) if node.row else 0

        return min(self.leaves, key=distance, default=None)


class RowSource:
    """Makes listings of a capture. It keeps the rows, so that each is read once."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._cache = RowCache(capture, keeps_no_ops=False)

    def listing(self, choice: Choice, checkpoint: Checkpoint) -> Listing:
        needs_no_ops = choice.no_ops or choice.remarks  # a no-op may have remarks
        if needs_no_ops != self._cache.keeps_no_ops:
            self._cache = RowCache(self._capture, keeps_no_ops=needs_no_ops)
        self._cache.update(checkpoint)
        return self._build(self._cache.rows(), choice)

    def first_listing(self, choice: Choice) -> Listing:
        """The start of the listing, at a cost that does not grow with the capture."""
        unit = next((unit for unit in self._capture.units() if not unit.internal), None)
        rows = self._capture.rows(statuses=EFFECTIVE, unit=unit)
        return self._build(list(islice(rows, _FIRST_ROWS)), choice)

    def _build(self, rows: list[Row], choice: Choice) -> Listing:
        units = self._capture.units()
        if not hides_internal(units):
            choice = replace(choice, internal=True)
        if choice.pinned and (missing := choice.pinned - {row.id for row in rows}):
            rows = sorted([*rows, *map(self._capture.row, missing)], key=attrgetter("id"))
        return Listing(
            build_tree(rows, choice),
            no_ops=self._cache.no_op_count(with_internal=choice.internal),
            hidden_libraries=0 if choice.internal else sum(map(_is_top_of_library, units)),
        )


def _is_top_of_library(unit: Unit) -> bool:
    return unit.internal and not (unit.parent and unit.parent.internal)
