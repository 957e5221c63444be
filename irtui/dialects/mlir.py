"""MLIR in any of its dialects, StableHLO and Triton's among them."""

import re
from collections.abc import Iterator

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, String, Text

from irtui.dialects.base import NUMBER, STRING, Dialect, Names, line_start
from irtui.dialects.locations import DEEPEST_STACK
from irtui.model import Location

_VALUE = r"%[\w.$\-]++"
_BLOCK = r"\^[\w.$\-]++"
_BLOCK_COMMENT = re.compile(r"^( *\^.*:) +// (?:pred|\d+ preds|no predecessors).*")


def _parenthesised(depth: int) -> str:
    inner = f"|{_parenthesised(depth - 1)}" if depth else ""
    return rf'\((?:[^"()]+|{STRING}{inner})*+\)'


# A location nested deeper than this stays in sight, which is harmless.
_LOCATION = rf"loc{_parenthesised(6)}"


class MlirLexer(RegexLexer):
    name = "MLIR"
    tokens = {
        "root": [
            (r"\s+", Text),
            (rf"//.*|{_LOCATION}", Comment),
            (r'"\w+\.[\w.]+"(?=\()', Keyword),
            (STRING, String),
            (_VALUE, Name.Variable),
            (_BLOCK, Name.Label),
            (rf"@(?:[\w.$\-]+|{STRING})", Name.Function),
            (r"#[\w.]+|[\w.]+(?= = )", Name.Attribute),
            (r"(?:tensor|memref|vector)<[^<>]*>?|![\w.]+", Keyword.Type),
            (r"(?:[su]?i\d+|b?f\d+\w*|index)\b", Keyword.Type),
            (r"(?:module|func\.func|private|public|attributes)\b", Keyword.Declaration),
            (r"[a-z_]\w*\.[\w.]+|(?:return|call)\b", Keyword),
            (NUMBER, Number),
            (r"\w+|.", Text),
        ]
    }


class MlirLocator:
    REFERENCE = re.compile(r"(?<!=) loc\(.*")
    _PART = re.compile(r'"([^"]+)":(\d+)|(#loc\d*)')

    def __init__(self, text: str) -> None:
        self._aliases = dict(re.findall(r"^(#loc\d*) = (.*)", text, re.M))

    def frames(self, line: str) -> Iterator[Location]:
        # A call site is written callee first, so the order of the text is innermost first.
        pending = self._PART.findall(line.rpartition(" loc(")[2]) if " loc(" in line else []
        for _ in range(4 * DEEPEST_STACK):
            if not pending:
                break
            path, number, alias = pending.pop(0)
            if alias:
                pending[:0] = self._PART.findall(self._aliases.get(alias, ""))
            else:
                yield Location(path, int(number))


def _tidy(line: str) -> str:
    return _BLOCK_COMMENT.sub(r"\1", line)


MLIR = Dialect(
    name="mlir",
    title="MLIR",
    start=re.compile(
        r"[#!][\w.]+ = |module[ {]"  # an alias, or a module
        r'|"?[a-z_]\w*\.\w+"?(?: +(?:\w+ )*@|\(\)| +(?:attributes )?\{)'  # any op with a region
    ),
    magic=(b"ML\xefR",),
    lost_value=re.compile("__elided__"),
    suffix=".mlir",
    lexer=MlirLexer,
    section=line_start(rf" *(?:\w+\.)?func (?:\w+ )*@([\w.$\-]+|{STRING})|\}}"),
    op=re.compile(r' *(?:%[^=]* = )?"?([a-z_]\w*\.[\w.]+|return\b|call\b)'),
    names=Names(
        token=re.compile(rf"({STRING}|{_VALUE}|{_BLOCK})"),
        # A result, a loop variable, an argument, or a block's label.
        definition=re.compile(
            rf"(?<!= ){_VALUE}(?=: |(?::\d+)?(?:, {_VALUE}(?::\d+)?){{0,64}}(?: = |\) (?:=|in) ))"
            rf"|(?:^|(?<=  )){_BLOCK}(?=.*:$)"
        ),
        elided="__elided__",
        reused="%",
    ),
    tidy=_tidy,
    metadata=re.compile(rf"({STRING})| {_LOCATION}"),
    metadata_line=line_start(r"#loc\d* = |#di_\w+ = "),
    alias=re.compile(rf"({STRING}|[#!][A-Za-z_]\w*+(?![.<]))"),
    alias_line=line_start(r"([#!][A-Za-z_]\w*) = (.*)"),
    tensor=re.compile(r"(?:tensor|memref)<(?P<dims>(?:\d+x)+)(?P<dtype>\w+)"),
    locator=MlirLocator,
)
