"""What can be recorded, and what the user may ask of a recording."""

import signal
from collections.abc import Callable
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


class Outcome(NamedTuple):
    status: int  # as a shell would report it
    ending: str
    why_empty: str  # what to tell the user if there are no rows


@dataclass(frozen=True)
class Job:
    title: str
    stem: str  # for the default name of its capture
    run: Callable[[CaptureBuilder], Outcome]
    is_import: bool = False  # whether it only reads dumps, and runs nothing


def describe_exit(code: int) -> str:
    """`code` is negative for a signal, as `subprocess` has it."""
    if code >= 0:
        return f"exited with status {code}" if code else "finished"
    return f"killed by {signal.Signals(-code).name if -code in set(signal.Signals) else -code}"
