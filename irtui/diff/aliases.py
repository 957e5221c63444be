"""Renumbering of module-wide definitions, such as `!5`, `#2` and `#map1`.

Two aliases are the same only if both snapshots define them, and define them equally all the way
down. A dump of one function defines none, so there a different number is a change.
"""

import re
from collections import defaultdict
from collections.abc import Hashable

from irtui.diff.document import Document
from irtui.diff.renames import one_to_one

# Definitions are compared to this depth. What differs below it still shows on its own line.
_DEPTH = 24


def with_aliases_of(new: Document, old: Document) -> Document:
    """`old`, line for line, with its aliases renumbered to match `new`."""
    token = old.dialect.alias
    if not token or not new.aliases or not old.aliases or old.aliases == new.aliases:
        return old
    pairs = _pair(token, old.aliases, new.aliases)
    if all(alias == other for alias, other in pairs.items()):
        return old
    rename = one_to_one(pairs).get
    parts = token.split(old.text)
    parts[1::2] = map(rename, parts[1::2], parts[1::2])
    return Document("".join(parts), old.dialect)


def _pair(token: re.Pattern[str], before: dict[str, str], after: dict[str, str]) -> dict[str, str]:
    nodes = [(side, alias) for side, table in enumerate((before, after)) for alias in table]
    index = {node: position for position, node in enumerate(nodes)}
    looks: list[Hashable] = []
    children: list[list[int]] = []
    for side, alias in nodes:
        parts = token.split((before, after)[side][alias])
        children.append([index[side, part] for part in parts[1::2] if (side, part) in index])
        looks.append((alias[0], *(None if (side, part) in index else part for part in parts)))

    # Definitions can be cyclic, so refine classes of look-alikes until none splits.
    classes = _number(looks)
    for _ in range(_DEPTH):
        look_up = classes.__getitem__
        refined = _number(
            [(own, *map(look_up, below)) for own, below in zip(classes, children, strict=True)]
        )
        if refined == classes:
            break
        classes = refined

    # Look-alikes can be distinct (two alias scopes), so they pair in order, one to one.
    members: defaultdict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for (side, alias), group in zip(nodes, classes, strict=True):
        members[group][side].append(alias)
    return {
        old: new for olds, news in members.values() for old, new in zip(olds, news, strict=False)
    }


def _number(items: list[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(item, len(numbers)) for item in items]
