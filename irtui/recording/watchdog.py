"""A process that cleans up when irtui cannot: it was killed, or a compile outlives it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from irtui.recording.processes import kill_tree
from irtui.recording.spool_folder import SpoolFolder

# Its stdin ends when irtui is gone. Until then it has imported nothing, and so costs nothing. It is
# nobody's child, so that a script which records itself never waits for it.
_PROGRAM = """
import os, sys
if os.fork() == 0:
    orders = []
    while (order := sys.stdin.readline().strip()) not in ("", "leave"):
        orders.append(order)
    if not order or os.path.exists(sys.argv[2]):
        sys.path.insert(0, sys.argv[1])
        from irtui.recording.watchdog import clean_up
        clean_up([] if order else orders, sys.argv[2])
"""
_POLL_SECONDS = 0.05


class Watchdog:
    def __init__(self, spool: SpoolFolder) -> None:
        self._spool = spool
        root = Path(__file__).parents[2]  # the folder that holds the package
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # which it inherits
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, root, spool.path],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def guard(self, pid: int) -> None:
        """If irtui is killed, so are this process and those below it."""
        self._order(str(pid))

    def wait_until_detached(self) -> None:
        self._process.wait()

    def dismiss(self) -> None:
        """Remove the spool now, or leave the watchdog to do so once nothing writes to it."""
        self._spool.remove()
        self._order("leave")
        assert self._process.stdin
        self._process.stdin.close()
        self.wait_until_detached()

    def _order(self, word: str) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(f"{word}\n".encode())


def clean_up(pids: list[str], folder: str) -> None:
    for pid in pids:
        kill_tree(int(pid))
    os.chdir("/")
    spool = SpoolFolder(Path(folder))
    while not spool.remove():
        time.sleep(_POLL_SECONDS)
