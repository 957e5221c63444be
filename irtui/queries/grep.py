"""Which rows add or remove a line that matches a pattern?"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from irtui.dialects import dialect_of
from irtui.diff import diff_snapshots
from irtui.diff.functions import Pairing
from irtui.errors import IrtuiError
from irtui.model import Row, Snapshot, Status
from irtui.queries.edits import edits_of
from irtui.store import Capture


class Hit(NamedTuple):
    row: Row
    removed: list[str]
    added: list[str]
    count_before: int  # matching lines in the whole of each side
    count_after: int


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.M)
    except re.error as error:
        raise IrtuiError(f"{pattern!r} is not a regular expression: {error}") from error


def grep(capture: Capture, pattern: re.Pattern[str], rows: Iterable[Row]) -> Iterator[Hit]:
    """A line that was only renumbered, or moved, is no match."""

    @lru_cache(maxsize=2)
    def load(snapshot_id: int) -> tuple[Snapshot, list[str]]:
        snapshot = capture.snapshot(snapshot_id)
        assert snapshot
        return snapshot, list(matching_lines(pattern, snapshot.text))

    for row in rows:
        if row.before is None or row.after is None or row.before == row.after:
            continue
        if row.spans and row.status is not Status.UNKNOWN:
            continue
        (before, old), (after, new) = load(row.before), load(row.after)
        if old == new:
            continue
        if before.ir != after.ir or not before.text or not after.text:
            removed, added = old, new
        else:
            removed, added = _changed(capture, row, pattern, (before, after), set(old) ^ set(new))
            removed, added = _among(removed, old), _among(added, new)
        if removed or added:
            yield Hit(row, removed, added, len(old), len(new))


def matching_lines(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    """Searching the whole text is several times faster than searching each line."""
    position = 0
    while position < len(text) and (found := pattern.search(text, position)):
        start = text.rfind("\n", 0, found.start()) + 1
        end = text.find("\n", found.start())
        end = len(text) if end < 0 else end
        if start < len(text) and (found.end() <= end or pattern.search(text[start:end])):
            yield text[start:end]
        position = end + 1


def _changed(
    capture: Capture,
    row: Row,
    pattern: re.Pattern[str],
    sides: tuple[Snapshot, Snapshot],
    differing: set[str],
) -> tuple[list[str], list[str]]:
    """The lines that a row removed and added. `differing` are the matches on only one side."""
    # Debug info is renumbered all the time, so compare it only if it is what the pattern is after.
    dialect = dialect_of(row.ir)
    is_about_metadata = any(
        not pattern.search(dialect.without_metadata(line)) or dialect.is_metadata(line)
        for line in differing
    )
    if is_about_metadata:

        def has_match(pairing: Pairing) -> bool:
            return any(side and pattern.search(side.text) for side in (pairing.old, pairing.new))

        diff = diff_snapshots(*sides, metadata=True, wanted=has_match)
        removed, added = diff.removed(), diff.added()
    else:
        edits = edits_of(capture, row, *sides)
        if edits is None or edits.has_metadata:
            return [], []
        removed, added = edits.removed, edits.added
    before, after = (side.text.split("\n") for side in sides)
    return [before[index] for index in removed], [after[index] for index in added]


def _among(lines: list[str], matches: list[str]) -> list[str]:
    return list(filter(set(matches).__contains__, lines))
