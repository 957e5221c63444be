"""A page of text over the viewer: the help, notes, sizes and times."""

from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from irtui.render.labels import Piece
from irtui.render.palette import Palette
from irtui.terminal import printable


class Page(ModalScreen[None]):
    DEFAULT_CSS = """
    Page > VerticalScroll {
        border: round $primary; padding: 0 1; background: $background; scrollbar-size-vertical: 1;
    }
    """
    BINDINGS = [
        Binding("escape,q,question_mark,enter,t,I", "dismiss"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
        Binding("space,ctrl+d", "scroll(15)"),
        Binding("ctrl+u", "scroll(-15)"),
    ]

    def __init__(self, title: str, lines: Iterable[list[Piece]], palette: Palette) -> None:
        super().__init__()
        self._title = title
        self._text = Text("\n").join(
            Text.assemble(*((printable(text), palette(role)) for text, role in line))
            for line in lines
        )

    def compose(self) -> ComposeResult:
        with VerticalScroll() as frame:
            frame.border_title, frame.border_subtitle = self._title, "j/k scroll · esc close"
            yield Static(self._text)

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)
