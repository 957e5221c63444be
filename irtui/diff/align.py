"""The longest common subsequence of two sequences, in time that suits very long ones."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain, compress, count
from typing import NamedTuple

from rapidfuzz.distance import Indel

# Below this many cells (n x m), shrinking the problem costs more than solving it.
_SMALL = 4_000_000
# Above this many, the exact quadratic search takes over a third of a second, so it is cut in two.
_HUGE = 10_000_000_000


class Match(NamedTuple):
    """`old[left[k]] == new[right[k]]` for each k. Both lists ascend."""

    left: list[int]
    right: list[int]


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Match:
    if len(old) * len(new) <= _SMALL:
        match = _search(old, new)
        # rapidfuzz compares hashes, which could collide.
        if list(map(old.__getitem__, match.left)) == list(map(new.__getitem__, match.right)):
            return match
    number = dict(zip(chain(old, new), count())).__getitem__
    return _search_shared(list(map(number, old)), list(map(number, new)))


def _search_shared(a: list[int], b: list[int]) -> Match:
    """An item that only one side has cannot match, so it is left out of the search."""
    shared = (set(a) & set(b)).__contains__
    kept_a, kept_b = (list(compress(count(), map(shared, side))) for side in (a, b))
    a, b = list(filter(shared, a)), list(filter(shared, b))
    left, right = _search_halves(a, b) if len(a) * len(b) > _HUGE else _search(a, b)
    return Match(list(map(kept_a.__getitem__, left)), list(map(kept_b.__getitem__, right)))


def _search_halves(a: list[int], b: list[int]) -> Match:
    i, j = _cut(a, b)
    head, tail = _search_shared(a[:i], b[:j]), _search_shared(a[i:], b[j:])
    head.left.extend(index + i for index in tail.left)
    head.right.extend(index + j for index in tail.right)
    return head


def _search(a: Sequence[Hashable], b: Sequence[Hashable]) -> Match:
    left: list[int] = []
    right: list[int] = []
    for tag, i, i_end, j, j_end in Indel.opcodes(a, b).as_list():
        if tag == "equal":
            left += range(i, i_end)
            right += range(j, j_end)
    return Match(left, right)


def _cut(a: Sequence[Hashable], b: Sequence[Hashable]) -> tuple[int, int]:
    """A point near the middle that a good alignment is likely to pass through."""
    in_a, in_b, position = Counter(a), Counter(b), dict(zip(b, count()))
    middle = range(len(a) // 4, 3 * len(a) // 4)
    unique = [(i, position[a[i]]) for i in middle if in_a[a[i]] == in_b[a[i]] == 1]
    # An item that has the same rank on both sides has not moved relative to the others.
    ranks = sorted(j for _, j in unique)
    in_order = [point for k, point in enumerate(unique) if bisect_left(ranks, point[1]) == k]
    return in_order[len(in_order) // 2] if in_order else (len(a) // 2, len(b) // 2)
