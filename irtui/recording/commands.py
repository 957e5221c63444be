"""Records a command: a compiler by its own flags, and anything else through the probes."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from irtui.readers.pass_log import PassLog
from irtui.readers.times import read_mlir_report, read_trace
from irtui.recording.builder import CaptureBuilder
from irtui.recording.job import Job, Options, Outcome
from irtui.recording.process import run_target
from irtui.recording.scripts import run_probed
from irtui.recording.source_lines import SourceLines
from irtui.recording.tail import Tail
from irtui.recording.tools import Plan, plan_for


def command_job(command: Sequence[str], options: Options) -> Job:
    inputs = [Path(word) for word in command[1:] if os.path.isfile(word)]  # noqa: PTH113
    stem = inputs[0].stem if inputs else Path(command[0]).name
    plan = plan_for(command, options)
    run = partial(_run_compiler, command, plan) if plan else partial(run_probed, command)
    return Job(shlex.join(command), stem, partial(run, options))


def _run_compiler(
    command: Sequence[str], plan: Plan, options: Options, builder: CaptureBuilder
) -> Outcome:
    builder.source_lines = SourceLines()
    for warning in plan.warnings:
        builder.warn(warning)
    for note in plan.notes:
        builder.note(note)
    tool = Path(command[0]).name
    log = PassLog(
        builder, tool, forward=builder.progress.forward, forward_remarks=plan.shows_remarks
    )
    with TemporaryDirectory(prefix="irtui-") as name:
        folder = Path(name)
        report = _time_a_run(command, plan, folder, builder) if options.time else None
        tail = Tail(folder / "stderr.log")

        def poll() -> None:
            for text in tail.read():
                log.feed(text)
            builder.tick()

        with tail.path.open("ab") as stderr:
            full = _with_flags(command, plan.flags)
            ended = run_target(full, os.environ, folder, poll, lambda: True, options.output, stderr)
        poll()
        log.close(ended.failure if ended.status else None)
        if report is not None and builder.path:
            _apply_times(report, folder, builder)
    why = f"{tool} ran no pass" + (f", and {ended.ending}" if ended.status else "")
    return Outcome(ended.status, ended.ending, why)


def _with_flags(command: Sequence[str], flags: Sequence[str]) -> list[str]:
    end = command.index("--") if "--" in command else len(command)
    return [*command[:end], *flags, *command[end:]]


def _time_a_run(command: Sequence[str], plan: Plan, folder: Path, builder: CaptureBuilder) -> str:
    """Printing inflates times, so they come from a run of their own. Returns its stderr."""
    if not plan.timing_flags:
        return ""
    builder.progress.show("timing a run without dumps")
    flags = [flag.replace("{}", str(folder)) for flag in plan.timing_flags]
    # Its output goes elsewhere, since the command may write over its own input.
    command = [
        str(folder / "output") if last == "-o" else word for last, word in pairwise(["", *command])
    ]
    quiet = subprocess.DEVNULL
    done = subprocess.run(
        _with_flags(command, flags), stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, check=False
    )
    return done.stderr.decode(errors="replace")


def _apply_times(report: str, folder: Path, builder: CaptureBuilder) -> None:
    traces = sorted(folder.glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    runs = [run for trace in traces for run in read_trace(trace.read_bytes())]
    timed = builder.set_times(builder.timeable(), runs)
    for name, seconds in read_mlir_report(report):
        builder.add_time("MLIR", seconds, name)
        timed += 1
    if not timed:
        builder.warn(
            "No times were measured: --time needs opt, llc, clang 16+ or an MLIR tool, and a file."
        )
