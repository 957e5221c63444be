"""Records a command: a compiler from a second compile, and anything else through the probes."""

import os
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from irtui.recording.builder import CaptureBuilder
from irtui.recording.job import Launch, Options, Program, Wait
from irtui.recording.scripts import probed_program
from irtui.recording.second_compile import SecondCompile
from irtui.recording.tools import Tool, is_named_like_a_compiler, recognise
from irtui.recording.tools.plan import Plan, refuse_piped_response_files

_NOT_A_COMPILER = (
    "{} is not a compiler that irtui knows, so it was run once, as it is. If it wraps one, record "
    "the command that it runs."
)


def command_job(command: Sequence[str], options: Options) -> Program:
    inputs = [Path(word) for word in command[1:] if os.path.isfile(word)]  # noqa: PTH113
    title, stem = shlex.join(command), inputs[0].stem if inputs else Path(command[0]).name
    tool = recognise(command[0])
    if tool is None:
        hint = _NOT_A_COMPILER.format(command[0]) if is_named_like_a_compiler(command[0]) else None
        return probed_program(title, stem, command, options, hint)
    if options.llvm_limit is not None:
        command = [*command, *tool.limit_flags(options.llvm_limit)]
    return Program(title, stem, command, partial(_prepare, tool, command, options))


def _prepare(tool: Tool, command: Sequence[str], options: Options, folder: Path) -> Launch:
    refuse_piped_response_files(command)
    plan = Plan(folder)
    tool.plan(plan, command, options)
    name = Path(command[0]).name

    def follow(builder: CaptureBuilder, wait: Wait) -> str:
        SecondCompile(name, plan, options, builder, wait).record()
        ended = wait(None)
        return f"{name} ran no pass" + (f", and {ended.ending}" if ended and ended.code else "")

    return Launch(command, os.environ, follow, plan.copied_inputs)
