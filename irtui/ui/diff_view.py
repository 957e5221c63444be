"""The right pane: where the cursor is in a diff, and how the diff is laid out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from textual.strip import Strip

from irtui.dialects.symbols import symbol_name
from irtui.diff import Diff, Document
from irtui.diff.patch import Hunk, hunks_of
from irtui.queries.blame import Origin
from irtui.render.labels import Piece
from irtui.render.layout import Layout, Mode
from irtui.ui.diff_rows import Look, RowPainter, Wrap
from irtui.ui.drawing import draw
from irtui.ui.pane import Pane

# Narrower than this, two panes would be too narrow to read.
_WIDTH_FOR_TWO_PANES = 72
_SIDEWAYS_STEP = 16


class DiffView(Pane):
    def __init__(self, on_move: Callable[[], None]) -> None:
        super().__init__()
        self.diff: Diff | None = None
        self.placeholder = ""
        self.headings = ("before", "after")
        self.solo: Mode | None = None  # one side alone, by choice
        self.search: re.Pattern[str] | None = None
        self.origins: Sequence[Origin | None] = ()
        self._on_move = on_move
        self._known_side: Mode | None = None  # one side alone, since the other is unknown
        self._prefers_unified: bool | None = None
        self._prefers_right = True
        self._fold = True
        self._unfolded: set[int] = set()
        self._wrap = Wrap.CHANGES
        self._x = 0
        self._layout_now: Layout | None = None
        self._painter: RowPainter | None = None
        self._matches: list[tuple[int, int, bool]] | None = None

    @property
    def row_count(self) -> int:
        return len(self._layout_now) if self._layout_now else 0

    @property
    def place(self) -> tuple[int, bool] | None:
        """The line under the cursor, and whether it is on the right."""
        return self._place_of(self.cursor)

    @property
    def document(self) -> Document | None:
        """The side under the cursor."""
        place = self.place
        if self.diff is None:
            return None
        return self.diff.before if place and not place[1] else self.diff.after

    @property
    def replaced_line(self) -> int | None:
        """The line of the before that faces the one under the cursor."""
        layout = self._layout_now
        if not layout or layout.diff.is_lowering or self._known_side:
            return None
        return layout.partner(layout[self.cursor])[0]

    @property
    def function(self) -> str:
        return self.document.function_at(self.place[0]) if self.document and self.place else ""

    def show(
        self, diff: Diff | None, known_side: Mode | None = None, placeholder: str = ""
    ) -> None:
        self.diff, self._known_side, self.placeholder = diff, known_side, placeholder
        self.origins, self._unfolded, self._matches, self._x, self.top = (), set(), None, 0, 0
        self._lay_out()
        hunks = self._layout_now.hunks if self._layout_now else []
        self.move_to(hunks[0] if hunks else 0, lines_above=4)

    def go_to_line(self, line: int, on_right: bool = True, lines_above: int | None = None) -> None:
        found = self._layout_now.find(line, on_right) if self._layout_now else None
        if found and found[1].is_fold:
            self._unfolded.add(found[1].span)
            self._lay_out()
            found = self._layout_now.find(line, on_right) if self._layout_now else None
        if found:
            self._prefers_right = on_right
            self.move_to(
                found[0], lines_above=self.body_height // 3 if lines_above is None else lines_above
            )

    def go_to_function(self, name: str) -> None:
        """To its first change, or else to its start."""
        for on_right in (True, False) if self.diff else ():
            assert self.diff
            document = self.diff.after if on_right else self.diff.before
            if section := next((s for s in document.sections if s.name == name), None):
                inside = range(section.first, section.first + section.length)
                for changed, left, right, _ in self.diff.spans:
                    lines, side = (right, True) if right else (left, False)
                    owner = self.diff.after if side else self.diff.before
                    if changed and owner.function_at(lines[0]) == name:
                        return self.go_to_line(lines[0], side, 4)
                return self.go_to_line(inside.start, on_right, 1)
        return None

    def jump(self, direction: int) -> None:
        """To the next match while there is a search, and otherwise to the next hunk."""
        if self.search:
            self._jump_to_match(direction)
        elif self._layout_now:
            hunks = self._layout_now.hunks
            index = (
                bisect_right(hunks, self.cursor)
                if direction > 0
                else bisect_left(hunks, self.cursor) - 1
            )
            if 0 <= index < len(hunks):
                self.move_to(hunks[index], lines_above=4)

    def find(self, text: str) -> None:
        """Search for literal text. As in vim's smartcase, a capital makes case matter."""
        self.highlight(re.compile(re.escape(text), re.I * (text == text.lower())) if text else None)

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        self.search, self._matches = pattern, None
        self.restyle()
        self._jump_to_match(0)

    def hunk(self) -> Hunk | None:
        """The one that holds the cursor, or else the first."""
        hunks = list(hunks_of(self.diff)) if self.diff else []
        line, on_right = self.place or (-1, True)
        holding = (
            h for h in hunks if any(line in (s.right if on_right else s.left) for s in h.spans)
        )
        return next(holding, hunks[0] if hunks else None)

    def toggle_unified(self) -> None:
        self._prefers_unified = self._mode is not Mode.UNIFIED
        self.rearrange()

    def toggle_folds(self) -> None:
        self._fold, self._unfolded = bool(self._unfolded) or not self._fold, set()
        self.rearrange()

    def cycle_wrap(self) -> None:
        self._wrap, self._x = Wrap((self._wrap.value + 1) % len(Wrap)), 0
        self.restyle()

    def sideways(self, direction: int) -> None:
        self._x = max(0, self._x + direction * _SIDEWAYS_STEP)
        self.restyle()

    def activate(self) -> None:
        if (
            self._layout_now
            and self.row_count
            and not (block := self._layout_now[self.cursor].block).changed
        ):
            self._unfolded ^= {block.span}
            self.rearrange()

    def clicked(self, row: int, x: int) -> None:
        self._prefers_right = self._mode is not Mode.SPLIT or x >= self.size.width // 2
        self.move_to(row)
        if self._layout_now and self._layout_now[row].block.is_fold:
            self.activate()

    def rearrange(self) -> None:
        """Lay the diff out afresh, with the cursor on the same line."""
        place, lines_above = self.place, self.cursor - self.top
        self._lay_out()
        found = self._layout_now.find(*place) if self._layout_now and place else None
        self.top = 0
        self.move_to(found[0] if found else self.cursor, lines_above=lines_above)

    def restyle(self) -> None:
        look = Look(
            self.palette,
            self.size.width,
            self.body_height,
            self._wrap,
            self._x,
            self.search,
            self.origins,
        )
        self._painter = RowPainter(self._layout_now, look) if self._layout_now is not None else None
        self.move(0)

    def on_resize(self) -> None:
        self.rearrange()

    def cursor_moved(self) -> None:
        self._on_move()

    def height_of(self, row: int) -> int:
        return self._painter.height(row) if self._painter else 1

    def draw_row(self, row: int) -> list[Strip]:
        assert self._painter
        place = self.place if row == self.cursor else None
        return self._painter.draw(row, None if place is None else place[1], self.is_active)

    def draw_edge(self, lines: list[Strip], shown: range) -> list[Strip]:
        if not self._painter or not self.row_count:
            message = [draw(self.palette, self.size.width, [(f"  {self.placeholder}", "dim")])]
            blank = Strip.blank(self.size.width, self.palette())
            return [blank, *message, *[blank] * (self.body_height - 2)]
        return self._painter.with_overview(lines, self.thumb(shown))

    def draw_header(self) -> list[Strip]:
        """The names of the sides, and of the function that is being read."""
        width, layout = self.size.width, self._layout_now
        if not layout or not self.diff:
            return [draw(self.palette, width, [], on="bar")]
        role = "accent" if self.is_active else "bold"
        function = (f"  {symbol_name(self._function_in_sight())}", "function")
        where: list[Piece] = [(f" {self._position()} ", "dim")]
        if layout.mode is not Mode.SPLIT:
            title = {Mode.BEFORE: self.headings[0], Mode.AFTER: self.headings[1]}.get(
                layout.mode, "unified"
            )
            return [draw(self.palette, width, [(f" {title}", role), function], where, "bar")]
        half = (width - 2) // 2
        left = draw(self.palette, half, [(f" {self.headings[0]}", role), function], on="bar")
        return [
            left + draw(self.palette, width - half, [(f" {self.headings[1]}", role)], where, "bar")
        ]

    @property
    def _mode(self) -> Mode:
        is_narrow = self.size.width < _WIDTH_FOR_TWO_PANES
        is_unified = is_narrow if self._prefers_unified is None else self._prefers_unified
        return self._known_side or self.solo or (Mode.UNIFIED if is_unified else Mode.SPLIT)

    def _lay_out(self) -> None:
        fold = self._fold and not self.solo
        self._layout_now = (
            Layout(self.diff, self._mode, fold=fold, unfolded=self._unfolded) if self.diff else None
        )
        self.cursor = min(self.cursor, max(0, self.row_count - 1))
        self.top = min(self.top, self.cursor)
        self.restyle()

    def _place_of(self, row: int) -> tuple[int, bool] | None:
        if not self._layout_now:
            return None
        _, left, right = self._layout_now[row]
        mode = self._layout_now.mode
        wants_right = mode is not Mode.BEFORE and (self._prefers_right or mode is not Mode.SPLIT)
        if right is not None and (wants_right or left is None):
            return right, True
        return None if left is None else (left, False)

    def _function_in_sight(self) -> str:
        """The wheel can scroll the cursor out of sight. Then it is the function at the top."""
        place = self._place_of(self.cursor if self.cursor in self.rows_in_sight else self.top)
        if not place or not self.diff:
            return ""
        return (self.diff.after if place[1] else self.diff.before).function_at(place[0])

    def _position(self) -> str:
        if self.search:
            return f"{len(self._find_matches()):,} found"
        hunks = self._layout_now.hunks if self._layout_now else []
        return (
            f"hunk {max(1, bisect_right(hunks, self.cursor))}/{len(hunks)}"
            if hunks
            else ""
            if self._known_side
            else "no change"
        )

    def _find_matches(self) -> list[tuple[int, int, bool]]:
        """Each as its span, its line, and whether it is on the right."""
        if self._matches is None and self.diff and self.search:
            diff, search, self._matches = self.diff, self.search.search, []
            for on_right, document in ((False, diff.before), (True, diff.after)):
                visible = (
                    (lambda line: line) if diff.metadata else document.dialect.without_metadata
                )
                lines = document.lines
                self._matches += [
                    (index, line, on_right)
                    for index, span in enumerate(diff.spans)
                    if span.changed or on_right
                    for line in (span.right if on_right else span.left)
                    if search(lines[line]) and search(visible(lines[line]))
                ]
            self._matches.sort(key=_in_reading_order)
        return self._matches or []

    def _jump_to_match(self, direction: int) -> None:
        matches, place = self._find_matches(), self.place
        if not matches or not place or not self.diff or not self.search:
            return
        line, on_right = place
        span = next(
            (i for i, s in enumerate(self.diff.spans) if line in (s.right if on_right else s.left)),
            0,
        )
        here = _in_reading_order((span, line, on_right))
        index = (bisect_right if direction > 0 else bisect_left)(
            matches, here, key=_in_reading_order
        )
        _, line, on_right = matches[(index - (direction < 0)) % len(matches)]
        self.go_to_line(line, on_right)
        if self._painter:
            self._x = self._painter.offset_showing(self.cursor, on_right, self.search)
            self.restyle()


def _in_reading_order(match: tuple[int, int, bool]) -> tuple[int, bool, int]:
    return match[0], match[2], match[1]
