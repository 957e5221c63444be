"""Reads files that another process is still writing."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_CHUNK = 1 << 20


class Tail:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def read(self) -> Iterator[str]:
        """What had been added when the call began."""
        size = self.path.stat().st_size
        if size > self._offset:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                while self._offset < size and (data := file.read(_CHUNK)):
                    self._offset += len(data)
                    yield self._decoder.decode(data)


class EventTail:
    """The events of every process in a spool. Each file is deleted once it has been read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tails: dict[Path, tuple[Tail, list[str]]] = {}

    def read(self) -> Iterator[dict[str, Any]]:
        segments = []
        for path in self._folder.glob("*.events"):
            process, serial, _ = path.name.split(".")
            segments.append((int(process.partition("-")[0]), process, int(serial), path))
        latest = {process: number for _, process, number, _ in sorted(segments)}
        for _, process, number, path in sorted(segments):
            tail, unfinished = self._tails.setdefault(path, (Tail(path), []))
            for text in tail.read():
                first, *others = text.split("\n")
                unfinished.append(first)
                for line in others:
                    yield json.loads("".join(unfinished))
                    unfinished[:] = [line]
            if number < latest[process]:
                del self._tails[path]
                path.unlink()
