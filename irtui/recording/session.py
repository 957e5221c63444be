"""Runs a job from start to end, so that whatever happens its capture says how it ended."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from irtui.errors import IrtuiError
from irtui.recording.builder import CaptureBuilder
from irtui.recording.destination import Destination
from irtui.recording.job import Job, Options, Outcome
from irtui.recording.progress import Progress


class Recorded(NamedTuple):
    path: Path | None  # None if there was nothing to record
    passes: int
    outcome: Outcome


def record(
    job: Job,
    destination: Destination,
    options: Options,
    progress: Progress,
    on_commit: Callable[[Path], None] | None = None,
) -> Recorded:
    builder = CaptureBuilder(
        destination, job.title, progress, only=options.only, on_commit=on_commit
    )
    if options.time:
        builder.passes_by_unit = {}
    ending = None
    with progress:
        try:
            outcome = job.run(builder)
            ending = outcome.ending
        except KeyboardInterrupt:
            outcome = Outcome(130, "interrupted", "interrupted before the first pass")
            ending = outcome.ending
        except IrtuiError as error:
            builder.note(f"Recording stopped early: {error}", is_warning=True)
            raise
        finally:
            builder.finish(ending)
    return Recorded(builder.path, builder.passes, outcome)
