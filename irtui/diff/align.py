"""The longest common subsequence of two sequences, in time that suits very long ones."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain, compress, count
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Indel

T = TypeVar("T")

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
        if _pick(old, match.left) == _pick(new, match.right):
            return match
    number_of = dict(zip(chain(old, new), count())).__getitem__  # equal only for equal items
    return _search_shared(list(map(number_of, old)), list(map(number_of, new)))


def _search_shared(a: list[int], b: list[int]) -> Match:
    """An item that only one side has cannot match, so it is left out of the search."""
    is_shared = (set(a) & set(b)).__contains__
    # Where each item that is left in stood, to translate the result back.
    place_in_a = list(compress(count(), map(is_shared, a)))
    place_in_b = list(compress(count(), map(is_shared, b)))
    a, b = list(filter(is_shared, a)), list(filter(is_shared, b))
    left, right = _search_halves(a, b) if len(a) * len(b) > _HUGE else _search(a, b)
    return Match(_pick(place_in_a, left), _pick(place_in_b, right))


def _pick(items: Sequence[T], indices: list[int]) -> list[T]:
    return [items[index] for index in indices]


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
    count_in_a, count_in_b = Counter(a), Counter(b)
    place_in_b = dict(zip(b, count()))
    middle = range(len(a) // 4, 3 * len(a) // 4)
    unique = [(i, place_in_b[a[i]]) for i in middle if count_in_a[a[i]] == count_in_b[a[i]] == 1]
    # An item that has the same rank on both sides has not moved relative to the others.
    order_in_b = sorted(j for _, j in unique)
    in_order = [(i, j) for rank, (i, j) in enumerate(unique) if bisect_left(order_in_b, j) == rank]
    return in_order[len(in_order) // 2] if in_order else (len(a) // 2, len(b) // 2)
