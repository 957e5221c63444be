"""Relay, the graph IR of TVM 0.19 and older."""

import re

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, String, Text

from irtui.dialects.base import NUMBER, STRING, Dialect, Names, line_start

_VALUE = r"%[\w.]++"


class RelayLexer(RegexLexer):
    name = "Relay"
    tokens = {
        "root": [
            (r"\s+", Text),
            (r"/\*.*?\*/|//.*", Comment),
            (STRING, String),
            (_VALUE, Name.Variable),
            (r"@[\w.]+", Name.Function),
            (r"(?:def|fn|let|if|else|match|type)\b", Keyword.Declaration),
            (r"Tensor\[[^\]]*\]", Keyword.Type),
            (r"[A-Za-z_][\w.]*(?=\()", Keyword),
            (r"\w+(?==)", Name.Attribute),
            (NUMBER + "f?", Number),
            (r"\w+|.", Text),
        ]
    }


RELAY = Dialect(
    name="relay",
    title="Relay",
    lost_value=re.compile(r"\(not hashed\)"),
    suffix=".relay",
    lexer=RelayLexer,
    section=line_start(r"def @([\w.]+)"),
    op=re.compile(r" +(?:(?:let )?%.*? = )?([A-Za-z_][\w.]*)\("),
    names=Names(
        token=re.compile(rf"({STRING}|{_VALUE})"),
        definition=re.compile(rf"{_VALUE}(?= = |: | /\* ty=[^*]*\*/ = )"),
        reused="%",
    ),
    tensor=re.compile(r"Tensor\[\((?P<dims>[\d, ]+)\), (?P<dtype>\w+)"),
    metadata=re.compile(rf"({STRING})| span=\S+(?= \*/)"),
)
