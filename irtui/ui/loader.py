"""Loads the diff that is asked for, and then those that the next key is likely to ask for."""

from collections.abc import Callable, Sequence
from functools import partial

from irtui.errors import IrtuiError
from irtui.queries.source.behind import Behind
from irtui.store import Capture
from irtui.ui.background import Checkpoint, Workers
from irtui.ui.sheet import Opening
from irtui.ui.subject import Loaded, Subject, digest_of, load, summarise

# A longer side would take too much time and memory for a diff that may never be asked for.
_MOST_LINES_PREPARED = 150_000
_MOST_ROWS_PREPARED = 1000  # in a range, each of which is read


class Loader:
    def __init__(
        self,
        capture: Capture,
        behind: Behind,
        workers: Workers,
        on_loaded: Callable[[Loaded], None],
        on_error: Callable[[str], None],
    ) -> None:
        self._capture, self._behind = capture, behind
        self._on_loaded, self._on_error = on_loaded, on_error
        self._worker = workers.add(self._fail)
        self._wanted: Subject | None = None  # until it has been handed over
        self._neighbours: Sequence[Subject] = ()
        self._opening: Opening | None = None
        self._under_way: Subject | None = None
        self._ready: dict[Subject, Loaded] = {}

    @property
    def is_loading(self) -> bool:
        return self._wanted is not None

    def ask_for(self, subject: Subject | None) -> None:
        """`on_loaded` gets it, perhaps before this returns. Any earlier request is dropped."""
        self._wanted, self._neighbours = subject, ()
        self._go_on()

    def prepare_around(
        self, shown: Loaded, neighbours: Sequence[Subject], opening: Opening
    ) -> None:
        """The likeliest comes first. Any other diff is forgotten."""
        self._opening = opening
        self._neighbours = list(filter(self._is_small, neighbours))
        self._ready = {each: self._ready[each] for each in neighbours if each in self._ready}
        self._ready[shown.subject] = shown
        self._go_on()

    def _go_on(self) -> None:
        if self._wanted in self._ready:
            self._hand_over(self._ready[self._wanted])
            return
        missing = (each for each in self._neighbours if each not in self._ready)
        subject = self._wanted or next(missing, None)
        if subject is None:
            self._stop()
        elif subject != self._under_way:
            self._under_way = subject
            self._worker.start(partial(self._load, subject), self._finish)

    def _is_small(self, subject: Subject) -> bool:
        if subject.first and abs(subject.row.id - subject.first.id) > _MOST_ROWS_PREPARED:
            return False
        sides = (subject.first or subject.row).before, subject.row.after
        try:
            return max(map(self._capture.line_count, sides)) <= _MOST_LINES_PREPARED
        except IrtuiError:  # it is reported if that row is selected
            return False

    def _load(self, subject: Subject, checkpoint: Checkpoint) -> Loaded:
        """A diff that is awaited is shown without the parts that can follow it."""
        loaded = load(self._capture, subject, checkpoint)
        if loaded.diff and not loaded.digest and not self.is_loading:
            loaded.digest = digest_of(loaded, checkpoint)
        if loaded.diff and not self.is_loading:
            loaded.summary = summarise(loaded, self._behind, checkpoint)
        if loaded.sheet and self._opening and not self.is_loading:
            loaded.sheet.paint_ahead(self._opening, loaded.abridged, checkpoint)
        return loaded

    def _finish(self, loaded: Loaded) -> None:
        self._under_way = None
        if self.is_loading:
            self._hand_over(loaded)
        else:
            self._ready[loaded.subject] = loaded
            self._go_on()

    def _fail(self, message: str) -> None:
        """A neighbour's fault is reported if that row is selected, and fails again."""
        was_awaited = self.is_loading
        self._stop()
        if was_awaited:
            self._on_error(message)

    def _hand_over(self, loaded: Loaded) -> None:
        self._stop()
        self._on_loaded(loaded)

    def _stop(self) -> None:
        self._wanted = self._under_way = None
        self._worker.cancel()
