"""Which row to show first."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from irtui.dialects import dialect_of
from irtui.diff import bookkeeping_of, measure
from irtui.model import Kind, Row, Status
from irtui.store import Capture

_PATIENCE_SECONDS = 1.0
_POLL_SECONDS = 0.01


class _Drawbacks(NamedTuple):
    """What speaks against opening the viewer on a row, the worst first."""

    is_internal: bool
    is_no_pass: bool
    is_no_change: bool
    is_under_no_function: bool  # such a pass often changes only declarations


def opening_row(capture: Capture, rows: Iterable[Row]) -> Row | None:
    """The first pass that changed the user's code, or the nearest thing to that."""
    ranked = sorted(rows, key=_drawbacks)
    real = (row for row in ranked if not _is_only_bookkeeping(capture, row))
    return next(real, ranked[0] if ranked else None)


def wait_for_opening_row(capture: Capture) -> None:
    """An import's first rows are often a library's, or change only declarations."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not capture.ending and time.monotonic() < deadline:
        if any(not any(_drawbacks(row)) for row in capture.rows(statuses=[Status.CHANGED])):
            return
        time.sleep(_POLL_SECONDS)


def _drawbacks(row: Row) -> _Drawbacks:
    return _Drawbacks(
        is_internal=row.unit.internal,
        is_no_pass=row.kind is not Kind.PASS,
        is_no_change=row.status is not Status.CHANGED or not row.size,
        is_under_no_function=dialect_of(row.ir).goes_by_function and not row.function,
    )


def _is_only_bookkeeping(capture: Capture, row: Row) -> bool:
    if row.bookkeeping or row.kind is not Kind.PASS:
        return bool(row.bookkeeping)
    if edits := capture.edits(row):
        return edits.has_metadata
    # Format 1 stores neither.
    before, after = capture.snapshot(row.before), capture.snapshot(row.after)
    if before and after and (edits := measure(before, after).edits):
        return edits.has_metadata or bool(bookkeeping_of(before, after, edits))
    return False
