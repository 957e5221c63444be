"""Cuts a stream of text at its banner lines, holding no more than one dump at a time."""

import re
from collections.abc import Callable

from irtui.errors import IrtuiError
from irtui.store.compression import LARGEST_SNAPSHOT


class LogSplitter:
    """Calls `handle(banner, body)` for each banner line. Text above the first has banner ""."""

    def __init__(self, marker: re.Pattern[str], handle: Callable[[str, str], None]) -> None:
        """A line is a banner if `marker`, which should start with a literal, is found in it."""
        self._marker = marker
        self._handle = handle
        self._banner = ""
        self._body: list[str] = []
        self._unfinished_line: list[str] = []
        self._held = 0

    def feed(self, text: str) -> None:
        whole_lines = text.rfind("\n") + 1
        self._held += len(text)
        if self._held > LARGEST_SNAPSHOT + len(text):
            raise IrtuiError(
                f"found over {LARGEST_SNAPSHOT >> 20} MiB of text with no banner in it"
            )
        if whole_lines:
            self._scan("".join([*self._unfinished_line, text[:whole_lines]]))
            self._unfinished_line.clear()
        self._unfinished_line.append(text[whole_lines:])

    def close(self) -> None:
        """Hand over the last dump. The splitter can then be fed another log."""
        self._body += self._unfinished_line
        self._unfinished_line.clear()
        self._flush("")

    def _scan(self, text: str) -> None:
        search, position = self._marker.search, 0
        scanned = 0
        while found := search(text, scanned):
            start = text.rfind("\n", 0, found.start()) + 1
            scanned = text.index("\n", found.start()) + 1
            if '"' in text[start : found.start()]:  # a string in the IR, not a banner
                continue
            self._body.append(text[position:start])
            self._flush(text[start : scanned - 1])
            position = scanned
        self._body.append(text[position:])

    def _flush(self, next_banner: str) -> None:
        banner, body = self._banner, "".join(self._body)
        self._banner, self._body, self._held = next_banner, [], 0
        if banner or body:
            self._handle(banner, body)
