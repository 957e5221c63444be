"""A scrolling pane with a cursor. It draws only what is in sight, and repaints only changes."""

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from irtui.render.palette import DARK, Palette

_WHEEL_ROWS = 3
# Rows kept in sight beyond the cursor.
_MARGIN = 2
# A click this near to the right edge is on the scrollbar.
_SCROLLBAR_WIDTH = 2


class Pane(Widget):
    """Subclasses say how many rows there are, and draw one. A row may take several lines."""

    ALLOW_SELECT = False

    class Activated(Message):
        def __init__(self, pane: "Pane") -> None:
            super().__init__()
            self.pane = pane

    def __init__(self) -> None:
        super().__init__()
        self.palette: Palette = DARK
        self.is_active = False
        self.header_lines = 1
        self.cursor = 0
        self.top = 0  # the first row in sight
        self._lines: list[Strip] = []  # as they were last drawn
        self._row_at: list[int] = []  # for each line of the body

    @property
    def row_count(self) -> int:
        raise NotImplementedError

    def draw_header(self) -> list[Strip]:
        raise NotImplementedError

    def draw_row(self, row: int) -> list[Strip]:
        raise NotImplementedError

    def draw_edge(self, lines: list[Strip], shown: range) -> list[Strip]:
        """Add what runs down the side of the body: by default, a scrollbar of one column."""
        thumb = self.thumb(shown)
        track = Strip([Segment("│", self.palette("rule"))])
        handle = Strip([Segment("┃", self.palette("dim"))])
        blank = Strip.blank(self.size.width - 1, self.palette())
        lines += [blank] * (self.body_height - len(lines))
        return [line + (handle if y in thumb else track) for y, line in enumerate(lines)]

    def height_of(self, row: int) -> int:
        return 1

    def cursor_moved(self) -> None:
        pass

    def sideways(self, direction: int) -> None:
        pass

    def activate(self) -> None:
        pass

    def clicked(self, row: int, x: int) -> None:
        self.move_to(row)

    @property
    def rows_above(self) -> int:
        """Between the top of the pane and the cursor."""
        return self.cursor - self.top

    @property
    def body_height(self) -> int:
        return max(1, self.size.height - self.header_lines)

    @property
    def rows_in_sight(self) -> range:
        return range(self._row_at[0], self._row_at[-1] + 1) if self._row_at else range(0)

    def use_palette(self, palette: Palette) -> None:
        self.palette = palette
        self.refresh()

    def set_active(self, is_active: bool) -> None:
        self.is_active = is_active
        self.redraw()

    def move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def move_to_top(self) -> None:
        self.move_to(0)

    def move_to_bottom(self) -> None:
        self.move_to(self.row_count - 1)

    def page(self, direction: int) -> None:
        rows = direction * max(1, len(self.rows_in_sight) // 2)
        self.top = self._within_reach(self.top + rows)
        self.move(rows)

    def move_to(self, row: int, *, lines_above: int | None = None) -> None:
        """With `lines_above`, scroll so that the row has that many above it, where it can."""
        self.cursor = max(0, min(row, self.row_count - 1))
        if lines_above is not None:
            self.top = self._within_reach(self._top_for(self.cursor, lines_above))
        self._reveal_cursor()
        self.cursor_moved()
        self.redraw()

    def redraw(self) -> None:
        if not self.size.area:
            return
        body: list[Strip] = []
        self._row_at = []
        row = self.top
        while row < self.row_count and len(body) < self.body_height:
            strips = self.draw_row(row)
            body += strips
            self._row_at += [row] * len(strips)
            row += 1
        lines = [
            *self.draw_header(),
            *self.draw_edge(body[: self.body_height], range(self.top, row)),
        ]
        stale = [
            y for y, line in enumerate(lines) if y >= len(self._lines) or line != self._lines[y]
        ]
        self._lines = lines
        if stale:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in stale))

    def render_lines(self, crop: Region) -> list[Strip]:
        """The pane has no border or padding, so Textual's pass over each line can be skipped."""
        self._dirty_regions.clear()
        blank = Strip.blank(self.size.width, self.palette())
        lines = [self._lines[y] if y < len(self._lines) else blank for y in crop.line_range]
        lines = [
            line.adjust_cell_length(self.size.width, self.palette()).crop(crop.x, crop.right)
            for line in lines
        ]
        for line_filter in self.get_line_filters():
            lines = [line.apply_filter(line_filter, self.background_colors[1]) for line in lines]
        return lines

    def thumb(self, shown: range) -> range:
        """The lines of a scrollbar that stand for the rows on screen; none if all of them are."""
        height, count = self.body_height, self.row_count
        if len(shown) >= count:
            return range(0)
        start = min(shown.start * height // count, height - 1)
        return range(start, max(start + 1, shown.stop * height // count))

    def on_resize(self) -> None:
        self.top = self._within_reach(self.top)
        self._reveal_cursor()
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        self.post_message(self.Activated(self))
        y = event.y - self.header_lines
        has_scrollbar = len(self.rows_in_sight) < self.row_count
        if y >= 0 and has_scrollbar and event.x >= self.size.width - _SCROLLBAR_WIDTH:
            self.move_to(y * self.row_count // self.body_height, lines_above=0)
        elif 0 <= y < len(self._row_at):
            self.clicked(self._row_at[y], event.x)

    def on_mouse_scroll_down(self) -> None:
        self._scroll_by(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self._scroll_by(-_WHEEL_ROWS)

    def _scroll_by(self, rows: int) -> None:
        self.top = self._within_reach(self.top + rows)
        self.redraw()

    def _reveal_cursor(self) -> None:
        """Scroll no further than it takes to show the cursor and its margins."""
        if not self.row_count or not self.size.area:
            return
        last_wanted = min(self.cursor + _MARGIN, self.row_count - 1)
        top = min(self.top, self.cursor - _MARGIN)
        top = max(top, self._top_ending_with(last_wanted))
        self.top = min(top, self.cursor)  # tall rows may leave no room for a margin

    def _within_reach(self, top: int) -> int:
        """The nearest top that leaves no room below the last row."""
        if not self.row_count:
            return 0
        if top > self.row_count - self.body_height:  # only then must the last rows be measured
            top = min(top, self._top_ending_with(self.row_count - 1))
        return max(0, top)

    def _top_ending_with(self, row: int) -> int:
        return self._top_for(row, self.body_height - self.height_of(row))

    def _top_for(self, row: int, lines_above: int) -> int:
        """The top that puts as many whole rows above this one as fit in those lines."""
        while row > 0 and (height := self.height_of(row - 1)) <= lines_above:
            lines_above -= height
            row -= 1
        return row
