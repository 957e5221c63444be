"""Where a pattern occurs in a diff."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from irtui.dialects.folding import demangled
from irtui.diff import Diff
from irtui.render.layout import Position


class _Match(NamedTuple):
    """These sort in reading order: span by span, and the left side before the right."""

    span: int
    on_right: bool
    place: int  # in its span, whose lines need not be in the order of the text


class Matches:
    def __init__(self, diff: Diff, pattern: re.Pattern[str]) -> None:
        self._diff = diff
        self._pattern = pattern
        self._matches = sorted([*self._find(on_right=False), *self._find(on_right=True)])

    def __len__(self) -> int:
        return len(self._matches)

    def next_from(self, start: Position, direction: int) -> Position:
        """The match after `start` (1), before it (-1), or at or after it (0). It wraps around."""
        here = self._place_of(start)
        if direction > 0:
            index = bisect_right(self._matches, here)
        else:
            index = bisect_left(self._matches, here) + direction
        return self._position_of(self._matches[index % len(self._matches)])

    def first_changed(self) -> Position | None:
        """The first on a line that came or went. If no line did, the first of all."""
        spans = self._diff.spans
        has_changes = any(span.changed for span in spans)
        wanted = (match for match in self._matches if spans[match.span].changed or not has_changes)
        return next(map(self._position_of, wanted), None)

    def _position_of(self, match: _Match) -> Position:
        span = self._diff.spans[match.span]
        return Position((span.right if match.on_right else span.left)[match.place], match.on_right)

    def _find(self, on_right: bool) -> Iterator[_Match]:
        diff, search = self._diff, self._pattern.search
        document = diff.after if on_right else diff.before
        lines, without_metadata = document.lines, document.dialect.without_hidden_metadata
        has_symbols = not diff.is_raw and ("_Z" in document.text or "_R" in document.text)
        abbreviate = str if diff.metadata else document.dialect.abbreviate

        def matches(text: str) -> object:
            """As it stands, or as it is shown."""
            shown = demangled(abbreviate(text)) if has_symbols else abbreviate(text)
            return search(text) or (shown != text and search(shown))

        is_respelled = has_symbols or document.dialect.shorthand
        sieve = matches if is_respelled else search  # which runs no Python code for each line
        for index, span in enumerate(diff.spans):
            if not span.changed and not on_right:
                continue  # an unchanged line counts once, on the right
            side = span.right if on_right else span.left
            for place, line in compress(enumerate(side), map(sieve, map(lines.__getitem__, side))):
                # Hiding the metadata is slow, so it is done only to lines that match with it.
                if diff.metadata or matches(without_metadata(lines[line])):
                    yield _Match(index, on_right, place)

    def _place_of(self, position: Position) -> _Match:
        for index, span in enumerate(self._diff.spans):
            if position.is_in(span):
                place = (span.right if position.on_right else span.left).index(position.line)
                return _Match(index, position.on_right or not span.changed, place)
        return _Match(0, False, 0)
