import os
import random
import signal
import sys
import time
import venv
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support import EXAMPLES, Irtui, Recording, run, wait_until

SUM = EXAMPLES / "llvm" / "llvmlite_sum.py"
COMPILE = f"import runpy\ncompile_sum = runpy.run_path({str(SUM)!r})['main']\n"
FOR_EVER = (
    COMPILE
    + "import os\nopen('pid', 'w').write(str(os.getpid()))\nwhile True:\n    compile_sum()\n"
)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_script_runs_as_it_does_without_irtui(irtui):
    script = irtui.write(
        "a.py",
        COMPILE
        + """
import sys
compile_sum()
print(sys.argv, __name__, sys.path, repr(sys.stdin.read()))
print("to stderr", file=sys.stderr)
sys.exit(7)
""",
    )
    words = [script, "-o", "--deep", "--", "--help", "a b"]
    plain = run(sys.executable, *words, input="typed", cwd=irtui.folder)
    recording = irtui.record(*words, input="typed", status=7)
    assert recording.done.stdout == plain.stdout
    assert recording.done.stderr.splitlines()[:-1] == ["to stderr"]
    assert recording.capture.ending == "exited with status 7"


def test_a_module_and_a_launcher_are_recorded(irtui):
    irtui.write("job.py", COMPILE + "compile_sum()")
    assert irtui.record("-m", "job", "-m").own_units() == ["sum"]
    irtui.write("run.sh", f"{sys.executable} job.py & {sys.executable} job.py; wait")
    assert irtui.record("--", "bash", "run.sh").own_units() == ["sum", "sum"]


def test_the_users_sitecustomize_still_runs(irtui):
    (irtui.folder / "site").mkdir()
    irtui.write("site/sitecustomize.py", "MINE = 5")
    recording = irtui.script(
        COMPILE + "compile_sum()\nimport sitecustomize\nprint(sitecustomize.MINE)",
        env={"PYTHONPATH": "site"},
    )
    assert recording.done.stdout == "285\n5\n"


def test_a_fault_in_a_probe_is_reported_and_the_script_goes_on(irtui):
    irtui.write("llvmlite.py", "import sys\n__path__ = ['.']")
    irtui.write("binding.py", "")
    done = irtui("record", irtui.write("a.py", "import llvmlite.binding\nprint('done')"))
    assert (done.returncode, done.stdout) == (0, "done\n")
    assert "A probe failed" in done.stderr


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("print(1)", "no compiler was imported"),
        ("import llvmlite.binding", "llvmlite was imported, but"),
    ],
)
def test_when_nothing_is_compiled_it_says_why_and_replaces_nothing(irtui, code, why):
    old = irtui.write("old.irtui", "precious")
    done = irtui("-o", old, "--force", irtui.write("a.py", code))
    assert done.returncode == 0 and "nothing was compiled" in done.stderr and why in done.stderr
    assert old.read_text() == "precious"


def test_python_is_the_one_asked_for_or_else_the_active_one(irtui):
    venv.create(irtui.folder / "env", symlinks=True)
    script = irtui.write("a.py", "import sys; print(sys.prefix)")
    active = {"VIRTUAL_ENV": str(irtui.folder / "env")}
    assert irtui("record", script, env=active).stdout.strip() == active["VIRTUAL_ENV"]
    assert (
        irtui("record", "--python", sys.executable, script, env=active).stdout.strip() == sys.prefix
    )
    irtui.refuses("--python", "absent", script, because="no such program")


def test_a_growing_capture_opens_and_ctrl_c_keeps_it(irtui):
    process = irtui.start("record", irtui.write("a.py", FOR_EVER))
    first = len(wait_until(lambda: irtui.json("list", "a.irtui")))
    assert "unfinished" in irtui("list", "a.irtui").stderr
    wait_until(lambda: len(irtui.json("list", "a.irtui")) > first)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == -signal.SIGINT
    assert Recording(irtui.folder / "a.irtui").capture.ending == "interrupted"


def test_killed_at_any_moment_it_leaves_a_capture_that_opens_and_no_child(tmp_path):
    """Set IRTUI_KILLS for more than a few."""

    def kill_one(seed):
        (folder := tmp_path / str(seed)).mkdir()
        process = Irtui(folder).start("record", Irtui(folder).write("a.py", FOR_EVER))
        wait_until((folder / "a.irtui").exists)
        time.sleep(random.Random(seed).uniform(0, 1.5))
        process.kill()
        process.wait()
        wait_until(lambda: is_gone(int((folder / "pid").read_text())))
        recording = Recording(folder / "a.irtui")
        assert recording.capture.ending is None
        assert all(None not in recording.sides(row) for row in recording.find(status="changed"))

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(kill_one, range(int(os.environ.get("IRTUI_KILLS", "4")))))


def test_from_python_only_the_block_is_recorded_and_nothing_leaks(irtui):
    script = irtui.write(
        "api.py",
        COMPILE
        + f"""
import irtui, jax, tvm
def work(n):
    compile_sum()
    jax.jit(lambda x: x * n)(1.0)
    runpy.run_path({str(EXAMPLES / "tvm" / "tir_matmul.py")!r})
work(2)
for name in ("a.irtui", "b.irtui"):
    with irtui.record(name):
        work(3)
    work(4)
with irtui.open("a.irtui") as capture:
    print([unit.name for unit in capture.units() if not unit.parent])
""",
    )
    done = run(sys.executable, script, cwd=irtui.folder)
    assert done.stderr == ""
    assert done.stdout.splitlines()[-1] == "['sum', 'jit__lambda', 'main']"
    assert irtui("compare", "a.irtui", "b.irtui").returncode == 0
