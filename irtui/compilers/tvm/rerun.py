"""The command that runs one TVM pass again."""

import re
import textwrap
from shlex import quote

from irtui.compilers.interface import Rerun
from irtui.compilers.rerunning import record_again
from irtui.dialects.tvmscript import TVMSCRIPT
from irtui.diff import Document
from irtui.model import Row, Snapshot

_TAKES_ARGUMENTS = re.compile(r"Bind(Target|Params)|ThreadSync|Filter|NarrowDataType|VerifyVTCM")
_NO_ARGUMENTS = "There is no command, since this pass takes arguments, which are not recorded."
_CAVEATS = (
    "input.py is TVMScript, which is code: read it before you run one from a stranger.",
    "It fails if the script itself defined the pass, or on late IR that TVM cannot parse.",
)


def plan(row: Row, before: Snapshot) -> Rerun:
    if _TAKES_ARGUMENTS.search(row.name):
        return Rerun(None, [_NO_ARGUMENTS])
    module = before.text if "class Module" in before.text else _as_module(before.text)
    command = record_again(f"--passes={quote(row.name)} input.py")
    return Rerun(command, list(_CAVEATS), {"input.py": module})


def _as_module(text: str) -> str:
    """Functions that were printed one by one name each other without the class."""
    for name in filter(None, (section.name for section in Document(text, TVMSCRIPT).sections)):
        as_argument = rf"(?P<call>call_tir(?:_inplace)?\(){name}\b"
        text = re.sub(as_argument, rf"\g<call>Module.{name}", text)
        as_callee = rf'(?<![\w."])(?<!def ){name}\('
        text = re.sub(as_callee, f"Module.{name}(", text)
    return "@I.ir_module\nclass Module:\n" + textwrap.indent(text, "    ")
