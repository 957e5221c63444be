"""Compiles an XLA module again in a process of its own, for --deep and --time.

In the user's process, MLIR's dumps crash the compiler and LLVM's are garbled by threads; and no
time is honest while dumps are being written. The script itself is never run twice.
"""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from irtui.model import Unit
from irtui.readers.text import read_text
from irtui.readers.times import read_xla_log, read_xla_stages
from irtui.readers.xla.kernels import Kernel, find_kernels, read_kernel, split_llvm_log
from irtui.recording.builder import CaptureBuilder
from irtui.recording.job import Options
from irtui.recording.launching import driver_command, probe_environment

_TIMING = {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "hlo_pass_pipeline=1"}


class Replay:
    def __init__(
        self, builder: CaptureBuilder, options: Options, python: str, devices: int, stem: str
    ) -> None:
        self._builder = builder
        self._options = options
        self._python = python
        self._request = {"stem": stem, "devices": devices}
        self._folder = Path(stem + ".replay")

    def finish(self, unit: Unit, paths: list[Path]) -> None:
        """Read a module's kernels, in depth where that was asked for, and time its passes."""
        self._folder.mkdir(exist_ok=True)
        kernels, deep = find_kernels(paths), self._options.deep
        wanted = {
            k.stem
            for k in kernels
            if deep is not None and (re.search(deep, k.name) or re.search(deep, unit.name))
        }
        log = self._compile(unit, "deep", {}) if wanted else None
        passes = split_llvm_log(log) if log else {}
        replayed = {kernel.name: kernel for kernel in find_kernels(sorted(self._folder.iterdir()))}
        for kernel in kernels:
            child, again = Unit(kernel.name, unit, unit.internal), replayed.get(kernel.name)
            if kernel.stem in wanted and again and self._is_same(kernel, again):
                again.files |= {
                    stage: path for stage, path in kernel.files.items() if stage.startswith("ir-")
                }
                read_kernel(
                    self._builder,
                    child,
                    again,
                    passes.get(kernel.name),
                    self._disassemble(kernel, paths),
                )
            else:
                read_kernel(self._builder, child, kernel)
        if self._options.time and (log := self._compile(unit, "time", _TIMING)):
            self._builder.set_times(self._builder.timeable(unit), read_xla_log(log))
            for stage, seconds in read_xla_stages(log):
                self._builder.add_time(stage, seconds)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _compile(self, unit: Unit, mode: str, variables: Mapping[str, str]) -> str | None:
        """Returns what the compiler wrote to stderr."""
        self._builder.progress.show(f"compiling {unit.name} again for --{mode}")
        command = driver_command(
            "xla_replay", {**self._request, "mode": mode, "folder": str(self._folder)}, self._python
        )
        environment = {**probe_environment({}), **variables}
        log = self._folder / "stderr.txt"
        with log.open("wb") as stderr:
            status = subprocess.call(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
            )
        text = read_text(log)
        if status:
            last_line = text[-300:].strip().rpartition("\n")[2]
            self._builder.warn(
                f"Compiling {unit.name} again for --{mode} failed ({status}): {last_line}"
            )
        return None if status else text

    def _is_same(self, live: Kernel, replayed: Kernel) -> bool:
        if live.snapshot("ir-no-opt", "llvm") == replayed.snapshot("ir-no-opt", "llvm"):
            return True
        self._builder.note(
            "Some kernels came out differently when compiled again, so they lack --deep's passes."
        )
        return False

    def _disassemble(self, kernel: Kernel, paths: list[Path]) -> str | None:
        named = (
            (path, path.stem.partition(".obj-file.")[2]) for path in paths if path.suffix == ".o"
        )
        objects = [path for path, name in named if kernel.stem.endswith(f".{name}")]
        objdump = shutil.which("objdump") or shutil.which("llvm-objdump")
        if not objdump:
            self._builder.warn(
                "There is no assembly, since objdump is not on PATH (apt install binutils)."
            )
        if not objects or not objdump:
            return None
        done = subprocess.run(
            [objdump, "-d", "--no-show-raw-insn", objects[0]], capture_output=True, check=False
        )
        return (
            done.stdout.decode(errors="replace")
            .partition("Disassembly of section")[2]
            .partition("\n\n")[2]
            or None
        )
