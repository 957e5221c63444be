"""The viewer: it puts the parts on screen, connects them, and routes keys to them."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.containers import Container, Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Input

from irtui.dialects.folding import demangled
from irtui.errors import IrtuiError
from irtui.render.labels import Piece
from irtui.render.palette import LIGHT, Palette, palette_for
from irtui.store import Capture
from irtui.ui.background import Workers
from irtui.ui.bar import Bar
from irtui.ui.blaming import Blaming
from irtui.ui.chrome import help_lines, information_lines
from irtui.ui.diff_header import Headings
from irtui.ui.diff_view import DiffView
from irtui.ui.footer import Footer
from irtui.ui.jumps import Jumps
from irtui.ui.keys import BY_NAME, KEYS, Key
from irtui.ui.levels import Levels
from irtui.ui.lister import Lister
from irtui.ui.menu import Menu
from irtui.ui.menus import Menus
from irtui.ui.pane import Pane
from irtui.ui.panes import Panes
from irtui.ui.parts import Parts
from irtui.ui.pass_list import PassList
from irtui.ui.picker import MOVES, Picker
from irtui.ui.programs import Programs
from irtui.ui.prompt import Prompt
from irtui.ui.questions import Questions
from irtui.ui.repeating import Repeat, Repeating
from irtui.ui.selection import Selection
from irtui.ui.sharing import Sharing
from irtui.ui.source_lines import SourceLines
from irtui.ui.status import StatusLine
from irtui.ui.themes import theme_for
from irtui.ui.type_ahead import TypeAhead

# How often the capture is checked for news.
_GROWTH_SECONDS = 0.7


class _WayOut(NamedTuple):
    """What escape does."""

    label: str
    take: Callable[[], None]


class Viewer(App[None]):
    CSS = """
    PassList { width: 28%; min-width: 30; max-width: 56; height: 100%; }
    DiffView { height: 1fr; }
    /* The panes stay laid out below the menu, so that a jump from it can place their cursors. */
    #body { height: 1fr; layers: panes menu; }
    Menu { layer: menu; height: 100%; display: none; }
    """
    AUTO_FOCUS = None

    def __init__(
        self,
        capture: Capture,
        start_at: int | None = None,
        headings: tuple[str, str] | None = None,
        repeat: Repeat | None = None,
        message: str | None = None,
    ) -> None:
        super().__init__()
        self._opening_message = message
        self._capture = capture
        repeat = repeat or Repeat()
        self._width = 0
        self._title_bar, self._header, self._key_bar = Bar(), Bar(), Bar()
        self._matches = Bar()
        self._status = status = StatusLine()
        self._prompt = Prompt()
        self._type_ahead = TypeAhead(self._must_keys_wait, self._handle_key)
        self._is_on_the_way = False  # to where the last key leads
        self._threads = workers = Workers(self, on_done=self._release_keys)
        self._asking = workers.add(status.complain)

        # These report to parts that are made after them, hence the lambdas.
        self.passes: PassList = PassList(
            on_select=self._follow_list,
            on_choice=lambda row_id: self._lister.relist(row_id),
            on_open=lambda: self.panes.switch(),
        )
        self.diff: DiffView = DiffView(
            Headings(*headings or ()), on_move=lambda: self.selection.show_source_line()
        )
        self.menu = Menu(on_move=self._show_footer)
        self.panes: Panes = Panes(self.passes, self.diff, self.menu, self._follow_focus)
        self._lister: Lister = Lister(
            capture,
            self.passes,
            self._title_bar,
            status,
            workers,
            on_listed=lambda: self.menus.refresh(),
        )
        self.selection: Selection = Selection(
            capture,
            self.panes,
            self._header,
            status,
            workers,
            repeat.earlier,
            on_shown=self._follow_diff,
        )

        parts = Parts(capture, self.panes, self.selection, self._prompt, status, self._asking)
        self.blaming: Blaming = Blaming(parts, workers.add(status.complain))
        self._footer = Footer(parts, self._key_bar, can_repeat=repeat.why_not is None)
        self.jumps = Jumps(parts)
        self.levels = Levels(parts, self.jumps.to_line)
        self.menus: Menus = Menus(parts, self.jumps, workers)
        self.picker = Picker(parts, self._matches, self._lister, workers.add(status.complain))
        self.questions = Questions(parts, self._show_page)
        self.source_lines = SourceLines(parts, self.menus.unit_under_cursor)
        self.sharing = Sharing(parts, workers.add(status.complain), self.copy_to_clipboard)
        self.repeating = Repeating(parts, repeat, self.exit)
        self.programs = Programs(parts, self.suspend, repeat.target)

        self._palette = self._use_palette(light=False)
        # Read before Textual takes the terminal, so that a fault is reported as any command's is.
        bookmark = repeat.bookmark
        self._opening = self._lister.read_opening(
            bookmark._replace(row_id=start_at or bookmark.row_id)
        )

    @property
    def is_busy(self) -> bool:
        return self._threads.are_busy or self._type_ahead.is_holding

    def compose(self) -> ComposeResult:
        yield self._title_bar
        with Container(id="body"):
            with Horizontal():
                yield self.passes
                with Vertical():
                    yield self._header
                    yield self.diff
            yield self.menu
        yield from (self._matches, self._status, self._prompt, self._key_bar)

    def on_mount(self) -> None:
        self.panes.focus(self.passes)
        self._lister.show_opening(self._opening)
        if self._opening.is_overview:
            self.menus.show_overview()
        self.call_after_refresh(self._lister.follow_growth)
        self._lister.when_listed(self.repeating.report)
        if self._opening_message:
            self._status.say(self._opening_message)
        self.set_interval(_GROWTH_SECONDS, self._lister.follow_growth)

    def on_resize(self, event: events.Resize) -> None:
        self._width = event.size.width
        self._show_footer()

    def on_diff_view_resized(self) -> None:
        self.selection.show_header()

    def on_pane_activated(self, event: Pane.Activated) -> None:
        self.panes.focus(event.pane)

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, in order, so that typing ahead of the screen is safe."""
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
        elif len(self.screen_stack) > 1:
            await self._pass_on(event)
        else:
            await self._type_ahead.take(event)

    async def _pass_on(self, event: events.Key) -> None:
        """Textual would apply a key such as backspace after the letters that arrived behind it."""
        bound = self.active_bindings.get(event.key)
        if bound and isinstance(bound.node, Input):
            bound.node.call_later(bound.node.run_action, bound.binding.action)
        else:
            await super().on_event(event)

    def _must_keys_wait(self) -> bool:
        awaits_diff = self.selection.is_loading and not self.panes.is_menu_open
        if not self._asking.is_busy and not awaits_diff:
            self._is_on_the_way = False
        return self._is_on_the_way or self.menus.is_filling

    def _release_keys(self) -> None:
        if self._type_ahead.is_holding:
            self.call_later(self._type_ahead.release)

    async def _handle_key(self, event: events.Key) -> None:
        if len(self.screen_stack) > 1:  # a key that was held with it has opened a page
            await self._pass_on(event)
        elif not self._prompt.is_open:
            if key := BY_NAME.get(event.key) or BY_NAME.get(event.character or ""):
                self._perform(key)
        elif self.picker.is_open and event.key in MOVES:
            self.picker.move(MOVES[event.key])
        elif event.key in ("enter", "escape", "ctrl+c"):
            await self._prompt.close(accept=event.key == "enter")
            self._show_bottom_lines()
        else:
            await self._pass_on(event)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for key in KEYS:
            if key.is_in_palette:
                hint = f"Key: {key.keys.split()[0]}"
                yield SystemCommand(key.help, hint, partial(self._perform, key))

    def cancel(self) -> None:
        """Undo one of the things that narrow the view."""
        if self._asking.is_busy:
            self._asking.cancel()
        elif way_out := self._way_out():
            way_out.take()
        else:
            self.panes.focus(self.passes)

    def toggle_theme(self) -> None:
        self._palette = self._use_palette(light=self._palette is not LIGHT)
        self.diff.restyle()
        self.passes.redraw()
        self.menu.redraw()
        self.screen.refresh()

    def show_help(self) -> None:
        self._show_page("Keys", help_lines(self.size.width))

    def show_information(self) -> None:
        loaded = self.selection.loaded
        note = loaded.note if loaded else None
        if note and loaded and not loaded.subject.raw:
            note = demangled(note)
        self._show_page("Notes", information_lines(self._capture, note))

    def _perform(self, key: Key) -> None:
        self._status.clear()
        if self.panes.is_menu_open and not key.works_in_menu:
            self.panes.close_menu()
        self._is_on_the_way = key.leads_elsewhere or self.panes.is_menu_open
        try:
            attrgetter(key.action)(self)(*key.arguments)
        except IrtuiError as error:
            self._status.complain(str(error))
        self._show_bottom_lines()

    def _follow_focus(self) -> None:
        self.selection.show_source_line()
        self._show_footer()

    def _follow_list(self) -> None:
        self.selection.follow_list()
        self._show_footer()

    def _follow_diff(self) -> None:
        self.blaming.refresh()
        self._show_footer()

    def _show_bottom_lines(self) -> None:
        self._status.display = not self._prompt.is_open  # the two share a line
        self._show_footer()

    def _show_footer(self) -> None:
        way_out = self._way_out()
        self._footer.show(way_out and way_out.label, self._width)

    def _way_out(self) -> _WayOut | None:
        if self.panes.is_menu_open:
            return _WayOut("passes", self.panes.close_menu)
        if self.diff.is_searching:
            return _WayOut("end search", partial(self.diff.highlight, None))
        if self.diff.solo:
            return _WayOut("both sides", partial(self.panes.toggle_side, self.diff.solo))
        if self.selection.earlier:
            return _WayOut("own diff", self.selection.toggle_earlier)
        if self.passes.mark:
            return _WayOut("end range", self.passes.toggle_mark)
        if self.passes.choice.is_narrowed:
            return _WayOut("all rows", partial(self.passes.choose, self.passes.choice.widened()))
        return None

    def _show_page(self, title: str, lines: Iterable[list[Piece]]) -> None:
        from irtui.ui.page import Page  # not at the top, to keep it out of the first frame's time

        self._status.clear()
        self.push_screen(Page(title, lines, self._palette))

    def _use_palette(self, light: bool) -> Palette:
        palette = palette_for(None if self.no_color else self.console.color_system, light=light)
        theme = theme_for(palette)
        self.register_theme(theme)
        self.theme = theme.name
        for bar in (self._title_bar, self._header, self._matches, self._status, self._key_bar):
            bar.use_palette(palette)
        for pane in (self.passes, self.diff, self.menu):
            pane.use_palette(palette)
        return palette
