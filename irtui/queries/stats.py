"""Where did the IR grow, and where did the time go?"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from irtui.dialects import DIALECTS, dialect_of
from irtui.diff import Diff, Document
from irtui.model import Kind, Row, Unit
from irtui.store import Capture

_SMALL_TYPES = {"pred": 8, "bool": 8, "i1": 8, "index": 64}


class Size(NamedTuple):
    row: Row
    lines: int  # of the unit's IR after the row


class Time(NamedTuple):
    name: str
    seconds: float
    runs: int


class Tensor(NamedTuple):
    bytes: int
    type: str


class SideStats(NamedTuple):
    lines: int
    ops: Counter[str]
    tensor: Tensor | None


def sizes(capture: Capture, rows: Iterable[Row]) -> list[Size]:
    """A pass on one function shows only that function, so the total is kept by differences."""
    length = capture.line_counts()
    totals: dict[tuple[Unit, str], int] = {}
    result = []
    for row in rows:
        if row.after is not None and not row.spans:
            key, after = (row.unit, row.ir), length.get(row.after, 0)
            if row.scope is None or row.lowered_from:
                totals[key] = after
            elif row.before is not None or dialect_of(row.ir).is_per_function:
                totals[key] = totals.get(key, 0) + after - length.get(row.before or 0, 0)
            result.append(Size(row, max(after, totals.get(key, 0))))
    return result


def times(capture: Capture, rows: Iterable[Row]) -> tuple[list[Time], list[Time]]:
    """Seconds by stage and by pass name, longest first. No second is counted twice."""
    stages: defaultdict[str, list[float]] = defaultdict(list)
    passes: defaultdict[str, list[float]] = defaultdict(list)
    # A pass's time includes that of the passes inside it, whose rows come just before its own.
    inner: defaultdict[tuple[Unit, int], float] = defaultdict(float)
    for row in rows:
        depth = len(row.pipeline)
        deeper = [key for key in inner if key[0] is row.unit and key[1] > depth]
        nested = sum(inner.pop(key) for key in deeper) if row.kind is not Kind.STEP else 0.0
        seconds = nested if row.seconds is None else max(row.seconds, nested)
        if depth:
            inner[row.unit, depth] += seconds
        if (
            row.seconds is not None
            and row.kind is not Kind.GROUP
            and not _is_inside_a_pass(row.unit)
        ):
            stages[_stage_of(row.ir)].append(seconds - nested)
            passes[row.short_name].append(seconds - nested)
    for stage, name, seconds in capture.times():
        stages[stage].append(seconds)
        if name:
            passes[name].append(seconds)
    return _summed(stages), _summed(passes)


def op_changes(diff: Diff) -> list[tuple[str, int]]:
    """How many more or fewer there are of each op, the largest change first."""
    if diff.is_lowering:
        return []
    op_of = diff.after.dialect.op_of
    change = Counter(op_of(diff.after.lines[j]) for j in diff.added())
    change.subtract(op_of(diff.before.lines[i]) for i in diff.removed())
    return sorted(((op, n) for op, n in change.items() if op and n), key=lambda c: (-abs(c[1]), c))


def side_stats(capture: Capture, snapshot_id: int | None) -> SideStats | None:
    snapshot = capture.snapshot(snapshot_id)
    if snapshot is None:
        return None
    document = Document(snapshot.text, dialect_of(snapshot.ir))
    ops = Counter(filter(None, map(document.dialect.op_of, document.lines)))
    return SideStats(len(document.lines), ops, largest_tensor(document))


@lru_cache(maxsize=2)
def largest_tensor(document: Document) -> Tensor | None:
    pattern = document.dialect.tensor
    if pattern is None:
        return None
    tensors = []
    # A function at a time, since one search of it all would hold up other threads.
    for groups in {
        found for section in document.sections for found in pattern.findall(section.text)
    }:
        dtype, dims = (groups[pattern.groupindex[name] - 1] for name in ("dtype", "dims"))
        shape = [int(size) for size in re.findall(r"(?<!int)(?<!\d)\d{1,18}", dims)[:64]]
        width = re.search(r"\d{1,3}", dtype)
        bits = _SMALL_TYPES.get(dtype) or (int(width[0]) if width else 8)
        tensors.append(
            Tensor(math.prod(shape) * bits // 8, f"{dtype}[{','.join(map(str, shape))}]")
        )
    return max(tensors, default=None)


def _stage_of(ir: str) -> str:
    dialect = DIALECTS.get(ir)
    return (dialect.stage or dialect.title) if dialect else ir


def _is_inside_a_pass(unit: Unit) -> bool:
    """Such as a build with which a pass folds a constant. Its time is part of that pass's."""
    return unit.parent is not None and unit.internal and not unit.parent.internal


def _summed(groups: dict[str, list[float]]) -> list[Time]:
    found = (Time(name, sum(seconds), len(seconds)) for name, seconds in groups.items())
    return sorted(found, key=lambda time: -time.seconds)
