"""`!N` and `#N` are numbered afresh in each dump, and differently for a module and a function."""

import re
from collections import Counter
from itertools import compress
from operator import ne

from irtui.diff.align import align

_ALIAS = re.compile(r'("[^"]*"|[!#]\d+\b)')
_VALUE = re.compile(r"%[\w.]+")


def numbered_like(new: str, old: str) -> str:
    """The function `old`, with its `!N` and `#N` renumbered one to one to agree with `new`."""
    if old == new:
        return new
    numbers = partners(new, old)
    # An alias without a partner must not borrow a number, so it takes one that `new` cannot have.
    spare = {alias: f"{alias[0]}0{alias[1:]}" for alias in numbers.values()}
    rename = (spare | numbers).get
    parts = _ALIAS.split(old)
    parts[1::2] = map(rename, parts[1::2], parts[1::2])
    return "".join(parts)


def partners(new: str, old: str) -> dict[str, str]:
    """For the aliases of `old`, those that stand in the same places in `new`."""
    old_parts, new_parts = _ALIAS.split(old), _ALIAS.split(new)
    if old_parts[::2] == new_parts[::2]:
        votes = Counter(zip(old_parts[1::2], new_parts[1::2], strict=True))
    else:
        before, after = ([_ALIAS.split(line) for line in text.split("\n")] for text in (old, new))
        masks = (
            [tuple(_VALUE.sub("%", part) for part in parts[::2]) for parts in side]
            for side in (before, after)
        )
        votes = Counter(
            pair
            for i, j in zip(*align(*masks), strict=True)
            for pair in zip(before[i][1::2], after[j][1::2], strict=True)
        )
    numbers: dict[str, str] = {}
    taken: set[str] = set()
    for (alias, other), _ in votes.most_common():
        if alias[0] == other[0] != '"' and alias not in numbers and other not in taken:
            numbers[alias] = other
            taken.add(other)
    return numbers


def differs_only_in_numbering(old: str, new: str) -> bool:
    """A quicker and looser test than `numbered_like`: it reads only the lines that differ."""
    before, after = old.split("\n"), new.split("\n")
    differs = list(map(ne, before, after))
    parts = [_ALIAS.split("\n".join(compress(side, differs))) for side in (before, after)]
    strings = [[part for part in side[1::2] if part[0] == '"'] for side in parts]
    return len(before) == len(after) and parts[0][::2] == parts[1][::2] and strings[0] == strings[1]
