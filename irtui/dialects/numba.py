"""Numba's own IR, as `FunctionIR.dump` prints it."""

import re

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, String, Text

from irtui.dialects.base import NUMBER, Dialect


class NumbaLexer(RegexLexer):
    name = "Numba IR"
    tokens = {
        "root": [
            (r"\s+", Text),
            (r"^label \d+:", Name.Label),
            (r"\[(?:'[^']*'(?:, )?)*\]$", Comment),
            (r"'[^']*'|<[^<>]*>", String),
            (r"(?:call|jump|branch|return|del|raise)\b|[a-z_]+(?=\()", Keyword),
            (r"\w+(?==)", Name.Attribute),
            (NUMBER, Number),
            (r"[$\w][\w.$]*", Name.Variable),
            (r".", Text),
        ]
    }


NUMBA = Dialect(
    name="numba",
    title="Numba IR",
    stage="Numba",
    suffix=".txt",
    lexer=NumbaLexer,
    op=re.compile(r" +(?:\S+ = )?((?:call|jump|branch|return|del|raise)\b|[a-z_]+(?=\())"),
    # Where each variable was defined, and the list of those that the line mentions.
    metadata=re.compile(r"(), [^\s,()]+\.py:\d+(?=\))|(?<! ) ++\[(?:'[^']*'(?:, )?)*\]$"),
)
