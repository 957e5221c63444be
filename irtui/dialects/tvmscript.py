"""TVMScript, for Relax and TIR. Its names are stored in the IR, so none counts as renumbering."""

import re

from irtui.dialects.base import Dialect

TVMSCRIPT = Dialect(
    name="tvmscript",
    suffix=".py",
    lexer="python",
    section=re.compile(r"\n *@[RT]\..*\n *def (\w+)"),
    op=re.compile(r" ++(?:[^=(]* = |with |for [^(]* in )?((?:[RT]|cls)\.[\w.]+)\("),
    tensor=re.compile(
        r"(?:Tensor|[Bb]uffer)\(\((?P<dims>(?:T\.int64\(\d+\)|[\d, ])++)\), "
        r'(?:dtype=)?"(?P<dtype>\w+)'
    ),
)
