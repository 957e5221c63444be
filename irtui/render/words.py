"""Which words differ between two versions of a line."""

import re
from collections.abc import Mapping
from itertools import accumulate

from rapidfuzz.distance import Indel

Ranges = tuple[tuple[int, int], ...]

_WORD = re.compile(r"[%^$@]?\w[\w.\-]*|\s+|.")
_LONGEST_LINE = 20_000
# Lines with less than this share of their text in common are different lines, not one that changed.
_LIKENESS = 0.4


def changed_words(old: str, new: str, renames: Mapping[str, str]) -> tuple[Ranges, Ranges]:
    """The character ranges to stress on each side. A name that was only renamed is not one."""
    if max(len(old), len(new)) > _LONGEST_LINE:
        return (), ()
    before, after = _WORD.findall(old), _WORD.findall(new)
    renamed = [renames.get(word, word) for word in before]
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (before, after))
    left, right, shared = [], [], 0
    for op in Indel.opcodes(before if renamed == after else renamed, after):
        source = old_at[op.src_start], old_at[op.src_end]
        if op.tag == "equal":
            shared += len(old[slice(*source)].replace(" ", ""))
        else:
            left.append(source)
            right.append((new_at[op.dest_start], new_at[op.dest_end]))
    if shared < _LIKENESS * min(len(old.replace(" ", "")), len(new.replace(" ", ""))):
        return (), ()
    return _stressed(old, left), _stressed(new, right)


def _stressed(line: str, ranges: list[tuple[int, int]]) -> Ranges:
    """Indentation and padding follow from other changes, and would only draw the eye away."""
    parts = ((start, end, line[start:end]) for start, end in ranges)
    return tuple(
        (end - len(part.lstrip()), start + len(part.rstrip()))
        for start, end, part in parts
        if part.strip()
    )
