"""What the viewer says around the panes: its title, its footer, and the page of notes."""

from irtui.render.labels import Piece, plural
from irtui.store import Capture
from irtui.ui.bar import BarLine
from irtui.ui.keys import KEYS


def title_line(capture: Capture) -> BarLine:
    ending, warnings = capture.ending or "unfinished", capture.warnings()
    right = [(f" {ending} ", "dim" if ending in ("finished", "imported") else "warning")]
    if notes := len(capture.notes()) + len(warnings):
        right.insert(0, (f" {plural(notes, 'note')} (I) ·", "warning" if warnings else "dim"))
    return BarLine([(" irtui ", "accent"), (capture.title, "bold")], right, "bar")


def footer_line(width: int) -> BarLine:
    labels = [key.footer for key in KEYS if key.footer]
    while len(labels) > 4 and sum(len(label) + 2 for label in labels) > width:
        del labels[-3]  # help and quit stay
    pieces: list[Piece] = []
    for label in labels:
        key, text = label.split(" ", 1)
        pieces += [(f" {key}", "accent"), (f" {text} ", "dim")]
    return BarLine(pieces, on="bar")


def note_lines(capture: Capture, row_note: str | None) -> list[list[Piece]]:
    about_row = [("This row", "bold"), (row_note, ""), ("", "")] if row_note else []
    pieces = [
        *about_row,
        ("This capture", "bold"),
        (f"{capture.title}: {capture.ending or 'unfinished'}", ""),
        *((f"• {text}", "warning") for text in capture.warnings()),
        *((f"• {text}", "") for text in capture.notes()),
    ]
    return [[piece] for piece in pieces]
