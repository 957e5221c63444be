"""What can be recorded, and what the user may ask of a recording."""

import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from irtui.recording.builder import CaptureBuilder


@dataclass(frozen=True)
class Options:
    python: str | None = None
    only: str | None = None  # regular expressions, searched for in the names of units
    deep: str | None = None
    time: bool = False
    # For an IR file.
    passes: str | None = None
    level: int | None = None
    disable_passes: tuple[str, ...] = ()
    only_passes: tuple[str, ...] = ()
    # For the tries of a bisection.
    output: Path | None = None  # takes the target's stdout, and silences its stderr
    llvm_limit: int | None = None
    xla_disabled: tuple[str, ...] = ()
    xla_level: int | None = None
    tvm_skipped: tuple[tuple[str, int], ...] = ()


class Exit(NamedTuple):
    """How a target ended."""

    code: int  # negative for a signal
    saw_ctrl_c: bool = False
    was_killed: bool = False  # by irtui
    raised: str | None = None  # what ended an `irtui.record` block

    @property
    def was_interrupted(self) -> bool:
        return self.code == -signal.SIGINT or (self.saw_ctrl_c and self.code != 0)

    @property
    def status(self) -> int:
        """As a shell would report it."""
        if self.was_killed and self.code == -signal.SIGKILL:
            return 128 + signal.SIGINT
        return self.code if self.code >= 0 else 128 - self.code

    @property
    def ending(self) -> str:
        if self.raised:
            return f"raised {self.raised}"
        if self.was_interrupted:
            return "interrupted, and then killed by irtui" if self.was_killed else "interrupted"
        if self.code >= 0:
            return f"exited with status {self.code}" if self.code else "finished"
        names = {number.value: number.name for number in signal.Signals}
        return f"killed by {names.get(-self.code, -self.code)}"

    @property
    def failure(self) -> str:
        """For a pass that was running at the time."""
        if self.code == 0:
            return "This pass was running when its process ended."
        return f"This pass was running when the program ended ({self.ending})."


# Waits up to some seconds, or for ever, for the target to end.
Wait = Callable[[float | None], Exit | None]
# Fills the capture while a target runs, and returns what to tell the user if there are no rows.
Follow = Callable[[CaptureBuilder, Wait], str]


class Launch(NamedTuple):
    command: Sequence[str]
    environment: Mapping[str, str]
    follow: Follow
    # Pipes that the target reads, by descriptor, with the file that gets a copy of each.
    copied_inputs: Mapping[int, Path] = {}


@dataclass(frozen=True)
class Program:
    """A target that must run. `prepare` gets the spool's folder, before anything has started."""

    title: str
    stem: str  # for the default name of its capture
    command: Sequence[str]  # as it would run without irtui
    prepare: Callable[[Path], Launch]
    is_users: bool = True  # and not one of irtui's own drivers, which are of no use unrecorded


@dataclass(frozen=True)
class Import:
    """Dumps that only need to be read."""

    title: str
    stem: str
    read: Callable[[CaptureBuilder], None]


Job = Program | Import


class Recorded(NamedTuple):
    path: Path | None  # None if there was nothing to record
    passes: int
    exit: Exit = Exit(0)
    why_empty: str | None = None  # None if a fault is why, which has been reported
    was_told_to_end: bool = False
