"""A compiler call whose passes are read from what a rehearsal of it printed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from . import spool
from .rehearsal import Step, rehearse

Result = TypeVar("Result")


def call_logged(
    call: Callable[[], Result],
    steps: Callable[[], Sequence[Step]],
    unit: dict[str, Any],
    ir: str,
    final: Callable[[], str | None],
    first: str | None = None,
) -> Result:
    """Rehearse `steps`, and then make the call. `final` gives the IR that the call left.

    `first` is the IR before the call, for a log that will show only the functions that change.
    """
    log, code = spool.new_key() + ".log", None
    spool.emit("log", log=log, first=first, **unit)
    error = text = None
    try:
        with spool.guard(f"some passes on {unit['name']} are missing"):
            code = rehearse(steps(), spool.path_of(log))
        with spool.in_native_code():
            result = call()
    except BaseException as raised:
        error = spool.describe(raised)
        raise
    else:
        with spool.guard(f"the last pass on {unit['name']} lacks its result"):
            text = final()
        return result
    finally:
        # A rehearsal that failed alone was stopped by something other than the pass that it was in.
        is_whole = code == 0 or error is not None
        if code and not is_whole:
            message = f"Printing the passes on {unit['name']} failed ({code}), so some are missing."
            spool.emit("warning", text=message)
        spool.emit("log-end", log=log, ir=ir, final=text, error=error, is_whole=is_whole)
