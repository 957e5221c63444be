"""Work that must not hold up a key. Only the latest request matters: the others are dropped."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from textual.app import App

from irtui.errors import IrtuiError

T = TypeVar("T")

# Work that ends this soon is shown in the same frame as the key, which saves a repaint.
_PATIENCE_SECONDS = 0.008


class _Dropped(Exception):
    pass


class Background:
    def __init__(self, app: App[None], on_error: Callable[[str], None]) -> None:
        self._app = app
        self._on_error = on_error
        self._request: object = None
        self._running = threading.Lock()

    @property
    def is_busy(self) -> bool:
        return self._request is not None

    def cancel(self) -> None:
        self._request = None

    def start(self, work: Callable[[Callable[[], bool]], T], finish: Callable[[T], None]) -> None:
        """`work` should call its argument now and then, which raises once it is dropped."""
        request = self._request = object()
        outcome: list[Any] = []

        def checkpoint() -> bool:
            if self._request is not request:
                raise _Dropped
            return True

        def deliver() -> None:
            if self._request is request:
                self._request = None
                if isinstance(outcome[0], IrtuiError):
                    self._on_error(str(outcome[0]))
                elif isinstance(outcome[0], MemoryError):
                    self._on_error("There is not enough memory for IR of this size.")
                elif isinstance(outcome[0], Exception):
                    raise outcome[0]
                else:
                    finish(outcome[0])

        def run() -> None:
            with self._running, suppress(_Dropped):
                try:
                    checkpoint()
                    outcome.append(work(checkpoint))
                except _Dropped:
                    raise
                except Exception as error:
                    outcome.append(error)
                with suppress(RuntimeError):  # the viewer has closed
                    self._app.call_later(deliver)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join(_PATIENCE_SECONDS)
        if outcome:
            deliver()
