"""A folder that holds one row: its two sides, its patch, and a script that runs the pass again."""

from pathlib import Path

from irtui.compilers import registry
from irtui.compilers.interface import Rerun
from irtui.dialects import dialect_of
from irtui.dialects.constants import UNPRINTED
from irtui.diff import diff_snapshots
from irtui.diff.patch import unified_lines
from irtui.encoding import encode
from irtui.errors import IrtuiError
from irtui.model import Kind, Row, Snapshot, Status
from irtui.queries.sides import sides_of
from irtui.store import Capture

_ELIDED = "Not exact: large constants are elided in the dump, so their values are lost."


def export_row(capture: Capture, row: Row, folder: Path) -> list[str]:
    """Returns the ways in which a rerun cannot be exact, which are written to the folder too."""
    before, after, note = sides_of(capture, row)
    if before is None and after is None:
        raise IrtuiError(f"row {row.id} has no IR to export. {note or ''}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise IrtuiError(f"{folder} exists, and is not an empty folder")

    files = _files_of(before, after)
    if row.status is Status.FAILED:
        files["error.txt"] = f"{note}\n"
    rerun = _plan_rerun(capture, row, before)
    files |= rerun.files
    scope = f" on {row.scope}" if row.scope else ""
    readme = [
        f"{row.name}{scope} ({row.status}), in {row.unit.name}, from: {capture.public_title}",
        "",
    ]
    if rerun.command:
        files["rerun.sh"] = f'#!/bin/sh\nset -e\ncd "$(dirname "$0")"\n{rerun.command}\n'
        readme.append("sh rerun.sh runs the pass again.")
    files["README.txt"] = "".join(f"{line}\n" for line in [*readme, *rerun.caveats])

    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(encode(text))
    if rerun.command:
        (folder / "rerun.sh").chmod(0o755)
    return rerun.caveats


def _files_of(before: Snapshot | None, after: Snapshot | None) -> dict[str, str]:
    sides = {"before": before, "after": after}
    files = {name + dialect_of(side.ir).suffix: side.text for name, side in sides.items() if side}
    if before and after and before.ir == after.ir:
        lines = unified_lines(diff_snapshots(before, after, raw=True), *files)
        files["change.patch"] = "".join(f"{line}\n" for line in lines)
    return files


def _plan_rerun(capture: Capture, row: Row, before: Snapshot | None) -> Rerun:
    compiler = registry.named(row.unit.compiler)
    if before is None:
        return Rerun(None, ["There is no command, since its input is unknown."])
    if compiler is None or row.kind is not Kind.PASS or row.lowered_from:
        return Rerun(None, [f"There is no command, since this {row.kind} cannot be run by itself."])
    rerun = compiler.rerun(capture, row, before)
    if UNPRINTED.search(before.text):
        rerun.caveats.append(_ELIDED)
    return rerun
