"""A log in which LLVM or MLIR print their passes, or both do."""

import re

from irtui.model import Sink, Snapshot, Unit
from irtui.readers import mlir
from irtui.readers.llvm import LlvmLog
from irtui.readers.log_splitter import LogSplitter
from irtui.readers.mlir import MlirLog
from irtui.readers.text import without_colour

MARKER = re.compile(r"IR (?:Dump [AB]|Pass .+ \*\*\*|Deleted After|Before Last Pass)")


class PassLog:
    def __init__(self, sink: Sink, title: str, *, unit: Unit | None = None) -> None:
        """Runs go to `unit`, or else to a unit per compilation."""
        self.llvm = LlvmLog(sink, title, unit=unit)
        self.mlir = MlirLog(sink, title, unit=unit)
        self.final: Snapshot | None = None
        self._latest: LlvmLog | MlirLog = self.llvm
        self._splitter = LogSplitter(MARKER, self._handle)
        self._is_closing = False

    def feed(self, text: str) -> None:
        self._splitter.feed(text)

    def close(self, error: str | None = None, final: Snapshot | None = None) -> None:
        """End a log; the reader can then take another.

        `error` says how the compiler ended, if badly. `final` is the IR that it ended with.
        """
        self._is_closing = True
        self._splitter.close()
        self._is_closing = False
        if final:
            self.final = final
            (self.mlir if final.ir == "mlir" else self.llvm).observe(final.text)
        for reader in (self.llvm, self.mlir):
            reader.close(error if reader is self._latest else None)

    def abandon(self) -> None:
        """End a log that stops short through no fault of a pass. The reader can take another."""
        self._splitter = LogSplitter(MARKER, self._handle)
        self.llvm.abandon()
        self.mlir.abandon()

    def _handle(self, banner: str, body: str) -> None:
        banner, body = without_colour(banner), without_colour(body)
        if banner:
            self._latest = self.mlir if mlir.is_banner(banner) else self.llvm
        self._latest.handle(banner, body, self._is_closing)
