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
from irtui.ui.keys import SECTIONS

_HELP_COLUMN = 76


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


def help_lines(width: int) -> list[list[Piece]]:
    """In two columns, where there is room."""
    sections = []
    for title, keys in SECTIONS.items():
        lines: list[list[Piece]] = [[(title.ljust(_HELP_COLUMN - 2), "bold")]]
        lines += ([(f" {key.keys:17}", "accent"), (key.help.ljust(56), "")] for key in keys)
        sections.append([*lines, [(" " * (_HELP_COLUMN - 2), "")]])
    if width < 2 * _HELP_COLUMN + 2:
        return [line for section in sections for line in section]
    left, right = (
        [line for section in half for line in section] for half in (sections[:2], sections[2:])
    )
    left += [[(" " * (_HELP_COLUMN - 2), "")]] * (len(right) - len(left))
    return [[*a, ("  ", ""), *b] for a, b in zip(left, right, strict=False)]
