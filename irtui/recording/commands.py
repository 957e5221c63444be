"""Records a command: a compiler from a second compile, and anything else through the probes."""

import os
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from irtui.compilers.interface import Compiler, Tool
from irtui.compilers.options import Options
from irtui.compilers.plan import Plan, refuse_piped_response_files
from irtui.model import Invocation
from irtui.recording.builder import CaptureBuilder, Title
from irtui.recording.job import Launch, Program, Watched
from irtui.recording.scripts import probed_program
from irtui.recording.second_compile import SecondCompile
from irtui.recording.tools import named_like, recognise

_NOT_A_COMPILER = (
    "{} is not a compiler that irtui knows, so it was run once, as it is. If it wraps one, record "
    "the command that it runs."
)


def command_job(command: Sequence[str], options: Options) -> Program:
    inputs = [Path(word) for word in command[1:] if os.path.isfile(word)]  # noqa: PTH113
    stem = inputs[0].stem if inputs else Path(command[0]).name
    typed, known = shlex.join(command), recognise(command[0])
    if known is None:
        hint = _NOT_A_COMPILER.format(command[0]) if named_like(command[0]) else None
        return probed_program(Title(typed, shlex.quote(command[0])), stem, command, options, hint)
    compiler, tool = known
    if tool.hold_back and compiler.name in options.held_back:
        command = [*command, *tool.hold_back(options.held_back[compiler.name])]
    prepare = partial(_prepare, compiler, tool, command, options)
    return Program(Title(typed, typed), stem, command, prepare)


def _prepare(
    compiler: Compiler, tool: Tool, command: Sequence[str], options: Options, folder: Path
) -> Launch:
    refuse_piped_response_files(command)
    plan = Plan(folder)
    tool.plan(plan, command, options)

    def follow(builder: CaptureBuilder, target: Watched) -> str:
        here = str(Path.cwd())
        invocation = Invocation(compiler.name, plan.version, tuple(command), here, target.pid)
        ended = SecondCompile(compiler, invocation, plan, options, builder, target).record()
        failure = f", and {ended.ending}" if ended.code else ""
        return f"{Path(command[0]).name} ran no pass{failure}"

    return Launch(command, os.environ, follow, plan.copied_inputs)
