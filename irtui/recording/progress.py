"""A status line on the terminal's last row, below whatever the user's program prints."""

import itertools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from irtui.terminal import one_line, printable

_SAVE, _RESTORE = "\x1b7", "\x1b8"


class Progress:
    def __init__(self, *, speaks: bool = True, draws: bool = True) -> None:
        """One that speaks prints warnings and diagnostics. One that draws has a status line."""
        self._text = ""
        self._can_speak = speaks
        self._can_draw = draws and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._rows = 0  # the terminal's height, while its last row is reserved

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._rows:
            self._write(f"{_SAVE}\x1b[r\x1b[{self._rows};1H\x1b[2K{_RESTORE}")
            self._rows = 0

    def show(self, text: str) -> None:
        if not self._can_draw or text == self._text:
            return
        self._text = text
        columns, rows = os.get_terminal_size(sys.stderr.fileno())
        if rows < 3:
            return
        # The program writes straight to the terminal. Shrinking the region that scrolls keeps its
        # output and this line apart. Index, then up, makes room without moving the cursor's column.
        reserve = f"\x1bD\x1b[A{_SAVE}\x1b[1;{rows - 1}r{_RESTORE}" if rows != self._rows else ""
        self._rows = rows
        line = one_line(f" irtui: {text}")[: columns - 2]
        self._write(f"{reserve}{_SAVE}\x1b[{rows};1H\x1b[2K\x1b[0;7m{line} \x1b[0m{_RESTORE}")

    def say(self, message: str) -> None:
        if self._can_speak:
            self._write(f"irtui: {printable(message)}\n")

    def forward(self, text: str) -> None:
        """What a compiler meant for the user, exactly as it would have appeared without irtui."""
        if self._can_speak:
            self._write(text)

    def _write(self, text: str) -> None:
        with suppress(OSError):  # the terminal has hung up, and the capture matters more
            sys.stderr.write(text)
            sys.stderr.flush()


@contextmanager
def showing_time(work: str) -> Iterator[None]:
    """A status line for work that has nothing to count. It appears only after a second."""
    is_over = threading.Event()

    def count() -> None:
        with Progress() as progress:
            for seconds in itertools.count(1):
                if is_over.wait(1):
                    return
                progress.show(f"{work}: {seconds} s. Ctrl-C cancels.")

    thread = threading.Thread(target=count)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
