"""The lines of the user's program that the IR points to. Nothing else of their files is kept."""

import linecache
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from irtui.dialects import dialect_of
from irtui.dialects.locations import Location, users_frame
from irtui.model import Kind, Run

_LONGEST_LINE = 400


class SourceLines:
    """IR can name any file, so a line is read only once its file is known to be the program's."""

    def __init__(self, read: Callable[[str, int], str | None] | None = None) -> None:
        """By default lines are read from this machine's files."""
        self._read = read or _read_from_disk
        self._trusted: set[str] = set()
        self._seen: set[Location] = set()
        self._waiting: defaultdict[str, list[Location]] = defaultdict(list)  # by their real path

    def trust(self, paths: Iterable[str]) -> None:
        """These files were run or compiled."""
        self._trusted.update(map(os.path.realpath, paths))

    def look_through(self, run: Run) -> None:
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
            if place and place not in self._seen and "\0" not in place.path:
                self._seen.add(place)
                self._waiting[os.path.realpath(place.path)].append(place)

    def take(self) -> Iterator[tuple[str, int, str]]:
        """The path, number and text of each line that has not been taken yet."""
        for file in self._trusted.intersection(self._waiting):
            for place in self._waiting.pop(file):
                if text := self._read(*place):
                    yield *place, text


def _read_from_disk(path: str, line: int) -> str | None:
    is_regular = os.path.isfile(path)  # noqa: PTH113 - the path may be too long for one
    return linecache.getline(path, line).strip()[:_LONGEST_LINE] if is_regular else None
