"""The keys that ask something of a capture, or jump about in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from irtui.errors import IrtuiError
from irtui.model import Row
from irtui.queries.blame import Origin, blame
from irtui.queries.grep import compile_pattern, grep
from irtui.queries.links import Place, above, below
from irtui.queries.listing import listed_rows
from irtui.render.labels import Piece, plural, row_name
from irtui.render.stats import stats_report

if TYPE_CHECKING:
    from irtui.ui.app import Viewer


class Questions:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self.workers = self._asking, self._blaming = viewer.background(), viewer.background()
        self._is_blaming = False
        self._history: list[tuple[Row, tuple[int, bool] | None]] = []

    def cancel(self) -> bool:
        """Stop a question that is being answered. Returns whether there was one."""
        was_busy = self._asking.is_busy
        self._asking.cancel()
        return was_busy

    def filter(self) -> None:
        passes = self._viewer.passes
        self._viewer.prompt.ask(
            "filter", lambda text: passes.choose(words=text), passes.choice.words, live=True
        )

    def search(self) -> None:
        self._viewer.prompt.ask("/", self._viewer.diff.find)

    def go_to_id(self) -> None:
        def answer(text: str) -> None:
            if not text.strip().lstrip("#").isdecimal():
                return self._viewer.complain(f"{text!r} is not a row id")
            row_id = int(text.strip().lstrip("#")[:30])
            return self._asking.start(lambda _: self._viewer.capture.row(row_id), self._jump)

        self._viewer.prompt.ask("row id", answer)

    def back(self) -> None:
        if not self._history:
            return self._viewer.say("There is no jump to go back from.")
        row, place = self._history.pop()
        return self._viewer.go_to(row, place and partial(self._viewer.diff.go_to_line, *place))

    def grep(self) -> None:
        viewer, capture = self._viewer, self._viewer.capture

        def search(pattern: str, checkpoint: Callable[[], bool]) -> frozenset[int]:
            rows = (
                row for row in listed_rows(capture, viewer.passes.choice.internal) if checkpoint()
            )
            return frozenset(hit.row.id for hit in grep(capture, compile_pattern(pattern), rows))

        def show(pattern: str, ids: frozenset[int]) -> None:
            viewer.diff.highlight(compile_pattern(pattern))
            viewer.passes.choice = replace(viewer.passes.choice, ids=ids, pinned=frozenset())
            viewer.relist(min(ids, default=None))
            viewer.say(f"{plural(len(ids), 'row')} add or remove a line that matches {pattern}")

        def answer(pattern: str) -> None:
            if not pattern:
                return viewer.passes.choose(ids=None)
            viewer.say("Searching every pass… (escape cancels)")
            return self._asking.start(partial(search, pattern), partial(show, pattern))

        viewer.prompt.ask("grep", answer)

    def toggle_blame(self) -> None:
        self._is_blaming = not self._is_blaming
        self.refresh_blame()

    def refresh_blame(self) -> None:
        viewer, loaded = self._viewer, self._viewer.loaded

        def show(origins: list[Origin | None]) -> None:
            if viewer.loaded is loaded and origins != viewer.diff.origins:
                viewer.diff.origins = origins
                viewer.say("")
                viewer.diff.restyle()

        self._blaming.cancel()
        if self._is_blaming and loaded and not loaded.subject.first:
            self._blaming.start(
                lambda check: blame(viewer.capture, loaded.subject.row, checkpoint=check), show
            )
            if self._blaming.is_busy:
                viewer.say("Blaming… (b cancels)")
        elif viewer.diff.origins:
            show([])

    def go_to_origin(self) -> None:
        """On a line that this row wrote, go on to the origin of the line that it replaced."""
        viewer, row = self._viewer, self._row()
        if not row or not (place := viewer.diff.place):
            return
        replaced = viewer.diff.replaced_line

        def find(checkpoint: Callable[[], bool]) -> Place:
            line, on_right = place
            is_before = not on_right or row.after is None
            origin = blame(viewer.capture, row, before=is_before, checkpoint=checkpoint)[line]
            if origin and origin.row == row:
                if replaced is None:
                    raise IrtuiError(f"This line begins here, in #{row.id} {row_name(row)}.")
                origin = blame(viewer.capture, row, before=True, checkpoint=checkpoint)[replaced]
            if origin is None:
                raise IrtuiError("The capture does not show where this line came from.")
            return Place(origin.row, origin.line)

        viewer.say("Tracing the line… (escape cancels)")
        self._asking.start(find, lambda found: self._jump(*found))

    def go_to_kernel(self) -> None:
        viewer, row = self._viewer, self._row()
        document, place, function = viewer.diff.document, viewer.diff.place, viewer.diff.function
        if not row or not document or not place:
            return

        def find(_: object) -> Place:
            if document.dialect.callee:
                found = below(viewer.capture, row.unit, document, place[0])
                problem = "This has no kernel of its own: it is a library call, or shares one."
            else:
                found = above(viewer.capture, row.unit, function)
                problem = "This is neither an op that became a kernel, nor such a kernel."
            if found is None:
                raise IrtuiError(problem)
            return found

        self._asking.start(find, lambda found: self._jump(*found))

    def stats(self) -> None:
        viewer, row = self._viewer, self._row()
        width = viewer.size.width - 6

        def report(checkpoint: Callable[[], bool]) -> list[list[Piece]]:
            rows = [row for row in viewer.capture.rows() if checkpoint()]
            return list(stats_report(viewer.capture, rows, width, row and row.unit))

        viewer.say("Measuring… (escape cancels)")
        self._asking.start(report, partial(viewer.show_page, "Sizes and times"))

    def _row(self) -> Row | None:
        loaded = self._viewer.loaded
        return loaded.subject.row if loaded and not loaded.subject.first else None

    def _jump(self, row: Row, line: int | None = None) -> None:
        viewer = self._viewer
        if viewer.loaded:
            self._history.append((viewer.loaded.subject.row, viewer.diff.place))
        viewer.say("Backspace goes back.", "dim")
        if line is not None:
            viewer.focus_pane(viewer.diff)
        viewer.go_to(row, None if line is None else partial(viewer.diff.go_to_line, line))
