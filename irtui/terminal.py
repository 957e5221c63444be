"""Text from a compiler, a script or a capture must never act on the terminal that shows it."""

import re

# C0 and C1 controls but tab and newline, and the characters that break or reorder a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each control character with one that can be seen."""
    return _CONTROL.sub(_picture, text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\u240a").replace("\t", " ")


def _picture(found: re.Match[str]) -> str:
    return chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd"
