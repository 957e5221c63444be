"""`irtui TARGET`, for a target that must first be run, read or fetched."""

import os
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from irtui.cli.importing import as_capture, temporary_destination
from irtui.cli.list import print_list
from irtui.cli.output import discard_stdout, has_terminal, say
from irtui.cli.presenting import can_view, present_file
from irtui.cli.record import record_and_report, save_copy
from irtui.cli.target import Target
from irtui.errors import IrtuiError
from irtui.opening import open_capture
from irtui.queries.opening_row import wait_for_opening_row
from irtui.recording.background import BackgroundImport
from irtui.recording.job import Exit, Import, Job


def obtain_and_present(target: Target, resources: ExitStack) -> int:
    found = target.resolve(resources)
    if isinstance(found, Path):
        path = found
        if target.output:
            save_copy(found, target)
    elif isinstance(found, Import) and has_terminal():
        path = _import_in_background(found, target, resources)
    elif isinstance(found, Import) and not target.output:
        path = as_capture(found, resources, target.options)
    else:
        return _record_and_present(found, target)
    present_file(path, target.words[0], resources)
    return 0


def _record_and_present(job: Job, target: Target) -> int:
    """Whatever becomes of the viewer, irtui ends with the target's own status."""
    recorded = record_and_report(job, target)
    ended, had_stdin = recorded.exit, not os.isatty(0)
    if recorded.path and not recorded.was_told_to_end:
        try:
            if can_view():
                # Not at the top: Textual takes a fifth of a second to import.
                from irtui.cli.repeating import view_and_repeat

                status = view_and_repeat(recorded.path, target, had_stdin=had_stdin)
                ended = ended if status is None else Exit(status)
            else:
                with open_capture(recorded.path) as capture:
                    print_list(capture)
            sys.stdout.flush()
        except IrtuiError as error:
            say(str(error))
        except OSError:  # nothing reads stdout any more
            discard_stdout()
    return ended.for_irtui


def _import_in_background(job: Import, target: Target, resources: ExitStack) -> Path:
    """Looking at dumps leaves no file behind, unless one was asked for."""
    destination = (
        target.destination(job.stem) if target.output else temporary_destination(resources)
    )
    importing = BackgroundImport(job, destination, target.options)
    resources.callback(importing.stop)
    import_module("irtui.ui.app")  # it is slow to import, so do that while the first rows are read
    path = importing.wait_for_rows()
    with open_capture(path, target.words[0]) as capture:
        wait_for_opening_row(capture)
    if target.output:
        resources.callback(say, f"saved {path}")
        resources.callback(importing.wait)
    return path
