from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irtui.cli.output import has_terminal, say, write_json, write_lines
from irtui.errors import IrtuiError

if TYPE_CHECKING:
    from irtui.queries.compare import Pair
    from irtui.recording.targets import IrFile
    from irtui.render.labels import Piece


@click.command("compare")
@click.argument("a", type=click.Path(readable=False))
@click.argument("b", type=click.Path(readable=False))
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Add library units, and no-ops that only one side ran.",
)
@click.option("--json", "is_json", is_flag=True, help="Print one JSON object a line.")
def command(a: str, b: str, everything: bool, is_json: bool) -> int:
    """Find where two captures, or two IR files, part.

    It exits with 0 if they are alike, and with 1 if not.
    """
    from irtui.cli.captures import open_resolved, temporary_destination
    from irtui.cli.view import present
    from irtui.queries.compare import compare, elides_constants, write_comparison
    from irtui.recording.progress import showing_time
    from irtui.recording.targets import IrFile, resolve_file
    from irtui.store import Capture

    with ExitStack() as resources:
        found = [resolve_file(word, resources) for word in (a, b)]
        files = [side for side in found if isinstance(side, IrFile)]
        if len(files) == 1:
            raise IrtuiError("compare takes two captures or two IR files, not one of each")
        if files:
            found = [_as_capture(file, resources) for file in files]
        left, right = (
            open_resolved(side, word, resources) for side, word in zip(found, (a, b), strict=True)
        )
        with showing_time("comparing"):
            pairs = [p for p in compare(left, right, everything) if p.parts or not (p.a and p.b)]
        partings = [pair for pair in pairs if pair.parts]
        if is_json:
            write_json(_as_json(pairs if everything else partings))
        elif not partings and not (everything and pairs):
            caveat = ", but large constants are not recorded, and may differ"
            say(f"{a} and {b} are alike{caveat if elides_constants(right) else ''}")
        elif has_terminal():
            path, first = write_comparison(left, right, pairs, temporary_destination(resources))
            present(
                resources.enter_context(Capture(path)),
                first,
                (f"A {Path(a).name}", f"B {Path(b).name}"),
            )
        elif files:
            _print_files(left, right)
        else:
            write_lines(_as_lines(pairs if everything else partings))
    return 1 if partings else 0


def _as_capture(file: IrFile, resources: ExitStack) -> Path:
    """A capture whose only row is the input."""
    from irtui.cli.captures import import_now, temporary_destination
    from irtui.model import Snapshot, Unit
    from irtui.readers.text import read_text
    from irtui.readers.timeline import input_step
    from irtui.recording.builder import CaptureBuilder
    from irtui.recording.job import Import, Options

    def read(builder: CaptureBuilder) -> None:
        text = read_text(file.path)
        if "\0" in text:
            raise IrtuiError(
                f"{file.path.name} is binary. Compare it as text, or record both files first."
            )
        builder.add(input_step(Unit(file.path.name), Snapshot(file.ir, text)))

    return import_now(Import(file.path.name, "", read), temporary_destination(resources), Options())


def _print_files(left: Any, right: Any) -> None:
    from irtui.cli.show import print_diff
    from irtui.diff import diff_snapshots

    sides = [capture.snapshot(capture.row(1).after) for capture in (left, right)]
    print_diff(diff_snapshots(*sides), left.name, right.name)


def _as_json(pairs: Sequence[Pair]) -> Iterator[dict[str, Any]]:
    from irtui.queries.listing import as_json

    for pair in pairs:
        only_in = None if pair.a and pair.b else "A" if pair.a else "B"
        details = {
            "only_in": only_in,
            "a": pair.a and as_json(pair.a),
            "difference": pair.counts._asdict(),
        }
        yield as_json(pair.row) | details


def _as_lines(pairs: Sequence[Pair]) -> Iterator[list[Piece]]:
    from irtui.render.labels import count_pieces, full_name, unit_line

    unit = None
    for pair in pairs:
        if pair.unit is not unit:
            yield unit_line(unit := pair.unit)
        ids = "".join(
            f"{f'{side}:{row.id}' if row else '':>9}"
            for side, row in (("A", pair.a), ("B", pair.b))
        )
        only = "" if pair.a and pair.b else f"  only in {'A' if pair.a else 'B'}"
        yield [
            (ids, "dim"),
            (f"  {full_name(pair.b or pair.a or pair.row)}", ""),
            (only, "warning"),
            (" ", ""),
            *count_pieces(pair.counts),
        ]
