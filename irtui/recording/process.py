"""Runs the target as the user's shell would have: on the same terminal, and in the same group.

irtui blocks every signal and collects them in a thread, so that none can end it before the target.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from irtui.errors import IrtuiError
from irtui.probing.spool import process_of
from irtui.recording.job import Exit
from irtui.recording.processes import is_idle, kill_tree, tree_of
from irtui.recording.progress import Progress, is_in_foreground
from irtui.recording.spool_folder import SpoolFolder
from irtui.recording.witness import Witness

_TICK_SECONDS = 0.02
# A scheduler signals the processes of a job one by one. This is how far apart they may get it.
_SPREAD_SECONDS = 0.1
# Python cannot interrupt a compiler's native code. This long after Ctrl-C, a hung pass is killed.
_GRACE_SECONDS = 2.0
# Two presses of Ctrl-C are this far apart. Anything closer is one press, passed on by a launcher.
_DOUBLE_PRESS_SECONDS = (0.03, 0.8)

_STOPS = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
_ENDS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
# Python ignores these, which a program that it starts must not inherit.
PYTHON_IGNORES = (signal.SIGPIPE, signal.SIGXFSZ)


class _Signal(NamedTuple):
    number: int
    sender: int | None
    time: float


class Target:
    def __init__(self, pid: int, witness: Witness, spool: SpoolFolder, progress: Progress) -> None:
        self.pid = pid
        self.exit: Exit | None = None
        self.was_told_to_end = False  # by SIGTERM or SIGHUP, which were meant for irtui too
        self.is_cancelled = False  # told to end after the target had, while dumps were being read
        self._witness = witness
        self._spool = spool
        self._progress = progress
        self._undecided: list[_Signal] = []
        self._witnessed: dict[int, float] = {}
        self._wants_to_stop = False
        self._last_press: float | None = None
        self._calls_at_press: set[str] = set()
        self._was_killed = False

    def watch(self, is_over: threading.Event) -> None:
        while not is_over.wait(_TICK_SECONDS):
            arrived = _take_signals()
            if self.exit:
                self._act_alone(arrived)
            else:
                self._receive(arrived)
                self._relay()
                self._end_hung_passes()
                self._follow_status()

    def _receive(self, arrived: list[_Signal]) -> None:
        self._undecided += arrived
        for number, sender, now in arrived:
            if sender != self.pid:
                self._take_note(number, now)

    def _relay(self) -> None:
        now = time.monotonic()
        self._witnessed |= dict.fromkeys(self._witness.signals(), now)
        while self._undecided and now - self._undecided[0].time >= _SPREAD_SECONDS:
            number, sender, time_of_arrival = self._undecided.pop(0)
            if not self._has_reached_target(number, time_of_arrival):
                # What the target sends to its parent is meant for whoever started irtui.
                with suppress(OSError):
                    os.kill(os.getppid() if sender == self.pid else self.pid, number)

    def _has_reached_target(self, number: int, time_of_arrival: float) -> bool:
        witnessed = self._witnessed.get(number)
        if witnessed is None or witnessed < time_of_arrival - _SPREAD_SECONDS:
            return False
        try:
            return os.getpgid(self.pid) == os.getpgrp()  # a script may start a group of its own
        except OSError:  # it has ended
            return True

    def _take_note(self, number: int, now: float) -> None:
        if number in (signal.SIGTERM, signal.SIGHUP):
            self.was_told_to_end = True
        elif number in _STOPS or number == signal.SIGCONT:
            self._wants_to_stop = number != signal.SIGCONT
        elif number == signal.SIGINT and signal.getsignal(number) is not signal.SIG_IGN:
            shortest, longest = _DOUBLE_PRESS_SECONDS
            if self._last_press is not None and shortest < now - self._last_press < longest:
                self._kill(self.pid)
            self._last_press, self._calls_at_press = now, self._spool.native_calls()

    def _end_hung_passes(self) -> None:
        """Kill a process only if it is still in the very call that it was in at Ctrl-C."""
        pressed = self._last_press
        if pressed is None or time.monotonic() - pressed < _GRACE_SECONDS:
            return
        calls, self._calls_at_press = self._calls_at_press, set()
        if not calls:
            return
        interrupted = {self.pid}
        if self._has_reached_target(signal.SIGINT, pressed):
            interrupted.update(process.pid for process in tree_of(self.pid))
        for pid in interrupted.intersection(map(process_of, calls & self._spool.native_calls())):
            is_in_debugger = is_in_foreground() and is_idle(pid)
            if not is_in_debugger:
                self._kill(pid)

    def _kill(self, pid: int) -> None:
        self._was_killed = True
        kill_tree(pid)

    def _follow_status(self) -> None:
        has_changed, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
        if not has_changed:
            return
        self._receive(_take_signals())  # the signal that did it may have come since the last tick
        if not os.WIFSTOPPED(status):
            if any(entry.sender == self.pid for entry in self._undecided):
                time.sleep(_SPREAD_SECONDS)
                self._undecided = [entry for entry in self._undecided if entry.sender == self.pid]
                self._relay()
            code = os.waitstatus_to_exitcode(status)
            self.exit = Exit(code, self._last_press is not None, self._was_killed)
        elif os.WSTOPSIG(status) in _STOPS:
            self._stop(os.WSTOPSIG(status))
        elif self._wants_to_stop:  # the target has answered Ctrl-Z with SIGSTOP
            self._stop(signal.SIGTSTP)

    def _act_alone(self, arrived: list[_Signal]) -> None:
        for number, _, _ in arrived:
            if signal.getsignal(number) is signal.SIG_IGN:
                continue
            if number in _ENDS:
                self.is_cancelled = True
                self.was_told_to_end |= number != signal.SIGINT
            elif number in _STOPS:
                self._stop(number)

    def _stop(self, number: int) -> None:
        """The shell watches irtui, so irtui stops when the target does. Returns on SIGCONT."""
        self._undecided = [entry for entry in self._undecided if entry.number not in _STOPS]
        with self._progress.hidden():
            signal.raise_signal(number)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
            signal.pthread_sigmask(signal.SIG_BLOCK, [number])


@contextmanager
def running(
    command: Sequence[str],
    environment: Mapping[str, str],
    descriptors: Mapping[int, int],
    spool: SpoolFolder,
    progress: Progress,
) -> Iterator[Target]:
    """Start the target. It inherits irtui's descriptors, except those in `descriptors`."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        pid = _spawn(command, environment, descriptors, mask)
        witness = Witness(command[1:])
        target, is_over = Target(pid, witness, spool, progress), threading.Event()
        watching = threading.Thread(target=target.watch, args=(is_over,))
        watching.start()
        try:
            yield target
        finally:
            while target.exit is None and watching.is_alive():
                time.sleep(_TICK_SECONDS)
            is_over.set()
            watching.join()
            witness.close()
    finally:
        _take_signals()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _spawn(
    command: Sequence[str],
    environment: Mapping[str, str],
    descriptors: Mapping[int, int],
    mask: set[int | signal.Signals],
) -> int:
    try:
        return os.posix_spawnp(
            command[0],
            list(command),
            environment,
            file_actions=[(os.POSIX_SPAWN_DUP2, ours, its) for its, ours in descriptors.items()],
            setsigmask=mask,
            setsigdef=PYTHON_IGNORES,
        )
    except OSError as error:
        raise IrtuiError(f"cannot run {command[0]}: {error.strerror}") from error


def _take_signals() -> list[_Signal]:
    taken = []
    while pending := signal.sigpending():
        for number in sorted(pending):
            if sys.platform == "darwin":
                signal.sigwait([number])
                sender = None
            else:
                sender = signal.sigwaitinfo([number]).si_pid
            if number != signal.SIGCHLD:
                taken.append(_Signal(number, sender, time.monotonic()))
    return taken
