"""Draws the rows of a laid-out diff, each once, at one width and in one palette."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import cached_property, lru_cache
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from textual.strip import Strip

from irtui.dialects.symbols import symbol_name
from irtui.queries.blame import Origin
from irtui.render.labels import origin_label, plural
from irtui.render.layout import Layout, Mode
from irtui.render.lines import Line, lines_of, paint
from irtui.render.palette import ANSI, Palette
from irtui.terminal import one_line
from irtui.ui.drawing import draw

# A line wraps onto at most this many. Scrolling sideways shows the rest.
_MOST_WRAPS = 10
_BLAME_WIDTH = 20
_EDGE_WIDTH = 2
_REMEMBERED_ROWS = 512


class Wrap(Enum):
    CHANGES = 0
    ALL = 1
    NONE = 2


class Look(NamedTuple):
    palette: Palette
    width: int
    height: int
    wrap: Wrap
    x: int  # characters scrolled off to the left
    search: re.Pattern[str] | None
    origins: Sequence[Origin | None]  # of the after's lines, while blaming


class _Column(NamedTuple):
    is_right: bool
    width: int
    gutter: int


class RowPainter:
    def __init__(self, layout: Layout, look: Look) -> None:
        self._layout = layout
        self._look = look
        diff = layout.diff
        self._digits = len(str(max(len(diff.before.lines), len(diff.after.lines))))
        self._width = max(20, look.width) - _EDGE_WIDTH
        self._cells = lru_cache(_REMEMBERED_ROWS)(self._find_cells)
        self.draw = lru_cache(_REMEMBERED_ROWS)(self._draw)

    def height(self, row: int) -> int:
        return max((len(cuts) for _, _, cuts in self._cells(row)), default=1)

    def offset_showing(self, row: int, on_right: bool, search: re.Pattern[str]) -> int:
        """How far to scroll sideways so that a row's first match is in sight."""
        for column, line, cuts in self._cells(row):
            found = search.search(line.text) if line and column.is_right == on_right else None
            if found and not cuts[0][0] <= found.start() <= found.end() <= cuts[-1][1]:
                return max(0, found.start() - (column.width - column.gutter) // 3)
        return self._look.x

    def with_overview(self, lines: list[Strip], thumb: range) -> list[Strip]:
        palette = self._look.palette
        lines += [Strip.blank(self._width, palette())] * (self._look.height - len(lines))
        return [
            line + _edge(palette, sign if thumb else " ", y in thumb)
            for y, (line, sign) in enumerate(zip(lines, self._overview, strict=False))
        ]

    @cached_property
    def _overview(self) -> list[str]:
        """For each line of the scrollbar, what kind of change lies there."""
        layout, height = self._layout, self._look.height
        signs = [" "] * height
        for index, block in enumerate(layout.blocks):
            if block.changed and not layout.diff.is_lowering:
                sign = "~" if block.left and block.right else "+" if block.right else "-"
                first, last = layout.starts[index], layout.starts[index + 1] - 1
                for y in range(first * height // len(layout), last * height // len(layout) + 1):
                    signs[y] = sign if signs[y] in (" ", sign) else "~"
        return signs

    def _find_cells(self, row: int) -> list[tuple[_Column, Line | None, list[tuple[int, int]]]]:
        screen_row = self._layout[row]
        if screen_row.block.is_fold:
            return []
        left, right = lines_of(self._layout, screen_row)
        gutter, mode = self._digits + 3, self._layout.mode
        blame = _BLAME_WIDTH if self._look.origins and mode is not Mode.BEFORE else 0
        if mode is Mode.SPLIT:
            half = (self._width - blame) // 2
            sides = [
                (_Column(False, half, gutter), left),
                (_Column(True, self._width - half, gutter + blame), right),
            ]
        else:
            on_right = right is not None and mode is not Mode.BEFORE
            sides = [
                (
                    _Column(on_right, self._width, gutter + blame * on_right),
                    right if on_right else left,
                )
            ]
        return [(column, line, self._cut(line, column)) for column, line in sides]

    def _cut(self, line: Line | None, column: _Column) -> list[tuple[int, int]]:
        """The range of characters for each screen line."""
        look, room = self._look, max(2, column.width - column.gutter)
        if line is None:
            return [(0, 0)]
        wraps = look.wrap is Wrap.ALL or (look.wrap is Wrap.CHANGES and line.sign in "+-")
        most = max(1, min(_MOST_WRAPS, look.height // 2)) if wraps else 1
        text = line.text[look.x : look.x + room * most]
        cuts: list[tuple[int, int]] = []
        start = 0
        while len(cuts) < most and (start < len(text) or not cuts):
            piece = text[start : start + room]
            piece = piece if piece.isascii() else chop_cells(piece, room)[0]
            is_continued = start + len(piece) < len(text) and len(cuts) < most - 1
            space = piece.rfind(" ", room // 2) if is_continued else -1
            end = start + (space + 1 or len(piece))
            cuts.append((look.x + start, look.x + end))
            start = end
        return cuts

    def _draw(self, row: int, cursor_on_right: bool | None, is_active: bool) -> list[Strip]:
        """`cursor_on_right` is None unless the cursor is on this row."""
        palette, cells = self._look.palette, self._cells(row)
        cursor = "cursor" if is_active else "resting"
        if not cells:
            block = self._layout[row].block
            function = symbol_name(self._layout.diff.after.function_at(block.right[-1] + 1))
            pointer = " " if cursor_on_right is None else "›"
            label = f"{pointer:{self._digits + 1}}⋯ {plural(len(block.right), 'line')}"
            pieces = [(label, ""), (f"  {function}", "")]
            return [
                draw(palette, self._width, pieces, on="fold" if cursor_on_right is None else cursor)
            ]
        strips = []
        for y in range(self.height(row)):
            segments = []
            for column, line, cuts in cells:
                has_cursor = cursor_on_right is not None and (
                    len(cells) == 1 or column.is_right == cursor_on_right
                )
                segments += self._cell(column, line, cuts, y, cursor if has_cursor else "")
            strips.append(Strip(Segment.simplify(segments), self._width))
        return strips

    def _cell(
        self, column: _Column, line: Line | None, cuts: list[tuple[int, int]], y: int, cursor: str
    ) -> list[Segment]:
        palette = self._look.palette
        edge = (
            "›"
            if cursor and not y
            else "│"
            if column.is_right and self._layout.mode is Mode.SPLIT
            else " "
        )
        if line is None:
            return [Segment(edge, palette("rule")), Segment(" " * (column.width - 1), palette())]
        tint = f"{line.sign}line"
        number = f"{'' if y else line.number:>{self._digits}}"
        sign = line.sign if not y else "┊" if y < len(cuts) else " "
        segments = [
            Segment(edge, palette("accent", cursor) if cursor else palette("rule")),
            Segment(number, palette("dim", tint, cursor)),
            Segment(f"{sign} ", palette(line.sign, tint)),
        ]
        if column.gutter > self._digits + 3:
            segments.insert(1, self._blame(line if column.is_right and not y else None))
        if y < len(cuts):
            start, end = cuts[y]
            is_cut_short = y == len(cuts) - 1 and end < len(line.text)
            segments += paint(line, start, end - is_cut_short, palette, self._look.search)
            if is_cut_short:
                segments.append(Segment("…", palette("dim", tint)))
        return Segment.adjust_line_length(segments, column.width, palette("", tint))

    def _blame(self, line: Line | None) -> Segment:
        origin = self._look.origins[line.number - 1] if line else None
        label = one_line(origin_label(origin.row if origin else None)) if line else ""
        fitted = (
            label
            if cell_len(label) < _BLAME_WIDTH
            else set_cell_size(label, _BLAME_WIDTH - 2) + "…"
        )
        return Segment(set_cell_size(fitted, _BLAME_WIDTH), self._look.palette("function"))


@lru_cache(maxsize=64)
def _edge(palette: Palette, sign: str, in_thumb: bool) -> Strip:
    mark = sign if palette is ANSI or sign == " " else "▐"
    return Strip([Segment(mark, palette(sign)), Segment("┃" if in_thumb else " ", palette("dim"))])
