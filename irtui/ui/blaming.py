"""While it is switched on, marks each line of the diff with the pass that made it."""

from irtui.queries.blame import Origin, blame
from irtui.ui.background import Checkpoint, Worker
from irtui.ui.parts import Parts


class Blaming:
    def __init__(self, parts: Parts, worker: Worker) -> None:
        self._capture = parts.capture
        self._diff = parts.panes.diff
        self._selection = parts.selection
        self._status = parts.status
        self._worker = worker
        self._is_on = False

    def toggle(self) -> None:
        self._is_on = not self._is_on
        self.refresh()

    def refresh(self) -> None:
        loaded, row = self._selection.loaded, self._selection.row
        self._worker.cancel()
        if not self._is_on or row is None:
            self._diff.show_origins([])
            return

        def find(checkpoint: Checkpoint) -> list[Origin | None]:
            return blame(self._capture, row, checkpoint=checkpoint)

        def show(origins: list[Origin | None]) -> None:
            if self._selection.loaded is loaded:
                self._status.clear()
                self._diff.show_origins(origins)

        self._worker.start(find, show)
        if self._worker.is_busy:
            self._status.say("Blaming… (b cancels)")
