"""Compares the lines of one function with those of its next version."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import filterfalse
from operator import attrgetter

from irtui.dialects.base import Names
from irtui.diff.align import Match, align
from irtui.diff.lines import shapes_of
from irtui.diff.renames import Body, find_renames, is_positional


class Alignment:
    """Two lists of keys, equal where their lines count as equal, and what became of each line."""

    def __init__(
        self,
        old: Sequence[Hashable],
        new: Sequence[Hashable],
        match: Match,
        renames: Mapping[str, str] = {},
    ) -> None:
        self.match = match
        self.renames = renames
        self.gone = _others(match.left, len(old))
        self.come = _others(match.right, len(new))
        places: dict[Hashable, list[int]] = {}
        for j in reversed(self.come) if self.gone else ():
            places.setdefault(new[j], []).append(j)
        # Pairs of lines that are equal but out of order.
        self.moves = (
            [(i, free.pop()) for i in self.gone if (free := places.get(old[i]))] if places else []
        )

    @property
    def agreement(self) -> int:
        """A line that stayed is worth two, and one that moved is worth one."""
        return 2 * len(self.match.left) + len(self.moves)


def align_bodies(old: list[str], new: list[str], rules: Names | None, has_moved: bool) -> Alignment:
    """Align as the text stands, or through a renaming if that leaves fewer lines changed."""
    best = _align(old, new, {}, has_moved)
    if rules and best.gone and best.come and _may_be_renamed(old, new, best, rules):
        renames, old_keys, new_keys = find_renames(Body(old, rules), Body(new, rules))
        best = max(
            best, _align(old_keys, new_keys, renames, has_moved), key=attrgetter("agreement")
        )
    return best


def _align(
    old: Sequence[Hashable], new: Sequence[Hashable], renames: Mapping[str, str], has_moved: bool
) -> Alignment:
    match = align(old, new)
    if has_moved and match.left[:1] == match.right[:1] == [0]:
        del match.left[0], match.right[0]  # a function that changed place counts as one moved line
    return Alignment(old, new, match, renames)


def _may_be_renamed(old: list[str], new: list[str], plain: Alignment, rules: Names) -> bool:
    """Whether the lines that differ give any sign of it. Only they are taken apart to tell."""
    shape_of = shapes_of(rules).__getitem__
    gone = list(map(shape_of, map(old.__getitem__, plain.gone)))
    come = list(map(shape_of, map(new.__getitem__, plain.come)))
    if sorted(shape.mask for shape in gone) == sorted(shape.mask for shape in come):
        return any(shape.names for shape in gone)
    # A definition that keeps a name of its own has only had its operands replaced.
    before, after = ({(s.mask, s.defined) for s in side if s.defined} for side in (gone, come))
    kept = {(mask, names) for mask, names in before & after if not is_positional(names[0])}
    return not {mask for mask, _ in before - kept}.isdisjoint(mask for mask, _ in after - kept)


def _others(matched: list[int], length: int) -> list[int]:
    if len(matched) == length:
        return []
    return list(filterfalse(set(matched).__contains__, range(length)))
