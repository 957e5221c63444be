"""A smaller capture that holds only some units."""

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from irtui.model import Run, Unit
from irtui.queries.export.titles import shareable_title
from irtui.recording.builder import CaptureBuilder
from irtui.recording.destination import Destination
from irtui.recording.progress import Progress
from irtui.recording.source_lines import SourceLines
from irtui.store import Capture


def export_units(
    capture: Capture, roots: Collection[Unit], destination: Destination
) -> Path | None:
    """With the units below them, and only those of the user's source lines that they point to."""
    copies: dict[Unit | None, Unit] = {}
    for unit in capture.units():
        if unit in roots or unit.parent in copies:
            copies[unit] = Unit(
                unit.name, copies.get(unit.parent), unit.internal and unit not in roots
            )
    snapshot = lru_cache(maxsize=4)(capture.snapshot)
    with Progress() as progress:
        builder = CaptureBuilder(destination, shareable_title(capture), progress)
        builder.source_lines = SourceLines(capture.source_line)
        builder.source_lines.trust(path for path, _, _ in capture.source_lines())
        for note in capture.notes():
            builder.note(note)
        for warning in capture.warnings():
            builder.note(warning, is_warning=True)
        for row in capture.rows():
            if row.unit in copies:
                unit, before, after = copies[row.unit], snapshot(row.before), snapshot(row.after)
                run = Run(unit, row.name, row.ir, before, after, row.kind, row.pipeline, row.scope)
                run.status, run.spans, run.note, run.seconds = (
                    row.status,
                    row.spans,
                    row.note,
                    row.seconds,
                )
                builder.add(run)
        builder.finish(capture.ending)
    return builder.path
