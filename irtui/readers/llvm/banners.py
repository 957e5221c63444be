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
    IGNORE = auto()


class Banner(NamedTuple):
    event: Event
    name: str = ""
    scope: str | None = None
    has_dump: bool = False
    is_comment: bool = False  # as -print-before and -print-after write it since LLVM 18
    glued: str = ""  # the start of the dump, where LLVM forgot the newline


_LINE = re.compile(r"([;#] )?\*\*\* (.*?) \*\*\*:?((?!.*\*\*\*).*)")
_FORMS = [
    (re.compile(pattern), event)
    for pattern, event in (
        (r"IR Dump At Start:?()", Event.START),
        (r"IR (?:Pass|Dump After) (.+) (?:ignored|filtered out)", Event.IGNORE),
        (r"IR Deleted After (.+)", Event.INVALIDATED),
        (r"IR (?:Pass|Dump After) (.+) \(?invalidated\)?", Event.INVALIDATED),
        (r"IR Dump After (.+) omitted because no change", Event.NO_CHANGE),
        (r"IR Dump After (?:\d+-)?(.+)", Event.AFTER),
        (r"IR Dump Before (?:\d+-)?(.+)", Event.BEFORE),
        (r"Dump of IR Before Last Pass (.+?)(?: Started| Filtered Out)?", Event.CRASH),
    )
]
_WITHOUT_DUMP = (Event.IGNORE, Event.NO_CHANGE, Event.INVALIDATED)
# A legacy pass has a name in plain English, which may itself hold " on ".
_NAME_AND_SCOPE = re.compile(
    r"((?:[\w:]+[A-Z:][\w:]*)(?:<.*?>)?|.+?\)|\w+(?= on [(\[]| on loop %| on Loop at)) on (.+)"
    r"|(.+?) on ([^\s(]+)"
)
_WRAPPER = re.compile(r"PassManager|PassAdaptor|DevirtSCCRepeatedPass|ModuleInlinerWrapperPass")


@lru_cache(maxsize=1024)
def parse_banner(line: str) -> Banner | None:
    """None means that the line is damaged, as when two threads write at once."""
    parts = _LINE.fullmatch(line)
    if not parts or "IR Dump" in parts[2][3:] or "***" in parts[2]:
        return None
    for form, event in _FORMS:
        if found := form.fullmatch(parts[2]):
            name, scope = split_scope(found[1])
            has_dump = event not in _WITHOUT_DUMP or parts[2].endswith("(invalidated)")
            event = Event.IGNORE if _WRAPPER.search(name) else event
            glued = parts[3] and parts[3] + "\n"
            return Banner(event, name, scope, has_dump, parts[1] == "; ", glued)
    return None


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
