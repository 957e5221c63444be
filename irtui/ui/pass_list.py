"""The left pane: units, pipelines and passes, with what each changed."""

from collections.abc import Callable
from dataclasses import replace

from rich.segment import Segment
from textual.strip import Strip

from irtui.model import Row
from irtui.ui.drawing import draw
from irtui.ui.listing import Listing
from irtui.ui.pane import Pane
from irtui.ui.pass_lines import figure_pieces, name_pieces, title_pieces
from irtui.ui.tree import Choice, Key, Node, Sort, flatten, is_folded


class PassList(Pane):
    def __init__(
        self,
        on_select: Callable[[], None],
        on_choice: Callable[[int | None], None],
        on_open: Callable[[], None],
    ) -> None:
        """`on_choice` must make a new listing, and hand that and its own argument to `show`."""
        super().__init__()
        self.choice = Choice()
        self.mark: Row | None = None  # one end of a range, whose other end is the cursor
        self.stay_on: str | None = None  # a function: passes on other functions are stepped over
        self._listing = Listing()
        self._in_sight: list[Node] = []  # those outside any fold
        self._index: dict[Node, int] = {}
        self._toggled: set[Key] = set()
        self._on_select = on_select
        self._on_choice = on_choice
        self._on_open = on_open

    @property
    def row_count(self) -> int:
        return len(self._in_sight)

    @property
    def node(self) -> Node | None:
        return self._in_sight[self.cursor] if self._in_sight else None

    # What is listed

    def open_with(self, choice: Choice, listing: Listing, row_id: int | None) -> None:
        self.choice = choice
        self.show(listing, row_id)

    def show(self, listing: Listing, row_id: int | None = None) -> None:
        """Put the cursor on a row, or keep it where it is, or as near to either as can be."""
        current = self.node
        self._listing = listing
        if row_id:
            target = listing.by_key.get(row_id) or listing.nearest(row_id)
            lines_above = self.body_height // 3 if current else None
        elif current:
            near = current.row.id if current.row else 0
            target = listing.by_key.get(current.key) or listing.nearest(near)
            lines_above = self.rows_above
        else:
            target, lines_above = listing.nearest(0), None
        self._unfold_above(target)
        self._flatten()
        self._move_to_node(target, lines_above)

    def choose(self, choice: Choice, row_id: int | None = None) -> None:
        """List other rows. Those that were listed only for a jump's sake are dropped."""
        self.choice = replace(choice, pinned=frozenset())
        self._on_choice(row_id)

    def toggle_no_ops(self) -> None:
        self.choose(replace(self.choice, no_ops=not self.choice.no_ops))

    def toggle_internal(self) -> None:
        self.choose(replace(self.choice, internal=not self.choice.internal))

    def toggle_remarks(self) -> None:
        self.choose(replace(self.choice, remarks=not self.choice.remarks))

    def cycle_sort(self) -> None:
        if self.choice.sort is Sort.ORDER:
            sort = Sort.SIZE
        elif self.choice.sort is Sort.SIZE and self._listing.has_times:
            sort = Sort.TIME
        else:
            sort = Sort.ORDER
        self.choose(replace(self.choice, sort=sort))

    # Where the cursor is

    def go_to(self, row_id: int) -> None:
        """To that row alone, which is listed for the purpose if need be."""
        self.mark = None
        if row_id in self._listing.by_key:
            self.show(self._listing, row_id)
        else:
            self.choice = self.choice.pinning(row_id)
            self._on_choice(row_id)

    def toggle_mark(self) -> None:
        self.mark = None if self.mark or not self.node else self.node.row
        self.move(0)

    def toggle_stay(self, function: str) -> None:
        self.stay_on = None if self.stay_on or not function else function

    def step(self, direction: int) -> None:
        """To the next pass or step, past headings and into folds."""
        if self.node is None:
            return
        leaves = self._listing.leaves
        index = self._listing.position[self.node.first_leaf()]
        if direction < 0 or not self.node.children:  # a heading's first leaf is the next one
            index += direction
        while 0 <= index < len(leaves) and self._is_on_another_function(leaves[index].row):
            index += direction
        if 0 <= index < len(leaves):
            if self._unfold_above(leaves[index]):
                self._flatten()
            self._move_to_node(leaves[index])

    def sideways(self, direction: int) -> None:
        """Left folds, or else goes up a level. Right unfolds, or else goes to the diff."""
        node, is_right = self.node, direction > 0
        if node and node.children and is_folded(node, self._toggled) == is_right:
            self.activate()
        elif is_right:
            self._on_open()
        elif node and node.parent:
            self._move_to_node(node.parent)

    def activate(self) -> None:
        node = self.node
        if node and node.children:
            self._toggled ^= {node.key}
            self._flatten()
            self._move_to_node(node)
        else:
            self._on_open()

    def clicked(self, row: int, x: int) -> None:
        node = self._in_sight[row]
        was_selected = row == self.cursor
        self.move_to(row)
        if node.children and (was_selected or node.row is None):
            self.activate()

    # What `Pane` asks for

    def cursor_moved(self) -> None:
        self._on_select()

    def draw_header(self) -> list[Strip]:
        pieces = title_pieces(self._listing, self.choice, self.is_active)
        return [draw(self.palette, self.size.width, pieces, [("│", "rule")], "bar")]

    def draw_row(self, row: int) -> list[Strip]:
        node, listing, sort = self._in_sight[row], self._listing, self.choice.sort
        pointer, on = " ", ""
        if row == self.cursor:
            pointer, on = "›", "cursor" if self.is_active else "resting"
        if self.mark and node.row and node.row.id == self.mark.id:
            pointer = "●"
        name = name_pieces(node, listing, sort, is_folded(node, self._toggled))
        figures = figure_pieces(node, listing, sort, self.size.width)
        return [draw(self.palette, self.size.width - 1, [(pointer, "accent"), *name], figures, on)]

    def draw_edge(self, lines: list[Strip], shown: range) -> list[Strip]:
        thumb = self.thumb(shown)
        track = Strip([Segment("│", self.palette("rule"))])
        handle = Strip([Segment("┃", self.palette("dim"))])
        blank = Strip.blank(self.size.width - 1, self.palette())
        lines += [blank] * (self.body_height - len(lines))
        return [line + (handle if y in thumb else track) for y, line in enumerate(lines)]

    def _is_on_another_function(self, row: Row | None) -> bool:
        """A row that ran on several functions names none, and is never stepped over."""
        if not self.stay_on or not row or not row.function:
            return False
        # `stay_on` is spelled as in the IR, which puts quotes around an unusual name.
        return self.stay_on not in (row.function, f'"{row.function}"')

    def _unfold_above(self, node: Node | None) -> bool:
        """Returns whether any fold had to be opened."""
        ancestors = node.ancestors() if node else ()
        folds = {above.key for above in ancestors if is_folded(above, self._toggled)}
        self._toggled ^= folds
        return bool(folds)

    def _flatten(self) -> None:
        self._in_sight = flatten(self._listing.roots, self._toggled)
        self._index = {node: index for index, node in enumerate(self._in_sight)}
        self.top = min(self.top, max(0, len(self._in_sight) - 1))

    def _move_to_node(self, node: Node | None, lines_above: int | None = None) -> None:
        self.move_to(self._index[node] if node else 0, lines_above=lines_above)
