"""Elides the large constants in LLVM IR and in assembly."""

import re

from irtui.probing.elision import MOST_BYTES, MOST_ELEMENTS, elided

# @table = internal constant [300 x i8] c"..."
_LONG_GLOBAL = re.compile(rf"\n@[^\n]{{{MOST_BYTES},}}")
_STRING = re.compile(r'(?<= c)"[^"]*"')
# The value of an array or a structure stands between its type and any attributes:
#   @pair = constant [2 x i8] [i8 1, i8 2], align 1
#                             ^^^^^^^^^^^^
_AFTER_TYPE = r"(?<=[\]}>] )"  # the type ends in a closing bracket
_OPENING = r"(?:\[|<?\{)"  # [ for an array, { for a structure, <{ for a packed one
_CLOSING = r"(?:\]|\}>?)"
_BEFORE_ATTRIBUTES_OR_END = r"(?=, [a-z!]|$)"  # such as `, align 1` or `, !dbg !0`
_AGGREGATE = re.compile(f"{_AFTER_TYPE}{_OPENING}.*{_CLOSING}{_BEFORE_ATTRIBUTES_OR_END}")
# Lines that place data, such as `.ascii "..."` and `.quad 12`, but not an address.
_DATA = re.compile(
    r"""(?: \n\t\. (?: asci[iz] \s+ ".*"
                     | (?:byte|short|hword|long|word|quad|xword|zero) \s+ -?\d [\w,]* (?:[ \t].*)?
                   ) (?=\n)
        )+""",
    re.X,
)
# Any constant whose value a dump leaves out, with or without a digest.
UNPRINTED = re.compile(r"\{\.\.\.\}|__elided__|<elided |metadata\[")


def elide_ir(text: str) -> str:
    return _LONG_GLOBAL.sub(_elide_global, "\n" + text)[1:]


def elide_assembly(text: str) -> str:
    return _DATA.sub(_elide_data, text)


def _elide_global(line: re.Match[str]) -> str:
    return _AGGREGATE.sub(_elide_aggregate, _STRING.sub(_elide_string, line[0]), count=1)


def _elide_string(string: re.Match[str]) -> str:
    size = len(string[0]) - 2 - 2 * string[0].count("\\")  # a byte may be written \0A
    if size <= MOST_BYTES:
        return string[0]
    return f'"{elided("string", string[0].encode())}"'


def _elide_aggregate(aggregate: re.Match[str]) -> str:
    """A table of addresses is code rather than data, and passes act on what it points to."""
    text = aggregate[0]
    strings = sum(len(string) for string in _STRING.findall(text))
    is_large = text.count(", ") >= MOST_ELEMENTS or strings > 3 * MOST_BYTES
    return elided("array", text.encode()) if is_large and "ptr @" not in text else text


def _elide_data(lines: re.Match[str]) -> str:
    text = lines[0]
    is_large = text.count("\n") > MOST_ELEMENTS or (".asci" in text and len(text) > MOST_BYTES)
    return f"\n\t{elided('data', text.encode())}" if is_large else text
