"""The command that runs one pass on one input, where the compiler allows that.

A capture may come from a stranger, so all that is taken from it is quoted, and the program to run
is always a compiler's own tool.
"""

import re
import textwrap
from dataclasses import dataclass, field
from shlex import quote

from irtui.dialects.tvmscript import TVMSCRIPT
from irtui.diff import Document
from irtui.model import Kind, Row, Snapshot
from irtui.queries.export.llvm import module_before, pipeline_for
from irtui.queries.names import pass_name
from irtui.store import Capture

_ELIDED = "Not exact: large constants are elided in the dump, so their values are lost."
_OPTIONS = "Not exact if the pass had options that the recorded command does not show."
_TVM_TAKES_ARGUMENTS = re.compile(
    r"Bind(Target|Params)|ThreadSync|Filter|NarrowDataType|VerifyVTCM"
)
_RECORD = '"${IRTUI:-irtui}" record --force -o rerun.irtui'
_LIST = '"${IRTUI:-irtui}" list rerun.irtui'


@dataclass
class Rerun:
    command: str | None = None
    caveats: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)


def plan_rerun(capture: Capture, row: Row, before: Snapshot | None) -> Rerun:
    planner = _PLANNERS.get(row.ir)
    if before is None or row.kind is not Kind.PASS or planner is None or row.lowered_from:
        reason = (
            "its input is unknown" if before is None else f"this {row.kind} cannot be run by itself"
        )
        return Rerun(None, [f"There is no command, since {reason}."])
    rerun = planner(capture, row, before)
    if re.search(r"\{\.\.\.\}|__elided__|<elided |metadata\[", before.text):
        rerun.caveats.append(_ELIDED)
    return rerun


def _llvm(capture: Capture, row: Row, before: Snapshot) -> Rerun:
    pipeline, caveats = pipeline_for(row)
    module, more = module_before(capture, row, before)
    if module is None:
        return Rerun(None, more)
    version = re.match(r"(?:\S*/)?(?:opt|llc|clang(?:\+\+)?)(-\d+) ", capture.title)
    tool = f'"${{OPT:-opt{version[1] if version else ""}}}"'
    command = f"{tool} -S -passes={quote(pipeline)} input.ll -o rerun.ll"
    return Rerun(command, caveats + more, {"input.ll": module})


def _mlir(capture: Capture, row: Row, before: Snapshot) -> Rerun:
    flag = pass_name(row.name)
    if not re.fullmatch(r"[a-z][\w.\-]*", flag):
        return Rerun(None, ["There is no command, since the log does not give this pass's flag."])
    named = re.match(r"(?:\S*/)?(mlir-opt(?:-\d+)?) ", capture.title)
    tool = named[1] if named else "iree-opt" if "iree" in capture.title + flag else "mlir-opt"
    given = set(
        re.findall(rf"(?<![\w-]){re.escape(flag)}(\{{[^{{}}]*\}})?(?=[,) ']|$)", capture.title)
    )
    flag += given.pop() if len(given) == 1 else ""
    leniency = " --allow-unregistered-dialect" * ("allow-unregistered-dialect" in capture.title)
    anchor = re.search(r"^(\w+\.\w+) ", before.text, re.M)
    nested = f"{anchor[1]}({flag})" if anchor and anchor[1] != "builtin.module" else flag
    pipeline = quote(f"builtin.module({nested})")
    command = f'"${{MLIR_OPT:-{tool}}}"{leniency} --pass-pipeline={pipeline}'
    command += " before.mlir -o rerun.mlir"
    caveats = [_OPTIONS]
    if anchor and len(set(re.findall(r"@[\w.$\-]+", before.text))) > 1:
        caveats.append(
            "The dump holds one op, so you may have to declare the symbols that it uses."
        )
    return Rerun(command, caveats)


def _hlo(capture: Capture, row: Row, before: Snapshot) -> Rerun:
    caveat = (
        "Not exact: jaxlib cannot run one pass once. The command converts the input to StableHLO "
        "and back, which renames instructions and resets layouts, and runs every instance."
    )
    return Rerun(f"{_RECORD} --only-pass={quote(row.name)} before.hlo\n{_LIST}", [caveat])


def _tvm(capture: Capture, row: Row, before: Snapshot) -> Rerun:
    if _TVM_TAKES_ARGUMENTS.search(row.name):
        return Rerun(
            None,
            ["There is no command, since this pass takes arguments, which are not recorded."],
        )
    text = before.text
    if "class Module" not in text:  # functions printed one by one name each other without the class
        names = "|".join(s.name for s in Document(text, TVMSCRIPT).sections if s.name) or "$^"
        text = re.sub(
            rf"(?:(?<=call_tir\()|(?<=call_tir_inplace\())({names})\b", r"Module.\1", text
        )
        text = re.sub(rf'(?<![\w."])(?<!def )({names})(?=\()', r"Module.\1", text)
        text = "@I.ir_module\nclass Module:\n" + textwrap.indent(text, "    ")
    caveats = [
        "input.py is TVMScript, which is code: read it before you run one from a stranger.",
        "It fails if the script itself defined the pass, or on late IR that TVM cannot parse.",
    ]
    return Rerun(
        f"{_RECORD} --passes={quote(row.name)} input.py\n{_LIST}", caveats, {"input.py": text}
    )


_PLANNERS = {"llvm": _llvm, "mlir": _mlir, "hlo": _hlo, "tvmscript": _tvm}
