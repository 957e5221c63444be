"""Which of the two panes are in sight, and which of them takes the keys."""

from irtui.render.layout import Mode
from irtui.ui.diff_view import DiffView
from irtui.ui.pane import Pane
from irtui.ui.pass_list import PassList


class Panes:
    def __init__(self, passes: PassList, diff: DiffView) -> None:
        self.passes = passes
        self.diff = diff
        self.active: Pane = passes

    def focus(self, pane: Pane) -> None:
        self.active = pane
        if pane is self.passes:
            self.passes.display = True
        self.passes.set_active(pane is self.passes)
        self.diff.set_active(pane is self.diff)

    def switch(self) -> None:
        self.focus(self.diff if self.active is self.passes else self.passes)

    def toggle_list(self) -> None:
        self.passes.display = not self.passes.display
        self.focus(self.passes if self.passes.display else self.diff)

    def toggle_side(self, side: Mode) -> None:
        """Fill the screen with the before or the after, or go back if it already does."""
        is_leaving = self.diff.solo is side
        self.passes.display = is_leaving
        self.focus(self.diff)
        self.diff.show_alone(None if is_leaving else side)
