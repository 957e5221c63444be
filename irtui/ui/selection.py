"""Keeps the diff, and the lines above and below it, in step with the pass list's cursor."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from irtui.errors import IrtuiError
from irtui.model import Location, Row
from irtui.queries.earlier_run import EarlierRun
from irtui.queries.source.behind import Behind
from irtui.render.layout import Position
from irtui.store import Capture
from irtui.ui.background import Workers
from irtui.ui.bar import Bar, BarLine
from irtui.ui.diff_header import Headings
from irtui.ui.loader import Loader
from irtui.ui.panes import Panes
from irtui.ui.row_header import header_lines
from irtui.ui.status import StatusLine
from irtui.ui.subject import Digest, Loaded, Subject, Summary, digest_of, summarise
from irtui.ui.tree import Node, ends_of

# Characters of IR whose summary is quick enough to come in the same frame as the diff.
_SUMMARISED_AT_ONCE = 100_000
# In lines.
_TALL_SCREEN = 36
_USUAL_HEADER = 4
_NO_ROW = "No row matches. Escape clears the filter, and a lists no-ops."
_NO_ROW_YET = "No pass has been recorded yet. Rows will appear here if the recording goes on."
_TWO_RUNS = Headings("run before", "this run")
_NO_IR = "There is no IR to show for this row."


class Selection:
    def __init__(
        self,
        capture: Capture,
        panes: Panes,
        header: Bar,
        status: StatusLine,
        workers: Workers,
        earlier: EarlierRun | None,
        on_shown: Callable[[], None],
    ) -> None:
        """`on_shown` is called once each new diff is on screen."""
        self.loaded: Loaded | None = None
        self.earlier = earlier  # while rows are shown against it
        self.places: list[Location] = []  # the user's lines behind the line under the cursor
        self._behind = Behind(capture)
        self._run_before = earlier
        self._capture = capture
        self._panes = panes
        self._passes, self._diff = panes.passes, panes.diff
        self._header = header
        self._status = status
        self._on_shown = on_shown
        self._loader = Loader(capture, self._behind, workers, self._show_loaded, self._show_failure)
        self._digesting = workers.add(status.complain)
        self._summarising = workers.add(status.complain)
        self._subject: Subject | None = None  # of the diff that is shown, or on its way
        self._place_cursor: Callable[[], None] | None = None  # to call once that diff has come
        self._raw = False
        self._metadata = False

    @property
    def row(self) -> Row | None:
        """The selected row, unless the diff is of a range of rows, or of two runs."""
        if self.loaded is None or self.loaded.subject.first or self.loaded.is_of_two_runs:
            return None
        return self.loaded.subject.row

    @property
    def is_loading(self) -> bool:
        return self._loader.is_loading

    def follow_list(self) -> None:
        node = self._passes.node
        subject = self._subject_of(node) if node else None
        if subject is None:
            self._loader.ask_for(None)
            self._subject = self.loaded = None
            self._header.show(BarLine(), BarLine())
            self._diff.show_message(_NO_ROW if self._has_rows() else _NO_ROW_YET)
        elif subject != self._subject:
            self._plan_cursor(subject)
            self._subject = subject
            self._summarising.cancel()
            self._digesting.cancel()
            self._loader.ask_for(subject)
            if self.is_loading:
                self._show_without_diff("Comparing…")

    def go_to(self, row: Row, position: Position | None = None) -> None:
        """Select a row, even one that is not listed, and put the diff's cursor on a line."""
        self._subject = None  # so that the cursor is placed even if this row is already shown
        self._place_cursor = partial(self._diff.go_to_line, position) if position else None
        self._passes.go_to(row.id, row.function)

    def toggle_raw(self) -> None:
        self._raw = not self._raw
        self.follow_list()

    def toggle_metadata(self) -> None:
        self._metadata = not self._metadata
        self.follow_list()

    def toggle_earlier(self) -> None:
        if self._run_before is None:
            raise IrtuiError("There is no run before this one. ctrl+r records the target again.")
        self.earlier = None if self.earlier else self._run_before
        self.follow_list()

    def toggle_order(self) -> None:
        self._passes.toggle_order(self._diff.function)

    def show_source_line(self) -> None:
        """The line of the user's program behind the line under the cursor."""
        document, position = self._diff.document, self._diff.position
        self.places, text = [], None
        # The summary's thread indexes the locations, which would be too slow to do here.
        if document and position and self.loaded and self.loaded.summary:
            unit, sources = self.loaded.subject.row.unit, self.loaded.summary.source_maps[document]
            try:
                self.places = self._behind.places(unit, sources, position.line)
                text = self._behind.describe(self.places)
            except IrtuiError as error:
                self._status.complain(str(error))
        self._status.show_source_line(None if self._panes.is_menu_open else text)

    def _has_rows(self) -> bool:
        with suppress(IrtuiError):  # the pass list reports it
            return self._capture.row_count() > 0
        return True

    def _subject_of(self, node: Node) -> Subject:
        mark = self._passes.mark
        first, last = ends_of([node, mark] if mark else [node])
        subject = Subject(last, None, self._raw, self._metadata, source=self._passes.choice.source)
        if first is last:
            return replace(subject, function=last.narrowed_to, earlier=self.earlier)
        is_one_function = mark is None or mark.function == node.function
        return replace(subject, first=first, function=node.function if is_one_function else None)

    def _plan_cursor(self, subject: Subject) -> None:
        """The cursor keeps its line when the same rows are shown in another way, or are revised."""
        if self._subject is None:  # a jump has made its own plan
            return
        if subject.row_ids != self._subject.row_ids or subject.earlier != self._subject.earlier:
            self._place_cursor = None
        elif position := self._diff.position:
            self._place_cursor = partial(self._diff.go_to_line, position, self._diff.rows_above)

    def _show_without_diff(self, message: str) -> None:
        if self._subject:
            self.loaded = Loaded(self._subject)
            self.show_header()
            self._diff.show_message(message)

    def _show_failure(self, message: str) -> None:
        self._show_without_diff("")
        self._status.complain(message)

    def _show_loaded(self, loaded: Loaded) -> None:
        self.loaded = loaded
        if loaded.sheet:
            headings = _TWO_RUNS if loaded.is_of_two_runs else None
            self._diff.show(loaded.sheet, loaded.abridged, headings)
        else:
            self._diff.show_message(_NO_IR)
        place_cursor, self._place_cursor = self._place_cursor, None
        if place_cursor:
            place_cursor()
        self.show_header()
        if loaded.summary or (loaded.diff and len(loaded.diff.after.text) < _SUMMARISED_AT_ONCE):
            self._annotate(loaded)
        else:  # let the diff reach the screen first
            self._diff.app.call_after_refresh(self._annotate, loaded)

    def _annotate(self, loaded: Loaded) -> None:
        def show_summary(summary: Summary) -> None:
            loaded.summary = summary
            self.show_header()
            self.show_source_line()
            self._diff.app.call_after_refresh(self._prepare_neighbours)

        def show_digest(digest: Digest) -> None:
            loaded.digest = digest
            self._diff.abridge(digest.abridged)
            self.show_header()
            self._diff.app.call_after_refresh(self._prepare_neighbours)

        if loaded is self.loaded and loaded.diff:
            if loaded.digest is None:
                self._digesting.start(partial(digest_of, loaded), show_digest)
            if loaded.summary is None:
                self._summarising.start(partial(summarise, loaded, self._behind), show_summary)
            else:
                show_summary(loaded.summary)
            self._on_shown()

    def _prepare_neighbours(self) -> None:
        """Once all of the selected row is on screen."""
        if self.loaded and self.loaded.digest and self.loaded.summary:
            subjects = map(self._subject_of, self._passes.neighbours)
            self._loader.prepare_around(self.loaded, list(subjects), self._diff.opening)

    def show_header(self) -> None:
        if self.loaded:
            lines = header_lines(self.loaded, self._passes.listing.overloads, self._diff.size.width)
            # A header of one height keeps the diff from jumping, and from being drawn twice.
            has_room = self._header.app.size.height >= _TALL_SCREEN
            blanks = [BarLine()] * (_USUAL_HEADER - len(lines)) if has_room else []
            self._header.show(*lines, *blanks)
