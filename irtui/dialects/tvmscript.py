"""TVMScript, for Relax and TIR. Its names are stored in the IR, so none counts as renumbering."""

import re

from irtui.dialects.base import Dialect

TVMSCRIPT = Dialect(
    name="tvmscript",
    title="TVMScript",
    stage="Relax and TIR",
    start=re.compile(
        r'(?:"""[^"]*"""\s+)?(?:(?:from|import) .*\s+)*'  # a docstring, and imports
        r"@(?:I|T|R|tvm\.script)\.(?:ir_module|prim_func|function)"
    ),
    lost_value=re.compile(r"\(not hashed\)"),
    suffix=".py",
    lexer="python",
    section=re.compile(r"\n *@[RT]\..*\n *def (\w+)"),
    op=re.compile(r" ++(?:[^=(]* = |with |for [^(]* in )?((?:[RT]|cls)\.[\w.]+)\("),
    tensor=re.compile(
        r"(?:Tensor|[Bb]uffer)\(\((?P<dims>(?:T\.int64\(\d+\)|[\d, ])++)\), "
        r'(?:dtype=)?"(?P<dtype>\w+)'
    ),
)
