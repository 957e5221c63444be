from __future__ import annotations

import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from irtui.cli.output import write_json, write_lines

if TYPE_CHECKING:
    from irtui.model import Row
    from irtui.store import Capture


@click.command("stats")
@click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
@click.argument("row_id", metavar="[ID]", type=int, required=False)
@click.option("--json", "is_json", is_flag=True, help="Print one JSON object a line.")
def command(word: str, row_id: int | None, is_json: bool) -> None:
    """Show where the IR grew and where the time went; or one row's ops and largest tensor."""
    from irtui.cli.captures import opened
    from irtui.render.stats import row_report, stats_report

    with opened(word) as capture:
        if row_id is not None:
            row = capture.row(row_id)
            if is_json:
                write_json([_row_json(capture, row)])
            else:
                write_lines(row_report(capture, row))
        elif is_json:
            write_json(_capture_json(capture))
        else:
            write_lines(
                stats_report(capture, list(capture.rows()), shutil.get_terminal_size().columns)
            )


def _capture_json(capture: Capture) -> Iterator[dict[str, Any]]:
    from irtui.queries.listing import as_json, listed_rows
    from irtui.queries.stats import sizes, times

    rows = list(capture.rows())
    lines = {size.row.id: size.lines for size in sizes(capture, rows)}
    for row in listed_rows(capture):
        yield {"type": "row", **as_json(row), "lines": lines.get(row.id)}
    for kind, entries in zip(("stage", "pass"), times(capture, rows), strict=True):
        yield from ({"type": kind, **entry._asdict()} for entry in entries)


def _row_json(capture: Capture, row: Row) -> dict[str, Any]:
    from irtui.queries.listing import as_json
    from irtui.queries.stats import side_stats

    found = {"type": "row", **as_json(row)}
    for name, snapshot_id in (("before", row.before), ("after", row.after)):
        side = side_stats(capture, snapshot_id)
        tensor = side and side.tensor and side.tensor._asdict()
        found[name] = side and {"lines": side.lines, "ops": side.ops, "largest_tensor": tensor}
    return found
