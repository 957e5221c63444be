"""Opens the CAPTURE of a command: a capture, or dumps that are first read into a temporary one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from irtui.cli.output import say
from irtui.errors import IrtuiError
from irtui.recording.progress import Progress, showing_time
from irtui.store import Capture, is_capture

if TYPE_CHECKING:
    from irtui.recording.destination import Destination
    from irtui.recording.job import Import, Options


@contextmanager
def opened(word: str) -> Iterator[Capture]:
    with ExitStack() as resources:
        found: object = Path(word)
        if not (os.path.isfile(word) and os.access(word, os.R_OK) and is_capture(Path(word))):  # noqa: PTH113
            from irtui.recording.targets import resolve_file

            found = resolve_file(word, resources)
        capture = open_resolved(found, word, resources)
        with showing_time(f"reading {word}"):
            yield capture


def open_resolved(found: object, word: str, resources: ExitStack) -> Capture:
    if not isinstance(found, Path):
        from irtui.recording.job import Import, Options

        if not isinstance(found, Import):
            raise IrtuiError(
                f"{word} is one file of IR, and has no passes yet. Run some: irtui record {word}"
            )
        found = import_now(found, temporary_destination(resources), Options())
    capture = resources.enter_context(Capture(found, word))
    report_state(capture)
    return capture


def report_state(capture: Capture) -> None:
    """What a reader must know before trusting the rows."""
    if capture.ending is None:
        say(f"{capture.name} is unfinished: it is still being written, or its recording was killed")
    for warning in capture.warnings():
        say(warning)


def temporary_destination(resources: ExitStack) -> "Destination":
    from irtui.recording.destination import Destination

    folder = resources.enter_context(TemporaryDirectory(prefix="irtui-"))
    return Destination(Path(folder, "capture.irtui"), is_chosen=True)


def import_now(job: "Import", destination: "Destination", options: "Options") -> Path:
    from irtui.recording.session import import_dumps

    recorded = import_dumps(job, destination, options, Progress(speaks=False))
    if recorded.path is None or recorded.exit.code:
        raise KeyboardInterrupt
    return recorded.path
