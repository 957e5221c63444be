"""Which words differ between two versions of a line."""

import re
from collections.abc import Mapping
from itertools import accumulate

from rapidfuzz.distance import Indel

# The start and the end of each of some runs of characters.
Ranges = tuple[tuple[int, int], ...]

# "%a.1 = f(-2)" has the words "%a.1", " ", "=", " ", "f", "(", "-", "2" and ")".
_NAME_OR_NUMBER = r"[%^$@]?\w[\w.\-]*"
_WORD = re.compile(rf"{_NAME_OR_NUMBER}|\s+|.")
_LONGEST_LINE = 20_000
# Lines with less than this share of their text in common are different lines, not one that changed.
_LIKENESS = 0.4


def changed_words(old: str, new: str, renames: Mapping[str, str]) -> tuple[Ranges, Ranges]:
    """The character ranges to stress on each side. A name that was only renamed is not one."""
    if max(len(old), len(new)) > _LONGEST_LINE:
        return (), ()
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    old_starts, new_starts = _starts(old_words), _starts(new_words)
    renamed = [renames.get(word, word) for word in old_words]
    if renamed != new_words:  # if only names differ, it is those that should be stressed
        old_words = renamed
    left, right = [], []
    shared = 0
    for op in Indel.opcodes(old_words, new_words):
        start, end = old_starts[op.src_start], old_starts[op.src_end]
        if op.tag == "equal":
            shared += _length_without_spaces(old[start:end])
        else:
            left.append((start, end))
            right.append((new_starts[op.dest_start], new_starts[op.dest_end]))
    if shared < _LIKENESS * min(_length_without_spaces(old), _length_without_spaces(new)):
        return (), ()
    return _without_padding(old, left), _without_padding(new, right)


def _starts(words: list[str]) -> list[int]:
    """Where each word starts in its line, and then where the last one ends."""
    return [0, *accumulate(map(len, words))]


def _length_without_spaces(text: str) -> int:
    return len(text) - text.count(" ")


def _without_padding(line: str, ranges: list[tuple[int, int]]) -> Ranges:
    """Indentation and padding follow from other changes, and would only draw the eye away."""
    trimmed = []
    for start, end in ranges:
        part = line[start:end]
        if part.strip():
            trimmed.append((end - len(part.lstrip()), start + len(part.rstrip())))
    return tuple(trimmed)
