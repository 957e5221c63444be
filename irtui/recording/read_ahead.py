"""Runs a reader in a second process, while the first stores what it finds."""

import fcntl
import multiprocessing
import os
import signal
import threading
import time
from array import array
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from irtui.errors import IrtuiError
from irtui.model import Report, ReportSink, Run, Unit
from irtui.recording.builder import CaptureBuilder
from irtui.recording.parts import Message, PartSender, receive_part
from irtui.store.writer import Verdict

# A part shares the text that its runs have in common, and should not keep the other side waiting.
_PART_SECONDS = 0.01
_LARGE_TEXT = 1 << 20  # characters. Two such diffs are better made on two cores
_POLL_SECONDS = 0.2
_PIPE_BYTES = 1 << 20


def read_ahead(read: Callable[[ReportSink], None], builder: CaptureBuilder) -> None:
    """Has the effect of `read(builder)`."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    with suppress(AttributeError, OSError):  # where allowed: a small pipe makes both sides wait
        fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    context = multiprocessing.get_context("fork")  # since `read` may hold an open stream
    process = context.Process(target=_read, args=(read, theirs, ours))
    process.start()
    theirs.close()
    try:
        _Receiver(builder).receive(ours)
    except (EOFError, OSError):  # the second, if it died in the middle of a part
        raise IrtuiError(
            "the process that was reading the dumps has died, perhaps for lack of memory. "
            "Try a part of them."
        ) from None
    finally:
        process.kill()
        process.join()


def _read(read: Callable[[ReportSink], None], pipe: Connection, other_end: Connection) -> None:
    other_end.close()  # so that a write fails, and ends this process, once irtui is gone
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(BrokenPipeError):
        sender = _Sender(PartSender(pipe))
        threading.Thread(target=sender.flush_regularly, daemon=True).start()
        try:
            read(sender)
        except (IrtuiError, MemoryError) as error:
            sender.end(error)
        else:
            sender.end(None)


class _Sender:
    """A sink that numbers runs and units from 1, since their identity does not cross a pipe."""

    def __init__(self, parts: PartSender) -> None:
        self._parts = parts
        self._part: list[Message] = []
        self._noted: set[str] = set()
        self._deadline = 0.0
        self._filling = threading.RLock()
        self._runs = self._units = 0

    def add(self, run: Run) -> None:
        if not run.id:
            run.id = self._runs = self._runs + 1
        for side in filter(None, (run.before, run.after)):
            _ = side.digest  # kept in the snapshot, and this process has more time to spare
        _, *fields = vars(run).values()  # in the order of the class, which starts with the unit
        is_large = run.after is not None and len(run.after.text) > _LARGE_TEXT
        self._put(("run", self._number(run.unit), fields), is_large and run.before != run.after)

    def describe(self, unit: Unit, report: Report) -> None:
        self._put(("report", self._number(unit), report))

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._put(("note", text))

    def warn(self, text: str) -> None:
        self._put(("warn", text))

    def end(self, error: Exception | None) -> None:
        with self._filling:
            self._put(("end", error))
            self._flush()
            self._parts.wait()

    def flush_regularly(self) -> None:
        """The reader may wait long on a pipe, with the latest runs still in the part."""
        receiver = multiprocessing.parent_process()
        with suppress(BrokenPipeError):
            while receiver and receiver.is_alive():
                time.sleep(_POLL_SECONDS)
                self._flush()
        os._exit(0)  # irtui was killed, and the pipe may never bring another line

    def _put(self, message: Message, ends_part: bool = False) -> None:
        with self._filling:
            self._part.append(message)
            if ends_part or time.monotonic() > self._deadline:
                self._flush()

    def _flush(self) -> None:
        with self._filling:
            part, self._part = self._part, []
            if part:
                self._parts.send(part)
            self._deadline = time.monotonic() + _PART_SECONDS

    def _number(self, unit: Unit) -> int:
        if not unit.id:
            parent = self._number(unit.parent) if unit.parent else None
            unit.id = self._units = self._units + 1
            fields = unit.name, parent, unit.internal, unit.path, unit.ops
            self._put(("unit", unit.id, *fields))
        return unit.id


class _Receiver:
    def __init__(self, builder: CaptureBuilder) -> None:
        self._builder = builder
        self._units: dict[int, Unit] = {}
        # By the sender's number: the id and `nth` that the store gave each run, for its revisions.
        self._ids, self._nths = array("L", [0]), array("L", [0])

    def receive(self, pipe: Connection) -> None:
        while True:
            while not pipe.poll(_POLL_SECONDS):
                self._builder.tick()
            part, verdicts = receive_part(pipe)
            for index, message in enumerate(part):
                match message:
                    case "run", unit, fields:
                        self._add(Run(self._units[unit], *fields), verdicts.get(index))
                    case "unit", number, name, parent, internal, path, ops:
                        above = self._units.get(parent)
                        self._units[number] = Unit(name, above, internal, path=path, ops=ops)
                    case "report", number, report:
                        self._builder.describe(self._units[number], report)
                    case "note", text:
                        self._builder.note(text)
                    case "warn", text:
                        self._builder.warn(text)
                    case "end", None:
                        return
                    case "end", error:
                        raise error

    def _add(self, run: Run, verdict: Verdict | None) -> None:
        number = run.id
        if number == len(self._ids):
            self._ids.append(0)
            self._nths.append(0)
        run.id, run.nth = self._ids[number], self._nths[number]
        self._builder.add(run, verdict=verdict)
        self._ids[number], self._nths[number] = run.id, run.nth
