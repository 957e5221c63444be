"""The right pane: where the cursor is in a diff, and how the diff is laid out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from textual.message import Message
from textual.strip import Strip

from irtui.diff import Diff, Document
from irtui.diff.patch import Hunk, hunk_at
from irtui.queries.blame import Origin
from irtui.render.layout import Abridged, Layout, Mode, Position
from irtui.ui.diff_header import DiffHeader, Headings
from irtui.ui.diff_rows import Cursor, Look, RowPainter, Wrap
from irtui.ui.diff_search import Matches
from irtui.ui.drawing import draw
from irtui.ui.pane import Pane
from irtui.ui.patterns import pattern_of
from irtui.ui.sheet import Arrangement, Opening, Sheet

# Narrower than this, two panes would be too narrow to read.
_WIDTH_FOR_TWO_PANES = 72
_SIDEWAYS_STEP = 16
_LINES_ABOVE_HUNK = 4
_NEXT_WRAP = {Wrap.CHANGES: Wrap.ALL, Wrap.ALL: Wrap.NONE, Wrap.NONE: Wrap.CHANGES}


class DiffView(Pane):
    class Resized(Message):
        pass

    def __init__(self, headings: Headings, on_move: Callable[[], None]) -> None:
        super().__init__()
        self._headings = self._usual_headings = headings
        self._on_move = on_move
        # What the user has chosen, which lasts from one diff to the next.
        self.solo: Mode | None = None  # one side alone
        self._pattern: re.Pattern[str] | None = None
        self._prefers_unified: bool | None = None  # None leaves it to the width
        self._prefers_right = True  # the cursor's side, on a row that has two
        self._fold = True
        self._wrap = Wrap.CHANGES
        # What belongs to the present diff.
        self._sheet: Sheet | None = None
        self._abridged: Abridged | None = None
        self._message = ""  # shown in place of a diff
        self._origins: Sequence[Origin | None] = ()
        self._unfolded: set[int] = set()
        self._x = 0
        self._rows: Layout | None = None
        self._painter: RowPainter | None = None

    @property
    def diff(self) -> Diff | None:
        return self._sheet.diff if self._sheet else None

    @property
    def opening(self) -> Opening:
        arrangement = self._arrangement._replace(unfolded=frozenset())
        return Opening(arrangement, self._look._replace(x=0, origins=()), self.body_height)

    @property
    def row_count(self) -> int:
        return len(self._rows) if self._rows else 0

    @property
    def is_searching(self) -> bool:
        return self._pattern is not None

    @property
    def position(self) -> Position | None:
        """The line under the cursor."""
        return self._position_of(self.cursor)

    @property
    def document(self) -> Document | None:
        """The side under the cursor."""
        if self.diff is None:
            return None
        position = self.position
        return position.side_of(self.diff) if position else self.diff.after

    @property
    def function(self) -> str:
        """The function under the cursor, or "" outside any."""
        return self._function_at(self.cursor)

    @property
    def replaced_line(self) -> int | None:
        """The line of the before that faces the one under the cursor."""
        if not self._rows or self._rows.diff.is_lowering or self._known_side:
            return None
        return self._rows.partner(self._rows[self.cursor]).left

    def hunk(self) -> Hunk | None:
        """The one that holds the cursor, or else the next, or else the last."""
        position = self.position
        return hunk_at(self.diff, *position) if self.diff and position else None

    # What is shown

    def show(self, sheet: Sheet, abridged: Abridged | None, headings: Headings | None) -> None:
        self._abridged = abridged
        self._headings = headings or self._usual_headings
        self._replace(sheet, message="")

    def abridge(self, abridged: Abridged | None) -> None:
        """Fold the diff that is shown. A cursor that has been moved stays on its line."""
        if abridged is None or self._rows is None:
            return
        position, lines_above = self.position, self.rows_above
        has_moved = self.cursor != self._rows.first_change
        self._abridged, self._unfolded = abridged, set()
        self._lay_out()
        if position and has_moved:
            self.go_to_line(position, lines_above)
        else:
            self._go_to_start()

    def show_message(self, message: str) -> None:
        self._replace(None, message)

    def show_origins(self, origins: Sequence[Origin | None]) -> None:
        """One for each line of the after, or none to take them away."""
        if origins or self._origins:
            self._origins = origins
            self.restyle()

    def show_alone(self, side: Mode | None) -> None:
        self.solo = side
        self._rearrange()

    def toggle_unified(self) -> None:
        self._prefers_unified = self._mode is not Mode.UNIFIED
        self._rearrange()

    def toggle_folds(self) -> None:
        # If some folds were opened one by one, the key closes those first.
        self._fold = bool(self._unfolded) or not self._fold
        self._unfolded = set()
        self._rearrange()

    def activate(self) -> None:
        """Open or close the fold under the cursor."""
        block = self._rows[self.cursor].block if self._rows else None
        if block and block.fold is not None:
            self._unfolded ^= {block.fold}
            self._rearrange()

    def cycle_wrap(self) -> None:
        self._wrap = _NEXT_WRAP[self._wrap]
        self._x = 0
        self.restyle()
        self._reveal_match()

    def sideways(self, direction: int) -> None:
        self._scroll_to_column(max(0, self._x + direction * _SIDEWAYS_STEP))

    def restyle(self) -> None:
        """Forget the rows that have been drawn, since their look has changed."""
        self._renew_painter()
        self.move(0)

    # Where the cursor is

    def go_to_line(self, position: Position, lines_above: int | None = None) -> None:
        row = self._row_of(position)
        block = self._rows[row].block if self._rows and row is not None else None
        if block and block.is_fold and block.fold is not None:
            self._unfolded.add(block.fold)
            self._lay_out()
            row = self._row_of(position)
        if row is None:
            self.move(0)
        else:
            self._prefers_right = position.on_right
            if lines_above is None:
                lines_above = self.body_height // 3
            self.move_to(row, lines_above=lines_above)

    def jump(self, direction: int) -> None:
        """To the next match while there is a search, and otherwise to the next hunk."""
        if self._pattern:
            self._jump_to_match(direction)
            return
        if direction > 0:
            index = bisect_right(self._hunks, self.cursor)
        else:
            index = bisect_left(self._hunks, self.cursor) - 1
        if 0 <= index < len(self._hunks):
            self.move_to(self._hunks[index], lines_above=_LINES_ABOVE_HUNK)

    def find(self, text: str) -> None:
        self.highlight(pattern_of(text) if text else None)

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        if self._pattern:  # which may have scrolled to its match
            self._x = 0
        self._pattern = pattern
        self.restyle()
        self._jump_to_match(0)

    def clicked(self, row: int, x: int) -> None:
        self._prefers_right = self._mode is not Mode.SPLIT or x >= self.size.width // 2
        self.move_to(row)
        if self._rows and self._rows[row].block.is_fold:
            self.activate()

    # What `Pane` asks for

    def on_resize(self) -> None:
        self._rearrange()
        self.post_message(self.Resized())

    def cursor_moved(self) -> None:
        self._on_move()

    def height_of(self, row: int) -> int:
        return self._painter.height(row) if self._painter else 1

    def draw_row(self, row: int) -> list[Strip]:
        assert self._painter
        position = self.position if row == self.cursor else None
        cursor = Cursor(position.on_right, self.is_active) if position else None
        return self._painter.draw(row, cursor)

    def draw_edge(self, lines: list[Strip], shown: range) -> list[Strip]:
        if self._painter and self.row_count:
            return self._painter.with_overview(lines, self.thumb(shown), self.body_height)
        message = draw(self.palette, self.size.width, [(f"  {self._message}", "dim")])
        blank = Strip.blank(self.size.width, self.palette())
        return [blank, message] + [blank] * (self.body_height - 2)

    def draw_header(self) -> list[Strip]:
        if not self._rows:
            return [draw(self.palette, self.size.width, [], on="bar")]
        # The wheel can scroll the cursor out of sight. Then the function at the top is named.
        function = self._function_at(self.cursor if self.cursor in self.rows_in_sight else self.top)
        progress = (f"from column {self._x + 1} · " if self._x else "") + self._progress()
        header = DiffHeader(self._headings, self._rows.mode, function, progress, self.is_active)
        return [header.draw(self.palette, self.size.width)]

    @property
    def _known_side(self) -> Mode | None:
        return self._sheet.known_side if self._sheet else None

    @property
    def _mode(self) -> Mode:
        return self._known_side or self._arrangement.mode

    @property
    def _arrangement(self) -> Arrangement:
        is_narrow = self.size.width < _WIDTH_FOR_TWO_PANES
        is_unified = is_narrow if self._prefers_unified is None else self._prefers_unified
        mode = self.solo or (Mode.UNIFIED if is_unified else Mode.SPLIT)
        return Arrangement(mode, self._fold and not self.solo, frozenset(self._unfolded))

    @property
    def _look(self) -> Look:
        return Look(
            palette=self.palette,
            width=self.size.width,
            wrap=self._wrap,
            most_lines=self._wrap.most_lines(self.body_height),
            x=self._x,
            search=self._pattern,
            origins=self._origins,
        )

    @property
    def _hunks(self) -> list[int]:
        return self._rows.hunks if self._rows else []

    def _replace(self, sheet: Sheet | None, message: str) -> None:
        self._sheet, self._message = sheet, message
        self._origins = ()
        self._unfolded = set()
        self._x = self.top = 0
        self._lay_out()
        self._go_to_start()

    def _go_to_start(self) -> None:
        """The first change, or the first that matches the search."""
        match = self._sheet.first_match(self._pattern) if self._sheet else None
        if match and self._row_of(match) is not None:
            self._go_to_match(match)
        else:
            first = self._rows.first_change if self._rows else 0
            self.move_to(first, lines_above=_LINES_ABOVE_HUNK)

    def _rearrange(self) -> None:
        """Lay the diff out afresh, with the cursor on the same line."""
        position, lines_above = self.position, self.rows_above
        self._lay_out()
        row = self._row_of(position) if position else None
        self.top = 0
        self.move_to(self.cursor if row is None else row, lines_above=lines_above)
        self._reveal_match()

    def _lay_out(self) -> None:
        """It draws nothing, since the cursor is yet to be placed."""
        self._rows = self._sheet.layout(self._arrangement, self._abridged) if self._sheet else None
        self.cursor = min(self.cursor, max(0, self.row_count - 1))
        self.top = min(self.top, self.cursor)
        self._renew_painter()

    def _renew_painter(self) -> None:
        self._painter = None
        if self._sheet and self._rows is not None:
            self._painter = self._sheet.painter(self._rows, self._look)

    def _row_of(self, position: Position) -> int | None:
        return self._rows.row_of(position) if self._rows else None

    def _position_of(self, row: int) -> Position | None:
        return self._rows.position_of(row, self._prefers_right) if self._rows else None

    def _function_at(self, row: int) -> str:
        position = self._position_of(row)
        if not position or not self.diff:
            return ""
        return position.side_of(self.diff).function_at(position.line)

    def _progress(self) -> str:
        if self._pattern:
            return f"{len(self._find_matches() or ()):,} found"
        if self._hunks:
            return f"hunk {max(1, bisect_right(self._hunks, self.cursor))}/{len(self._hunks)}"
        return "" if self._known_side else "no change"

    def _find_matches(self) -> Matches | None:
        return self._sheet.matches(self._pattern) if self._sheet and self._pattern else None

    def _jump_to_match(self, direction: int) -> None:
        matches, position = self._find_matches(), self.position
        if matches and position:
            self._go_to_match(matches.next_from(position, direction))

    def _go_to_match(self, match: Position) -> None:
        self._scroll_to_column(0)
        self.go_to_line(match)
        self._reveal_match()

    def _reveal_match(self) -> None:
        """Scroll sideways, if the cursor's line has a match that wrapping does not show."""
        if self._pattern and self._painter and (position := self.position):
            x = self._painter.offset_showing_match(self.cursor, position.on_right)
            self._scroll_to_column(x)

    def _scroll_to_column(self, x: int) -> None:
        if x != self._x:
            self._x = x
            self.restyle()
