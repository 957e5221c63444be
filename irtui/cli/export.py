from pathlib import Path

import click

from irtui.cli.output import say, write_json
from irtui.errors import IrtuiError


@click.command("export")
@click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
@click.argument("row_id", metavar="[ID]", type=int, required=False)
@click.option(
    "-o", "path", metavar="PATH", type=Path, required=True, help="A folder, or a .irtui file."
)
@click.option("--unit", "pattern", metavar="REGEX", help="The units to put in a .irtui file.")
@click.option("--force", is_flag=True, help="Replace the .irtui file if it exists.")
@click.option("--json", "is_json", is_flag=True, help="Print the path and any caveats as JSON.")
def command(
    word: str, row_id: int | None, path: Path, pattern: str | None, force: bool, is_json: bool
) -> None:
    """Write a reproducer for one row, or a smaller capture.

    A folder gets the row's before, after and patch, and a script that runs the pass again. Without
    an ID, the row is the one that failed. A .irtui file gets the unit of the row, or the units
    that match --unit, or else all of the user's units.
    """
    from irtui.cli.captures import opened
    from irtui.queries.export import export_row, export_units
    from irtui.queries.grep import compile_pattern
    from irtui.queries.listing import fatal_failure
    from irtui.recording.destination import Destination

    caveats: list[str] = []
    with opened(word) as capture:
        row = None if row_id is None else capture.row(row_id)
        if path.suffix != ".irtui" and pattern is None:
            if not (row := row or fatal_failure(capture)):
                raise IrtuiError("give the ID of a row, or name a .irtui file to export units to")
            caveats = export_row(capture, row, path)
        else:
            if path.exists() and path.samefile(capture.path):
                raise IrtuiError(f"{path} is the capture itself, so it will not be replaced")
            wanted = compile_pattern(pattern).search if pattern else None
            units = [u for u in capture.units() if (wanted(u.name) if wanted else not u.internal)]
            destination = Destination(path, is_chosen=True, force=force)
            if not export_units(capture, [row.unit] if row else units, destination):
                raise IrtuiError(
                    f"no unit of {word} matches" if pattern else f"{word} has only library units"
                )
    if is_json:
        write_json([{"path": str(path), "caveats": caveats}])
    for message in [*caveats, f"saved {path}"]:
        say(message)
