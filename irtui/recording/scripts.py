"""Records a Python script or module, or any command that may start one."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from irtui.errors import IrtuiError
from irtui.recording.builder import CaptureBuilder
from irtui.recording.job import Launch, Options, Program, Wait
from irtui.recording.launching import probe_environment, probe_settings
from irtui.recording.spool import Spool
from irtui.recording.spool_folder import SpoolFolder

_POLL_SECONDS = 0.02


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


def script_job(words: Sequence[str], is_module: bool, options: Options) -> Program:
    title = shlex.join([*["-m"] * is_module, *words])
    stem = words[0] if is_module else Path(words[0]).stem
    return probed_program(title, stem, python_command(words, is_module, options), options)


def probed_program(
    title: str, stem: str, command: Sequence[str], options: Options, why_empty: str | None = None
) -> Program:
    def prepare(folder: Path) -> Launch:
        def follow(builder: CaptureBuilder, wait: Wait) -> str:
            explanation = follow_probes(folder, options, builder, wait)
            return why_empty or explanation

        return Launch(command, probe_environment(probe_settings(folder, options)), follow)

    return Program(title, stem, command, prepare)


def follow_probes(folder: Path, options: Options, builder: CaptureBuilder, wait: Wait) -> str:
    spool = Spool(SpoolFolder(folder), builder, options)
    while not (ended := wait(_POLL_SECONDS)):
        spool.poll()
    spool.close(ended.failure)
    return explain_empty(spool.compilers, options, ended.status)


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
