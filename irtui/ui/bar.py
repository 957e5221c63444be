"""A few fixed lines of text, such as the title, a row's summary and the footer."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.strip import Strip
from textual.widget import Widget

from irtui.render.labels import Piece
from irtui.render.palette import DARK, Palette
from irtui.ui.drawing import draw


class BarLine(NamedTuple):
    left: Sequence[Piece] = ()
    right: Sequence[Piece] = ()
    on: str = ""  # the role of the whole line, which gives its background


class Bar(Widget):
    DEFAULT_CSS = "Bar { height: 1; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._palette: Palette = DARK
        self._lines: Sequence[BarLine] = [BarLine()]

    def use_palette(self, palette: Palette) -> None:
        self._palette = palette
        self.refresh()

    def show(self, *lines: BarLine) -> None:
        if len(lines) != len(self._lines):
            self.styles.height = len(lines)
        if lines != self._lines:
            self._lines = lines
            self.refresh()

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else BarLine()
        return draw(self._palette, self.size.width, line.left, line.right, line.on)
