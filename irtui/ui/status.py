"""The line above the footer."""

from irtui.render.labels import Piece
from irtui.ui.bar import Bar, BarLine


class StatusLine(Bar):
    """Shows the first of these that there is: a message, a lasting fault, or a source line."""

    def __init__(self) -> None:
        super().__init__()
        self._message: Piece | None = None
        self._fault: Piece | None = None
        self._source_line: Piece | None = None

    def say(self, message: str, role: str = "accent") -> None:
        """A message stays until the next key."""
        self._message = (message, role)
        self._update()

    def complain(self, message: str) -> None:
        self.say(message, "-")

    def clear(self) -> None:
        self._message = None
        self._update()

    def show_fault(self, fault: str | None) -> None:
        """A fault stays until this is called with None."""
        if fault:
            self._message = None
        self._fault = (fault, "-") if fault else None
        self._update()

    def show_source_line(self, text: str | None) -> None:
        self._source_line = (text, "dim") if text else None
        self._update()

    def _update(self) -> None:
        piece = self._message or self._fault or self._source_line
        self.show(BarLine([(" ", ""), piece] if piece else []))
