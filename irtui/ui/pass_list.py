"""The left pane: units, pipelines and passes, with what each changed."""

import math
from collections.abc import Callable
from dataclasses import replace

from rich.segment import Segment
from textual.strip import Strip

from irtui.dialects.symbols import symbol_name
from irtui.model import Kind, Row, Status
from irtui.render.labels import Piece, duration, outcome_pieces, plural, row_name, scope_name
from irtui.ui.drawing import draw
from irtui.ui.listing import Listing
from irtui.ui.pane import Pane
from irtui.ui.tree import Choice, Node, Sort, flatten, is_folded

_BAR_CELLS = 4
# The narrowest pane that has room for bars.
_WIDTH_FOR_BARS = 36
_DEEPEST_INDENT = 6


class PassList(Pane):
    def __init__(
        self,
        on_select: Callable[[], None],
        on_choice: Callable[[], None],
        on_open: Callable[[], None],
    ) -> None:
        """`on_choice` is asked for a new listing, which it hands to `show`."""
        super().__init__()
        self.choice = Choice()
        self.mark: Row | None = None
        self.stay_on: str | None = None  # a function: passes on other functions are stepped over
        self.listing = Listing()
        self._in_sight: list[Node] = []
        self._index: dict[Node, int] = {}
        self._toggled: set[object] = set()
        self._on_select = on_select
        self._on_choice = on_choice
        self._on_open = on_open

    @property
    def row_count(self) -> int:
        return len(self._in_sight)

    @property
    def node(self) -> Node | None:
        return self._in_sight[self.cursor] if self._in_sight else None

    def show(self, listing: Listing, row_id: int | None = None) -> None:
        """Keep the cursor where it is, or put it on a row, or on the nearest one to either."""
        current, lines_above = self.node, self.cursor - self.top
        self.listing = listing
        target = listing.by_key.get(("row", row_id) if row_id else current.key if current else ())
        near = row_id or (current.row.id if current and current.row else 0)
        target = target or listing.nearest(near)
        self._reveal(
            target,
            self.body_height // 3 if row_id and current else lines_above if current else None,
        )

    def choose(self, **changes: object) -> None:
        self.choice = replace(self.choice, **{"pinned": frozenset(), **changes})  # type: ignore[arg-type]
        self._on_choice()

    def toggle_no_ops(self) -> None:
        self.choose(no_ops=not self.choice.no_ops)

    def toggle_internal(self) -> None:
        self.choose(internal=not self.choice.internal)

    def toggle_remarks(self) -> None:
        self.choose(remarks=not self.choice.remarks)

    def cycle_sort(self) -> None:
        by_size = Sort.TIME if self.listing.has_times else Sort.ORDER
        self.choose(
            sort={Sort.ORDER: Sort.SIZE, Sort.SIZE: by_size}.get(self.choice.sort, Sort.ORDER)
        )

    def toggle_mark(self) -> None:
        self.mark = None if self.mark or not self.node else self.node.row
        self.move(0)

    def step(self, direction: int) -> None:
        """To the next pass or step, past headings and into folds."""
        leaves = self.listing.leaves
        if self.node is None:
            return
        first = next(node for node in self.node.walk() if not node.children)
        index = self.listing.position[first] + (
            direction if first is self.node or direction < 0 else 0
        )
        while 0 <= index < len(leaves) and not self._concerns_us(leaves[index].row):
            index += direction
        if 0 <= index < len(leaves):
            self._reveal(leaves[index], None, is_new_tree=False)

    def sideways(self, direction: int) -> None:
        node = self.node
        if node and node.children and is_folded(node, self._toggled) == (direction > 0):
            self.activate()
        elif node and node.parent and direction < 0:
            self.move_to(self._index[node.parent])
        elif direction > 0:
            self._on_open()

    def activate(self) -> None:
        if self.node and self.node.children:
            self._toggled ^= {self.node.key}
            self._reveal(self.node, None)
        else:
            self._on_open()

    def clicked(self, row: int, x: int) -> None:
        node = self._in_sight[row]
        was_selected = row == self.cursor
        self.move_to(row)
        if node.children and (was_selected or node.row is None):
            self.activate()

    def cursor_moved(self) -> None:
        self._on_select()

    def draw_header(self) -> list[Strip]:
        choice, listing = self.choice, self.listing
        facts = [f"{listing.no_ops:,} no-ops {'shown' if choice.no_ops else 'hidden'}"]
        if choice.sort is not Sort.ORDER:
            facts.insert(0, choice.sort.value)
        if listing.internal_units and not choice.internal:
            facts.append(f"{listing.internal_units:,} library")
        title = " " + plural(len(listing.leaves), "match" if choice.is_narrowed else "row")
        pieces = [
            (title, "accent" if self.is_active else "bold"),
            (f" · {' · '.join(facts)}", "dim"),
        ]
        return [draw(self.palette, self.size.width, pieces, [("│", "rule")], "bar")]

    def draw_row(self, row: int) -> list[Strip]:
        node, is_cursor = self._in_sight[row], row == self.cursor
        is_marked = self.mark is not None and node.row == self.mark
        left: list[Piece] = [("●" if is_marked else "›" if is_cursor else " ", "accent")]
        is_heading = node.row is None or (node.row.kind is Kind.GROUP and bool(node.children))
        if not node.is_unit:
            number = node.row.id if node.row and not is_heading else ""
            left.append((f"{number:>{self.listing.id_width}} ", "dim"))
        left.append((" " * min(2 * (node.depth - (not node.is_unit)), _DEEPEST_INDENT), ""))
        right: list[Piece] = []
        if node.children:
            left.append(("▸ " if is_folded(node, self._toggled) else "▾ ", "dim"))
        if node.row and not is_heading:
            left += self._name_pieces(node.row)
            right = self._figure_pieces(node.row)
        else:
            left.append((node.label, "bold" if node.is_unit else "dim"))
            right = [(" library ", "dim")] if node.is_unit and node.unit.internal else []
        on = "" if not is_cursor else "cursor" if self.is_active else "resting"
        return [draw(self.palette, self.size.width - 1, left, right, on)]

    def draw_edge(self, lines: list[Strip], shown: range) -> list[Strip]:
        thumb = self.thumb(shown)
        blank = Strip.blank(self.size.width - 1, self.palette())
        edges = [
            Strip([Segment("│", self.palette("rule"))]),
            Strip([Segment("┃", self.palette("dim"))]),
        ]
        lines += [blank] * (self.body_height - len(lines))
        return [line + edges[y in thumb] for y, line in enumerate(lines)]

    def _name_pieces(self, row: Row) -> list[Piece]:
        role = (
            "dim"
            if row.status in (Status.UNCHANGED, Status.RENAMED)
            else "function"
            if row.kind is Kind.STEP
            else ""
        )
        pieces = [(row_name(row), role)]
        where = scope_name(row)
        if not where and self.choice.sort is not Sort.ORDER:
            where = symbol_name(row.unit.name)
        return [*pieces, (f" {where}", "dim")] if where else pieces

    def _figure_pieces(self, row: Row) -> list[Piece]:
        if self.choice.sort is Sort.TIME:
            return [(f" {duration(row.seconds or 0)} ", "accent")]
        pieces = [*outcome_pieces(row), (" ", "")]
        if self.size.width < _WIDTH_FOR_BARS:
            return pieces
        return [*pieces, *_bar(row, self.listing.largest)]

    def _concerns_us(self, row: Row | None) -> bool:
        return (
            not (self.stay_on and row and row.scope)
            or self.stay_on in row.scope.replace(",", "").split()
        )

    def _reveal(self, node: Node | None, lines_above: int | None, is_new_tree: bool = True) -> None:
        ancestor = node.parent if node else None
        while ancestor:
            if is_folded(ancestor, self._toggled):
                self._toggled ^= {ancestor.key}
                is_new_tree = True
            ancestor = ancestor.parent
        if is_new_tree:
            self._in_sight = flatten(self.listing.roots, self._toggled)
            self._index = {node: index for index, node in enumerate(self._in_sight)}
        self.top = min(self.top, max(0, len(self._in_sight) - 1))
        self.move_to(self._index[node] if node else 0, lines_above=lines_above)


def _bar(row: Row, largest: int) -> list[Piece]:
    """On a logarithmic scale, since a pass may change one line or ten thousand."""
    counts = {"+": row.added, "-": row.removed, "~": row.moved}
    if row.status is not Status.CHANGED or row.lowered_from or min(counts.values()) < 0:
        counts = {}
    cells = {sign: 1 for sign, count in counts.items() if count}
    wanted = math.ceil(_BAR_CELLS * math.log1p(sum(counts.values())) / math.log(abs(largest) + 2))
    for _ in range(min(wanted, _BAR_CELLS) - len(cells)):
        cells[max(cells, key=lambda sign: counts[sign] / cells[sign])] += 1
    padding = " " * (_BAR_CELLS - sum(cells.values()))
    return [*(("▪" * count, sign) for sign, count in cells.items()), (padding, "")]
