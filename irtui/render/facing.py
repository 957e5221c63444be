"""Decides which lines of a change stand opposite each other."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap, zip_longest
from typing import NamedTuple

from rapidfuzz import fuzz

from irtui.diff import Diff

# The most pairs of lines in one hunk that are compared to find which belong opposite each other.
_MOST_PAIRS = 2500
_COMPARED_CHARACTERS = 300


class Pair(NamedTuple):
    """The lines that face each other. None faces a line that was only added or removed."""

    left: int | None
    right: int | None


def pairs_in_order(diff: Diff, left: Sequence[int], right: Sequence[int]) -> bool:
    """Whether the lines are simply paired from the top. Otherwise `pairs_of` places them."""
    if diff.facing is not None:
        return False
    can_compare = 0 < len(left) * len(right) <= _MOST_PAIRS
    return len(left) == len(right) or not can_compare or diff.is_lowering


def pairs_of(diff: Diff, left: Sequence[int], right: Sequence[int]) -> list[Pair]:
    """Outside graphs, each line of the shorter side faces the line that is most like it."""
    if diff.facing is not None:
        return _pairs_by_flow(left, right, diff.facing)
    old = [diff.before.lines[line][:_COMPARED_CHARACTERS] for line in left]
    new = [diff.after.lines[line][:_COMPARED_CHARACTERS] for line in right]
    if len(old) < len(new):
        placed = dict(zip(_best_places(old, new), left, strict=True))
        return [Pair(placed.get(place), line) for place, line in enumerate(right)]
    placed = dict(zip(_best_places(new, old), right, strict=True))
    return [Pair(line, placed.get(place)) for place, line in enumerate(left)]


def facing_places(
    left: Sequence[int], right: Sequence[int], facing: Mapping[int, int]
) -> Iterator[tuple[int, int]]:
    """Where in each of the two the lines are that face each other. The places ascend."""
    place_of = {line: place for place, line in enumerate(left)}
    last = -1
    for j, line in enumerate(right):
        if (i := place_of.get(facing.get(line, -1), -1)) > last:
            yield i, j
            last = i


def _pairs_by_flow(
    left: Sequence[int], right: Sequence[int], facing: Mapping[int, int]
) -> list[Pair]:
    """The lines between two that face each other share their rows."""
    pairs: list[Pair] = []
    done_i = done_j = 0
    for i, j in facing_places(left, right, facing):
        pairs += starmap(Pair, zip_longest(left[done_i:i], right[done_j:j]))
        pairs.append(Pair(left[i], right[j]))
        done_i, done_j = i + 1, j + 1
    return [*pairs, *starmap(Pair, zip_longest(left[done_i:], right[done_j:]))]


def _best_places(few: list[str], many: list[str]) -> list[int]:
    """An ascending place in `many` for each of `few`, with the most likeness in total."""
    slack = len(many) - len(few)
    # For the lines so far, the best way to place them that skips at most so many of `many`.
    scores = [0.0] * (slack + 1)
    places: list[tuple[int, ...]] = [()] * (slack + 1)
    for index, line in enumerate(few):
        for skipped in range(slack + 1):
            place = index + skipped
            # Squared, so that one close match counts for more than two poor ones.
            score = scores[skipped] + fuzz.ratio(line, many[place]) ** 2
            if skipped == 0 or score > scores[skipped - 1]:
                scores[skipped], places[skipped] = score, (*places[skipped], place)
            else:
                scores[skipped], places[skipped] = scores[skipped - 1], places[skipped - 1]
    return list(places[-1])
