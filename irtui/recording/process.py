"""Runs the target on the user's own terminal, and keeps watch over it."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import IO

from irtui.errors import IrtuiError
from irtui.recording import watchdog
from irtui.recording.job import describe_exit

_POLL_SECONDS = 0.02
# Python cannot interrupt a compiler's native code. This long after Ctrl-C, a hung pass is killed.
_GRACE_SECONDS = 2.0
_DOUBLE_PRESS_SECONDS = 0.8


class Exit:
    def __init__(self, code: int, was_interrupted: bool) -> None:
        was_stopped = was_interrupted and code != 0
        self.ending = "interrupted" if was_stopped else describe_exit(code)
        if was_stopped and code == -signal.SIGKILL:
            self.ending = "interrupted, and then killed by irtui"
        self.status = 130 if was_stopped and code < 0 else code if code >= 0 else 128 - code

    @property
    def failure(self) -> str:
        """For a pass that was running at the time."""
        return f"This pass was running when the program ended ({self.ending})."


def run_target(
    command: Sequence[str],
    environment: Mapping[str, str],
    spool: Path,
    poll: Callable[[], object],
    is_compiling: Callable[[], bool],
    output: Path | None = None,
    stderr: IO[bytes] | None = None,
) -> Exit:
    """Call `poll` often until the command ends. Nothing is left running, whatever happens.

    With `output`, the command is kept off the terminal, and its stdout goes to that file.
    """
    with ExitStack() as stack:
        guard = stack.enter_context(_watchdog(spool))
        interrupts: list[float] = []
        was_killed = False
        quiet = subprocess.DEVNULL if output else None
        stdout = stack.enter_context(output.open("wb")) if output else None
        try:
            # Descriptors that the shell opened for the script, as in <(...), must reach it.
            child = subprocess.Popen(
                command,
                env=environment,
                stdin=quiet,
                stdout=stdout,
                stderr=stderr or quiet,
                close_fds=False,
            )
        except OSError as error:
            raise IrtuiError(f"cannot run {command[0]}: {error.strerror}") from error
        stack.enter_context(_relaying_signals(child, interrupts))
        try:
            guard.write(f"{child.pid}\n".encode())
            while child.poll() is None:
                poll()
                if interrupts and _should_kill(interrupts, child.pid, is_compiling):
                    was_killed = True
                    watchdog.kill_tree(child.pid)
                time.sleep(_POLL_SECONDS)
        finally:
            if child.poll() is None:
                watchdog.kill_tree(child.pid)
                child.wait()
    was_interrupted = was_killed or bool(interrupts) or child.returncode == -signal.SIGINT
    return Exit(child.returncode, was_interrupted)


def _should_kill(interrupts: list[float], pid: int, is_compiling: Callable[[], bool]) -> bool:
    """A script may handle Ctrl-C and go on, so only a hung pass or a double press ends it."""
    if len(interrupts) > 1 and interrupts[-1] - interrupts[-2] < _DOUBLE_PRESS_SECONDS:
        return True
    if time.monotonic() - interrupts[-1] < _GRACE_SECONDS:
        return False
    interrupts.clear()
    # A pass that is idle on the user's terminal may be stopped in a debugger.
    return is_compiling() and not (_is_in_foreground() and _is_idle(pid))


def _is_idle(pid: int) -> bool:
    import psutil  # not at the top: it is needed only after Ctrl-C

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        return all(each.cpu_percent(0.1) < 20 for each in [root, *root.children(recursive=True)])
    return True


@contextmanager
def _watchdog(spool: Path) -> Iterator[IO[bytes]]:
    command = [sys.executable, "-P", watchdog.__file__, str(spool)]
    with subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdin
        try:
            yield process.stdin
        finally:
            process.kill()


@contextmanager
def _relaying_signals(child: subprocess.Popen[bytes], interrupts: list[float]) -> Iterator[None]:
    def relay(number: int, _: FrameType | None) -> None:
        if number == signal.SIGINT:
            interrupts.append(time.monotonic())
        if number != signal.SIGINT or not _is_in_foreground():  # else the terminal told it too
            child.send_signal(number)

    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    previous = {
        number: signal.signal(number, relay)
        for number in numbers
        if signal.getsignal(number) is not signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _is_in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
