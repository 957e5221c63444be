"""Draws the rows of a laid-out diff, each once, at one width and in one palette."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from textual.strip import Strip

from irtui.dialects.symbols import symbol_name
from irtui.queries.blame import Origin
from irtui.render.eliding import elided
from irtui.render.labels import Piece, count_pieces, origin_label, plural
from irtui.render.layout import Block, Layout, Mode
from irtui.render.lines import Line, lines_of, paint, with_times
from irtui.render.palette import ANSI, Palette
from irtui.terminal import one_line
from irtui.ui.drawing import draw

# The overview of changes and the scrollbar, down the right side.
EDGE_WIDTH = 2
# By default a line wraps onto at most this many. Scrolling sideways shows the rest.
_MOST_WRAPS = 10
_BLAME_WIDTH = 20
# Around a line's number: the cursor before it, and a sign and a space after it.
_MARKS_WIDTH = 3
_LEAST_WIDTH = 20
_REMEMBERED_ROWS = 512


class Wrap(Enum):
    CHANGES = auto()
    ALL = auto()
    NONE = auto()

    def most_lines(self, height: int) -> int:
        """For one row, in a pane of that height."""
        if self is Wrap.CHANGES:
            return max(1, min(_MOST_WRAPS, height // 2))
        return height if self is Wrap.ALL else 1


class Look(NamedTuple):
    palette: Palette
    width: int
    wrap: Wrap
    most_lines: int  # for one row
    x: int  # characters scrolled off to the left
    search: re.Pattern[str] | None
    origins: Sequence[Origin | None]  # of the after's lines, while blaming


class Cursor(NamedTuple):
    on_right: bool
    is_active: bool

    @property
    def role(self) -> str:
        return "cursor" if self.is_active else "resting"


class _Cell(NamedTuple):
    """One side of a row."""

    line: Line | None
    is_right: bool
    has_blame: bool
    width: int
    room: int  # the part of the width that is left for text
    cuts: list[range]  # the characters on each line of the screen


class RowPainter:
    def __init__(self, layout: Layout, look: Look) -> None:
        self._layout = layout
        self._look = look
        diff = layout.diff
        self._digits = len(str(max(len(diff.before.lines), len(diff.after.lines))))
        self._width = max(_LEAST_WIDTH, look.width) - EDGE_WIDTH
        self._cells = lru_cache(_REMEMBERED_ROWS)(self._find_cells)
        self._overview = lru_cache(1)(self._find_overview)
        self.draw = lru_cache(_REMEMBERED_ROWS)(self._draw)

    def height(self, row: int) -> int:
        return max((len(cell.cuts) for cell in self._cells(row)), default=1)

    def paint_around(self, middle: int, height: int) -> None:
        """Enough rows to fill the pane, wherever on it that one stands."""
        for rows in (range(middle, len(self._layout)), reversed(range(middle))):
            lines = 0
            for row in rows:
                lines += len(self.draw(row, None))
                if lines >= height:
                    break

    def offset_showing_match(self, row: int, on_right: bool) -> int:
        """How far to scroll sideways so that a row's first match is in sight."""
        pattern = self._look.search
        for cell in self._cells(row):
            if pattern and cell.line and cell.is_right == on_right:
                found = pattern.search(cell.line.text)
                first, last = cell.cuts[0].start, cell.cuts[-1].stop
                last -= last < len(cell.line.text)  # an ellipsis takes its place
                if found and (found.start() < first or found.end() > last):
                    return max(0, found.start() - cell.room // 3)
        return self._look.x

    def with_overview(self, lines: list[Strip], thumb: range, height: int) -> list[Strip]:
        """A diff that fits on screen has no thumb, and needs no overview either."""
        palette = self._look.palette
        lines += [Strip.blank(self._width, palette())] * (height - len(lines))
        return [
            line + _edge(palette, sign if thumb else " ", y in thumb)
            for y, (line, sign) in enumerate(zip(lines, self._overview(height), strict=False))
        ]

    def _find_overview(self, height: int) -> list[str]:
        """For each line of the scrollbar, what kind of change lies there: "~" if both kinds."""
        layout = self._layout
        signs = [" "] * height
        if layout.diff.is_lowering:
            return signs
        for index, block in enumerate(layout.blocks):
            if block.changed:
                sign = _sign_of(block)
                first_y = layout.starts[index] * height // len(layout)
                last_y = (layout.starts[index + 1] - 1) * height // len(layout)
                for y in range(first_y, last_y + 1):
                    signs[y] = sign if signs[y] in (" ", sign) else "~"
        return signs

    def _find_cells(self, row: int) -> list[_Cell]:
        """A fold has none."""
        screen_row, mode = self._layout[row], self._layout.mode
        if screen_row.block.is_fold:
            return []
        left, right = lines_of(self._layout, screen_row)
        if mode is Mode.SPLIT:
            blame_width = _BLAME_WIDTH if self._look.origins else 0
            left_width = (self._width - blame_width) // 2
            return [
                self._cell(left, left_width, is_right=False),
                self._cell(right, self._width - left_width, is_right=True),
            ]
        if right is None or mode is Mode.BEFORE:
            return [self._cell(left, self._width, is_right=False)]
        return [self._cell(right, self._width, is_right=True)]

    def _cell(self, line: Line | None, width: int, *, is_right: bool) -> _Cell:
        has_blame = is_right and bool(self._look.origins)
        gutter = self._digits + _MARKS_WIDTH + (_BLAME_WIDTH if has_blame else 0)
        room = max(2, width - gutter)  # one character may take two columns
        if line is None:
            return _Cell(None, is_right, has_blame, width, room, [range(0)])
        shown = with_times(line)
        cuts = self._cut(shown, room)
        if self._may_be_elided(shown, room):
            brief, brief_cuts = self._shortened(line, room)
            if len(brief_cuts) < len(cuts) or cuts[-1].stop < len(shown.text):
                shown, cuts = brief, brief_cuts
        return _Cell(shown, is_right, has_blame, width, room, cuts)

    def _shortened(self, line: Line, room: int) -> tuple[Line, list[range]]:
        """It may as well fill the last of the screen's lines that it needs."""
        shortest = with_times(elided(line))
        cuts = self._cut(shortest, room)
        filled = with_times(elided(line, spare=room - len(cuts[-1])))
        filled_cuts = self._cut(filled, room)
        fits = len(filled_cuts) == len(cuts) and filled_cuts[-1].stop == len(filled.text)
        return (filled, filled_cuts) if fits else (shortest, cuts)

    def _may_be_elided(self, line: Line, room: int) -> bool:
        """Never where the user has asked for the text itself."""
        look = self._look
        if look.wrap is not Wrap.CHANGES or look.x or self._layout.diff.is_raw:
            return False
        is_found = look.search and look.search.search(line.text)
        return line.sign in "+-" and len(line.text) > room and not is_found

    def _most_cuts(self, line: Line, room: int) -> int:
        look = self._look
        if look.wrap is Wrap.CHANGES and line.sign not in "+-":
            found = look.search and len(line.text) > room and look.search.search(line.text)
            if not found or found.end() < room:
                return 1
        return look.most_lines

    def _cut(self, line: Line, room: int) -> list[range]:
        look, most_cuts = self._look, self._most_cuts(line, room)
        text = line.text[look.x : look.x + room * most_cuts]
        cuts: list[range] = []
        start = 0
        while start < len(text) and len(cuts) < most_cuts:
            piece = text[start : start + room]
            if not piece.isascii():
                piece = chop_cells(piece, room)[0]
            end = start + len(piece)
            is_continued = end < len(text) and len(cuts) + 1 < most_cuts
            # Break after a space, if there is one in the second half.
            if is_continued and (space := piece.rfind(" ", room // 2)) >= 0:
                end = start + space + 1
            cuts.append(range(look.x + start, look.x + end))
            start = end
        return cuts or [range(look.x, look.x)]

    def _draw(self, row: int, cursor: Cursor | None) -> list[Strip]:
        """`cursor` is None unless it is on this row."""
        cells = self._cells(row)
        if not cells:
            return [self._draw_fold(row, cursor)]
        strips = []
        for y in range(self.height(row)):
            segments = []
            for cell in cells:
                if cursor and (len(cells) == 1 or cell.is_right == cursor.on_right):
                    segments += self._draw_cell(cell, y, cursor.role)
                else:
                    segments += self._draw_cell(cell, y, cursor_role="")
            strips.append(Strip(Segment.simplify(segments), self._width))
        return strips

    def _draw_fold(self, row: int, cursor: Cursor | None) -> Strip:
        block = self._layout[row].block
        next_function = symbol_name(self._layout.function_after(row))
        pointer = ("›" if cursor else " ").ljust(self._digits + 1)
        length = plural(max(len(block.left), len(block.right)), "line")
        pieces: list[Piece] = [(f"{pointer}⋯ {length}", "")]
        for reason, counts in block.asides.items():
            pieces += [(" ·", ""), *count_pieces(counts), (f" {reason}", "")]
        pieces.append((f"  {next_function}", ""))
        return draw(self._look.palette, self._width, pieces, on=cursor.role if cursor else "fold")

    def _draw_cell(self, cell: _Cell, y: int, cursor_role: str) -> list[Segment]:
        """Line `y` of a cell, which may have fewer lines than the cell beside it."""
        palette, line = self._look.palette, cell.line
        if cursor_role and y == 0:
            edge = "›"
        elif cell.is_right and self._layout.mode is Mode.SPLIT:
            edge = "│"
        else:
            edge = " "
        if line is None:
            return [Segment(edge, palette("rule")), Segment(" " * (cell.width - 1), palette())]

        tint = f"{line.sign}line"
        if y == 0:
            number, sign = str(line.number), self._sign_beside(line, cell.is_right)
        else:
            number, sign = "", "┊" if y < len(cell.cuts) else " "
        edge_style = palette("accent", cursor_role) if cursor_role else palette("rule")
        segments = [Segment(edge, edge_style)]
        if cell.has_blame:
            label = self._blame_label(line) if y == 0 else ""
            segments.append(Segment(set_cell_size(label, _BLAME_WIDTH), palette("function")))
        segments.append(Segment(number.rjust(self._digits), palette("dim", tint, cursor_role)))
        segments.append(Segment(f"{sign} ", palette(line.sign, tint)))
        if y < len(cell.cuts):
            cut = cell.cuts[y]
            if y == len(cell.cuts) - 1 and cut.stop < len(line.text):
                segments += paint(line, cut.start, cut.stop - 1, palette, self._look.search)
                segments.append(Segment("…", palette("dim", tint)))
            else:
                segments += paint(line, cut.start, cut.stop, palette, self._look.search)
        return Segment.adjust_line_length(segments, cell.width, palette("", tint))

    def _sign_beside(self, line: Line, is_right: bool) -> str:
        """A lowering is not tinted, but in one pane its lines must say which side they are of."""
        if self._layout.diff.is_lowering and self._layout.mode is Mode.UNIFIED:
            return "+" if is_right else "-"
        return line.sign

    def _blame_label(self, line: Line) -> str:
        origin = self._look.origins[line.number - 1]
        label = one_line(origin_label(origin))
        if cell_len(label) < _BLAME_WIDTH:
            return label
        return set_cell_size(label, _BLAME_WIDTH - 2) + "…"


def _sign_of(block: Block) -> str:
    if block.left and block.right:
        return "~"
    return "+" if block.right else "-"


@lru_cache(maxsize=64)
def _edge(palette: Palette, sign: str, in_thumb: bool) -> Strip:
    # The terminal's own palette may have no colours, and then only the sign tells the kinds apart.
    mark = sign if palette is ANSI or sign == " " else "▐"
    return Strip([Segment(mark, palette(sign)), Segment("┃" if in_thumb else " ", palette("dim"))])
