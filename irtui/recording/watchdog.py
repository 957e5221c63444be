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

# Its stdin ends when irtui is gone. Until then it has imported nothing, and so costs nothing.
_PROGRAM = """
import sys
orders = sys.stdin.read()
sys.path.insert(0, sys.argv[1])
from irtui.recording.watchdog import clean_up
clean_up(orders, sys.argv[2])
"""
_SPARE = "spare"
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

    def dismiss(self) -> None:
        """Remove the spool now, or leave the watchdog to do so once nothing writes to it."""
        self._order(_SPARE)
        if self._spool.remove():
            self._process.kill()
            self._process.wait()
        assert self._process.stdin
        self._process.stdin.close()

    def _order(self, word: str) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(f"{word}\n".encode())


def clean_up(orders: str, folder: str) -> None:
    if _SPARE not in orders:
        for pid in orders.split():
            kill_tree(int(pid))
    os.chdir("/")
    spool = SpoolFolder(Path(folder))
    while not spool.remove():
        time.sleep(_POLL_SECONDS)
