"""Records a Python script or module, or any command that may start one."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from irtui.errors import IrtuiError
from irtui.recording.builder import CaptureBuilder
from irtui.recording.job import Job, Options, Outcome
from irtui.recording.launching import probe_environment, probe_settings
from irtui.recording.process import run_target
from irtui.recording.source_lines import SourceLines
from irtui.recording.spool import Spool


def choose_python(options: Options) -> str:
    """The one asked for, or that of the active environment, or the one that runs irtui."""
    if options.python:
        folder = Path(options.python, "bin", "python")
        found = shutil.which(folder if folder.exists() else options.python)
        if not found:
            raise IrtuiError(f"--python {options.python}: no such program")
        return str(found)
    active = os.environ.get("VIRTUAL_ENV")
    if not active and os.environ.get("CONDA_DEFAULT_ENV", "base") != "base":
        active = os.environ.get("CONDA_PREFIX")
    return (active and shutil.which(f"{active}/bin/python")) or sys.executable


def python_command(words: Sequence[str], is_module: bool, options: Options) -> list[str]:
    return [choose_python(options), *["-m"] * is_module, *words]


def script_job(words: Sequence[str], is_module: bool, options: Options) -> Job:
    title = shlex.join([*["-m"] * is_module, *words])
    stem = words[0] if is_module else Path(words[0]).stem
    return Job(title, stem, partial(run_probed, python_command(words, is_module, options), options))


def run_probed(command: Sequence[str], options: Options, builder: CaptureBuilder) -> Outcome:
    builder.source_lines = SourceLines()
    with TemporaryDirectory(prefix="irtui-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        spool = Spool(folder, builder, options)
        environment = probe_environment(probe_settings(folder, options))
        ended = run_target(
            command, environment, folder, spool.poll, spool.is_compiling, options.output
        )
        spool.close(ended.failure)
    return Outcome(
        ended.status, ended.ending, explain_empty(spool.compilers, options, ended.status)
    )


def explain_empty(compilers: Sequence[str], options: Options, status: int = 0) -> str:
    failed = f" before it ended with status {status}" if status else ""
    if not compilers:
        return (
            f"no compiler was imported{failed}. "
            "irtui follows jax, TensorFlow, TVM, llvmlite, Numba and Triton."
        )
    imported = f"{' and '.join(compilers)} {'was' if len(compilers) == 1 else 'were'} imported"
    if options.only:
        return f"{imported}, but no unit matched --only {options.only}"
    return f"{imported}, but ran no compiler pass{failed}. Is the compiled function ever called?"
