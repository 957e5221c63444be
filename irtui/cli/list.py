from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from irtui.cli.output import say, write_json, write_lines

if TYPE_CHECKING:
    from irtui.model import Row
    from irtui.render.labels import Piece
    from irtui.store import Capture


@click.command("list")
@click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
@click.option("--all", "everything", is_flag=True, help="Add no-ops, groups and library units.")
@click.option("--json", "is_json", is_flag=True, help="Print one JSON object a line.")
def command(word: str, everything: bool, is_json: bool) -> None:
    """List the passes that changed something."""
    from irtui.cli.captures import opened

    with opened(word) as capture:
        print_list(capture, everything, is_json)


def print_list(capture: Capture, everything: bool = False, is_json: bool = False) -> None:
    from irtui.queries.listing import as_json, listed_rows

    rows = listed_rows(capture, everything)
    if is_json:
        write_json(map(as_json, rows))
    else:
        write_lines(table(rows))
        if hidden := capture.row_count() - len(rows):
            write_lines(
                [
                    [],
                    [
                        (
                            f"{hidden:,} more rows are no-ops, groups or a library's: see --all.",
                            "dim",
                        )
                    ],
                ]
            )
    report_state(capture)


def report_state(capture: Capture) -> None:
    """What a reader must know before trusting the rows."""
    sys.stdout.flush()
    if capture.ending is None:
        say(f"{capture.name} is unfinished: it is still being written, or its recording was killed")
    for note in capture.notes():
        say(f"note: {note}")


def table(rows: Iterable[Row]) -> Iterator[list[Piece]]:
    from irtui.render.labels import row_line, unit_line

    unit = None
    for row in rows:
        if row.unit is not unit:
            yield from [[]] * (unit is not None)
            yield unit_line(unit := row.unit)
        yield row_line(row)
        if row.status == "failed":
            yield from ([(f"{'':8}{line}", "-")] for line in (row.note or "").splitlines()[:4])
