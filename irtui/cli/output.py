"""Printing: colour on a terminal, and plain text or JSON in a pipe."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from irtui.encoding import encode
from irtui.terminal import one_line, printable, write_to_stderr

if TYPE_CHECKING:
    from rich.color import ColorSystem

    from irtui.render.palette import Palette


def has_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def colours() -> "tuple[Palette, ColorSystem] | None":
    if not has_terminal() or os.environ.get("NO_COLOR"):
        return None
    # Not at the top: output to a pipe has no use for them, and they double the time of a command.
    from rich.color import ColorSystem

    from irtui.render.palette import ANSI

    # The terminal's own colours, since nothing tells whether its background is light or dark.
    return ANSI, ColorSystem.STANDARD


def say(message: str) -> None:
    write_to_stderr(f"irtui: {printable(message)}\n")


def discard_stdout() -> None:
    """Once a write has failed, flushing at exit would fail too, and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write(text: str) -> None:
    """Exactly, in a pipe. On a terminal, control characters are made harmless."""
    sys.stdout.buffer.write(encode(printable(text) if sys.stdout.isatty() else text))


def write_json(objects: Iterable[dict[str, Any]]) -> None:
    as_text = json.JSONEncoder(check_circular=False).encode
    sys.stdout.writelines(as_text(item) + "\n" for item in objects)


def write_lines(lines: Iterable[Sequence[tuple[str, str]]]) -> None:
    """Each line is pieces of text, with their roles in the palette."""
    palette, system = colours() or (None, None)
    for line in lines:
        pieces = (
            palette(role).render(one_line(text), color_system=system)
            if palette and role
            else one_line(text)
            for text, role in line
        )
        sys.stdout.buffer.write(encode("".join(pieces).rstrip(" ") + "\n"))
