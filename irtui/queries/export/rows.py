"""A folder that holds one row: its two sides, its patch, and a script that runs the pass again."""

from pathlib import Path

from irtui.dialects import dialect_of
from irtui.diff import diff_snapshots
from irtui.diff.patch import unified_lines
from irtui.errors import IrtuiError
from irtui.model import Row, Status
from irtui.queries.export.rerun import plan_rerun
from irtui.queries.export.titles import shareable_title
from irtui.queries.sides import sides_of
from irtui.store import Capture


def export_row(capture: Capture, row: Row, folder: Path) -> list[str]:
    """Returns the ways in which a rerun cannot be exact, which are written to the folder too."""
    before, after, note = sides_of(capture, row)
    if before is None and after is None:
        raise IrtuiError(f"row {row.id} has no IR to export. {note or ''}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise IrtuiError(f"{folder} exists, and is not an empty folder")

    sides = {"before": before, "after": after}
    files = {name + dialect_of(side.ir).suffix: side.text for name, side in sides.items() if side}
    if before and after and before.ir == after.ir:
        names = [name + dialect_of(before.ir).suffix for name in sides]
        lines = unified_lines(diff_snapshots(before, after, raw=True), *names)
        files["change.patch"] = "".join(f"{line}\n" for line in lines)
    if row.status is Status.FAILED:
        files["error.txt"] = f"{note}\n"
    rerun = plan_rerun(capture, row, before)
    files |= rerun.files
    if rerun.command:
        files["rerun.sh"] = f'#!/bin/sh\nset -e\ncd "$(dirname "$0")"\n{rerun.command}\n'
    scope = f" on {row.scope}" if row.scope else ""
    heading = (
        f"{row.name}{scope} ({row.status}), in {row.unit.name}, from: {shareable_title(capture)}"
    )
    how = ["sh rerun.sh runs the pass again."] if rerun.command else []
    files["README.txt"] = "".join(f"{line}\n" for line in [heading, "", *how, *rerun.caveats])

    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    if rerun.command:
        (folder / "rerun.sh").chmod(0o755)
    return rerun.caveats
