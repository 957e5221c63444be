"""A capture for the viewer, whose rows have A's IR on the left and B's on the right."""

from collections.abc import Sequence
from pathlib import Path

from irtui.model import Run, Unit
from irtui.queries.compare import Pair, known_sides
from irtui.recording.builder import CaptureBuilder, Title
from irtui.recording.destination import Destination
from irtui.recording.progress import Progress
from irtui.store import Capture


def write_comparison(
    a: Capture, b: Capture, pairs: Sequence[Pair], destination: Destination
) -> tuple[Path, int | None]:
    """Returns its path, and the id in it of the first parting."""
    units: dict[Unit | None, Unit] = {}
    first_parting = None
    with Progress() as progress:
        title = f"{a.name} against {b.name}"
        builder = CaptureBuilder(destination, Title(title, title), progress)
        for pair in pairs:
            unit = units.setdefault(pair.unit, Unit(pair.unit.name, units.get(pair.unit.parent)))
            run = _as_run(a, b, pair, unit)
            builder.add(run)
            if pair.parts and first_parting is None:
                first_parting = run.id
        builder.finish("finished")
    assert builder.path
    return builder.path, first_parting


def _as_run(a: Capture, b: Capture, pair: Pair, unit: Unit) -> Run:
    row = pair.b or pair.a or pair.row
    run = Run(unit, row.name, row.ir, None, None, row.kind, row.pipeline, row.scope)
    if pair.a and pair.b:
        left, right = known_sides(pair.a, pair.b) or (pair.a.after, pair.b.after)
        run.before, run.after = a.snapshot(left), b.snapshot(right)
        run.explanation = f"In A: #{pair.a.id}, {pair.a.status}. In B: #{row.id}, {row.status}."
    else:
        source, side = (a, "A") if pair.a else (b, "B")
        run.before, run.after = source.snapshot(row.before), source.snapshot(row.after)
        run.name, run.status = f"{row.short_name}, only {side}", row.status
        run.explanation = f"Only {side} ran this, as #{row.id}. Both panes show {side}."
    return run
