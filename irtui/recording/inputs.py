"""A pipe can be read only once, so what a compiler reads from one is copied as it passes."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

_CHUNK = 1 << 16


class InputCopies:
    """A copy appears at its path once it is whole. If it cannot be written, it never appears."""

    def __init__(self, paths: Mapping[int, Path]) -> None:
        self.descriptors: dict[int, int] = {}  # the pipe that the target gets in place of each
        self._threads = []
        for source, path in paths.items():
            self.descriptors[source], sink = os.pipe()
            self._threads.append(
                threading.Thread(target=_pass_on, args=(source, sink, path), daemon=True)
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def _close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.popitem()[1])

    def start(self) -> None:
        """The target has its pipes."""
        self._close()
        for thread in self._threads:
            thread.start()


def _pass_on(source: int, sink: int, path: Path) -> None:
    data = bytearray()
    with suppress(OSError), open(sink, "wb") as pipe:
        while chunk := os.read(source, _CHUNK):
            pipe.write(chunk)
            data += chunk
        # Before the target sees the end, so that the copy is there by the time that it has ended.
        unfinished = path.with_suffix(".part")
        unfinished.write_bytes(data)
        unfinished.rename(path)
