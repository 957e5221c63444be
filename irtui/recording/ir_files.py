"""An `opt` for every IR: runs a compiler's pipeline on one file, and records it."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from irtui.errors import IrtuiError
from irtui.recording.commands import command_job
from irtui.recording.job import Options, Program
from irtui.recording.launching import driver_command
from irtui.recording.scripts import choose_python, probed_program

# Debian installs LLVM's tools under names that end with their version.
_VERSIONS = range(40, 13, -1)
_PACKAGES = {"opt": "llvm", "mlir-opt": "mlir-22-tools"}


def ir_file_job(path: Path, ir: str, name: str, options: Options) -> Program:
    """`name` is the file as the user spelled it; `path` may be a copy."""
    file = str(path.absolute())
    is_xla = ir == "hlo" or (ir == "mlir" and not options.passes and _is_stablehlo(path))
    if (options.disable_passes or options.only_passes) and not is_xla:
        raise IrtuiError("--disable-pass and --only-pass are for HLO and StableHLO. Use --passes.")
    if options.passes and (is_xla or options.level is not None):
        reason = (
            "XLA's passes cannot be reordered: use --only-pass"
            if is_xla
            else "give -O or --passes, not both"
        )
        raise IrtuiError(reason)

    if ir == "llvm" and options.passes:
        command = [_find_tool("opt", path.absolute()), f"-passes={options.passes}", "-S", file]
        job = command_job(command if options.output else [*command, "-disable-output"], options)
    elif ir == "mlir" and options.passes:
        is_anchored = re.match(r"(builtin\.module|any)\(", options.passes)
        pipeline = options.passes if is_anchored else f"builtin.module({options.passes})"
        job = command_job(
            [
                _find_tool("mlir-opt", path.absolute()),
                f"--pass-pipeline={pipeline}",
                file,
                "-o",
                "/dev/null",
            ],
            options,
        )
    elif ir == "mlir" and not is_xla:
        raise IrtuiError(
            f"{name} is MLIR, which has no default pipeline. Try --passes canonicalize,cse"
        )
    elif ir == "tvmscript" and not options.passes:
        raise IrtuiError(f"{name} is TVMScript, which is code. To run it, give --passes default.")
    else:
        driver = "xla" if is_xla else "llvm" if ir == "llvm" else "tvm"
        request = {
            "path": file,
            "name": Path(name).name,
            "level": options.level,
            "passes": options.passes,
        }
        request |= {"disable": options.disable_passes, "only": options.only_passes}  # type: ignore[dict-item]
        job = probed_program(
            "", "", driver_command(driver, request, choose_python(options)), options
        )
    title = " ".join([*_flags(options), name])
    return replace(job, title=title, stem=Path(name).stem, is_users=False)


def _flags(options: Options) -> list[str]:
    flags = [f"--passes {options.passes}"] if options.passes else []
    flags += [f"-O{options.level}"] if options.level is not None else []
    flags += (f"--disable-pass {name}" for name in options.disable_passes)
    return flags + [f"--only-pass {name}" for name in options.only_passes]


def _is_stablehlo(path: Path) -> bool:
    return bool(re.search(rb"stablehlo|mhlo|vhlo", path.read_bytes()))


def _find_tool(tool: str, path: Path) -> str:
    """The first one that can parse the file, since the unversioned one is often the oldest."""
    names = list(filter(shutil.which, (tool, *(f"{tool}-{version}" for version in _VERSIONS))))
    if not names:
        install = f"apt install {_PACKAGES[tool]} (or: brew install llvm)"
        raise IrtuiError(f"--passes needs {tool}, which is not on PATH. Install it with: {install}")
    for name in names if len(names) > 1 else ():
        if not subprocess.run(
            [name, path, "-o", os.devnull], capture_output=True, check=False
        ).returncode:
            return name
    return names[0]
