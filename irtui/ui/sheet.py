"""One diff's layout, painted rows and matches. Each is kept for as long as it holds."""

import re
from typing import NamedTuple

from irtui.diff import Diff
from irtui.render.layout import Abridged, Layout, Mode, Position
from irtui.ui.background import Checkpoint
from irtui.ui.diff_rows import Look, RowPainter
from irtui.ui.diff_search import Matches


class Arrangement(NamedTuple):
    mode: Mode  # unless only one side is known
    fold: bool
    unfolded: frozenset[int] = frozenset()


class Opening(NamedTuple):
    """How the pane would show a new diff."""

    arrangement: Arrangement
    look: Look
    height: int


class Sheet:
    def __init__(self, diff: Diff, known_side: Mode | None) -> None:
        self.diff = diff
        self.known_side = known_side  # the only side that there is, if there is only one
        self._layout: tuple[object, Layout] | None = None  # each with what it was made from
        self._painter: tuple[object, RowPainter] | None = None
        self._matches: tuple[object, Matches] | None = None

    def layout(self, arrangement: Arrangement, abridged: Abridged | None) -> Layout:
        if not self._layout or self._layout[0] != (arrangement, abridged):
            mode, fold, unfolded = arrangement
            rows = Layout(
                self.diff, self.known_side or mode, fold=fold, unfolded=unfolded, abridged=abridged
            )
            self._layout = (arrangement, abridged), rows
        return self._layout[1]

    def painter(self, rows: Layout, look: Look) -> RowPainter:
        if not self._painter or self._painter[0] != (rows, look):
            self._painter = (rows, look), RowPainter(rows, look)
        return self._painter[1]

    def matches(self, pattern: re.Pattern[str]) -> Matches:
        if not self._matches or self._matches[0] != pattern:
            self._matches = pattern, Matches(self.diff, pattern)
        return self._matches[1]

    def first_match(self, pattern: re.Pattern[str] | None) -> Position | None:
        return self.matches(pattern).first_changed() if pattern else None

    def paint_ahead(
        self, opening: Opening, abridged: Abridged | None, checkpoint: Checkpoint
    ) -> None:
        """Paint the rows around the one on which the diff will open."""
        rows = self.layout(opening.arrangement, abridged)
        checkpoint()
        match = self.first_match(opening.look.search)
        checkpoint()
        start = rows.row_of(match) if match else None
        painter = self.painter(rows, opening.look)
        painter.paint_around(rows.first_change if start is None else start, opening.height)
