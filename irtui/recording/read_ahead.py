"""Runs a reader in a second process, which also diffs runs whenever the first falls behind."""

import fcntl
import mmap
import multiprocessing
import signal
import threading
import time
from array import array
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from irtui.errors import IrtuiError
from irtui.model import Report, ReportSink, Run, Unit
from irtui.recording.builder import CaptureBuilder
from irtui.recording.judging import judge
from irtui.store.writer import Verdict

# A batch shares the text that its runs have in common, and should not keep the other side waiting.
_BATCH_SECONDS = 0.02
_POLL_SECONDS = 0.2
_PIPE_BYTES = 1 << 20
_ENOUGH_BACKLOG = 400_000  # characters, which take about as long to diff as a batch to fill

# A tag, and what goes with it. Plain tuples are the quickest to pickle.
_Message = tuple[Any, ...]


def read_ahead(read: Callable[[ReportSink], None], builder: CaptureBuilder) -> None:
    """Has the effect of `read(builder)`."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    with suppress(AttributeError, OSError):  # where allowed: a small pipe makes both sides wait
        fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    backlog = _Backlog()
    context = multiprocessing.get_context("fork")  # since `read` may hold an open stream
    process = context.Process(target=_read, args=(read, _Sender(theirs, backlog), ours))
    process.start()
    theirs.close()
    try:
        _Receiver(builder, backlog).receive(ours)
    except EOFError:
        raise IrtuiError(
            "the process that was reading the dumps has died, perhaps for lack of memory. "
            "Try a part of them."
        ) from None
    finally:
        process.kill()
        process.join()


def _read(read: Callable[[ReportSink], None], sender: "_Sender", other_end: Connection) -> None:
    other_end.close()  # so that a write fails, and ends this process, once irtui is gone
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=sender.flush_regularly, daemon=True).start()
    with suppress(BrokenPipeError):
        try:
            read(sender)
        except (IrtuiError, MemoryError) as error:
            sender.end(error)
        else:
            sender.end(None)


class _Backlog:
    """The characters of IR that the receiver has yet to diff. Only the sender knows its size."""

    def __init__(self) -> None:
        self._added = 0
        self._taken = memoryview(mmap.mmap(-1, 8)).cast("q")  # one number, which a fork shares

    @property
    def size(self) -> int:
        return self._added - self._taken[0]

    def add(self, size: int) -> None:
        self._added += size

    def take(self, size: int) -> None:
        self._taken[0] += size


class _Sender:
    """A sink that numbers runs and units from 1, since their identity does not cross a pipe."""

    def __init__(self, pipe: Connection, backlog: _Backlog) -> None:
        self._pipe = pipe
        self._backlog = backlog
        self._batch: list[_Message] = []
        self._noted: set[str] = set()
        self._deadline = 0.0
        self._sending = threading.Lock()
        self._runs = self._units = 0

    def add(self, run: Run) -> None:
        if not run.id:
            run.id = self._runs = self._runs + 1
        for side in filter(None, (run.before, run.after)):
            _ = side.digest  # kept in the snapshot, and this process has more time to spare
        verdict, size = None, _size_of_diff(run)
        if size and self._backlog.size > _ENOUGH_BACKLOG:
            verdict, size = judge(run), 0
        self._backlog.add(size)
        _, *fields = vars(run).values()  # in the order of the class, which starts with the unit
        self._batch.append(("run", self._number(run.unit), fields, verdict, size))
        if time.monotonic() > self._deadline:
            self._flush()

    def describe(self, unit: Unit, report: Report) -> None:
        self._batch.append(("report", self._number(unit), report))

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._batch.append(("note", text))

    def warn(self, text: str) -> None:
        self._batch.append(("warn", text))

    def end(self, error: Exception | None) -> None:
        self._batch.append(("end", error))
        self._flush()

    def flush_regularly(self) -> None:
        """The reader may wait long on a pipe, with the latest runs still in the batch."""
        with suppress(BrokenPipeError):
            while True:
                time.sleep(_POLL_SECONDS)
                self._flush()

    def _flush(self) -> None:
        with self._sending:
            # The other thread may append meanwhile, so only what was sent is taken out.
            if batch := self._batch[:]:
                self._pipe.send(batch)
                del self._batch[: len(batch)]
            self._deadline = time.monotonic() + _BATCH_SECONDS

    def _number(self, unit: Unit) -> int:
        if not unit.id:
            parent = self._number(unit.parent) if unit.parent else None
            unit.id = self._units = self._units + 1
            fields = unit.name, parent, unit.internal, unit.path, unit.ops
            self._batch.append(("unit", unit.id, *fields))
        return unit.id


class _Receiver:
    def __init__(self, builder: CaptureBuilder, backlog: _Backlog) -> None:
        self._builder = builder
        self._backlog = backlog
        self._units: dict[int, Unit] = {}
        # By the sender's number: the id and `nth` that the store gave each run, for its revisions.
        self._ids, self._nths = array("L", [0]), array("L", [0])

    def receive(self, pipe: Connection) -> None:
        while True:
            while not pipe.poll(_POLL_SECONDS):
                self._builder.tick()
            for message in pipe.recv():
                match message:
                    case "run", unit, fields, verdict, size:
                        self._add(Run(self._units[unit], *fields), verdict)
                        self._backlog.take(size)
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


def _size_of_diff(run: Run) -> int:
    before, after = run.before, run.after
    return len(before.text) + len(after.text) if before and after and before != after else 0
