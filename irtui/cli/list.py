from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import click

from irtui.cli.output import write_json, write_lines

if TYPE_CHECKING:
    from irtui.model import Row
    from irtui.render.labels import Piece
    from irtui.store import Capture


@click.command("list")
@click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
@click.option("--all", "everything", is_flag=True, help="Add no-ops, groups and library units.")
@click.option("--remarks", is_flag=True, help="List the passes that made LLVM remarks, with those.")
@click.option("--json", "is_json", is_flag=True, help="Print one JSON object a line.")
def command(word: str, everything: bool, remarks: bool, is_json: bool) -> None:
    """List the passes that changed something."""
    from irtui.cli.captures import opened

    with opened(word) as capture:
        if remarks:
            _print_remarks(capture, everything, is_json)
        else:
            print_list(capture, everything, is_json)


def print_list(capture: Capture, everything: bool = False, is_json: bool = False) -> None:
    from irtui.queries.listing import as_json, listed_rows

    rows = listed_rows(capture, everything)
    if is_json:
        write_json(map(as_json, rows))
    else:
        write_lines(_table(rows, _error_of))
        notes = capture.notes()
        if hidden := capture.row_count() - len(rows):
            notes.insert(0, f"{hidden:,} more rows are no-ops, groups or a library's: see --all.")
        write_lines([[], *([(note, "dim")] for note in notes)])


def _print_remarks(capture: Capture, everything: bool, is_json: bool) -> None:
    from irtui.queries.listing import as_json, listed_rows, remarks_of

    rows = [
        row
        for row in listed_rows(capture, True)
        if remarks_of(row) and (everything or not row.unit.internal)
    ]
    if is_json:
        write_json(as_json(row) | {"remarks": remarks_of(row)} for row in rows)
    else:
        write_lines(_table(rows, remarks_of))


def _table(rows: Iterable[Row], details: Callable[[Row], list[str]]) -> Iterator[list[Piece]]:
    from irtui.render.labels import row_line, unit_line

    unit = None
    for row in rows:
        if row.unit is not unit:
            yield from [[]] * (unit is not None)
            yield unit_line(unit := row.unit)
        yield row_line(row)
        yield from ([(f"{'':8}{line}", "warning")] for line in details(row))


def _error_of(row: Row) -> list[str]:
    return (row.note or "").splitlines()[:4] if row.status == "failed" else []
