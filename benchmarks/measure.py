"""Wall time and peak memory of commands, and the response of programs in a real terminal."""

import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self

import psutil

Command = Sequence[str | Path]

_ESCAPE = re.compile(rb"\x1b\[[0-9;?>]*[A-Za-z]")
_QUIET_SECONDS = 0.15
_IDLE_PERCENT = 5


class Cost(NamedTuple):
    seconds: float
    mebibytes: float = 0.0  # at peak, over the whole tree of processes


def cost(command: Command, runs: int = 3, watch: Callable[[], object] | None = None) -> Cost:
    """The median of some runs. `watch` is called now and then while each goes on."""
    results = []
    for _ in range(runs):
        start, peak = time.perf_counter(), 0
        quiet = subprocess.DEVNULL
        process = psutil.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
        exited = os.pidfd_open(process.pid)
        while not select.select([exited], [], [], 0.1)[0]:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(True)])
                )
            if watch:
                watch()
        results.append(Cost(time.perf_counter() - start, peak / 2**20))
        os.close(exited)
        if process.wait() not in (0, 1):
            raise RuntimeError(f"{command} failed")
    return sorted(results)[len(results) // 2]


def in_turn(*commands: Command, runs: int = 3) -> list[Cost]:
    """The median of each. They take turns, so that a busy minute slows them all."""
    rounds = [[cost(command, 1) for command in commands] for _ in range(runs)]
    return [sorted(results)[runs // 2] for results in zip(*rounds, strict=True)]


class Terminal:
    """A program in a pty of 200 by 50."""

    def __init__(self, command: Command) -> None:
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (50, 200))
        environment = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self._since = time.perf_counter()
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self._process = subprocess.Popen(
            command, env=environment, start_new_session=True, **streams
        )
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        with suppress(OSError):
            self.settle()
        self._process.wait()
        os.close(self._master)

    def send(self, keys: str) -> Self:
        self._since = time.perf_counter()
        os.write(self._master, keys.encode())
        return self

    def until(self, pattern: str) -> float:
        """Seconds from the start, or from the last keys, until some text is drawn."""
        seen = b""
        while not re.search(pattern.encode(), _ESCAPE.sub(b"", seen)):
            if not select.select([self._master], [], [], 30)[0]:
                raise TimeoutError(pattern)
            seen = seen[-200_000:] + os.read(self._master, 1 << 16)
        return time.perf_counter() - self._since

    def settle(self, quiet: float = _QUIET_SECONDS) -> tuple[float, int]:
        """Seconds from the last keys to the last byte, and the number of bytes."""
        last, size = self._since, 0
        while select.select([self._master], [], [], quiet)[0]:
            size += len(os.read(self._master, 1 << 16))
            last = time.perf_counter()
        return last - self._since, size

    def until_idle(self) -> float:
        """Seconds from the last keys to the last byte, however long the work draws nothing."""
        process = psutil.Process(self._process.pid)
        process.cpu_percent()
        seconds = self.settle(1)[0]
        while process.cpu_percent() > _IDLE_PERCENT:
            seconds = max(seconds, self.settle(1)[0])
        return seconds

    def press(self, key: str, times: int = 11) -> tuple[float, float]:
        """The median seconds and bytes of a key."""
        seconds, sizes = zip(*(self.send(key).settle() for _ in range(times)), strict=True)
        return median(seconds), median(sizes)


def first_frame(command: Command, pattern: str, runs: int = 5) -> Cost:
    def once() -> float:
        with Terminal(command) as terminal:
            return terminal.until(pattern)

    return Cost(median(once() for _ in range(runs)))
