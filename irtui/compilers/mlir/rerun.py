"""The command that runs one MLIR pass again."""

import re
from pathlib import PurePath
from shlex import quote

from irtui.compilers.interface import Rerun
from irtui.model import Row, Snapshot

_OPTIONS = "Not exact if the pass had options that the recorded command does not show."
_UNDECLARED = "The dump holds one op, so you may have to declare the symbols that it uses."
_FLAG = re.compile(r"[a-z][\w.\-]*")
_FIRST_OP = re.compile(r"^(?P<op>\w+\.\w+) ", re.M)
_SYMBOL = re.compile(r"@[\w.$\-]+")
_LENIENT = "allow-unregistered-dialect"


def plan(row: Row, before: Snapshot, tool: str | None = None) -> Rerun:
    """`tool` is the one that knows the pass, where that is not the one that was recorded."""
    if not _FLAG.fullmatch(row.short_name):
        return Rerun(None, ["There is no command, since the log does not give this pass's flag."])
    recorded = row.unit.invocation.command if row.unit.invocation else ()
    pipeline = row.short_name + _options_of(row.short_name, " ".join(recorded))
    first = _FIRST_OP.search(before.text)
    if first and first["op"] != "builtin.module":
        pipeline = f"{first['op']}({pipeline})"

    words = [f'"${{MLIR_OPT:-{tool or _tool_for(row, recorded)}}}"']
    if any(word.lstrip("-") == _LENIENT for word in recorded):
        words.append(f"--{_LENIENT}")
    words += [
        f"--pass-pipeline={quote(f'builtin.module({pipeline})')}",
        "before.mlir -o rerun.mlir",
    ]
    uses_other_symbols = first and len(set(_SYMBOL.findall(before.text))) > 1
    return Rerun(" ".join(words), [_OPTIONS, _UNDECLARED] if uses_other_symbols else [_OPTIONS])


def _tool_for(row: Row, recorded: tuple[str, ...]) -> str:
    """Never a name that only the capture vouches for."""
    program = PurePath(recorded[0]).name if recorded else ""
    if re.fullmatch(r"mlir-opt(?:-\d+)?", program):
        return program
    return "iree-opt" if program.startswith("iree") or "iree" in row.short_name else "mlir-opt"


def _options_of(flag: str, command: str) -> str:
    """As in `cse,canonicalize{top-down=false}`, if the command gives it the same each time."""
    given = set(re.findall(rf"(?<![\w-]){re.escape(flag)}(\{{[^{{}}]*\}})?(?=[,) ]|$)", command))
    return given.pop() if len(given) == 1 else ""
