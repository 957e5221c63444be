"""Shares a build's tasks among the cores. Only those that are running take memory or disk."""

import os
import shutil
import time
from collections import deque
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from irtui.compilers.options import Options
from irtui.recording.builder import CaptureBuilder
from irtui.recording.builds.task import MISSING, RULED_OUT, TRANSCRIPT, Task, record_task
from irtui.recording.builds.transcript import replay
from irtui.recording.cores import usable_cores
from irtui.recording.job import Exit
from irtui.recording.processes import kill_tree

_POLL_SECONDS = 0.02
_STOPPED = "The build was stopped before irtui had recorded {:,} of its {:,} compiler commands."


class _Worker(NamedTuple):
    task: Task
    folder: Path


class Workers:
    def __init__(self, spool: Path, options: Options, builder: CaptureBuilder) -> None:
        self.tasks = 0
        self._folders = (spool / f"task-{number}" for number in count())
        self._answers = spool / "answers"
        self._answers.mkdir()
        self._options = options
        self._builder = builder
        self._waiting: deque[Task] = deque()
        self._ruled_out: list[Task] = []
        self._running: dict[int, _Worker] = {}  # by pid
        self._cores = usable_cores()

    def add(self, task: Task) -> None:
        self.tasks += 1
        self._waiting.append(task)

    def poll(self) -> None:
        ended = self._reap()
        while self._waiting and len(self._running) < self._cores:
            self._start(self._waiting.popleft())
        for worker, outcome in ended:
            if outcome.code:
                reason = f"the process that recorded it ended early ({outcome.ending})"
                self._builder.warn(MISSING.format(worker.task.name, reason))
            else:
                replay(worker.folder / TRANSCRIPT, self._builder)
            if (worker.folder / RULED_OUT).exists():
                self._ruled_out.append(worker.task)
            shutil.rmtree(worker.folder, ignore_errors=True)
        if self.tasks:
            self._builder.set_status(f"{self.tasks - self._left:,} of {self.tasks:,} compiles")
        self._builder.tick()

    def finish(self) -> None:
        self._drain()
        if not self._builder.has_rows:  # the user is then offered the nearest names in every file
            self._waiting += (task._replace(is_thorough=True) for task in self._ruled_out)
            self._drain()

    def stop(self) -> None:
        for pid in self._running:
            kill_tree(pid)
        if self._left:
            self._builder.warn(_STOPPED.format(self._left, self.tasks))

    @property
    def _left(self) -> int:
        return len(self._waiting) + len(self._running)

    def _drain(self) -> None:
        while self._left:
            self.poll()
            time.sleep(_POLL_SECONDS)

    def _reap(self) -> list[tuple[_Worker, Exit]]:
        ended = []
        for pid in list(self._running):
            has_ended, status = os.waitpid(pid, os.WNOHANG)
            if has_ended:
                ended.append((self._running.pop(pid), Exit(os.waitstatus_to_exitcode(status))))
        return ended

    def _start(self, task: Task) -> None:
        folder = next(self._folders)
        folder.mkdir()
        pid = os.fork()
        if pid == 0:
            try:
                _give_way_for_memory()
                record_task(task, self._options, folder, self._answers)
                os._exit(0)
            finally:
                os._exit(1)
        self._running[pid] = _Worker(task, folder)


def _give_way_for_memory() -> None:
    """If it runs out, Linux ends this process and its compilers before any of the build's."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
