"""The lines of the user's program that the IR points to. Nothing else of their files is kept."""

import linecache
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from irtui.dialects import dialect_of
from irtui.dialects.locations import Location, users_frame
from irtui.model import Kind, Run

# IR can name any file, so lines are read only from files that look like source code.
_SOURCE_SUFFIXES = frozenset(
    [
        ".py",
        ".pyi",
        ".c",
        ".h",
        ".cc",
        ".cpp",
        ".cxx",
        ".hh",
        ".hpp",
        ".inc",
        ".cu",
        ".cuh",
        ".hip",
        ".cl",
        ".m",
        ".mm",
        ".rs",
        ".mlir",
    ]
)
_LONGEST_LINE = 400


class SourceLines:
    def __init__(self, read: Callable[[str, int], str | None] | None = None) -> None:
        """By default lines are read from this machine's files."""
        self._read = read or _read_from_disk
        self._seen: set[Location] = set()

    def of(self, run: Run) -> Iterator[tuple[str, int, str]]:
        """Passes invent no locations, so it is enough to read each IR as it enters a unit."""
        before, after = run.before, run.after
        if run.kind is not Kind.STEP or not after or run.unit.internal:
            return
        make_locator = dialect_of(after.ir).locator
        if not make_locator or (before and before.text and before.ir == after.ir):
            return
        locator = make_locator(after.text)
        for reference in set(locator.REFERENCE.findall(after.text)):
            place = users_frame(locator, reference)
            if place and place not in self._seen:
                self._seen.add(place)
                if text := self._read(*place):
                    yield *place, text


def _read_from_disk(path: str, line: int) -> str | None:
    if Path(path).suffix not in _SOURCE_SUFFIXES or not os.path.isfile(path):  # noqa: PTH113
        return None
    return linecache.getline(path, line).strip()[:_LONGEST_LINE]
