"""Sizes as a plot, and times as a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from irtui.dialects.symbols import symbol_name
from irtui.model import Kind, Row, Unit
from irtui.queries.listing import unit_order
from irtui.queries.stats import SideStats, Size, Time, side_stats, sizes, times
from irtui.render.labels import Piece, duration, plural, row_line, row_name, tensor_text
from irtui.store import Capture

_BLOCKS = " ▁▂▃▄▅▆▇█"
_PLOT_HEIGHT = 6
_PLOTS = 8
_SLOWEST = 15
_NO_TIMES = "No times were measured, since dumping inflates them. Record with --time to get them."


def stats_report(
    capture: Capture, rows: Sequence[Row], width: int, first: Unit | None = None
) -> Iterator[list[Piece]]:
    """Lines of pieces. `rows` are in the order in which they ran. Unit `first` is plotted first."""
    by_unit: dict[int, list[Size]] = {}
    for size in sizes(capture, rows):
        by_unit.setdefault(size.row.unit.id, []).append(size)
    series = [
        points
        for unit in sorted(unit_order(capture.units()), key=lambda unit: unit is not first)
        for _, group in groupby(by_unit.get(unit.id, []), key=lambda size: size.row.ir)
        if len(points := list(group)) > 2
    ]
    for points in series[:_PLOTS]:
        yield from _plot(points, width)
    if len(series) > _PLOTS:
        yield [(f"{plural(len(series) - _PLOTS, 'more pipeline')}: see stats --json.", "dim")]
        yield []
    stages, passes = times(capture, rows)
    if not stages:
        yield [(_NO_TIMES, "dim")]
        return
    yield from _table("Time by stage", stages, width)
    yield []
    yield from _table("Time by pass", passes[:_SLOWEST], width)


def row_report(capture: Capture, row: Row) -> Iterator[list[Piece]]:
    before, after = (
        side_stats(capture, side) or SideStats(0, Counter(), None)
        for side in (row.before, row.after)
    )
    yield row_line(row)
    yield [(f"  {'':28}{'before':>9}{'after':>9}", "dim")]
    ops = sorted(before.ops | after.ops, key=lambda op: (-abs(after.ops[op] - before.ops[op]), op))
    for name, old, new in [
        ("lines", before.lines, after.lines),
        *((op, before.ops[op], after.ops[op]) for op in ops),
    ]:
        yield [
            (f"  {name:28}{old:>9,}{new:>9,}", ""),
            (f"  {new - old:+,}" * (new != old), "+" if new > old else "-"),
        ]
    if text := tensor_text(before.tensor, after.tensor):
        yield [(f"  {text}", "")]


def _plot(points: list[Size], width: int) -> Iterator[list[Piece]]:
    first, peak = points[0], max(points, key=lambda size: size.lines)
    yield [
        (symbol_name(first.row.unit.name), "bold"),
        (f"  lines of {first.row.ir}: {first.lines:,} → {points[-1].lines:,}", ""),
    ]
    columns = max(10, width - 10)
    count = len(points) * (columns // len(points)) if len(points) <= columns else columns
    cuts = [len(points) * column // count for column in range(count + 1)]
    heights = [max(size.lines for size in points[a : max(b, a + 1)]) for a, b in pairwise(cuts)]
    eighths = [max(1, round(8 * _PLOT_HEIGHT * height / max(peak.lines, 1))) for height in heights]
    for level in reversed(range(_PLOT_HEIGHT)):
        label = f"{peak.lines:,}" if level == _PLOT_HEIGHT - 1 else "" if level else "0"
        bars = "".join(_BLOCKS[min(8, max(0, height - 8 * level))] for height in eighths)
        yield [(f"{label:>8} │", "dim"), (bars.rstrip(), "accent")]
    # A step may only bring back what a filter set aside, so it takes a pass to count as growth.
    growths = [
        (b.lines - a.lines, b.row) for a, b in pairwise(points) if b.row.kind is not Kind.STEP
    ]
    growth, row = max(growths, key=itemgetter(0), default=(0, peak.row))
    if growth > 0:
        yield [(f"{'':10}grew most in #{row.id} {row_name(row)}: ", "dim"), (f"+{growth:,}", "+")]
    yield []


def _table(title: str, entries: list[Time], width: int) -> Iterator[list[Piece]]:
    yield [(title, "bold")]
    for name, seconds, runs in entries:
        bar = "█" * round(min(30, width - 58) * seconds / (entries[0].seconds or 1))
        yield [
            (f"  {name[:34]:34}{duration(seconds):>10}", ""),
            (f"{runs:>7}× ", "dim"),
            (bar, "accent"),
        ]
