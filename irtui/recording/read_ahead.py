"""Runs a reader in a second process. Parsing a log takes as long as diffing and storing it."""

import multiprocessing
import signal
import time
from array import array
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from irtui.errors import IrtuiError
from irtui.model import Run, Sink, Unit
from irtui.recording.builder import CaptureBuilder

# A batch shares the text that its runs have in common, and should not keep the other side waiting.
_BATCH_SECONDS = 0.02
_POLL_SECONDS = 0.2


class _Sender:
    """A sink that numbers runs and units, since their identity does not cross a pipe."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._batch: list[tuple[Any, ...]] = []
        self._noted: set[str] = set()
        self._deadline = 0.0
        self._runs = self._units = 0

    def add(self, run: Run) -> None:
        if not run.id:
            run.id = self._runs = self._runs + 1
        self._batch.append(("run", vars(run) | {"unit": self._number(run.unit)}))
        if time.monotonic() > self._deadline:
            self.flush()

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._batch.append(("note", text))

    def warn(self, text: str) -> None:
        self._batch.append(("warn", text))

    def flush(self, *last: Any) -> None:
        self._pipe.send([*self._batch, last] if last else self._batch)
        self._batch, self._deadline = [], time.monotonic() + _BATCH_SECONDS

    def _number(self, unit: Unit | None) -> int:
        if unit and not unit.id:
            self._batch.append(("unit", unit.name, self._number(unit.parent), unit.internal))
            unit.id = self._units = self._units + 1
        return unit.id if unit else 0


def read_ahead(read: Callable[[Sink], None], builder: CaptureBuilder) -> None:
    """Has the effect of `read(builder)`."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    # A fork, since `read` may hold an open stream.
    process = multiprocessing.get_context("fork").Process(target=_read, args=(read, theirs, ours))
    process.start()
    theirs.close()
    try:
        _receive(ours, builder)
    except EOFError:
        raise IrtuiError("the process that was reading the dumps has died") from None
    finally:
        process.kill()
        process.join()


def _read(read: Callable[[Sink], None], pipe: Connection, other_end: Connection) -> None:
    other_end.close()  # so that a write fails, and ends this process, once irtui is gone
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sender = _Sender(pipe)
    with suppress(BrokenPipeError):
        try:
            read(sender)
        except IrtuiError as error:
            sender.flush("end", error)
        else:
            sender.flush("end", None)


def _receive(pipe: Connection, builder: CaptureBuilder) -> None:
    units: list[Unit | None] = [None]
    ids, nths = array("L", [0]), array("L", [0])  # what the store gave each run, for its revisions
    while True:
        while not pipe.poll(_POLL_SECONDS):
            builder.tick()
        for message in pipe.recv():
            match message:
                case "run", fields:
                    serial = fields["id"]
                    if serial == len(ids):
                        ids.append(0)
                        nths.append(0)
                    run = Run(**fields)
                    run.unit, run.id, run.nth = (
                        units[fields["unit"]] or run.unit,
                        ids[serial],
                        nths[serial],
                    )
                    builder.add(run)
                    ids[serial], nths[serial] = run.id, run.nth
                case "unit", name, parent, internal:
                    units.append(Unit(name, units[parent], internal))
                case "note", text:
                    builder.note(text)
                case "warn", text:
                    builder.warn(text)
                case "end", None:
                    return
                case "end", error:
                    raise error
