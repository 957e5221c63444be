"""MLIR spells one op differently in a dump of its own and in a dump of its module.

Alone, it has its aliases written out, and its values and `distinct[N]` are numbered from zero. So
before two dumps are compared, one is put in the words of the other, wherever the two agree.
"""

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple

from irtui.compilers.mlir.reader.tables import LONGEST_ALIAS, Tables
from irtui.dialects.aliases import renumber
from irtui.dialects.base import STRING
from irtui.dialects.mlir import DISTINCT, DISTINCT_TOKEN
from irtui.diff.aliases import partners_by_position
from irtui.diff.document import split_lines

# `#gpu.thread<x>` is printed as `<x>` where its place implies its name, unless it has an alias.
_NAME_BEFORE_BRACKET = re.compile(r"[#!]\w+\.[\w.]+(?=<)")
_BRACKET = re.compile(r"[#!]\w+\.[\w.]+<|<")
_VALUE_TOKEN = re.compile(rf"(?P<token>{STRING}|%[\w.$\-]+)")


class Passage(NamedTuple):
    """Lines of a dump, and the tables that give their aliases a meaning."""

    text: str
    tables: Tables

    def expanded(self, longest: int) -> str:
        # Whether a module is printed with this prefix depends on the op around it.
        return self.tables.expand(self.text, longest).removeprefix("builtin.")


class _Line(NamedTuple):
    expanded: str
    printed: str


def respelled(own: Passage, model: Passage) -> str:
    """What `own` says, with the tables of `model`. It is the text of `model` if they are equal."""
    if own.text == model.text and own.tables.has_aliases_of(model.tables):
        return model.text
    longest = _longest_alias(own, model)
    theirs = model.expanded(longest)
    mine = _with_distinct_like(theirs, own.expanded(longest))
    if mine == theirs or _are_equal(mine, theirs):
        return model.text
    by_shape = defaultdict(list)
    for line in dict.fromkeys(zip(split_lines(theirs), split_lines(model.text), strict=True)):
        by_shape[_shape(line[0])].append(_Line(*line))
    return "".join(f"{_respelled_line(line, by_shape)}\n" for line in split_lines(mine))


def looks_the_same(a: Passage, b: Passage) -> bool:
    """A quick test for two dumps of a whole module. It does not see `distinct[N]`."""
    if a.text == b.text and a.tables.has_aliases_of(b.tables):
        return True
    return _are_equal(DISTINCT.sub("", a.expanded(0)), DISTINCT.sub("", b.expanded(0)))


def shapes_in(passage: Passage) -> set[str]:
    """Its lines, without any name or number that depends on the dump."""
    return set(split_lines(_shape(DISTINCT.sub("", passage.expanded(LONGEST_ALIAS)))))


def dump_around(op: str, tables: Tables, older: Tables) -> str:
    """A whole dump of an op that was respelled from `older` to `tables`."""
    bare = _bare(op)
    written_out = [alias for alias, text in tables.in_full().items() if _bare(text) in bare]
    above = tables.above_for(" ".join([op, *written_out]))
    return above + op + tables.below + tables.resources_for(op, older)


def _longest_alias(*passages: Passage) -> int:
    """Enough to match any that one of them has written out, even without the names in it."""
    written_out = (passage.text for passage in passages if not passage.tables.has_aliases)
    lengths = (max(map(len, text.split("\n"))) for text in written_out)
    return LONGEST_ALIAS + 3 * max(lengths, default=0)


def _with_distinct_like(theirs: str, mine: str) -> str:
    if "distinct[" not in mine:
        return mine
    my_uses, their_uses = DISTINCT.findall(mine), DISTINCT.findall(theirs)
    numbers, taken = dict(zip(my_uses, their_uses, strict=False)), set(their_uses)
    is_in_step = len(numbers) == len(taken) and list(map(numbers.get, my_uses)) == their_uses
    if not is_in_step:
        numbers = partners_by_position(_without_names(theirs), _without_names(mine), DISTINCT_TOKEN)
    spares = (spare for number in count() if (spare := f"distinct[{number}]") not in taken)
    for each in my_uses:
        if each not in numbers:
            numbers[each] = next(spares)
    return renumber(mine, DISTINCT_TOKEN, numbers)


def _are_equal(mine: str, theirs: str) -> bool:
    """But for a one-to-one renaming of values, and for names that only one of them prints."""
    if mine.count("\n") != theirs.count("\n"):
        return False
    my_parts = _VALUE_TOKEN.split(_without_names(mine))
    their_parts = _VALUE_TOKEN.split(_without_names(theirs))
    if my_parts[::2] != their_parts[::2]:
        return False
    pairs = set(zip(my_parts[1::2], their_parts[1::2], strict=True))
    is_one_to_one = len(pairs) == len(set(my_parts[1::2])) == len(set(their_parts[1::2]))
    has_only_renamed_values = all(a == b or a[0] == b[0] == "%" for a, b in pairs)
    return is_one_to_one and has_only_renamed_values and _names_agree(mine, theirs)


def _respelled_line(line: str, by_shape: dict[str, list[_Line]]) -> str:
    # The lines of one shape differ mostly in their values, so the first nearly always does.
    for model in by_shape.get(_shape(line), ()):
        if _names_agree(line, model.expanded):
            values = (token for token in _VALUE_TOKEN.findall(line) if token[0] == "%")
            parts = _VALUE_TOKEN.split(model.printed)
            parts[1::2] = [next(values, part) if part[0] == "%" else part for part in parts[1::2]]
            return "".join(parts)
    return line


def _names_agree(mine: str, theirs: str) -> bool:
    """Whether each `<` has the same name in front, wherever both give it one."""
    if mine == theirs:
        return True
    pairs = set(zip(_BRACKET.findall(mine), _BRACKET.findall(theirs), strict=True))
    return all(a == b or "<" in (a, b) for a, b in pairs)


def _without_names(text: str) -> str:
    return _NAME_BEFORE_BRACKET.sub("", text)


def _bare(text: str) -> str:
    return DISTINCT.sub("", _without_names(text))


def _shape(text: str) -> str:
    parts = _VALUE_TOKEN.split(_without_names(text))
    parts[1::2] = ["%" if token[0] == "%" else token for token in parts[1::2]]
    return "".join(parts)
