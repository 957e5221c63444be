"""A loose measure of how much two texts differ. It ranks differences, and never hides one.

The gist of a line is the line without its local names and alias numbers. Between two versions of a
compiler, it also lacks what those spell differently.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

from irtui.dialects import Dialect, dialect_of
from irtui.dialects.aliases import without_numbers
from irtui.dialects.incidentals import without_incidentals
from irtui.diff import diff_snapshots
from irtui.diff.align import align
from irtui.diff.document import Document, split_lines
from irtui.diff.lines import Memo, keys_of
from irtui.model import Snapshot

# A place that already differs has a new difference only if that grows more than this many times.
# A pass that merely carries a difference along rewrites its lines, and adds a few.
GROWTH = 2

# For each gist, how many more lines have it on one side than on the other. It may be negative.
Surplus = Counter[str]


class Step(NamedTuple):
    """One side of a pass."""

    before: Snapshot
    after: Snapshot


class Gists:
    def __init__(self, compiler: str | None, across_versions: bool) -> None:
        self._compiler = compiler
        self._across_versions = across_versions
        # One row's afters are the next row's befores.
        self.by_function = lru_cache(maxsize=4)(self._by_function)

    def of_lines(self, ir: str, lines: Iterable[str]) -> list[str]:
        gist_of = _gists_of(dialect_of(ir), self._across_versions)
        return list(filter(None, map(gist_of.__getitem__, lines)))

    def of(self, snapshot: Snapshot) -> list[str]:
        return list(chain(*self.by_function(snapshot).values()))

    def _by_function(self, snapshot: Snapshot) -> Mapping[str, list[str]]:
        """What lies outside any function is under ""."""
        gists: dict[str, list[str]] = {}
        text = without_incidentals(snapshot.text, self._compiler)
        for section in Document(text, dialect_of(snapshot.ir)).sections:
            lines = split_lines(section.text)
            gists.setdefault(section.name, []).extend(self.of_lines(snapshot.ir, lines))
        return gists

    def new_size(self, a: Step, b: Step, standing: int) -> int:
        """Of the difference that a pass makes, where `standing` lines differed already."""
        texts = [self.by_function(text) for text in (a.before, b.before, a.after, b.after)]
        a_before, b_before, a_after, b_after = texts
        # In a function that was alike, all is new. The others may have any name by now.
        alike = {
            name
            for name in a_before.keys() & a_after.keys() & b_after.keys()
            if name and a_before[name] == b_before.get(name)
        }
        fresh = sum(size(surplus(a_after[name], b_after[name])) for name in alike)
        others = [
            [gist for name, gists in text.items() if name not in alike for gist in gists]
            for text in texts
        ]
        return fresh + discounted(_arising(*others), standing)

    def strict_distance(self, a: Snapshot, b: Snapshot) -> int:
        """The lines that differ if order and operands count too, which gists leave out."""
        diff = diff_snapshots(self._respelled(a), self._respelled(b))
        return 0 if diff.metadata else sum(diff.counts)

    def _respelled(self, snapshot: Snapshot) -> Snapshot:
        text = without_incidentals(snapshot.text, self._compiler)
        dialect = dialect_of(snapshot.ir)
        if self._across_versions and dialect.respell:
            lines = filter(None, map(_spellings_of(dialect).__getitem__, split_lines(text)))
            text = "".join(f"{line}\n" for line in lines)
        return Snapshot(snapshot.ir, text)


def surplus(a: Iterable[str], b: Iterable[str]) -> Surplus:
    """Of B over A."""
    counts = Counter(b)
    counts.subtract(Counter(a))
    return Counter({gist: count for gist, count in counts.items() if count})


def size(difference: Surplus) -> int:
    return sum(map(abs, difference.values()))


def newly_differing(earlier: Surplus, later: Surplus) -> int:
    """The lines of the later difference that the earlier one does not have."""
    return (+later - +earlier).total() + (-later - -earlier).total()


def discounted(new: int, old: int) -> int:
    """New lines count by their share of the difference, since they may follow from the old."""
    return new * new // (new + old) if new else 0


def _arising(
    a_before: list[str], b_before: list[str], a_after: list[str], b_after: list[str]
) -> int:
    """The lines that both sides had, and that both kept, cut the code into places.

    Each is judged by itself, so that an old difference in one loop does not cover up a new one in
    another.
    """
    most = newly_differing(surplus(a_before, b_before), surplus(a_after, b_after))
    if not most:
        return 0
    kept_in_a = dict(zip(*align(a_before, a_after), strict=True))
    kept_in_b = dict(zip(*align(b_before, b_after), strict=True))
    cuts = [_Cut(-1, -1, -1, -1)]
    for i, j in zip(*align(a_before, b_before), strict=True):
        if i in kept_in_a and j in kept_in_b:
            cuts.append(_Cut(i, j, kept_in_a[i], kept_in_b[j]))
    texts = a_before, b_before, a_after, b_after
    cuts.append(_Cut(*map(len, texts)))
    grown = 0
    for start, end in pairwise(cuts):
        if end.a_after - start.a_after == end.b_after - start.b_after == 1:
            continue  # nothing lies between them
        place = [text[i + 1 : j] for text, i, j in zip(texts, start, end, strict=True)]
        was, is_now = size(surplus(*place[:2])), size(surplus(*place[2:]))
        if is_now > GROWTH * was:
            grown += is_now - was
    # Lines that look alike may be aligned wrongly, so the whole must bear out its places.
    return min(grown, most)


class _Cut(NamedTuple):
    """The index of one line in each of four texts."""

    a_before: int
    b_before: int
    a_after: int
    b_after: int


@cache
def _spellings_of(dialect: Dialect) -> Mapping[str, str]:
    return Memo(partial(_spelling, dialect))


def _spelling(dialect: Dialect, line: str) -> str:
    if dialect.is_metadata(line):
        return ""
    line = dialect.without_metadata(line)
    return dialect.respell(line) if dialect.respell else line


@cache
def _gists_of(dialect: Dialect, across_versions: bool) -> Mapping[str, str]:
    return Memo(partial(_gist, dialect, across_versions))


def _gist(dialect: Dialect, across_versions: bool, line: str) -> str:
    """Empty for a line that does not count."""
    if across_versions:
        line = _spellings_of(dialect)[line]
    line = keys_of(dialect, False)[line] or ""
    if dialect.names:
        parts = dialect.names.token.split(line)  # text, a name or a string, text, and so on
        parts[1::2] = [part if part.startswith('"') else "%" for part in parts[1::2]]
        line = "".join(parts)
    if dialect.alias:
        line = without_numbers(line, dialect.alias)
    if dialect.allotted:
        line = dialect.allotted.sub("", line)
    return line.strip()
