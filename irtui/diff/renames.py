"""Finds the renaming of one function's values and blocks that best explains its new text.

The search is a heuristic; soundness does not rest on it. Whatever it finds is a one-to-one map
between names that the function defines, and lines are equal only if they are equal under that map.
A poor guess can make a diff longer, but never empty.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain, compress, count
from operator import eq

from irtui.dialects.base import Names
from irtui.diff.align import align
from irtui.diff.lines import Shape, shapes_of

# Joins a name to a suffix that tells it from others of the same spelling. No line holds one.
_MARK = "\n"


class Body:
    """The lines of one function, taken apart."""

    def __init__(self, lines: list[str], rules: Names) -> None:
        self.shapes = list(map(shapes_of(rules).__getitem__, lines))
        if rules.reused:
            self.shapes = _tell_regions_apart(self.shapes, rules.reused)
        self.masks = [shape.mask for shape in self.shapes]
        self.names = [shape.names for shape in self.shapes]
        # For each name: its line, and what its definition looks like.
        self.definitions: dict[str, tuple[int, Hashable]] = {
            name: (index, (mask, place))
            for index, (mask, _, defined) in enumerate(self.shapes)
            for place, name in enumerate(defined)
        }
        for name in rules.implicit(lines) if rules.implicit else ():
            self.definitions.setdefault(name, (0, "implicit"))

    def keys(self, renames: Mapping[str, str]) -> list[Hashable]:
        """Each line as it would read after `renames`."""
        if not renames:
            return list(zip(self.masks, self.names, strict=True))
        rename = one_to_one(renames).get
        return [(mask, tuple(map(rename, names, names))) for mask, names, _ in self.shapes]

    def names_on(self, lines: Iterable[int]) -> Iterable[str]:
        return chain.from_iterable(map(self.names.__getitem__, lines))


def one_to_one(renames: Mapping[str, str]) -> dict[str, str]:
    """Extend a map so that a name which it leaves alone cannot pass for one which it produces."""
    return {target: target + "\0" for target in renames.values()} | dict(renames)


def as_printed(renames: Mapping[str, str]) -> dict[str, str]:
    return {old.partition(_MARK)[0]: new.partition(_MARK)[0] for old, new in renames.items()}


def find_renames(old: Body, new: Body) -> dict[str, str]:
    left, right = align(old.masks, new.masks)
    level = list(compress(count(), map(eq, old.masks, new.masks)))
    # If lines were only edited where they stand, no other alignment of look-alikes is better.
    same_skeleton = len(old.masks) == len(new.masks) and len(level) == len(left)
    if same_skeleton:
        left = right = level
    partner = dict(zip(left, right, strict=True))
    votes = Counter(zip(old.names_on(left), new.names_on(right), strict=True))
    votes.update({(name, name): 0 for name in old.definitions if name in new.definitions})

    # Where most names stay, one that stays is the same value. Where most do not, it is chance.
    names_are_kept = 2 * sum(
        n for (a, b), n in votes.items() if a == b and a in old.definitions
    ) >= sum(n for (a, _), n in votes.items() if a in old.definitions)
    ranked = []
    for (before, after), support in votes.items():
        if before in old.definitions and after in new.definitions:
            old_line, old_look = old.definitions[before]
            new_line, new_look = new.definitions[after]
            alike = old_look == new_look
            in_place = alike and partner.get(old_line) == new_line
            kept = names_are_kept and before == after and not _is_positional(before)
            if support or kept:
                rank = (same_skeleton and in_place, alike, kept, support + in_place / 2)
                ranked.append((rank, before, after))

    renames: dict[str, str] = {}
    taken: set[str] = set()
    for _, before, after in sorted(ranked, reverse=True):
        if before not in renames and after not in taken:
            renames[before] = after
            taken.add(after)
    if not same_skeleton:
        _follow_computations(old, new, renames)
    return renames


def _is_positional(name: str) -> bool:
    """Whether the printer made the name up by counting, so that keeping it means nothing."""
    return name[1:].removeprefix("arg").removeprefix("bb").lstrip(".")[:1].isdigit()


def _follow_computations(old: Body, new: Body, renames: dict[str, str]) -> None:
    """Values that are computed alike are the same value, wherever they stand or are used.

    Uses alone would take "every use of x now reads y" for a renaming of x to y.
    """
    computed_by = _unique_computations(new)
    owner = {after: before for before, after in renames.items()}
    for (mask, operands), before in _unique_computations(old).items():
        renamed = tuple([renames.get(n) if n in old.definitions else n for n in operands])
        after = computed_by.get((mask, renamed))
        if after is not None and renames.get(before) != after:
            owner.pop(renames.get(before, ""), None)
            renames.pop(owner.get(after, ""), None)
            renames[before], owner[after] = after, before


def _unique_computations(body: Body) -> dict[tuple[str, tuple[str | None, ...]], str]:
    results = [
        ((mask, names[1:]), names[0])
        for mask, names, defined in body.shapes
        if defined and defined == names[:1]
    ]
    seen = Counter(computation for computation, _ in results)
    return {computation: name for computation, name in results if seen[computation] == 1}


def _tell_regions_apart(shapes: list[Shape], prefix: str) -> list[Shape]:
    """Give each redefinition of a name, and the uses that follow it, a name of their own.

    A name whose region is still open cannot be redefined, so what looks like that is a use of it.
    """
    current: dict[str, str] = {}
    live: dict[
        str, int
    ] = {}  # in order of definition, with the indent at which each one's region ends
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
