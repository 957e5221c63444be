"""Where do two runs part? Units are paired, their passes aligned, and then the IR compared."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from irtui.diff import diff_snapshots
from irtui.diff.align import align
from irtui.model import NO_OPS, Counts, Kind, Row, Run, Snapshot, Status, Unit
from irtui.queries.listing import hides_internal, unit_order
from irtui.queries.names import pass_name, symbol_name
from irtui.readers.timeline import INPUT
from irtui.recording.builder import CaptureBuilder
from irtui.recording.destination import Destination
from irtui.recording.progress import Progress
from irtui.store import Capture

# What differs between two runs of one program: where its file was, and addresses in memory.
_ELIDED = re.compile(r"constant\(\{\.\.\.\}\)|__elided__|\(not hashed\)")
_INCIDENTAL = re.compile(
    r"^; ModuleID = .*|^source_filename = .*|(?<=file \")[^\"]*(?=\", line)"
    r"|(?:(?<= at )|(?<=[_(])|(?<=!\{!\"))0x[0-9a-f]{8,}|(?<=numba\.dynamic\.globals\.)[0-9a-f]+"
    r"|(?:(?<=inttoptr \(i64 )|(?<=[a-z]\.)|(?<=_config=\")|(?<=_config = \"))\d{12,}",
    re.M,
)


class Pair(NamedTuple):
    """Two rows that stand opposite each other. One is None if only the other run has it."""

    a: Row | None
    b: Row | None
    parts: bool  # whether the IR differs here
    counts: Counts
    # The row of B that stands here: for a pass that only A ran, the next one. Failing that, A's.
    row: Row

    @property
    def unit(self) -> Unit:
        return self.row.unit


def without_incidentals(snapshot: Snapshot) -> Snapshot:
    return Snapshot(snapshot.ir, _INCIDENTAL.sub("", snapshot.text))


def elides_constants(capture: Capture) -> bool:
    """Whether two such captures could be alike and yet compute with different values."""
    inputs = (
        row
        for row in capture.rows()
        if row.kind is Kind.STEP and (row.name == INPUT or row.lowered_from)
    )
    texts = (capture.snapshot(row.after) for row in inputs if not row.unit.parent)
    return any(_ELIDED.search(snapshot.text) for snapshot in texts if snapshot)


def differences(a: Snapshot, b: Snapshot) -> Counts:
    """Counts that leave out renumbering, locations and addresses."""
    if a == b:
        return Counts()
    diff = diff_snapshots(without_incidentals(a), without_incidentals(b))
    return Counts() if diff.metadata else diff.counts


def compare(a: Capture, b: Capture, internal: bool = False) -> Iterator[Pair]:
    """Every pass and step of both, unit by unit."""

    @lru_cache(maxsize=64)
    def differ(a_id: int, b_id: int) -> Counts:
        left, right = a.snapshot(a_id), b.snapshot(b_id)
        assert left and right
        return differences(left, right)

    rows_a, rows_b = _rows_by_unit(a, internal), _rows_by_unit(b, internal)
    for unit_a, unit_b in _pair_units(list(rows_a), list(rows_b)):
        rows = rows_b[unit_b] if unit_b else []
        passed = 0
        for left, right in _align(rows_a[unit_a] if unit_a else [], rows):
            alone = right or left
            assert alone
            row = right or (rows[min(passed, len(rows) - 1)] if rows else alone)
            passed += right is not None
            if left is None or right is None:
                parts = alone.status not in NO_OPS and not alone.spans
                counts = Counts(alone.added, alone.removed, alone.moved)
            elif left.status in NO_OPS and right.status in NO_OPS:
                parts, counts = False, Counts()  # any difference arose before this
            else:
                known = _known_sides(left, right)
                counts = differ(*known) if known else Counts()
                fails_alone = (left.status is Status.FAILED) != (right.status is Status.FAILED)
                acts_alone = (left.status in NO_OPS) != (right.status in NO_OPS) and not known
                parts = any(counts) or fails_alone or acts_alone
            yield Pair(left, right, parts, counts, row)


def write_comparison(
    a: Capture, b: Capture, pairs: Sequence[Pair], destination: Destination
) -> tuple[Path, int | None]:
    """A capture for the viewer, whose rows have A's IR on the left and B's on the right.

    Returns its path, and the id in it of the first parting.
    """
    units: dict[Unit | None, Unit] = {}
    first = None
    with Progress() as progress:
        builder = CaptureBuilder(destination, f"{a.name} against {b.name}", progress)
        for left, right, parts, _, place in pairs:
            row, unit = right or left or place, place.unit
            owner = units.setdefault(unit, Unit(unit.name, units.get(unit.parent)))
            run = Run(owner, row.name, row.ir, None, None, row.kind, row.pipeline, row.scope)
            if left and right:
                known = _known_sides(left, right) or (left.after, right.after)
                run.before, run.after = a.snapshot(known[0]), b.snapshot(known[1])
                run.note = f"In A: #{left.id}, {left.status}. In B: #{right.id}, {right.status}."
            else:
                source, side = (a, "A") if left else (b, "B")
                run.before, run.after = source.snapshot(row.before), source.snapshot(row.after)
                run.name, run.status = f"{pass_name(row.name)}, only {side}", row.status
                run.note = f"Only {side} ran this, as #{row.id}. Both panes show {side}."
            builder.add(run)
            first = first or (run.id if parts else None)
        builder.finish("finished")
    assert builder.path
    return builder.path, first


@lru_cache(maxsize=4096)
def _plain_name(name: str) -> str:
    return _INCIDENTAL.sub("", symbol_name(name))


def _known_sides(left: Row, right: Row) -> tuple[int, int] | None:
    sides = [(left.after, right.after), (left.before, right.before)]
    return next(((i, j) for i, j in sides if i and j), None)


def _rows_by_unit(capture: Capture, internal: bool) -> dict[Unit, list[Row]]:
    units = capture.units()
    internal = internal or not hides_internal(units)
    by_unit: dict[Unit, list[Row]] = {
        u: [] for u in unit_order(units) if internal or not u.internal
    }
    for row in capture.rows():
        if row.unit in by_unit and (row.kind is Kind.PASS or not row.spans):
            by_unit[row.unit].append(row)
    return by_unit


def _pair_units(a: Sequence[Unit], b: Sequence[Unit]) -> Iterator[tuple[Unit | None, Unit | None]]:
    """By name, in order. Top-level units that are left over, such as files, pair up in order."""
    by_name: defaultdict[tuple[str, int], deque[Unit]] = defaultdict(deque)
    for unit in a:
        by_name[_plain_name(unit.name), unit.parent.id if unit.parent else 0].append(unit)
    names_in_b = {_plain_name(unit.name) for unit in b}
    strangers = deque(u for u in a if u.parent is None and _plain_name(u.name) not in names_in_b)
    partner: dict[Unit | None, Unit] = {}
    for unit in b:
        parent = partner.get(unit.parent)
        namesakes = by_name[
            _plain_name(unit.name), parent.id if parent else -1 if unit.parent else 0
        ]
        if namesakes or (strangers and unit.parent is None):
            partner[unit] = (namesakes or strangers).popleft()
        yield partner.get(unit), unit
    taken = set(partner.values())
    yield from ((unit, None) for unit in a if unit not in taken)


def _align(a: list[Row], b: list[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    def key(row: Row) -> object:
        # A loop's label is only a name, so its function stands for it.
        return pass_name(row.name), _plain_name(row.scope or "").partition(" %")[0], row.pipeline

    left, right = align(list(map(key, a)), list(map(key, b)))
    i = j = 0
    for next_i, next_j in zip([*left, len(a)], [*right, len(b)], strict=True):
        yield from zip_longest(a[i:next_i], ())
        yield from zip_longest((), b[j:next_j])
        if next_i < len(a):
            yield a[next_i], b[next_j]
        i, j = next_i + 1, next_j + 1
