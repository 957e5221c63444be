"""The probes' side of the spool: a folder through which they report to irtui's process.

Each process appends events, one JSON object a line, to numbered files of its own. They are written
unbuffered, so they survive a crash of the script. Large dumps go in files that events point to.
"""

from __future__ import annotations

import itertools
import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

# Holds a JSON object: "folder", and the options "only", "deep" and "time".
VARIABLE = "IRTUI_SPOOL"
# Bytes after which a process begins its next file of events, so that irtui can delete the last.
_SEGMENT = 4 << 20

settings: dict[str, Any] = json.loads(os.environ.get(VARIABLE, "{}"))


class _Process:
    def __init__(self) -> None:
        self.name = f"{os.getpid()}-{os.urandom(3).hex()}"
        self.lock = threading.RLock()
        self.serial = itertools.count()
        self.segment = 0
        self.written = 0


_process = _Process()


def restart(new_settings: dict[str, Any] | None = None) -> None:
    """Become a new process, as far as irtui can tell. With empty settings, stop recording."""
    global _process, settings
    _process = _Process()
    if new_settings is not None:
        settings = new_settings


os.register_at_fork(after_in_child=restart)


def identity() -> object:
    """Changes when whatever irtui was told earlier no longer counts, as after a fork."""
    return _process


def is_recording() -> bool:
    return "folder" in settings


def matches(option: str, name: str) -> bool:
    """Whether the pattern of an option, "only" or "deep", was given and is found in a name."""
    return settings.get(option) is not None and bool(re.search(settings[option], name))


def is_wanted(name: str) -> bool:
    return is_recording() and (settings.get("only") is None or matches("only", name))


def new_key() -> str:
    return f"{_process.name}-{next(_process.serial)}"


def process_prefix() -> str:
    """What every path of this process starts with."""
    return os.path.join(settings["folder"], _process.name)


def new_path(suffix: str = "") -> str:
    return os.path.join(settings["folder"], new_key() + suffix)


def emit(event: str, **fields: Any) -> None:
    if not is_recording():
        return
    line = json.dumps({"event": event, **fields}).encode() + b"\n"
    with _process.lock:
        if _process.written > _SEGMENT:
            _process.segment, _process.written = _process.segment + 1, 0
        _process.written += len(line)
        try:
            # Opened each time, since a script may close descriptors that it does not know.
            path = os.path.join(settings["folder"], f"{_process.name}.{_process.segment}.events")
            with open(path, "ab") as events:
                events.write(line)
        except OSError:  # irtui is gone, or the disk is full
            restart({})


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip(": \n")[-4000:]


@contextmanager
def guard(consequence: str) -> Iterator[None]:
    """Report a fault in a probe, and let the script go on."""
    try:
        yield
    except Exception as error:
        with suppress(Exception):
            emit("warning", text=f"A probe failed, so {consequence} ({describe(error)[-300:]}).")
