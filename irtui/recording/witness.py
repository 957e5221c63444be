"""Tells a signal that was sent to irtui alone from one that the target got as well.

A process cannot see whether a signal was sent to it, to its group, or to every process of a job.
So an idle process stands beside the target, in the same group and with the same words on its
command line. What reaches this witness has reached the target too.
"""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

# It inherits a mask that blocks every signal, and answers each byte with the pending ones.
_PROGRAM = """
import os, signal
while os.read(0, 1):
    pending = signal.sigpending()
    for number in pending:
        signal.sigwait([number])
    os.write(1, bytes([0, *pending]))
"""
_ANSWER_SECONDS = 5


class Witness:
    def __init__(self, words: Sequence[str]) -> None:
        """Every signal must be blocked. `words` are for the likes of `pkill -f train.py`."""
        self._process: subprocess.Popen[bytes] | None = None
        # Its own words must not hold "irtui", as the path of irtui's environment may.
        python = os.path.realpath(sys.executable)
        with suppress(OSError):
            self._process = subprocess.Popen(
                [python, "-I", "-S", "-c", _PROGRAM, *words],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )

    def signals(self) -> set[int]:
        """Those that it has had since the last call. A witness that is gone has had none."""
        process = self._process
        if process is None or process.poll() is not None:
            return set()
        assert process.stdin and process.stdout
        with suppress(OSError):
            process.stdin.write(b"?")
            answer = select.poll()
            answer.register(process.stdout, select.POLLIN)
            if answer.poll(1000 * _ANSWER_SECONDS):
                return set(process.stdout.read(4 * signal.NSIG)) - {0}
        return set()

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
