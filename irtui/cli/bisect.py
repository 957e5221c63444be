from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from irtui.actions.bisect import Bisection
from irtui.cli.options import as_json_option
from irtui.cli.output import has_terminal, say, write_json, write_lines
from irtui.cli.presenting import present
from irtui.cli.target import Target, TargetCommand
from irtui.compilers.options import Options
from irtui.errors import IrtuiError
from irtui.opening import open_capture
from irtui.queries.listing import as_json
from irtui.recording.job import Program
from irtui.render.labels import row_line


@click.command("bisect", cls=TargetCommand)
@click.option(
    "--check", required=True, metavar="COMMAND", help="Exits with 0 if the result is right."
)
@as_json_option
def command(target: Target, check: str, is_json: bool) -> int:
    """Find the pass that breaks a result.

    TARGET is run several times with passes held back. After each, COMMAND runs in a shell with
    TARGET's stdout on its stdin. It exits with 1 if no pass is to blame.
    """
    with ExitStack() as resources:

        def make_program(options: Options) -> Program:
            found = target.resolve(resources, options)
            if not isinstance(found, Program):
                raise IrtuiError(
                    "bisect needs a TARGET that it can run, and not a capture or a dump"
                )
            return found

        folder = Path(resources.enter_context(TemporaryDirectory(prefix="irtui-")))
        bisection = Bisection(make_program, target.options, check, folder, say)
        path = bisection.begin(target.destination(make_program(target.options).stem))
        say(f"saved {path}; the check fails with every pass on")
        capture = resources.enter_context(open_capture(path))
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
