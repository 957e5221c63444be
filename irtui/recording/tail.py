"""Reads what another process is still writing, in whole lines."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from irtui.encoding import decode
from irtui.probing.spool import SEGMENT, process_of
from irtui.recording.processes import is_running

CHUNK = 1 << 20
# Bytes of a file that are read before their space is given back.
_RELEASED_AT_ONCE = 16 << 20


class WholeLines:
    """Holds back the end of each chunk until the rest of its line has come."""

    def __init__(self) -> None:
        self._held = bytearray()

    def add(self, data: bytes) -> str:
        end = data.rfind(b"\n") + 1
        self._held += data[:end]
        lines = self.rest() if end else ""
        self._held += data[end:]
        return lines

    def rest(self) -> str:
        text = decode(self._held)
        self._held.clear()
        return text


class Tail:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines = WholeLines()
        self.offset = 0  # just past the last whole line
        self._read = 0
        self._released = 0

    def read(self) -> Iterator[str]:
        """What had been added when the call began."""
        size = self.path.stat().st_size if self.path.exists() else 0
        if size <= self._read:
            return
        with self.path.open("r+b") as file:
            file.seek(self._read)
            while self._read < size and (data := file.read(CHUNK)):
                self._read += len(data)
                self._release(file.fileno())
                if text := self.lines.add(data):
                    self.offset = self._read - len(data) + data.rfind(b"\n") + 1
                    yield text

    def _release(self, descriptor: int) -> None:
        """Punch a hole where the file has been read, if the system can."""
        if self._read - self._released >= _RELEASED_AT_ONCE:
            with (
                suppress(AttributeError, OSError, ValueError),
                mmap.mmap(descriptor, _RELEASED_AT_ONCE, offset=self._released) as pages,
            ):
                pages.madvise(mmap.MADV_REMOVE)
            self._released += _RELEASED_AT_ONCE


class EventTail:
    """The events of every process in a spool. Each file is deleted once it has been read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tails: dict[Path, Tail] = {}

    def read(self) -> Iterator[tuple[str, str]]:
        """The name of a process, and a line that it wrote."""
        unfinished = set()  # processes whose earlier file may still grow
        for path in sorted(self._folder.glob("*.events"), key=_order):
            process = path.name.partition(".")[0]
            if process in unfinished:
                continue
            has_ended = not is_running(process_of(process))
            tail = self._tails.setdefault(path, Tail(path))
            for text in tail.read():
                yield from ((process, line) for line in text.split("\n")[:-1])
            if has_ended or tail.offset > SEGMENT:
                del self._tails[path]
                path.unlink()
            else:
                unfinished.add(process)


def _order(path: Path) -> tuple[int, str, int]:
    process, segment, _ = path.name.split(".")
    return process_of(process), process, int(segment)
