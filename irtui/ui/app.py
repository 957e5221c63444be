"""The viewer: it holds the panes, keeps the diff in step with the list, and routes keys."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from operator import attrgetter

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

from irtui.errors import IrtuiError
from irtui.model import Row
from irtui.queries.links import source_of
from irtui.queries.listing import fatal_failure, opening_row
from irtui.render.labels import Piece
from irtui.render.layout import Mode
from irtui.render.palette import ANSI, LIGHT, Palette, palette_for
from irtui.store import Capture
from irtui.terminal import ENDING_SIGNALS
from irtui.ui.background import Background
from irtui.ui.bar import Bar, BarLine
from irtui.ui.chrome import footer_line, note_lines, title_line
from irtui.ui.diff_view import DiffView
from irtui.ui.keys import BY_NAME, KEYS, Key
from irtui.ui.listing import RowSource
from irtui.ui.pane import Pane
from irtui.ui.pass_list import PassList
from irtui.ui.prompt import Prompt
from irtui.ui.questions import Questions
from irtui.ui.sharing import Sharing
from irtui.ui.subject import Loaded, Subject, header_lines, load, summarise
from irtui.ui.themes import theme_for

_GROWTH_SECONDS = 0.7
# Characters of IR whose summary is quick enough to come in the same frame as the diff.
_SUMMARISED_AT_ONCE = 100_000
_NO_ROW = "No row matches. Escape clears the filter, and a lists no-ops."


class Viewer(App[None]):
    CSS = """
    PassList { width: 28%; min-width: 30; max-width: 56; height: 100%; }
    DiffView { height: 1fr; }
    """
    AUTO_FOCUS = None

    def __init__(
        self, capture: Capture, start_at: int | None = None, headings: tuple[str, str] | None = None
    ) -> None:
        super().__init__()
        self.capture = capture
        self.viewer = self
        self.passes = PassList(self._select, self.relist, self.switch_pane)
        self.diff = DiffView(self._show_status)
        self.diff.headings = headings or self.diff.headings
        self.pane: Pane = self.passes
        self.prompt = Prompt()
        self.questions = Questions(self)
        self.sharing = Sharing(self)
        self.loaded: Loaded | None = None
        self.palette: Palette = ANSI
        self._title_bar, self._header, self._status, self._footer = Bar(), Bar(), Bar(), Bar()
        self._rows = RowSource(capture)
        self._listing, self._loading = self.background(), self.background()
        self._summarising, self._watching = self.background(), self.background()
        self._start_at = start_at
        self._subject: Subject | None = None
        self._on_loaded: Callable[[], None] | None = None
        self._raw = self._metadata = False
        self._message: Piece | None = None
        self._seen: tuple[int, str | None] = (0, None)  # the capture's length and ending
        self._set_palette(light=False)

    def background(self) -> Background:
        return Background(self, self.complain)

    @property
    def is_busy(self) -> bool:
        workers = self._listing, self._loading, self._summarising, self._watching
        return any(worker.is_busy for worker in (*workers, *self.questions.workers))

    def compose(self) -> ComposeResult:
        yield self._title_bar
        with Horizontal():
            yield self.passes
            with Vertical():
                yield self._header
                yield self.diff
        yield from (self._status, self.prompt, self._footer)

    def on_mount(self) -> None:
        self.passes.is_active = True
        start = self.capture.row(self._start_at) if self._start_at else fatal_failure(self.capture)
        if start:
            self.passes.choice = self.passes.choice.pinning(start.id)
        first = self._rows.first_listing(self.passes.choice)
        start = start or opening_row(first.rows())
        self.passes.show(first, start.id if start else None)
        self._show_title()
        self.call_after_refresh(self._follow_growth)
        self.set_interval(_GROWTH_SECONDS, self._follow_growth)

    def on_resize(self, event: events.Resize) -> None:
        self._footer.show(footer_line(event.size.width))

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, in order, so that typing ahead of the screen is safe."""
        if not isinstance(event, events.Key) or event.is_forwarded or len(self.screen_stack) > 1:
            await super().on_event(event)
        elif not self.prompt.is_open:
            if key := BY_NAME.get(event.key) or BY_NAME.get(event.character or ""):
                self.perform(key)
        elif event.key in ("enter", "escape", "ctrl+c"):
            await self.prompt.close(accept=event.key == "enter")
            self._status.display = not self.prompt.is_open
        else:
            await super().on_event(event)

    def perform(self, key: Key) -> None:
        self._message = None
        attrgetter(key.action)(self)(*key.arguments)
        self._status.display = not self.prompt.is_open
        self._show_status()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for key in KEYS:
            if not key.action.startswith("pane.") and "palette" not in key.action:
                yield SystemCommand(
                    key.help, f"Key: {key.keys.split()[0]}", partial(self.perform, key)
                )

    def say(self, message: str, role: str = "accent") -> None:
        self._message = (message, role) if message else None
        self._show_status()

    def complain(self, message: str) -> None:
        self.say(message, "-")

    def relist(self, row_id: int | None = None) -> None:
        work = partial(self._rows.listing, self.passes.choice)
        self._listing.start(work, lambda listing: self.passes.show(listing, row_id))

    def go_to(self, row: Row, then: Callable[[], None] | None = None) -> None:
        """Select a row, even one that is not listed, and call `then` once its diff is in."""
        self.passes.mark, self._subject, self._on_loaded = None, None, then
        if ("row", row.id) in self.passes.listing.by_key:
            self.passes.show(self.passes.listing, row.id)
        else:
            self.passes.choice = self.passes.choice.pinning(row.id)
            self.relist(row.id)

    def switch_pane(self) -> None:
        self.focus_pane(self.diff if self.pane is self.passes else self.passes)

    def focus_pane(self, pane: Pane) -> None:
        self.pane = pane
        self.passes.display |= pane is self.passes
        for other in (self.passes, self.diff):
            other.is_active = other is pane
            other.redraw()

    def on_pane_activated(self, event: Pane.Activated) -> None:
        self.focus_pane(event.pane)

    def toggle_list(self) -> None:
        self.passes.display = not self.passes.display
        self.focus_pane(self.passes if self.passes.display else self.diff)

    def show_side(self, is_after: bool) -> None:
        side = Mode.AFTER if is_after else Mode.BEFORE
        self.diff.solo = None if self.diff.solo is side else side
        self.passes.display = self.diff.solo is None
        self.focus_pane(self.diff)
        self.diff.rearrange()

    def toggle_raw(self) -> None:
        self._raw = not self._raw
        self._reload_in_place()

    def toggle_metadata(self) -> None:
        self._metadata = not self._metadata
        self._reload_in_place()

    def toggle_stay(self) -> None:
        self.passes.stay_on = None if self.passes.stay_on else self.diff.function.strip('"') or None
        self._show_header()

    def toggle_theme(self) -> None:
        self._set_palette(light=self.palette is not LIGHT)
        self.diff.restyle()
        self.passes.redraw()
        self.screen.refresh()

    def cancel(self) -> None:
        """Undo the most recent kind of thing that narrows the view."""
        if self.questions.cancel():
            return
        if self.diff.search:
            self.diff.find("")
        elif self.diff.solo:
            self.show_side(self.diff.solo is Mode.AFTER)
        elif self.passes.mark:
            self.passes.toggle_mark()
        elif self.passes.choice.is_narrowed:
            self.passes.choose(words="", ids=None, remarks=False)
        else:
            self.focus_pane(self.passes)

    def show_page(self, title: str, lines: Iterable[list[Piece]]) -> None:
        from irtui.ui.page import Page  # not at the top, to keep it out of the first frame's time

        self.say("")
        self.push_screen(Page(title, lines, self.palette))

    def show_help(self) -> None:
        from irtui.ui.page import help_lines

        self.show_page("Keys", help_lines(self.size.width))

    def show_notes(self) -> None:
        note = self.loaded.note if self.loaded else None
        self.show_page("Notes", note_lines(self.capture, note))

    def _set_palette(self, light: bool) -> None:
        self.palette = palette_for(
            None if self.no_color else self.console.color_system, light=light
        )
        theme = theme_for(self.palette)
        self.register_theme(theme)
        self.theme = theme.name
        bars = self._title_bar, self._header, self._status, self._footer
        for widget in (self.passes, self.diff, *bars):
            widget.palette = self.palette
            widget.refresh()

    def _follow_growth(self) -> None:
        if self._seen[1] is None and not self._listing.is_busy:
            self._watching.start(
                lambda _: (self.capture.row_count(), self.capture.ending), self._grown
            )

    def _grown(self, now: tuple[int, str | None]) -> None:
        if now != self._seen:
            self._seen = now
            self.relist()
            self._show_title()

    def _select(self) -> None:
        node, mark = self.passes.node, self.passes.mark
        if node is None:
            self._loading.cancel()
            self._subject = self.loaded = None
            self._header.show(BarLine(), BarLine())
            self.diff.show(None, placeholder=_NO_ROW)
            return
        row, first = node.row, None
        if row is None:  # a heading stands for all that is below it
            first, row = node.ends()
        if mark and mark != row:
            first = mark
        subject = Subject(row, None if first == row else first, self._raw, self._metadata)
        if subject != self._subject:
            self._subject = subject
            self._summarising.cancel()
            self._loading.start(partial(load, self.capture, subject), self._show_loaded)
            if self._loading.is_busy or self.loaded is None or self.loaded.subject != subject:
                self.loaded = Loaded(subject)
                self._show_header()
                self.diff.show(None, placeholder="Comparing…" if self._loading.is_busy else "")

    def _reload_in_place(self) -> None:
        if place := self.diff.place:
            self._on_loaded = partial(
                self.diff.go_to_line, *place, self.diff.cursor - self.diff.top
            )
        self._select()

    def _show_loaded(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self.diff.show(loaded.diff, loaded.known_side, "There is no IR to show for this row.")
        then, self._on_loaded = self._on_loaded, None
        if then:
            then()
        elif self.passes.stay_on:
            self.diff.go_to_function(self.passes.stay_on)
        self._show_header()
        if loaded.diff and len(loaded.diff.after.text) < _SUMMARISED_AT_ONCE:
            self._annotate(loaded)
        else:  # let the diff reach the screen first
            self.call_after_refresh(self._annotate, loaded)

    def _annotate(self, loaded: Loaded) -> None:
        if loaded is self.loaded and loaded.diff:
            self._summarising.start(partial(summarise, loaded.diff), self._show_summary)
            self.questions.refresh_blame()

    def _show_summary(self, summary: list[Piece]) -> None:
        if self.loaded:
            self.loaded.summary = summary
            self._show_header()
            self._show_status()

    def _show_header(self) -> None:
        if self.loaded:
            self._header.show(*header_lines(self.loaded, self.passes.stay_on))

    def _show_title(self) -> None:
        self._title_bar.show(title_line(self.capture))
        if warnings := self.capture.warnings():
            self.say(warnings[-1], "warning")

    def _show_status(self) -> None:
        """A message, or else the line of the user's program behind the line under the cursor."""
        document, place = self.diff.document, self.diff.place
        piece = self._message
        if not piece and document and place and self.loaded and self.loaded.summary:
            piece = source_of(self.capture, document, place[0]) or "", "dim"
        self._status.show(BarLine([(" ", ""), piece] if piece else []))


def view(
    capture: Capture, start_at: int | None = None, headings: tuple[str, str] | None = None
) -> None:
    sys.setswitchinterval(0.001)  # so that a diff in the background yields quickly to a key
    viewer = Viewer(capture, start_at, headings)
    received: list[int] = []

    def end(number: int, frame: object) -> None:
        received.append(number)
        with suppress(RuntimeError):  # the viewer has not begun, or is over
            asyncio.get_running_loop().call_soon_threadsafe(viewer.exit)

    # An exception from a handler could land anywhere in Textual, and leave the terminal raw.
    handled = [number for number in ENDING_SIGNALS if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, end) for number in handled}
    try:
        viewer.run()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
    if viewer.return_code:
        raise IrtuiError("the viewer met a fault of its own, shown above. The capture is unharmed.")
