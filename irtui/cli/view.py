"""`irtui TARGET`: record if need be, then view."""

from __future__ import annotations

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irtui.cli.output import discard_stdout, has_terminal, say
from irtui.cli.record import record_and_report, save_copy
from irtui.cli.target import Target, TargetCommand
from irtui.errors import IrtuiError

if TYPE_CHECKING:
    from irtui.recording.job import Import, Job
    from irtui.store import Capture


@click.command("irtui", cls=TargetCommand, context_settings={"help_option_names": ["-h", "--help"]})
def command(target: Target) -> int:
    """Record a TARGET if it must run, and open the viewer."""
    from irtui.cli.captures import report_state
    from irtui.recording.job import Import
    from irtui.store import Capture

    with ExitStack() as resources:
        found = target.resolve(resources)
        if isinstance(found, Path):
            if target.output:
                save_copy(found, target)
        elif isinstance(found, Import) and (has_terminal() or not target.output):
            found = _import(found, target, resources)
        else:
            return _record_and_present(found, target)
        capture = resources.enter_context(Capture(found, target.words[0]))
        if not has_terminal():
            report_state(capture)
        present(capture)
        return 0


def _record_and_present(job: Job, target: Target) -> int:
    """Whatever becomes of the viewer, irtui ends with the target's own status."""
    from irtui.store import Capture

    recorded = record_and_report(job, target)
    if recorded.path and not recorded.was_told_to_end:
        try:
            with Capture(recorded.path) as capture:
                present(capture)
            sys.stdout.flush()
        except IrtuiError as error:
            say(str(error))
        except OSError:  # nothing reads stdout any more
            discard_stdout()
    return recorded.exit.status


def present(
    capture: Capture, start_at: int | None = None, headings: tuple[str, str] | None = None
) -> None:
    """In the viewer, or as a list where there is no terminal."""
    if not capture.row_count():
        raise IrtuiError(
            f"{capture.name} has no rows: its recording has only just begun, or was killed"
        )
    if has_terminal() and _take_keyboard():
        from irtui.ui.app import view

        view(capture, start_at, headings)
    else:
        from irtui.cli.list import print_list

        print_list(capture)


def _import(job: Import, target: Target, resources: ExitStack) -> Path:
    """Looking at dumps leaves no file behind, unless one was asked for."""
    from irtui.cli.captures import temporary_destination
    from irtui.recording.background import BackgroundImport

    destination = target.destination(job) if target.output else temporary_destination(resources)
    if not has_terminal():
        from irtui.cli.captures import import_now

        return import_now(job, destination, target.options)
    importing = BackgroundImport(job, destination, target.options)
    resources.callback(importing.stop)
    import irtui.ui.app  # noqa: F401 - slow to import, so do it while the first rows are read

    path = importing.wait_for_rows()
    if target.output:
        resources.callback(say, f"saved {path}")
        resources.callback(importing.wait)
    return path


def _take_keyboard() -> bool:
    """After `... | irtui -`, or a script that read a file on stdin, keys come from elsewhere."""
    if not sys.stdin or not sys.stdin.isatty():
        try:
            os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR), 0)
        except OSError:
            return False
    if not sys.stderr.isatty():  # Textual draws on stderr
        os.dup2(sys.stdout.fileno(), 2)
    return True
