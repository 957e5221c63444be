"""LLVM's machine IR, as the code generator prints it between passes."""

import re

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, String, Text

from irtui.dialects.base import NUMBER, STRING, Dialect, Names, line_start

_SLOT_INDEX = re.compile(r"^(?:\d+B)?\t")
_LABEL = re.compile(r"^(?=bb\.\d)")


class MirLexer(RegexLexer):
    name = "Machine IR"
    tokens = {
        "root": [
            (r"^\d+B|[#;].*|:: .*", Comment),
            (r"\s+", Text),
            (STRING, String),
            (r"%?bb\.[\w.\-]+", Name.Label),
            (r"%[\w.\-]+", Name.Variable),
            (r"\$\w+", Name.Builtin),
            (r"[@&][\w.$]+", Name.Function),
            (r"(?<=:)\w+", Keyword.Type),
            (r"[A-Z]\w+", Keyword),
            (NUMBER, Number),
            (r"[a-z][\w\-]*", Name.Attribute),
            (r".", Text),
        ]
    }


def _tidy(line: str) -> str:
    """Drop the slot index, which only numbers the lines, and spell a label as its uses do."""
    return _LABEL.sub("%", _SLOT_INDEX.sub("", line))


MIR = Dialect(
    name="mir",
    title="machine IR",
    stage="code generation",
    is_per_function=True,
    suffix=".mir",
    lexer=MirLexer,
    section=line_start(r"# Machine code for function (.*?): "),
    op=re.compile(r"(?:\d+B)?\t? ++(?:[^=]* = )?(?:[a-z\-]+ )*([A-Z]\w+)"),
    names=Names(
        token=re.compile(rf"({STRING}|%(?:bb\.)?\d+\b)"),
        definition=re.compile(r"^%bb\.\d+|%\d+\b(?=[^=]{0,400} = )"),
    ),
    tidy=_tidy,
    metadata=re.compile(rf"({STRING})|,? debug-location !\d+|; [^\s;]+:\d+(?: @\[ .*)?$"),
    metadata_line=line_start(r"(?:\d+B)?\t? +DBG_"),
)
