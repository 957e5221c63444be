from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from irtui.cli.output import colours, say, write
from irtui.errors import IrtuiError

if TYPE_CHECKING:
    from irtui.diff import Diff


@click.command("show")
@click.argument("word", metavar="CAPTURE", type=click.Path(readable=False))
@click.argument("row_id", metavar="ID", type=int)
@click.option("--before", "side", flag_value="before", help="Print the exact text before the row.")
@click.option("--after", "side", flag_value="after", help="Print the exact text after it.")
@click.option(
    "--raw", is_flag=True, help="Count renamed values as changes. This applies with patch."
)
@click.option("--metadata", is_flag=True, help="Compare debug info and locations too.")
def command(word: str, row_id: int, side: str | None, raw: bool, metadata: bool) -> None:
    """Print the diff of one row, or one of its sides."""
    from irtui.cli.captures import opened
    from irtui.diff import diff_snapshots
    from irtui.queries.sides import sides_of
    from irtui.render.labels import full_name

    with opened(word) as capture:
        row = capture.row(row_id)
        before, after, note = sides_of(capture, row)
    title = f"#{row.id} {full_name(row)}"
    if side:
        snapshot = before if side == "before" else after
        if snapshot is None:
            raise IrtuiError(
                f"the {side} of {title} is unknown. {(note or '').partition(chr(10))[0]}"
            )
        if row.status == "unknown" and before and after:
            say(f"{title} is unknown: {note}")
        write(snapshot.text)
        return
    if before and after:
        print_diff(
            diff_snapshots(before, after, raw=raw, metadata=metadata),
            f"before {title}",
            f"after {title}",
        )
    if note or row.status != "changed":
        sys.stdout.flush()
        known = "before" if before and not after else "after" if after and not before else None
        hint = (
            f" See its {known} with --{known}."
            if known
            else " See --raw." * (row.status == "renamed" and not raw)
        )
        say(f"{title} is {row.status}.{hint}" + (f"\n{note}" if note else ""))


def print_diff(diff: Diff, before: str, after: str) -> None:
    from irtui.terminal import one_line

    if paint := colours():
        from irtui.render.unified import coloured_lines

        sys.stdout.buffer.write(f"{paint[0]('bold').render(one_line(after))}\n".encode())
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in coloured_lines(diff, *paint))
    else:
        from irtui.diff.patch import unified_lines

        write(
            "".join(f"{line}\n" for line in unified_lines(diff, one_line(before), one_line(after)))
        )
