"""Aligns two dumps of a function that use aliases, such as `!5`, and do not define them.

All that can be known then is where each alias stands. So lines are aligned with their numbers left
out, and a pair of lines is kept only if it fits a one-to-one map from old numbers to new.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, partial
from itertools import chain, compress
from operator import ne

from irtui.dialects import Dialect
from irtui.dialects.aliases import aliases_in, renumber, without_numbers
from irtui.diff.aliases import elect_partners
from irtui.diff.bodies import Alignment, align_bodies
from irtui.diff.document import Document
from irtui.diff.lines import Memo


def lack_definitions(old: Document, new: Document) -> bool:
    return new.dialect.omits_definitions and not (old.aliases and new.aliases)


def hides_a_change(old: Document, new: Document) -> bool:
    """For two dumps that count as equal: whether their numbers show that a definition changed."""
    token = new.dialect.alias
    if token is None or not lack_definitions(old, new):
        return False
    return aliases_in(old.text, token) != aliases_in(new.text, token)


def align_renumbered(
    old: list[str], new: list[str], dialect: Dialect, has_moved: bool
) -> Alignment:
    assert dialect.alias
    unnumbered = _unnumbered(dialect.alias).__getitem__
    aliases_of = _aliases(dialect.alias).__getitem__
    loose = align_bodies(
        list(map(unnumbered, old)), list(map(unnumbered, new)), dialect.names, has_moved
    )
    left = loose.match.left + [i for i, _ in loose.moves]
    right = loose.match.right + [j for _, j in loose.moves]
    old_lines, new_lines = list(map(old.__getitem__, left)), list(map(new.__getitem__, right))
    unequal = compress(zip(old_lines, new_lines, strict=True), map(ne, old_lines, new_lines))
    if all(aliases_of(before) == aliases_of(after) for before, after in unequal):
        return loose

    old_aliases, new_aliases = list(map(aliases_of, old_lines)), list(map(aliases_of, new_lines))
    votes = Counter(zip(chain(*old_aliases), chain(*new_aliases), strict=True))
    if len(elect_partners(votes)) == len(votes):  # every pair fits
        return loose

    # Lines that differ only in their numbers may have been paired wrongly, so the others decide.
    look_alikes = Counter(map(unnumbered, old)) | Counter(map(unnumbered, new))
    for i, before, after in zip(left, old_aliases, new_aliases, strict=True):
        if before and look_alikes[unnumbered(old[i])] == 1:
            votes.update(dict.fromkeys(zip(before, after, strict=True), len(old)))
    # An alias without a partner must not pass for any of the new ones.
    numbers = {alias: f"{alias}'" for line in old for alias in aliases_of(line)}
    numbers |= elect_partners(votes)
    respelled = [
        renumber(line, dialect.alias, numbers) if aliases_of(line) else line for line in old
    ]
    alignments = (align_bodies(lines, new, dialect.names, has_moved) for lines in (old, respelled))
    return max(alignments, key=lambda alignment: alignment.agreement)


@cache
def _unnumbered(token: re.Pattern[str]) -> Mapping[str, str]:
    return Memo(partial(without_numbers, token=token))


@cache
def _aliases(token: re.Pattern[str]) -> Mapping[str, tuple[str, ...]]:
    return Memo(partial(aliases_in, token=token))
