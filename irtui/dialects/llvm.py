"""LLVM IR."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from irtui.dialects.base import Dialect, Names, line_start
from irtui.dialects.constants import elide_ir
from irtui.dialects.locations import DEEPEST_STACK
from irtui.model import Location

_STRING = r'"[^"]*"'  # LLVM escapes a quote as \22
IDENTIFIER = rf"(?:[\w.$\-]++|{_STRING})"
ALIAS = re.compile(rf"({_STRING}|[!#]\d+\b)")
_LABEL = re.compile(rf"({IDENTIFIER}):(?: *;.*)?$|; <label>:(\d+)")
_UNNAMED_ARGUMENT = re.compile(r" %\d+[,)]")

# Types and values are both spelled %x, and may share a name. Only the position tells them apart.
_BEFORE_TYPE = ("alloca ", "load ", "getelementptr ", "inbounds ", "nuw ", "call ", "phi ", " to ")
_NOT_A_TYPE = "".join(rf"(?<!{text}%)" for text in (*_BEFORE_TYPE, " x ", r"\("))
_VALUE = rf"%{_NOT_A_TYPE}{IDENTIFIER}(?!\*| [%@{{]| zeroinitializer| undef| poison)"


class LlvmLocator:
    """Only a dump of the whole module has the tables that give `!dbg` its meaning."""

    REFERENCE = re.compile(r"!dbg !\d+")

    def __init__(self, text: str) -> None:
        self._nodes = dict(
            re.findall(r"\n(!\d+) = (?:distinct )?!DI(?:Loc|Sub|Lex|File)(.*)", text)
        )

    def frames(self, line: str) -> Iterator[Location]:
        found = re.search(r"!dbg (!\d+)", line)
        node = found[1] if found else ""
        for _ in range(DEEPEST_STACK):
            if not (number := self._field(node, "line")).isdigit():
                break
            file = self._field(node, "file") or self._field(self._field(node, "scope"), "file")
            folder, name = (self._field(file, key).strip('"') for key in ("directory", "filename"))
            yield Location(posixpath.join(folder, name), int(number))
            node = self._field(node, "inlinedAt")

    def _field(self, node: str, key: str) -> str:
        found = re.search(rf"\b{key}: ({_STRING}|[^,)]+)", self._nodes.get(node, ""))
        return found[1] if found else ""


def _tidy(line: str) -> str:
    """Spell a label as its uses do, without the comment that lists its predecessors."""
    label = _LABEL.match(line)
    return f"%{label[1] or label[2]}:" if label else line


def _entry_block(lines: Sequence[str]) -> list[str]:
    """An unnamed entry block has no label. It takes the number after the last argument's."""
    for index, line in enumerate(lines[:2]):
        if line.startswith("define ") and "".join(lines[index + 1 : index + 2]).startswith(" "):
            return [f"%{len(_UNNAMED_ARGUMENT.findall(line))}"]
    return []


LLVM = Dialect(
    name="llvm",
    title="LLVM IR",
    stage="LLVM",
    start=re.compile(
        r"source_filename = |target (?:triple|datalayout)|(?:define|declare) "
        r"|[%@$][^ ]+ = (?!\w+\.)"  # but not MLIR's `%0 = arith.constant`
    ),
    magic=(b"BC\xc0\xde", b"\xde\xc0\x17\x0b"),
    elide=elide_ir,
    suffix=".ll",
    lexer="llvm",
    section=re.compile(
        rf"\n(?![ }}])(?:(?:; Function Attrs:.*\n)?(?:define|declare) [^@\n]*@({IDENTIFIER})"
        r"|(?<=\n\n)(?=attributes #|!))"
    ),
    op=re.compile(rf" +(?:%{IDENTIFIER} = )?(?:(?:must|no)?tail )?([a-z]\w*)(?!\w| -?\d+, label)"),
    names=Names(
        token=re.compile(rf"({_VALUE}|{_STRING})"),
        definition=re.compile(rf"%{IDENTIFIER}(?= = (?!type )|:$)"),
        header="define ",
        implicit=_entry_block,
    ),
    tidy=_tidy,
    metadata=re.compile(rf"({_STRING})|,? !(?:dbg|DIAssignID) !\d+"),
    metadata_line=line_start(
        r" +#dbg_| +(?:tail )?call void @llvm\.dbg\.|!\d+ = (?:distinct )?!DI"
    ),
    alias=ALIAS,
    alias_line=line_start(r"(?:attributes )?([!#]\d+) = (.*)"),
    locator=LlvmLocator,
)
