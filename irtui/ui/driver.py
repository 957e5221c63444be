"""Textual's terminal driver, made to outlive the terminal.

Textual writes on a thread, through a short queue. If a write fails, as it does once an SSH
connection has dropped, that thread dies. The queue then fills, and the viewer can never exit.
"""

import sys
from contextlib import suppress
from typing import Any

from textual.drivers.linux_driver import LinuxDriver


class _Screen:
    """Where Textual draws. What cannot be written is dropped."""

    def __init__(self) -> None:
        assert sys.__stderr__
        self._stream = sys.__stderr__

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


class Driver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = _Screen()  # type: ignore[assignment]
