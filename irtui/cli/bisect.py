from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from irtui.cli.output import has_terminal, say, write_json, write_lines
from irtui.cli.target import Target, TargetCommand
from irtui.errors import IrtuiError

if TYPE_CHECKING:
    from irtui.recording.job import Job, Options


@click.command("bisect", cls=TargetCommand)
@click.option(
    "--check", required=True, metavar="COMMAND", help="Exits with 0 if the result is right."
)
@click.option("--json", "is_json", is_flag=True, help="Print the row as JSON.")
def command(target: Target, check: str, is_json: bool) -> int:
    """Find the pass that breaks a result.

    TARGET is run several times with passes held back. After each, COMMAND runs in a shell with
    TARGET's stdout on its stdin. It exits with 1 if no pass is to blame.
    """
    from irtui.cli.view import present
    from irtui.queries.bisect import Bisection
    from irtui.queries.listing import as_json
    from irtui.recording.job import Import
    from irtui.render.labels import row_line
    from irtui.store import Capture

    with ExitStack() as resources:

        def make_job(options: Options) -> Job:
            job = target.resolve(resources, options)
            if isinstance(job, Path | Import):
                raise IrtuiError(
                    "bisect needs a TARGET that it can run, and not a capture or a dump"
                )
            return job

        folder = Path(resources.enter_context(TemporaryDirectory(prefix="irtui-")))
        bisection = Bisection(make_job, target.options, check, folder, say)
        path = bisection.begin(target.destination(make_job(target.options)))
        say(f"saved {path}; the check fails with every pass on")
        capture = resources.enter_context(Capture(path))
        row, text = bisection.search(capture)
        if row is None:
            say(text)
            return 1
        if is_json:
            write_json([as_json(row) | {"finding": text}])
            return 0
        if has_terminal():
            present(capture, row.id)
        write_lines([row_line(row), [(text, "")]])
    return 0
