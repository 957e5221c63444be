"""Paints the lines of a diff: syntax, the tint of a change, changed words and search matches."""

import re
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from rich.segment import Segment

from irtui.dialects import Dialect
from irtui.diff import Document
from irtui.render.layout import Layout, ScreenRow
from irtui.render.palette import Palette, role_of
from irtui.render.words import Ranges, changed_words
from irtui.terminal import printable

# Lexing starts at the start of a line only while that is this near to what is shown.
_LEXED_AHEAD = 2000


class Line(NamedTuple):
    """One side of a screen row."""

    number: int  # from 1
    sign: str  # "+", "-", "~" for moved, or " "
    text: str
    dialect: Dialect
    words: Ranges = ()


def lines_of(layout: Layout, row: ScreenRow) -> tuple[Line | None, Line | None]:
    diff, block = layout.diff, row.block
    is_change = block.changed and not diff.is_lowering

    def text(document: Document, index: int) -> str:
        line = document.lines[index]
        return printable(
            line if diff.metadata else document.dialect.without_metadata(line)
        ).expandtabs(4)

    words: tuple[Ranges, Ranges] = ((), ())
    i, j = layout.partner(row) if is_change else (None, None)
    if i is not None and j is not None and i not in diff.moved_left and j not in diff.moved_right:
        words = changed_words(
            text(diff.before, i), text(diff.after, j), diff.spans[block.span].renames
        )

    def line(
        document: Document, index: int | None, sign: str, moved: dict[int, int]
    ) -> Line | None:
        if index is None:
            return None
        mark = " " if not is_change else "~" if index in moved else sign
        return Line(index + 1, mark, text(document, index), document.dialect, words[sign == "+"])

    return (
        line(diff.before, row.left, "-", diff.moved_left),
        line(diff.after, row.right, "+", diff.moved_right),
    )


def paint(
    line: Line, start: int, end: int, palette: Palette, search: re.Pattern[str] | None = None
) -> list[Segment]:
    """The characters from `start` to `end`."""
    lexed_from = start if start > _LEXED_AHEAD else 0
    # Lexing a little past the end lets a token that is cut there keep its colour.
    source = line.text[lexed_from : (end // 256 + 2) * 256]
    shown = line.text[start:end]
    roles = _syntax(line.dialect, source)[start - lexed_from : end - lexed_from]
    marks = [""] * len(shown)
    matches = (
        [(m.start() + lexed_from, m.end() + lexed_from) for m in search.finditer(source)]
        if search
        else []
    )
    for mark, ranges in ((f"{line.sign}word", line.words), ("match", matches)):
        for first, last in ranges:
            first, last = max(first - start, 0), min(last - start, len(shown))
            if first < last:
                marks[first:last] = [mark] * (last - first)

    segments, position = [], 0
    for (role, mark), group in groupby(zip(roles, marks, strict=False)):
        length = len(list(group))
        segments.append(
            Segment(shown[position : position + length], palette(role, f"{line.sign}line", mark))
        )
        position += length
    return segments


@lru_cache(maxsize=2048)
def _syntax(dialect: Dialect, text: str) -> list[str]:
    """The role of each character. A space takes that of its neighbour, which saves escape codes."""
    roles: list[str] = []
    for _, token, value in _lexer(dialect).get_tokens_unprocessed(text + "\n"):
        roles += [roles[-1] if roles and value.isspace() else role_of(token)] * len(value)
    return roles


@cache
def _lexer(dialect: Dialect) -> Lexer:
    return get_lexer_by_name(dialect.lexer) if isinstance(dialect.lexer, str) else dialect.lexer()
