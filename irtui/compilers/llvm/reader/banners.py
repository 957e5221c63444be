"""The lines with which LLVM, from 3.9 to 22, announces a dump."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Event(Enum):
    START = auto()  # the module before a pipeline
    BEFORE = auto()
    AFTER = auto()
    NO_CHANGE = auto()
    INVALIDATED = auto()  # the pass deleted what it ran on, so nothing is printed
    CRASH = auto()  # the input of the pass that crashed
    FILTERED = auto()  # it ran, and may have changed anything, but was not printed
    IGNORE = auto()


class Banner(NamedTuple):
    event: Event
    name: str = ""
    scope: str | None = None
    has_dump: bool = False
    is_comment: bool = False  # as -print-before and -print-after write it since LLVM 18
    glued: str = ""  # the start of the dump, where LLVM forgot the newline


_OPENINGS = {
    "IR Dump Before ": Event.BEFORE,
    "IR Dump After ": Event.AFTER,
    "IR Dump At Start": Event.START,
    "IR Pass ": Event.IGNORE,
    "IR Deleted After ": Event.INVALIDATED,
    "Dump of IR Before Last Pass ": Event.CRASH,
}
_ENDINGS = {
    " omitted because no change": Event.NO_CHANGE,
    " ignored": Event.IGNORE,
    " filtered out": Event.FILTERED,
    " invalidated": Event.INVALIDATED,
    " (invalidated)": Event.INVALIDATED,
    " Started": Event.CRASH,
    " Filtered Out": Event.CRASH,
}
_LINE = re.compile(rf"([;#] )?\*\*\* ({'|'.join(_OPENINGS)})(?:\d+-)?(.*?) \*\*\*:?(.*)")
_WITHOUT_DUMP = (Event.IGNORE, Event.FILTERED, Event.NO_CHANGE, Event.INVALIDATED)
# A legacy pass has a name in plain English, which may itself hold " on ".
_NAME_AND_SCOPE = re.compile(
    r"((?:[\w:]+[A-Z:][\w:]*)(?:<.*?>)?|.+?\)|\w+(?= on [(\[]| on loop %| on Loop at)) on (.+)"
    r"|(.+?) on ([^\s(]+)"
)
_WRAPPER = re.compile(r"PassManager|PassAdaptor|DevirtSCCRepeatedPass|ModuleInlinerWrapperPass")


def parse_banner(line: str) -> Banner | None:
    """None means that the line is damaged, as when two threads write at once."""
    found = _LINE.fullmatch(line)
    if not found or line.count("***") != 2 or "IR Dump" in found[3]:
        return None
    comment, opening, title, glued = found.groups()
    ending = next(filter(title.endswith, _ENDINGS), "")
    event = _ENDINGS.get(ending) or _OPENINGS[opening]
    has_dump = event not in _WITHOUT_DUMP or ending == " (invalidated)"
    name, scope = split_scope(title.removesuffix(ending))
    event = Event.IGNORE if _WRAPPER.search(name) else event
    return Banner(event, name, scope, has_dump, comment == "; ", glued and glued + "\n")


@lru_cache(maxsize=4)  # a pass is named as it starts, and again as it ends
def split_scope(text: str) -> tuple[str, str | None]:
    """Split "P on U" into the pass, and what it ran on as LLVM spells that."""
    found = _NAME_AND_SCOPE.fullmatch(text)
    return (found[1] or found[3], found[2] or found[4]) if found else (text, None)


def is_loop(scope: str | None) -> bool:
    return scope is not None and scope.startswith(("loop ", "Loop at ", "Parallel Loop at "))


def functions_in(scope: str | None) -> list[str]:
    """The functions that a scope names. A module, and a loop before LLVM 17, name none."""
    if scope is None or scope == "[module]":
        return []
    if is_loop(scope):
        return scope.split(" in function ", 1)[1:]
    return scope[1:-1].split(", ") if scope.startswith("(") else [scope]
