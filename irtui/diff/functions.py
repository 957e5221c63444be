"""Decides which function of one snapshot is which function of the next."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from irtui.dialects import Dialect
from irtui.diff.align import align
from irtui.diff.document import Document, Section, split_lines
from irtui.diff.lines import keys_of, shapes_of

# The most pairs of leftover functions that are compared with each other for likeness.
_MOST_CANDIDATES = 10_000
# The share of lines that two functions with different names must have in common to pair up.
_LIKENESS = 0.5


class Pairing(NamedTuple):
    old: Section | None
    new: Section | None
    moved: bool = False


def pair_functions(old: Document, new: Document) -> Iterator[Pairing]:
    """Pair by name, then by content. Yields in the new order, with removals where they stood."""
    old_labels, new_labels = _labels(old), _labels(new)
    if old_labels == new_labels:
        yield from map(Pairing, old.sections, new.sections)
        return
    position = {label: index for index, label in enumerate(old_labels)}
    source = {j: position[label] for j, label in enumerate(new_labels) if label in position}
    source |= _pair_by_content(
        {i: old.sections[i] for i in sorted(set(position.values()) - set(source.values()))},
        {j: section for j, section in enumerate(new.sections) if j not in source},
        old.dialect,
    )
    kept = set(source.values())
    removed = deque(i for i in range(len(old_labels)) if i not in kept)
    sources = [source.get(j) for j in range(len(new_labels))]
    in_order = set(align(range(len(old_labels)), sources).left)
    for section, i in zip(new.sections, sources, strict=True):
        if i is None:
            yield Pairing(None, section)
            continue
        while i in in_order and removed and removed[0] < i:
            yield Pairing(old.sections[removed.popleft()], None)
        yield Pairing(old.sections[i], section, moved=i not in in_order)
    yield from (Pairing(old.sections[i], None) for i in removed)


def _labels(document: Document) -> list[tuple[str, int]]:
    """A unique label for each section: its name, and how many of that name came before."""
    seen: dict[str, int] = {}
    labels = []
    for section in document.sections:
        label = section.label
        seen[label] = seen.get(label, 0) + 1
        labels.append((label, seen[label]))
    return labels


def _pair_by_content(
    old: dict[int, Section], new: dict[int, Section], dialect: Dialect
) -> dict[int, int]:
    if not old or not new:
        return {}
    before = {i: _content(section, dialect) for i, section in old.items() if section.name}
    after = {j: _content(section, dialect) for j, section in new.items() if section.name}

    twins: defaultdict[tuple[str, ...], deque[int]] = defaultdict(deque)
    for i, content in before.items():
        twins[content].append(i)
    source = {
        j: twins[content].popleft() for j, content in after.items() if content and twins[content]
    }

    paired = set(source.values())
    lost = {i: Counter(content) for i, content in before.items() if content and i not in paired}
    found = {j: Counter(content) for j, content in after.items() if content and j not in source}
    if len(lost) * len(found) <= _MOST_CANDIDATES:
        likeness = [
            (2 * (a & b).total() / (a.total() + b.total()), -i, -j)
            for i, a in lost.items()
            for j, b in found.items()
        ]
        for score, i, j in sorted(likeness, reverse=True):
            if score >= _LIKENESS and -i not in paired and -j not in source:
                source[-j] = -i
                paired.add(-i)
    return source


def _content(section: Section, dialect: Dialect) -> tuple[str, ...]:
    """The indented lines of a function, without its own name or those of its values."""
    body = (line for line in split_lines(section.text)[1:] if line[:1].isspace())
    keys = filter(None, map(keys_of(dialect, False).__getitem__, body))
    if not dialect.names:
        return tuple(keys)
    return tuple(shape.mask for shape in map(shapes_of(dialect.names).__getitem__, keys))
