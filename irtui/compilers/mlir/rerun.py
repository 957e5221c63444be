"""The command that runs one MLIR pass again."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from shlex import quote

from irtui.compilers.interface import Rerun
from irtui.model import Row, Snapshot
from irtui.store import Capture

_OPTIONS = "Not exact if the pass had options that the recorded command does not show."
_AMBIGUOUS = (
    "Not exact: the recorded command gives this pass as {}, and the log does not say which "
    "options this run had. rerun.sh gives it none, so add the right ones there."
)
_UNDECLARED = "The dump holds one op, so you may have to declare the symbols that it uses."
_FLAG = re.compile(r"[a-z][\w.\-]*")
_FIRST_OP = re.compile(r"^(?P<op>\w+\.\w+) ", re.M)
_SYMBOL = re.compile(r"@[\w.$\-]+")
_LENIENT = "allow-unregistered-dialect"


def plan(row: Row, before: Snapshot, tool: str) -> Rerun:
    """`tool` is the program that knows the pass and its dialects."""
    if not _FLAG.fullmatch(row.short_name):
        return Rerun(None, ["There is no command, since the log does not give this pass's flag."])
    recorded = _recorded_command(row)
    pipeline, caveat = _with_options(row, recorded)
    first = _FIRST_OP.search(before.text)
    if first and first["op"] != "builtin.module":
        pipeline = f"{first['op']}({pipeline})"

    words = [f'"${{MLIR_OPT:-{tool}}}"']
    if any(word.lstrip("-") == _LENIENT for word in recorded):
        words.append(f"--{_LENIENT}")
    words += [
        f"--pass-pipeline={quote(f'builtin.module({pipeline})')}",
        "before.mlir -o rerun.mlir",
    ]
    uses_other_symbols = first and len(set(_SYMBOL.findall(before.text))) > 1
    return Rerun(" ".join(words), [caveat, _UNDECLARED] if uses_other_symbols else [caveat])


def tool_for(capture: Capture, row: Row) -> str:
    """The same for every row of an invocation. Never a name that only the capture vouches for."""
    recorded = _recorded_command(row)
    program = PurePath(recorded[0]).name if recorded else ""
    if re.fullmatch(r"mlir-opt(?:-\d+)?", program):
        return program
    # A log has no command. MLIR's own passes need IREE's tool too, if they ran among IREE's.
    siblings = (other for other in capture.rows() if other.unit.invocation is row.unit.invocation)
    if program.startswith("iree") or any("iree" in other.short_name for other in siblings):
        return "iree-opt"
    return "mlir-opt"


def _recorded_command(row: Row) -> tuple[str, ...]:
    return row.unit.invocation.command if row.unit.invocation else ()


def _with_options(row: Row, command: tuple[str, ...]) -> tuple[str, str]:
    """The pass as a pipeline spells it, and the caveat about its options."""
    flag = row.short_name
    spellings = list(dict.fromkeys(_spellings(flag, command)))
    if all(spelling == flag for spelling in spellings):
        return flag, _OPTIONS
    # A pass that runs others, as the inliner does, gives them options of its own choosing.
    if len(spellings) > 1 or row.pipeline:
        return flag, _AMBIGUOUS.format(" and as ".join(spellings))
    return spellings[0], _OPTIONS


def _spellings(flag: str, command: tuple[str, ...]) -> Iterator[str]:
    """Each use of the pass in the command, as `flag` or as `flag{options}`."""
    for word in command[1:]:
        name, _, options = word.partition("=")
        if name in (f"-{flag}", f"--{flag}"):  # --canonicalize=top-down=false
            yield f"{flag}{{{options}}}" if options else flag
            continue
        for found in _FLAG.finditer(word):  # func.func(cse,canonicalize{top-down=false})
            if found[0] == flag:
                yield flag + _leading_braces(word[found.end() :].lstrip())


def _leading_braces(text: str) -> str:
    """The `{...}` that the text starts with, if any. Options may hold braces of their own."""
    if not text.startswith("{"):
        return ""
    depth = 0
    for index, character in enumerate(text):
        if character == "{":
            depth += 1
        elif character == "}":
            depth -= 1
        if depth == 0:
            return text[: index + 1]
    return ""
