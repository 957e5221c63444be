"""Renumbers aliases: module-wide definitions such as `!5`, `#2` and `#map1`.

A printer numbers them afresh in each dump, so one edit can shift them all. Before two dumps are
compared, each alias of the old one is given the number of its partner in the new one.

There are two ways to find partners. By definition is exact, and needs dumps that hold the
definitions. By position needs none, but takes on trust that the two dumps show the same code.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from itertools import compress
from operator import ne

from irtui.dialects.aliases import is_string, renumber, without_numbers
from irtui.diff.align import align
from irtui.diff.document import Document
from irtui.diff.renames import one_to_one

# Definitions are compared to this depth. What differs below it still shows on its own line.
_DEPTH = 24
_VALUE = re.compile(r"%[\w.]+")


def with_aliases_of(new: Document, old: Document) -> Document:
    """`old`, line for line, with its aliases renumbered by definition to match `new`."""
    token = old.dialect.alias
    old = _with_identities_of(new, old)
    if not token or not new.aliases or not old.aliases or old.aliases == new.aliases:
        return old
    partners = partners_by_definition(new.aliases, old.aliases, token)
    if all(alias == partner for alias, partner in partners.items()):
        return old
    return Document(renumber(old.text, token, one_to_one(partners)), old.dialect)


def numbered_like(new: str, old: str, token: re.Pattern[str] | None) -> str:
    """The function `old`, with its aliases renumbered by position to match `new`."""
    if old == new or token is None:
        return old
    partners = partners_by_position(new, old, token)
    # An alias without a partner must not keep a number that was just given to another. It takes
    # the one which that gave up.
    givers = {number: alias for alias, number in partners.items()}
    spares = {}
    for number in givers.keys() - partners.keys():
        spares[number] = number
        while spares[number] in givers:
            spares[number] = givers[spares[number]]
    return renumber(old, token, spares | partners)


def is_renumbering(old: str, new: str, token: re.Pattern[str]) -> bool:
    """Whether `new` is `old` with other numbers for its aliases, one for one."""
    if old == new:
        return True
    if old.count("\n") != new.count("\n"):
        return False
    old_parts, new_parts = token.split(old), token.split(new)
    if old_parts[::2] != new_parts[::2]:
        return False
    pairs = set(zip(old_parts[1::2], new_parts[1::2], strict=True))
    is_one_to_one = len(pairs) == len(set(old_parts[1::2])) == len(set(new_parts[1::2]))
    return is_one_to_one and all(a == b or (a[0] == b[0] and not is_string(a)) for a, b in pairs)


def differs_only_in_numbering(old: str, new: str, token: re.Pattern[str]) -> bool:
    """A quicker and looser test than `is_renumbering`: it reads only the lines that differ."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    if len(old_lines) != len(new_lines):
        return False
    differs = list(map(ne, old_lines, new_lines))
    old_rest, new_rest = ("\n".join(compress(lines, differs)) for lines in (old_lines, new_lines))
    return without_numbers(old_rest, token) == without_numbers(new_rest, token)


def partners_by_definition(
    new: Mapping[str, str], old: Mapping[str, str], token: re.Pattern[str]
) -> dict[str, str]:
    """For the aliases in the table `old`, those in `new` that are equal all the way down."""
    # Each alias of either table is a node, and the aliases that it uses are its children.
    looks: list[Hashable] = []
    children: list[list[int]] = []
    for table in (old, new):
        node_of = {alias: node for node, alias in enumerate(table, start=len(looks))}
        for alias, definition in table.items():
            parts = token.split(definition)
            children.append([node_of[part] for part in parts[1::2] if part in node_of])
            sigil = alias[0]
            looks.append((sigil, *(None if part in node_of else part for part in parts)))
    classes = _classes_of_equals(looks, children)

    # Equal definitions can be distinct (two alias scopes), so they pair in order, one to one.
    old_members = _members(old, classes[: len(old)])
    new_members = _members(new, classes[len(old) :])
    return {
        alias: partner
        for group, aliases in old_members.items()
        for alias, partner in zip(aliases, new_members[group], strict=False)
    }


def partners_by_position(new: str, old: str, token: re.Pattern[str]) -> dict[str, str]:
    """For the aliases used in `old`, those that most often stand in the same places in `new`."""
    return elect_partners(_count_pairs(new, old, token))


def elect_partners(votes: Counter[tuple[str, str]]) -> dict[str, str]:
    """A one-to-one map from old aliases to new, which takes the most frequent pairs first."""
    partners: dict[str, str] = {}
    taken: set[str] = set()
    for (alias, other), _ in votes.most_common():
        is_same_sort = alias[0] == other[0] and not is_string(alias)
        if is_same_sort and alias not in partners and other not in taken:
            partners[alias] = other
            taken.add(other)
    return partners


def _with_identities_of(new: Document, old: Document) -> Document:
    """Identities pair up by where they are used, which may be in the definition of an alias."""
    identity, alias = old.dialect.identity, old.dialect.alias
    if not identity or not alias or identity.findall(old.text) in ([], identity.findall(new.text)):
        return old
    token = re.compile(f"{alias.pattern.removesuffix(')')}|{identity.pattern})")
    partners = partners_by_position(_without_table(new), _without_table(old), token)
    taken, pending = set(partners.values()), list(partners.items())
    while pending:
        own, other = pending.pop()
        own_parts = token.split(old.aliases.get(own, ""))
        other_parts = token.split(new.aliases.get(other, ""))
        if own_parts[::2] != other_parts[::2]:
            continue
        for pair in zip(own_parts[1::2], other_parts[1::2], strict=True):
            if pair[0] not in partners and pair[1] not in taken:
                partners[pair[0]] = pair[1]
                taken.add(pair[1])
                pending.append(pair)
    numbers = {own: other for own, other in partners.items() if identity.fullmatch(own)}
    return Document(renumber(old.text, token, one_to_one(numbers)), old.dialect)


def _without_table(document: Document) -> str:
    table = document.aliases
    return "\n".join(line for line in document.lines if line.partition(" = ")[0] not in table)


def _classes_of_equals(looks: list[Hashable], children: list[list[int]]) -> list[int]:
    """Definitions can be cyclic, so start from look-alikes, and split classes until none splits."""
    classes = _number(looks)
    for _ in range(_DEPTH):
        class_of = classes.__getitem__
        refined = _number(
            [(own, *map(class_of, below)) for own, below in zip(classes, children, strict=True)]
        )
        if refined == classes:
            break
        classes = refined
    return classes


def _number(items: list[Hashable]) -> list[int]:
    """A number for each item, which equal items share."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(item, len(numbers)) for item in items]


def _members(table: Mapping[str, str], classes: list[int]) -> defaultdict[int, list[str]]:
    members: defaultdict[int, list[str]] = defaultdict(list)
    for alias, group in zip(table, classes, strict=True):
        members[group].append(alias)
    return members


def _count_pairs(new: str, old: str, token: re.Pattern[str]) -> Counter[tuple[str, str]]:
    """How often each match in `old` stands where each match in `new` does."""
    old_parts, new_parts = token.split(old), token.split(new)
    if old_parts[::2] == new_parts[::2]:
        return Counter(zip(old_parts[1::2], new_parts[1::2], strict=True))
    old_lines = [token.split(line) for line in old.split("\n")]
    new_lines = [token.split(line) for line in new.split("\n")]
    aligned = align(list(map(_shape, old_lines)), list(map(_shape, new_lines)))
    return Counter(
        pair
        for i, j in zip(*aligned, strict=True)
        for pair in zip(old_lines[i][1::2], new_lines[j][1::2], strict=True)
    )


def _shape(parts: list[str]) -> tuple[str, ...]:
    """A split line without its aliases, or the names of its values."""
    return tuple(_VALUE.sub("%", text) for text in parts[::2])
