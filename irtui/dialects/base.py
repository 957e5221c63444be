"""What irtui needs to know about an IR. A dialect is data: patterns, not code paths."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pygments.lexer import Lexer

from irtui.dialects.locations import Locator

# It may run to the end of the line, so that a stray quote cannot make a search quadratic.
STRING = r'"(?:[^"\\\n]+|\\.?)*+"?'
NUMBER = r"-?(?:0x[0-9a-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)"


def line_start(pattern: str) -> re.Pattern[str]:
    """Match the newline before each line that starts with `pattern`.

    `re` finds a literal newline several times faster than it tries `^` at every position.
    """
    return re.compile(rf"\n(?={pattern})")


@dataclass(frozen=True, eq=False)
class Names:
    """How a function names its values and blocks."""

    # One group, which matches a name. It should also match strings whole, so that text inside
    # them is never taken for a name: what no line defines is never renamed.
    token: re.Pattern[str]
    definition: re.Pattern[str]  # each match is a name that the line defines
    header: str | None = None  # on a line that starts with this, every name is defined
    elided: str | None = None  # a line with this text hides its value, so its name identifies it
    reused: str | None = None  # names with this prefix are defined afresh in each region
    implicit: Callable[[Sequence[str]], Iterable[str]] | None = None  # defined by no line


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    suffix: str
    lexer: type[Lexer] | str  # a class, or the alias of one that ships with Pygments
    # From `line_start`: where a function or a table begins. Group 1, if it matches, is its name.
    section: re.Pattern[str] | None = None
    op: re.Pattern[str] | None = None  # group 1 is the line's operation
    names: Names | None = None
    # Drops what the printer derives from other lines, and spells each name in one way.
    tidy: Callable[[str], str] | None = None
    # Debug info and locations: inside a line (strings go in group 1 and stay), and whole lines.
    metadata: re.Pattern[str] | None = None
    metadata_line: re.Pattern[str] | None = None  # from `line_start`
    # Numbered, module-wide definitions. As for `Names.token`; `X = ...` in column 0 defines X.
    alias: re.Pattern[str] | None = None
    alias_line: re.Pattern[str] | None = None  # from `line_start`; groups: alias, definition
    tensor: re.Pattern[str] | None = None  # the type of one; groups `dims` and `dtype`
    locator: type[Locator] | None = None
    title: str = "text"  # as in "to LLVM IR"
    stage: str | None = None  # what its passes are called in a table of times, if not its title
    is_per_function: bool = False  # no dump ever shows a whole module
    # How a file of it starts: as text, after any comments, and in its binary forms.
    start: re.Pattern[str] | None = None
    magic: tuple[bytes, ...] = ()
    callee: re.Pattern[str] | None = None  # group 1 is a function that the line's op stands for
    lost_value: re.Pattern[str] | None = None  # stands for a constant, and has no digest of it
    elide: Callable[[str], str] | None = None  # replaces large constants with digests

    def without_large_constants(self, text: str) -> str:
        return self.elide(text) if self.elide else text

    def without_metadata(self, line: str) -> str:
        return self.metadata.sub(_keep_string, line) if self.metadata else line

    def is_metadata(self, line: str) -> bool:
        return bool(self.metadata_line and self.metadata_line.match(f"\n{line}\n"))

    def result_of(self, line: str) -> str | None:
        """The name that a line gives to its op's result, without a sigil."""
        defined = self.names.definition.findall(line) if self.names else []
        return defined[0].lstrip("%") if defined else None

    def op_of(self, line: str) -> str | None:
        found = self.op.match(line) if self.op else None
        return found[1] if found else None


def _keep_string(found: re.Match[str]) -> str:
    return found[1] or ""
