"""Finds the renaming of one function's values and blocks that best explains its new text.

The search is a heuristic; soundness does not rest on it. Whatever it finds is a one-to-one map
between names that the function defines, and lines are equal only if they are equal under that map.
A poor guess can make a diff longer, but never empty.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from itertools import chain, compress, count
from operator import eq, not_

from irtui.dialects.base import Names
from irtui.diff.align import align
from irtui.diff.lines import Shape, shapes_of

# Joins a name to a suffix that tells it from others of the same spelling. No line holds one.
_MARK = "\n"


# A line as it is compared: its mask, and its names.
Key = tuple[str, tuple[str, ...]]


class Body:
    """The lines of one function, taken apart."""

    def __init__(self, lines: list[str], rules: Names) -> None:
        self.shapes = list(map(shapes_of(rules).__getitem__, lines))
        if rules.reused:
            self.shapes = _tell_regions_apart(self.shapes, rules.reused)
        self.masks, self.names, defined = zip(*self.shapes, strict=True)
        # The line on which each name is defined.
        self.lines = {name: index for index, names in enumerate(defined) for name in names}
        for name in rules.implicit(lines) if rules.implicit else ():
            self.lines.setdefault(name, 0)

    def keys(self, renames: Mapping[str, str]) -> list[Key]:
        """Each line as it would read after `renames`."""
        moving = {old: new for old, new in renames.items() if old != new}
        if not moving:
            return list(zip(self.masks, self.names, strict=True))
        table = one_to_one(moving)
        rename, is_untouched = table.get, table.keys().isdisjoint
        return [
            (mask, names if is_untouched(names) else tuple(map(rename, names, names)))
            for mask, names, _ in self.shapes
        ]

    def look_of(self, name: str) -> Hashable:
        """What a name's definition looks like, whatever names it holds."""
        mask, _, defined = self.shapes[self.lines[name]]
        return mask, defined.index(name) if name in defined else None

    def names_on(self, lines: Iterable[int]) -> Iterable[str]:
        return chain.from_iterable(map(self.names.__getitem__, lines))


def one_to_one(renames: Mapping[str, str]) -> dict[str, str]:
    """Extend a map so that a name which it leaves alone cannot pass for one which it produces."""
    return {target: target + "\0" for target in renames.values()} | dict(renames)


def as_printed(renames: Mapping[str, str]) -> dict[str, str]:
    return {old.partition(_MARK)[0]: new.partition(_MARK)[0] for old, new in renames.items()}


def find_renames(old: Body, new: Body) -> tuple[dict[str, str], list[Key], list[Key]]:
    """The renaming, and the lines of each side as they read under it."""
    left, right = align(old.masks, new.masks)
    level = list(compress(count(), map(eq, old.masks, new.masks)))
    # If lines were only edited where they stand, no other alignment of look-alikes is better.
    same_skeleton = len(old.masks) == len(new.masks) and len(level) == len(left)
    if same_skeleton:
        left = right = level
    renames = _elect(old, new, left, right, same_skeleton)
    old_keys, new_keys = old.keys(renames), new.keys({})
    if not same_skeleton and _follow_computations(old, new, old_keys, new_keys, renames):
        old_keys = old.keys(renames)
    return renames, old_keys, new_keys


@lru_cache(maxsize=4096)
def is_positional(name: str) -> bool:
    """Whether the printer made the name up by counting, so that keeping it means nothing."""
    return name[1:].removeprefix("arg").removeprefix("bb").lstrip(".")[:1].isdigit()


def _elect(
    old: Body, new: Body, left: list[int], right: list[int], same_skeleton: bool
) -> dict[str, str]:
    """Each pair of names in the same place on look-alike lines is a vote that they are one."""
    counted = Counter(zip(old.names_on(left), new.names_on(right), strict=True))
    votes = {
        pair: n for pair, n in counted.items() if pair[0] in old.lines and pair[1] in new.lines
    }
    changing = [pair for pair in votes if pair[0] != pair[1]]
    # Where most names stay, one that stays is the same value. Where most do not, it is chance.
    names_are_kept = 2 * sum(map(votes.__getitem__, changing)) <= sum(votes.values())
    contested = set(chain.from_iterable(changing))
    stable = {
        n
        for n in contested
        if names_are_kept and n in old.lines and n in new.lines and not is_positional(n)
    }
    partner = dict(zip(left, right, strict=True))

    def is_plausible(pair: tuple[str, str]) -> bool:
        """Another name for another computation is a replaced operand, unless names mean nothing."""
        before, after = pair
        is_edited_in_place = same_skeleton and old.lines[before] == new.lines[after]
        return (
            all(map(is_positional, pair))
            or is_edited_in_place
            or old.look_of(before) == new.look_of(after)
        )

    def rank(pair: tuple[str, str]) -> tuple[object, ...]:
        before, after = pair
        alike = old.look_of(before) == new.look_of(after)
        in_place = alike and partner.get(old.lines[before]) == new.lines[after]
        kept = before == after and before in stable
        return same_skeleton and in_place, alike, kept, votes.get(pair, 0) + in_place / 2, pair

    staying = [(name, name) for name in contested if name in stable or (name, name) in votes]
    renames: dict[str, str] = {}
    taken: set[str] = set()
    for before, after in sorted(
        [*filter(is_plausible, changing), *staying], key=rank, reverse=True
    ):
        if before not in renames and after not in taken:
            renames[before] = after
            taken.add(after)
    return renames


def _follow_computations(
    old: Body, new: Body, old_keys: list[Key], new_keys: list[Key], renames: dict[str, str]
) -> bool:
    """Values that are computed alike are the same value, wherever they stand or are used.

    Votes alone would take "every use of x now reads y" for a renaming of x to y. This looks at the
    lines that still differ, and returns whether it changed `renames`.
    """
    computed_by = _unique_computations(new, map(set(old_keys).__contains__, new_keys))
    if not computed_by:
        return False
    owner = {after: before for before, after in renames.items()}
    found = False
    for (mask, operands), before in _unique_computations(
        old, map(set(new_keys).__contains__, old_keys)
    ).items():
        renamed = tuple([renames.get(name, "" if name in owner else name) for name in operands])
        if (after := computed_by.get((mask, renamed))) is not None:
            owner.pop(renames.get(before, ""), None)
            renames.pop(owner.get(after, ""), None)
            renames[before], owner[after], found = after, before, True
    return found


def _unique_computations(body: Body, is_explained: Iterable[bool]) -> dict[Key, str]:
    results = [
        ((mask, names[1:]), names[0])
        for mask, names, defined in compress(body.shapes, map(not_, is_explained))
        if defined and defined == names[:1]
    ]
    seen = Counter(computation for computation, _ in results)
    return {computation: name for computation, name in results if seen[computation] == 1}


def _tell_regions_apart(shapes: list[Shape], prefix: str) -> list[Shape]:
    """Give each redefinition of a name, and the uses that follow it, a name of their own.

    A name whose region is still open cannot be redefined, so what looks like that is a use of it.
    """
    current: dict[str, str] = {}
    # In order of definition, with the indent at which each one's region ends.
    live: dict[str, int] = {}
    result = []
    for index, (mask, names, defined) in enumerate(shapes):
        code = mask.lstrip(" ")
        indent = len(mask) - len(code)
        while code.startswith("}") and live and next(reversed(live.values())) >= indent:
            live.popitem()
        fresh = [name for name in defined if name not in live]
        for name in (name for name in fresh if name.startswith(prefix)):
            current[name] = f"{name}{_MARK}{index}" if name in current else name
            is_result = code.startswith("\n") and name == names[0]
            live[name] = indent - 1 if is_result else indent
        renamed = tuple(map(current.get, names, names))
        result.append(Shape(mask, renamed, tuple(map(current.get, fresh, fresh))))
    return result
