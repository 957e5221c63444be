"""A snapshot cut into functions, so that equal ones are skipped without being read."""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from irtui.dialects import Dialect


class Section(NamedTuple):
    """A function, or (without a name) the text before or after the functions."""

    name: str
    first: int  # the index of its first line
    length: int
    text: str

    @property
    def label(self) -> str:
        """Its name, or for other text what it starts with, which tells one table from the next."""
        return self.name or (f"after {self.text[0]}" if self.first else "")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and the like inside their line."""
    return text.removesuffix("\n").split("\n") if text else []


class Document:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text = text
        self.dialect = dialect

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def sections(self) -> list[Section]:
        text, pattern = self.text, self.dialect.section
        # With a newline in front, each match starts at the offset of its own line in `text`.
        starts = [(m.start(), m[1] or "") for m in pattern.finditer("\n" + text)] if pattern else []
        sections = []
        first = 0
        for (start, name), (end, _) in zip(
            [(0, ""), *starts], [*starts, (len(text), "")], strict=True
        ):
            if body := text[start:end]:
                length = body.count("\n") + (body[-1] != "\n")
                sections.append(Section(name, first, length, body))
                first += length
        return sections

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The definition of each module-wide alias, such as `!5`."""
        table = self.dialect.alias_line
        return dict(table.findall("\n" + self.text)) if table else {}

    def function_at(self, line: int) -> str:
        """The name of the function that holds a line, or "" outside any."""
        index = bisect_right(self.sections, line, key=lambda section: section.first)
        return self.sections[index - 1].name if index else ""
