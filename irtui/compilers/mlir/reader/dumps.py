"""MLIR's banners, old and new, and the text under them."""

import re
from typing import NamedTuple

_BANNER = re.compile(
    r"// (?:-----//|\*\*\*) IR Dump (Before|After) (.+?)( Failed)?( \([\w.\-]+\)|: [\w.\-]+)?"
    r"(?:\{.*\})?( Failed)?(?: \*\*\*)?"
    r"(?: \('[\w.]+' operation(?:: @(.+))?\))?(?: //-----(?: //)?)?"
)
_ALIASES = r"(?:[#!][\w.$\-]+ = .*\n|\n)*"
_LEADING = re.compile(_ALIASES)
_TRAILING = re.compile(rf"{_ALIASES}(?:\{{-#\n(?: .*\n)*#-\}}\n)?")
_OP_START = re.compile(r'(?:module|func|"?[a-z_]\w*\.[\w.]+"?)[ (].*\n')
_OP_END = re.compile(r"\n\}(?!.*\{\n).*\n")
_FOREIGN_LINE = re.compile(r"\n[^ }^\n].*")


class Banner(NamedTuple):
    is_after: bool
    name: str
    failed: bool
    symbol: str | None  # of the op that the pass ran on, where the banner says


def is_banner(line: str) -> bool:
    """Whether a line is one of MLIR's, or one that a pass wrote in their likeness."""
    return line.startswith(("// -----//", "// *** IR Dump"))


def parse_banner(line: str) -> Banner | None:
    found = _BANNER.fullmatch(line.rstrip())
    if not found:
        return None
    side, name, failed, flag, failed_too, symbol = found.groups()
    return Banner(side == "After", name + (flag or ""), bool(failed or failed_too), symbol)


def split_body(body: str) -> tuple[str | None, str]:
    """The dump, if there is a whole one, and the other output that was mixed in with it."""
    aliases: list[str] = []
    other: list[str] = []
    position = 0
    while True:
        leading = _LEADING.match(body, position)
        position = leading.end() if leading else position
        aliases.append(leading[0] if leading else "")
        if first_line := _OP_START.match(body, position):
            break
        line_end = body.find("\n", position) + 1
        if not line_end:
            return None, "".join(other)
        other.append(body[position:line_end])
        position = line_end

    last_line = first_line
    if first_line[0].endswith("{\n"):
        if not (closing := _OP_END.search(body, first_line.end() - 1)):
            return None, "".join(other)
        last_line = closing
    op = body[position : last_line.end()]
    if foreign := _FOREIGN_LINE.findall(op):
        other += (line[1:] + "\n" for line in foreign)
        op = _FOREIGN_LINE.sub("", op)
    trailing = _TRAILING.match(body, last_line.end())
    end = trailing.end() if trailing else last_line.end()
    text = "".join([*aliases, op, body[last_line.end() : end]])
    return text.strip("\n") + "\n", "".join([*other, body[end:]])
