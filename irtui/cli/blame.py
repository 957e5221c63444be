import click

from irtui.cli.output import write_json, write_lines
from irtui.errors import IrtuiError


@click.command("blame")
@click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
@click.argument("row_id", metavar="ID", type=int)
@click.option("--before", is_flag=True, help="Blame the text before the row, and not after it.")
@click.option("--json", "is_json", is_flag=True, help="Print one JSON object a line.")
def command(word: str, row_id: int, before: bool, is_json: bool) -> None:
    """Mark each line of a row's IR with the pass that last changed it."""
    from irtui.cli.captures import opened
    from irtui.diff.document import split_lines
    from irtui.queries.blame import blame
    from irtui.queries.listing import as_json
    from irtui.render.labels import origin_label

    with opened(word) as capture:
        row = capture.row(row_id)
        before = before or row.after is None
        snapshot = capture.snapshot(row.before if before else row.after)
        if snapshot is None:
            raise IrtuiError(f"row {row_id} has no IR to blame")
        lines = list(
            enumerate(
                zip(split_lines(snapshot.text), blame(capture, row, before=before), strict=True), 1
            )
        )
    if is_json:
        unknown = {"id": None, "name": None, "status": "unknown"}
        write_json(
            {"line": n, "text": text} | (as_json(at.row) if at else unknown)
            for n, (text, at) in lines
        )
    else:
        labels = [origin_label(at.row if at else None, short=False) for _, (_, at) in lines]
        width = min(40, max(map(len, labels), default=0))
        write_lines(
            [(f"{label:{width}}", "function"), (f" {number:>5} ", "dim"), (text, "")]
            for label, (number, (text, _)) in zip(labels, lines, strict=True)
        )
