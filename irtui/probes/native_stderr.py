"""Sends what native code writes to stderr to a file, and leaves what Python writes alone."""

from __future__ import annotations

import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def native_stderr_to(path: str) -> Iterator[None]:
    with open(path, "ab") as log:
        real = os.dup(2)
        _point_python_stderr_at(real)
        os.dup2(log.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(real, 2)
        _point_python_stderr_at(2)
        os.close(real)


def _point_python_stderr_at(descriptor: int) -> None:
    """Other threads go on printing meanwhile, and log handlers hold the stream object itself."""
    with suppress(AttributeError, OSError, ValueError):
        stream = sys.__stderr__
        raw = getattr(stream.buffer, "raw", stream.buffer)  # type: ignore[union-attr]
        if isinstance(raw, io.FileIO) and stream:
            name = raw.name
            io.FileIO.__init__(raw, descriptor, "wb", closefd=False)
            raw.name = name
            # Wait for a write that is under way. With `python -u` there is no lock to wait on.
            stream.flush()
            if raw is stream.buffer and threading.active_count() > 1:
                time.sleep(0.002)
