"""The first line of the diff pane: the names of the sides, and where the cursor is."""

from typing import NamedTuple

from textual.strip import Strip

from irtui.dialects.symbols import symbol_name
from irtui.render.layout import Mode
from irtui.render.palette import Palette
from irtui.ui.diff_rows import EDGE_WIDTH
from irtui.ui.drawing import draw


class Headings(NamedTuple):
    before: str = "before"
    after: str = "after"


class DiffHeader(NamedTuple):
    headings: Headings
    mode: Mode
    function: str  # the one that is being read
    progress: str  # such as "hunk 2/7"
    is_active: bool

    def draw(self, palette: Palette, width: int) -> Strip:
        role = "accent" if self.is_active else "bold"
        first = [(f" {self._first_heading}", role), (f"  {symbol_name(self.function)}", "function")]
        progress = [(f" {self.progress} ", "dim")]
        if self.mode is not Mode.SPLIT:
            return draw(palette, width, first, progress, on="bar")
        half = (width - EDGE_WIDTH) // 2
        left = draw(palette, half, first, on="bar")
        right = draw(palette, width - half, [(f" {self.headings.after}", role)], progress, on="bar")
        return left + right

    @property
    def _first_heading(self) -> str:
        if self.mode is Mode.UNIFIED:
            return "unified"
        return self.headings.after if self.mode is Mode.AFTER else self.headings.before
