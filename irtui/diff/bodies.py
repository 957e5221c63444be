"""Compares the lines of one function with those of its next version."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import filterfalse
from typing import NamedTuple

from irtui.dialects.base import Names
from irtui.diff.align import Match, align
from irtui.diff.lines import shapes_of
from irtui.diff.renames import Body, find_renames


class Alignment(NamedTuple):
    """Two lists of keys, equal where their lines count as equal, and the lines that stayed."""

    old: Sequence[Hashable]
    new: Sequence[Hashable]
    match: Match
    renames: Mapping[str, str]

    def leftovers(self) -> tuple[list[int], list[int]]:
        return _others(self.match.left, len(self.old)), _others(self.match.right, len(self.new))

    def moves(self) -> list[tuple[int, int]]:
        """Pairs of lines that are equal but out of order."""
        if len(self.match.left) in (len(self.old), len(self.new)):
            return []
        gone, come = self.leftovers()
        places: dict[Hashable, list[int]] = {}
        for j in reversed(come):
            places.setdefault(self.new[j], []).append(j)
        return [(i, free.pop()) for i in gone if (free := places.get(self.old[i]))]


def align_bodies(old: list[str], new: list[str], rules: Names | None) -> Alignment:
    """Align as the text stands, or through a renaming if that leaves fewer lines changed."""
    plain = Alignment(old, new, align(old, new), {})
    if rules is None or not _may_be_renamed(old, new, plain, rules):
        return plain
    before, after = Body(old, rules), Body(new, rules)
    renames = find_renames(before, after)
    old_keys, new_keys = before.keys(renames), after.keys({})
    renamed = Alignment(old_keys, new_keys, align(old_keys, new_keys), renames)
    return renamed if _agreement(renamed) > _agreement(plain) else plain


def _agreement(alignment: Alignment) -> int:
    """A line that stayed is worth two, and one that moved is worth one."""
    return 2 * len(alignment.match.left) + len(alignment.moves())


def _may_be_renamed(old: list[str], new: list[str], plain: Alignment, rules: Names) -> bool:
    """Whether some changed line differs from some other only in its names."""
    if len(plain.match.left) in (len(old), len(new)):
        return False
    gone, come = plain.leftovers()
    shapes = shapes_of(rules)
    masks = {shape.mask for i in gone if (shape := shapes[old[i]]).names}
    return any(shapes[new[j]].mask in masks for j in come)


def _others(matched: list[int], length: int) -> list[int]:
    return list(filterfalse(set(matched).__contains__, range(length)))
