"""A log in which a line, the banner, announces each dump. Several compilers may share one."""

import re
from typing import Protocol

from irtui.model import Snapshot
from irtui.reading.log_splitter import LogSplitter
from irtui.reading.text import without_colour


class BannerReader(Protocol):
    dialect: str

    def claims(self, banner: str) -> bool: ...

    def handle(self, line: str, body: str, is_last: bool = False) -> None:
        """A banner and the text under it. Text above the first banner comes with ""."""

    def observe(self, text: str) -> None:
        """The whole module between passes, from some source other than the log."""

    def close(self, error: str | None = None) -> None: ...

    def abandon(self) -> None: ...


class BannerLog:
    """Each dump goes to the first reader that claims its banner. It can take several logs."""

    def __init__(self, marker: re.Pattern[str], *readers: BannerReader) -> None:
        self._marker = marker
        self._readers = readers
        self._latest = readers[-1]
        self._splitter = LogSplitter(marker, self._handle)
        self._is_closing = False

    def feed(self, text: str) -> None:
        self._splitter.feed(text)

    def observe(self, module: Snapshot) -> None:
        for reader in self._readers:
            if reader.dialect == module.ir:
                reader.observe(module.text)

    def close(self, error: str | None = None, final: Snapshot | None = None) -> None:
        """`error` says how the compiler ended, if badly. `final` is the IR that it ended with."""
        self._is_closing = True
        self._splitter.close()
        self._is_closing = False
        if final:
            self.observe(final)
        for reader in self._readers:
            reader.close(error if reader is self._latest else None)

    def abandon(self) -> None:
        """End a log that stops short through no fault of a pass."""
        self._splitter = LogSplitter(self._marker, self._handle)
        for reader in self._readers:
            reader.abandon()

    def _handle(self, banner: str, body: str) -> None:
        banner, body = without_colour(banner), without_colour(body)
        if banner:
            claimants = (reader for reader in self._readers if reader.claims(banner))
            self._latest = next(claimants, self._latest)
        self._latest.handle(banner, body, self._is_closing)
