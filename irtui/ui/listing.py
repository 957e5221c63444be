"""All that the pass list shows, worked out away from the keyboard's thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from irtui.model import NO_OPS, Kind, Row
from irtui.queries.listing import EFFECTIVE, hides_internal
from irtui.store import Capture
from irtui.ui.tree import Choice, Node, build_tree

# Rows that are enough for the first frame.
FIRST_ROWS = 1000


class Listing:
    def __init__(self, roots: Sequence[Node] = ()) -> None:
        self.roots = list(roots)
        nodes = [node for root in roots for node in root.walk()]
        self.leaves = [node for node in nodes if not node.children]
        self.position = {node: index for index, node in enumerate(self.leaves)}
        self.by_key = {node.key: node for node in nodes}
        self.by_key |= {("row", node.row.id): node for node in nodes if node.children and node.row}
        rows = self.rows()
        self.largest = max((row.size for row in rows if row.kind is Kind.PASS), default=0)
        self.id_width = len(str(max((row.id for row in rows), default=0)))
        self.has_times = any(row.seconds is not None for row in rows)
        self.no_ops = 0
        self.internal_units = 0

    def rows(self) -> list[Row]:
        return [node.row for node in self.leaves if node.row]

    def nearest(self, row_id: int) -> Node | None:
        return min(
            self.leaves, key=lambda node: abs(node.row.id - row_id) if node.row else 0, default=None
        )


class RowSource:
    """Keeps the rows of a capture, so that a filter need not read them again."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._rows: list[Row] = []
        self._state: object = None

    def listing(self, choice: Choice, checkpoint: Callable[[], object]) -> Listing:
        wants_all = choice.no_ops or choice.remarks
        state = self._capture.row_count(), self._capture.ending, wants_all
        if state != self._state:
            rows, source = [], self._capture.rows(statuses=() if wants_all else EFFECTIVE)
            while batch := list(islice(source, FIRST_ROWS)):
                checkpoint()
                rows += batch
            self._rows, self._tally, self._state = rows, self._capture.tally(), state
        listing = self._build(self._rows, choice)
        shows_internal = choice.internal or not hides_internal(self._capture.units())
        listing.no_ops = sum(
            count
            for unit, kind, status, count in self._tally
            if kind is Kind.PASS and status in NO_OPS and (shows_internal or not unit.internal)
        )
        return listing

    def first_listing(self, choice: Choice) -> Listing:
        """The start of the listing, at a cost that does not grow with the capture."""
        units = self._capture.units()
        unit = next((unit for unit in units if not unit.internal), None)
        return self._build(
            list(islice(self._capture.rows(statuses=EFFECTIVE, unit=unit), FIRST_ROWS)), choice
        )

    def _build(self, rows: list[Row], choice: Choice) -> Listing:
        units = self._capture.units()
        if not hides_internal(units):
            choice = replace(choice, internal=True)
        if missing := choice.pinned - {row.id for row in rows} if choice.pinned else None:
            rows = sorted([*rows, *map(self._capture.row, missing)], key=lambda row: row.id)
        listing = Listing(build_tree(rows, choice))
        if not choice.internal:
            listing.internal_units = sum(
                u.internal and not (u.parent and u.parent.internal) for u in units
            )
        return listing
