"""Sends an import's runs to the process that stores them, and shares their diffs among the cores.

What a dump means depends on those above it, so one process reads them all. A diff depends only on
its two sides, so any process that has time may diff a part. The receiver takes the parts in order,
and diffs those that no other has begun. So the first rows, which a viewer shows, come first.
"""

import multiprocessing
import pickle
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from irtui.model import Run, Unit
from irtui.recording.cores import usable_cores
from irtui.recording.judging import judge
from irtui.store.writer import Verdict

# A tag, and what goes with it. Plain tuples are the quickest to pickle.
Message = tuple[Any, ...]
# For those runs of a part that have been diffed, by the index of their message.
Verdicts = dict[int, Verdict]

_LEFT_TO_RECEIVER = 2  # parts, so that it has work while the sender reads on
_MOST_UNSENT = 48 << 20  # bytes
_MOST_HELPERS = 8  # one reader cannot keep more of them busy
_ANY_UNIT = Unit("")


class _Part:
    """It is diffed by whoever asks first. Whoever asks second waits for that."""

    def __init__(self, messages: list[Message]) -> None:
        self.data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
        self.is_taken = False
        self._verdicts: Verdicts = {}
        self._lock = threading.Lock()

    def diff(self, judge_all: Callable[[bytes], Verdicts]) -> None:
        with self._lock:
            if not self.is_taken:
                self.is_taken = True
                self._verdicts = judge_all(self.data)

    def post(self, pipe: Connection) -> None:
        """Sending the data ends only when the receiver is nearly ready for it."""
        pipe.send_bytes(self.data)
        with self._lock:
            self.is_taken = True
        pipe.send(self._verdicts)


class PartSender:
    """Make it before any thread starts, since it may fork. On two cores, it is its own helper."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        cores = usable_cores()
        self._helpers = _Helpers(min(cores - 1, _MOST_HELPERS) if cores > 2 else 0, pipe)
        self._posting = ThreadPoolExecutor(1)
        self._unsent: deque[tuple[_Part, Future[None]]] = deque()

    def send(self, messages: list[Message]) -> None:
        """Raises `BrokenPipeError` once the receiver has gone."""
        part = _Part(messages)
        self._unsent.append((part, self._posting.submit(part.post, self._pipe)))
        if self._helpers:
            self._helpers.offer(part)
        elif len(self._untaken()) > _LEFT_TO_RECEIVER:
            part.diff(_judge_all)
        self.wait(_MOST_UNSENT)

    def wait(self, most_unsent: int = 0) -> None:
        """Meanwhile it diffs the parts that the receiver would come to last."""
        while self._unsent:
            _, posted = self._unsent[0]
            if not posted.done():
                if sum(len(part.data) for part, _ in self._unsent) <= most_unsent:
                    return
                if untaken := self._untaken():
                    untaken[-1].diff(_judge_all)
                    continue
            posted.result()
            self._unsent.popleft()

    def _untaken(self) -> list[_Part]:
        return [part for part, _ in self._unsent if not part.is_taken]


class _Helpers:
    """Processes that only diff. The work goes on without any that dies or cannot start."""

    def __init__(self, count: int, to_receiver: Connection) -> None:
        self._offered: SimpleQueue[_Part] = SimpleQueue()
        self._pipes: list[Connection] = []
        with suppress(OSError):
            for _ in range(count):
                self._pipes.append(_start_helper(to_receiver))
        for pipe in list(self._pipes):  # only now: a fork must not copy a running thread's locks
            threading.Thread(target=self._keep_busy, args=(pipe,), daemon=True).start()

    def __len__(self) -> int:
        return len(self._pipes)

    def offer(self, part: _Part) -> None:
        self._offered.put(part)

    def _keep_busy(self, pipe: Connection) -> None:
        def ask(data: bytes) -> Verdicts:
            pipe.send_bytes(data)
            verdicts: Verdicts = pipe.recv()
            return verdicts

        with suppress(EOFError, OSError):
            while True:
                self._offered.get().diff(ask)
        self._pipes.remove(pipe)


def receive_part(pipe: Connection) -> tuple[list[Message], Verdicts]:
    return pipe.recv(), pipe.recv()


def _judge_all(data: bytes) -> Verdicts:
    messages = enumerate(pickle.loads(data))
    runs = {index: Run(_ANY_UNIT, *each[2]) for index, each in messages if each[0] == "run"}
    return {index: judge(run) for index, run in runs.items() if run.before != run.after}


def _start_helper(to_receiver: Connection) -> Connection:
    ours, theirs = multiprocessing.Pipe()

    def serve() -> None:
        ours.close()  # so that this process ends with the sender
        to_receiver.close()  # so that the receiver notices if the sender dies
        with suppress(EOFError, OSError, MemoryError):
            while True:
                theirs.send(_judge_all(theirs.recv_bytes()))

    with theirs:
        multiprocessing.get_context("fork").Process(target=serve, daemon=True).start()
    return ours
