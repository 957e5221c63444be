"""The two texts to compare: those of one row, or those at the ends of a range of rows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from irtui.dialects import dialect_of
from irtui.diff import Document
from irtui.errors import IrtuiError
from irtui.model import Row, Snapshot, Status
from irtui.queries.listing import EFFECTIVE
from irtui.store import Capture


class Sides(NamedTuple):
    before: Snapshot | None
    after: Snapshot | None
    note: str | None = None


def sides_of(capture: Capture, row: Row) -> Sides:
    before = capture.snapshot(row.before)
    after = before if row.after == row.before else capture.snapshot(row.after)
    if row.status is Status.UNCHANGED and before is None:
        return Sides(None, None, "The compiler reported no change, and printed no IR.")
    return Sides(before, after, row.note)


def sides_of_range(capture: Capture, first: Row, last: Row) -> Sides:
    """From before `first` to after `last`, with all that ran in between."""
    if first.unit is not last.unit:
        raise IrtuiError("a range must lie within one unit")
    first, last = sorted((first, last), key=lambda row: row.id)
    rows = []
    for row in capture.rows(
        unit=first.unit, after=first.id - 1, statuses=[*EFFECTIVE, Status.RENAMED]
    ):
        if row.id > last.id:
            break
        if not row.spans or row in (first, last):
            rows.append(row)
    if not rows:
        return sides_of(capture, last)
    is_whole = all(row.scope is None for row in rows)
    if is_whole or all(a.after == b.before for a, b in pairwise(rows)):
        start = capture.snapshot(rows[0].before)
        if start and not start.text and len(rows) > 1:  # the input, against which all is new
            start = capture.snapshot(rows[0].after)
        return Sides(start, capture.snapshot(rows[-1].after))
    return _by_function(capture, [row for row in rows if row.ir == rows[-1].ir])


def _by_function(capture: Capture, rows: Sequence[Row]) -> Sides:
    """Rows that each show some functions: take each function's first before and last after."""
    ir = rows[0].ir
    first: dict[str, str] = {}
    last: dict[str, str] = {}
    skipped = 0
    for row in rows:
        before, after = (_functions(capture.snapshot(side)) for side in (row.before, row.after))
        skipped += not (before or after) or row.before is None or row.after is None
        if row.after is not None:
            for name in before | after:
                first.setdefault(name, (before or after).get(name, ""))
                last[name] = after.get(name, "")
    note = "These passes ran on single functions, so only functions are compared."
    if skipped:
        note += f" {skipped} of the rows lack a whole function, so their changes may be missing."
    texts = ("\n".join(filter(None, side.values())) for side in (first, last))
    return Sides(Snapshot(ir, next(texts)), Snapshot(ir, next(texts)), note)


def _functions(snapshot: Snapshot | None) -> dict[str, str]:
    sections = Document(snapshot.text, dialect_of(snapshot.ir)).sections if snapshot else []
    return {name: text.rstrip("\n") + "\n" for name, _, _, text in sections if name}
