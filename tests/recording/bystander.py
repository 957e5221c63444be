"""Runs a command with and without irtui, disturbs both in one way, and gathers all that it did."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support import COMMAND, ENVIRONMENT, default_signals, wait_until

CAPTURE = "out.irtui"
CATCHABLE = sorted(
    set(signal.Signals) - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD, signal.SIGCONT}
)

LLVMLITE = """
import llvmlite.binding as llvm
llvm.initialize_native_target(), llvm.initialize_native_asmprinter()
machine = llvm.Target.from_default_triple().create_target_machine()
SOURCE = "define i32 @f(i32 %x) {\\n %p = alloca i32\\n store i32 %x, ptr %p\\n %v = load i32, ptr %p\\n ret i32 %v\\n}"

def work(name="m", source=SOURCE):
    module = llvm.parse_assembly(source)
    module.name = name
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)
    return len(machine.emit_object(module))
"""
JAX = """
import jax, numpy as np
def work():
    return jax.jit(lambda x: (x @ x + 1).sum())(np.eye(3))
"""
TVM = """
import tvm
from tvm import te
def work():
    a = te.placeholder((8,), name="A")
    function = te.create_prim_func([a, te.compute((8,), lambda i: a[i] + 1.0, name="B")])
    return tvm.compile(function, target="llvm") is not None
"""
# It compiles, waits for its stdin to end, compiles again, and saves what it has seen.
TRAINING = """
import signal, sys
seen = []
for name in sys.argv[1].split(",") if sys.argv[1:] and sys.argv[1].startswith("SIG") else ():
    signal.signal(getattr(signal, name), lambda number, _: (seen.append(number), open("seen", "a").write("x")))
print(work(), flush=True)
print("first half", file=sys.stderr, flush=True)
open("ready", "w").close()
sys.stdin.read()
print(work(), work())
print("second half", file=sys.stderr)
open("checkpoint", "w").write(repr(seen))
sys.exit(3)
"""


class Outcome(NamedTuple):
    stdout: bytes
    stderr: bytes  # without irtui's own lines
    status: int  # as a shell has it
    files: dict[str, bytes]
    temporary_files: list[str]


class Run:
    def __init__(self, folder, command, files, *, recorded, fault="", shell="", env=None):
        """`fault` is Python that runs in irtui before it starts. `shell` wraps the command."""
        self.folder, self.temporary = folder / "work", folder / "tmp"
        self.folder.mkdir(parents=True), self.temporary.mkdir()
        for name, text in files.items():
            (self.folder / name).write_text(text)
        if recorded:
            start = f"{fault}\nfrom irtui.cli.main import main\nmain()"
            irtui = [sys.executable, "-c", start] if fault else COMMAND
            is_script = command[0] == sys.executable
            command = [
                *irtui,
                "record",
                "-o",
                CAPTURE,
                *(command[1:] if is_script else ["--", *command]),
            ]
        if shell:
            command = ["bash", "-c", shell, "bash", *command]
        self.process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=ENVIRONMENT
            | {"TMPDIR": str(self.temporary), "PYTHONDONTWRITEBYTECODE": "1"}
            | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=default_signals,
        )
        self.said = []

    @property
    def capture(self):
        return self.folder / CAPTURE

    def wait_for(self, name):
        wait_until(lambda: (self.folder / name).exists() or self.process.poll() is not None)

    def family(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def finish(self, stdin=b""):
        stdout, stderr = self.process.communicate(stdin, timeout=60)
        lines = stderr.splitlines(keepends=True)
        self.said = [line.decode() for line in lines if line.startswith(b"irtui: ")]
        code = self.process.returncode
        return Outcome(
            stdout,
            b"".join(line for line in lines if not line.startswith(b"irtui: ")),
            code if code >= 0 else 128 - code,
            {
                str(path.relative_to(self.folder)): path.read_bytes()
                for path in self.folder.rglob("*")
                if path.is_file() and not path.name.startswith(CAPTURE)
            },
            os.listdir(self.temporary),  # noqa: PTH208
        )


def both(folder: Path, command, files, disturb=None, stdin=b"", **options):
    """Asserts that irtui made no difference, and returns the recorded run."""
    outcomes = []
    for recorded in (False, True):
        shutil.rmtree(folder)
        run = Run(folder, command, files, recorded=recorded, **options)
        try:
            if disturb:
                disturb(run, recorded)
            outcomes.append(run.finish(stdin))
        finally:
            run.process.kill()
    assert outcomes[1] == outcomes[0]
    run.outcome = outcomes[1]
    return run
