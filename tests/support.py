"""What the tests share. The real command is run as a user would run it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import irtui
from irtui.model import Kind, Run, Snapshot, Unit
from irtui.recording.builder import CaptureBuilder, Title
from irtui.recording.destination import Destination
from irtui.recording.judging import judge
from irtui.recording.progress import Progress

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
DATA = ROOT / "tests" / "data"
SMALL_LL = EXAMPLES / "llvm" / "small.ll"
SMALL_C = EXAMPLES / "llvm" / "small.c"
MATMUL = EXAMPLES / "llvm" / "matmul.mlir"
MATMUL_PIPELINE = MATMUL.read_text().split("--pass-pipeline='")[1].split("'")[0]
COMMAND = [sys.executable, "-m", "irtui"]
ENVIRONMENT = {
    **{
        k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "CONDA_PREFIX", "XLA_FLAGS")
    },
    "NUMBA_CPU_NAME": "generic",
    "JAX_PLATFORMS": "cpu",
}


def need(found, what):
    """Skip for want of a compiler, except where all of them should be installed."""
    if not found:
        (pytest.fail if os.environ.get("IRTUI_REQUIRE_COMPILERS") else pytest.skip)(f"needs {what}")
    return found


def tool(name):
    need(shutil.which(name), name)
    return name


def other_python(name):
    """An environment with other versions of the compilers, as .ci/run makes them."""
    python = ROOT / f".venv-{name}" / "bin" / "python"
    need(python.exists(), f".venv-{name}")
    return python


def run(*command, cwd=None, env=None, input=None):
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=ENVIRONMENT | (env or {}),
        input=input or "",
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )


def default_signals():
    """Under a shell's `&` or `nohup`, pytest ignores signals, and its children would inherit that."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


class Recording:
    """A capture, read whole."""

    def __init__(self, path, done=None):
        self.path, self.done = path, done
        self.capture = irtui.open(path)
        self.rows = list(self.capture.rows())
        self.passes = [row for row in self.rows if row.kind == "pass"]

    def text(self, snapshot_id):
        return None if snapshot_id is None else self.capture.snapshot(snapshot_id).text

    def sides(self, row):
        return self.text(row.before), self.text(row.after)

    def undescribed(self):
        """The passes that changed something, and do not say what they do."""
        return {row.name for row in self.passes if row.status == "changed" and not row.about}

    def find(self, **wanted):
        return [row for row in self.rows if all(getattr(row, k) == v for k, v in wanted.items())]

    def own_units(self):
        return [u.name for u in self.capture.units() if not u.internal and not u.parent]


class Irtui:
    def __init__(self, folder):
        self.folder = folder
        self.env = {}

    def __call__(self, *words, env=None, **options):
        return run(*COMMAND, *words, cwd=self.folder, env=self.env | (env or {}), **options)

    def start(self, *words, **options):
        command = [*COMMAND, *map(str, words)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"preexec_fn": default_signals} | options
        return subprocess.Popen(
            command, cwd=self.folder, env=ENVIRONMENT, text=True, **pipes, **options
        )

    def write(self, name, text):
        path = self.folder / name
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def record(self, *target, status=0, name="out.irtui", **options):
        done = self("record", "--force", "-o", name, *target, **options)
        assert done.returncode == status, done.stderr
        assert "A probe failed" not in done.stderr
        return Recording(self.folder / name, done)

    def script(self, text, *options, **more):
        return self.record(*options, self.write("script.py", text), **more)

    def json(self, *words):
        done = self(words[0], "--json", *words[1:])
        return [json.loads(line) for line in done.stdout.splitlines()]

    def refuses(self, *words, because, **options):
        done = self(*words, **options)
        assert done.returncode == 2, done.stderr
        assert because in done.stderr
        assert "Traceback" not in done.stderr
        assert len(done.stderr.splitlines()) <= 2


class Collected:
    """A sink that keeps runs in memory."""

    def __init__(self):
        self.runs, self.notes, self.warnings, self.reports = [], [], [], []

    def add(self, run):
        if not run.id:
            self.runs.append(run)
            run.id = len(self.runs)

    def describe(self, unit, report):
        self.reports.append((unit, report))

    def note(self, text):
        self.notes.append(text)

    def warn(self, text):
        self.warnings.append(text)

    def outline(self):
        return [(run.name, judge(run)[0]) for run in self.runs]

    def everything(self):
        return [(r.unit.name, r.name, r.scope, judge(r)[:2], r.before, r.after) for r in self.runs]

    def named(self, name):
        return next(run for run in self.runs if run.name == name)


def make_capture(path, runs, title="made up", ending="finished"):
    builder = CaptureBuilder(
        Destination(path, is_chosen=True), Title(title, title), Progress(draws=False)
    )
    for one in runs:
        builder.add(one)
    builder.finish(ending)
    return path


def chain(ir, first, *steps, unit=None):
    """The runs of one unit: its input, and then a pass for each (name, text)."""
    unit = unit or Unit("unit")
    before = Snapshot(ir, first)
    runs = [Run(unit, "input", ir, Snapshot(ir, ""), before, Kind.STEP)]
    for name, text in steps:
        runs.append(Run(unit, name, ir, before, before := Snapshot(ir, text)))
    return runs
