"""With and without irtui, a program gives the same stdout, stderr, status and files."""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.recording.bystander import CATCHABLE, JAX, LLVMLITE, TRAINING, TVM, both
from tests.support import MATMUL, SMALL_C, SMALL_LL, Recording, need, run, tool, wait_until

PYTHON = sys.executable
SCRIPT = [PYTHON, "a.py"]
C, LL = SMALL_C.read_text(), SMALL_LL.read_text()
TWO = "static int sq(int x) { return x * x; }\nint f(int x) { int unused; return sq(x) + 1; }\n"
MAIN = "int f(int);\nint main(int n, char **v) { return f(n); }\n"
OMP = "void scale(float *a, int n) {\n#pragma omp parallel for\n  for (int i = 0; i < n; i++) a[i] *= 2;\n}\n"
RUST = """
mod a { pub fn f(x: &[u32]) -> u32 { x.iter().map(|v| v * 3).sum() } }
mod b { #[inline(never)] pub fn g(x: u32) -> u32 { let unused = 1; x / 7 } }
pub fn main() { println!("{}", b::g(a::f(&[std::env::args().count() as u32]))); }
"""
SOURCES = {
    "two.c": TWO,
    "main.c": MAIN,
    "omp.c": OMP,
    "h.hip": "__attribute__((global)) void k(int *p) { *p += 1; }\n",
    "e.cpp": "struct S{~S();}; void h(); S g; void f(){S a; h();}\n",
    "args.rsp": "-O2 -Rpass=inline -c two.c\n",
    "a.ll": LL,
    "a.mlir": MATMUL.read_text(),
    "a.rs": RUST,
}
COMMANDS = [
    "clang-14 -O2 -Wall -c two.c",
    "clang-19 -O2 -fopenmp -c omp.c",
    "clang-19 -O2 --target=wasm32 -c two.c",
    "clang-19 -O2 -x hip -nogpuinc -nogpulib --offload-device-only --offload-arch=gfx90a -S h.hip -o h.s",
    "clang-19 -O2 --assemble two.c",
    "clang-19 -O2 -MJ db.json -MD -c two.c",
    "clang-19 -O2 -frecord-command-line -fstack-usage -fsave-optimization-record -c two.c",
    "clang-19 -O2 -save-temps two.c main.c -o program",
    "clang-19 -O2 -Wall -fcolor-diagnostics two.c main.c",
    "clang-19 -O2 -S two.c -o -",
    "clang-19 -cc1 -O2 -emit-obj two.c -o two.o",
    "clang-19 --driver-mode=cl /O2 /WX /Brepro /c two.c",
    "clang-19 @args.rsp",
    "clang++-19 -O2 -g -gsplit-dwarf -fdebug-compilation-dir=. -c e.cpp",
    "clang-22 -O2 -S -emit-llvm a.ll -o a.ll",
    "opt-22 -S -passes=sroa a.ll -o=a.ll",
    "opt-22 -O2 -S -pass-remarks=inline -pass-remarks-output=remarks.yaml a.ll",
    "opt-19 -passes=function(sroa,print) -disable-output a.ll",
    "llc-19 a.ll",
    "mlir-opt-22 --cse --canonicalize a.mlir -o a.mlir",
    "mlir-opt-22 --canonicalize --mlir-print-ir-after-all --mlir-disable-threading a.mlir",
    "rustc -O -Ccodegen-units=4 a.rs",
    "rustc -O --crate-type lib --emit link,asm=out.s --out-dir built a.rs",
]


def script(*parts):
    return {"a.py": "".join(parts)}


def rows_of(recorded):
    return Recording(recorded.capture).passes


@pytest.mark.parametrize("command", COMMANDS)
def test_a_compiler_command_runs_as_typed(tmp_path, command):
    words = command.split()
    recorded = both(tmp_path, [tool(words[0]), *words[1:]], SOURCES)
    said = [line for line in recorded.said if "library functions were left out" not in line]
    assert recorded.outcome.status == 0 and len(said) == 1, said
    recording = Recording(recorded.capture)
    assert recording.find(status="changed", kind="pass")
    assert not any("irtui-" in (recording.text(row.after) or "") for row in recording.rows[:3])


@pytest.mark.parametrize(
    ("shell", "command"),
    [
        ('cat two.c | "$@"', "clang-19 -O2 -x c - -c -o two.o"),
        ('"$@" <(cat two.c)', "clang-19 -O2 -c -o two.o -x c"),
        ('"$@" -fprofile-list=<(echo fun:f)', "clang-19 -O2 -fprofile-instr-generate -c two.c"),
        ('"$@" < a.ll', "opt-22 -S -passes sroa"),
        ('"$@" <(cat a.mlir)', "mlir-opt-22 --cse"),
        ('echo kept | { "$@"; cat; }', "opt-22 -S -passes=sroa a.ll"),
    ],
)
def test_a_compiler_that_reads_a_pipe_gets_all_of_it_and_no_more(tmp_path, shell, command):
    recorded = both(tmp_path, command.split(), SOURCES, shell=shell)
    assert rows_of(recorded) and len(recorded.said) == 1, recorded.said


def test_a_named_pipe_is_left_to_the_users_own_command(tmp_path):
    command = [tool("clang-19"), "-fprofile-instr-generate", "-fprofile-list=list", "-c", "two.c"]
    recorded = both(tmp_path, command, SOURCES, shell='mkfifo list; echo fun:f > list & "$@"')
    assert recorded.outcome.status == 0 and "list is a named pipe" in recorded.said[0]


def test_a_signal_that_the_script_sends_its_parent_goes_to_the_shell(tmp_path):
    code = "import os, signal, time\nwork(), os.kill(os.getppid(), signal.SIGUSR1), time.sleep(0.5)"
    shell = 'trap "echo told" USR1; "$@"; echo $?'
    assert (
        both(tmp_path, SCRIPT, script(LLVMLITE, code), shell=shell).outcome.stdout == b"told\n0\n"
    )


def test_a_limit_on_the_size_of_files_stops_xlas_dumps_before_they_fail(tmp_path):
    code = "import resource\nwork()\nresource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\nprint(work())"
    recorded = both(tmp_path, SCRIPT, script(JAX, code))
    assert rows_of(recorded) and "File too large" in recorded.said[0]


def test_timing_leaves_the_scripts_own_timers_alone(irtui):
    code = """
work()
builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
builder.start_pass_timing()
builder.getModulePassManager().run(llvm.parse_assembly(SOURCE), builder)
print("SROAPass" in (report := builder.finish_pass_timing()), "#1" in report)
"""
    recording = irtui.script(LLVMLITE + code, "--time")
    assert recording.done.stdout == "True False\n" and recording.done.stderr.count("\n") == 1
    assert recording.find(name="SROAPass")[0].seconds is not None


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("if not os.fork():\n        sys.exit()\n    os.wait()", 0),
        ("os.kill(os.getpid(), 15)", -15),
    ],
    ids=["a child leaves it", "SIGTERM"],
)
def test_a_block_ends_as_it_would_and_leaves_nothing(irtui, ending, status):
    (temporary := irtui.folder / "tmp").mkdir()
    code = f"import irtui, os, sys\nwith irtui.record('a.irtui'):\n    work()\n    {ending}"
    path = irtui.write("a.py", LLVMLITE + code)
    done = run(PYTHON, path, cwd=irtui.folder, env={"TMPDIR": str(temporary)})
    assert (done.returncode, done.stderr) == (status, "")
    wait_until(lambda: not list(temporary.iterdir()))


@pytest.mark.parametrize("command", ["clang-19 -x c-header two.c -o two.pch", "clang-19 -E two.c"])
def test_a_command_that_runs_no_pass_is_as_untouched(irtui, command):
    irtui.write("two.c", TWO)
    plain = run(*command.split(), cwd=irtui.folder)
    files = {path: path.read_bytes() for path in irtui.folder.iterdir()}
    done = irtui("record", "--", *command.split())
    assert done.stdout == plain.stdout and "ran no pass" in done.stderr
    assert files == {path: path.read_bytes() for path in irtui.folder.iterdir()}


@pytest.mark.parametrize("name", ["build_mlir.sh", "my-opt", "opt", "clang", "rustc"])
def test_a_script_that_is_named_like_a_compiler_runs_once(tmp_path, name):
    files = {name: '#!/bin/sh\n# LLVM libMLIR clang rustc\necho "ran with: $*" >> ran.txt\n'}
    recorded = both(tmp_path, [f"./{name}", "x"], files, shell=f'chmod +x {name}; "$@"')
    assert recorded.outcome.files["ran.txt"] == b"ran with: x\n"


SCRIPTS = {
    "keywords": """
module = llvm.parse_assembly(SOURCE)
builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(2))
builder.getModulePassManager().run(IR=module, pb=builder)
print(len(machine.emit_assembly(module=module)))
""",
    "the ORC JIT": """
work()
jit = llvm.create_lljit_compiler()
library = llvm.JITLibraryBuilder().add_ir(SOURCE).export_symbol("f").link(jit, "lib")
print(bool(library["f"]))
""",
    "its own remarks and dumps": """
llvm.set_option("", "--pass-remarks=inline"), llvm.set_option("", "--print-after=sroa")
work(source=SOURCE + "define i32 @g() {\\n %r = call i32 @f(i32 1)\\n ret i32 %r\\n}")
""",
    "LLVM's warnings": """
work(source=SOURCE.replace("{", '"target-features"="+absent" {'))
""",
    "a fatal error of LLVM's": """
work()
work(source='define void @f() {\\n call void asm "nonsense", ""()\\n ret void\\n}')
""",
    "a native thread that writes": """
import os, threading, time
def chatter():
    for n in range(600):
        os.write(2, b"secret %d\\n" % n), time.sleep(0.0005)
thread = threading.Thread(target=chatter); thread.start()
while thread.is_alive():
    work()
""",
    "processes that a thread starts": """
import subprocess, threading, time
def start():
    children = [(subprocess.Popen(["sh", "-c", "sleep .3; echo helper >&2"]), time.sleep(0.01)) for _ in range(30)]
    [child.wait() for child, _ in children]
thread = threading.Thread(target=start); thread.start()
while thread.is_alive():
    work()
""",
    "busy threads, fork handlers and SIGCHLD": """
import numpy as np, os, signal, threading
os.register_at_fork(before=lambda: print("fork"))
signal.signal(signal.SIGCHLD, lambda *_: print("child"))
done = []
def spin(job):
    while not done:
        job()
matrix = np.ones((200, 200))
threads = [threading.Thread(target=spin, args=(job,)) for job in (list, list, lambda: matrix @ matrix)]
[thread.start() for thread in threads]
print([work() for _ in range(3)])
done.append(True)
""",
    "a closed stderr, whose number a file takes": """
import os
os.close(2), work()
with open("mine", "w") as file:
    print(file.fileno()), work(), file.write("mine")
""",
    "another folder": "import os\nos.chdir('/')\nprint(work())",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_that_uses_llvm(tmp_path, name):
    recording = Recording(both(tmp_path, SCRIPT, script(LLVMLITE, SCRIPTS[name])).capture)
    assert recording.find(name="SROAPass", status="changed")
    assert not any("secret" in (recording.text(row.after) or "") for row in recording.rows)
    assert not recording.find(name="between passes")


def test_an_exception_from_the_scripts_own_handler_is_not_taken_for_a_fault(irtui):
    code = """
import signal, traceback
in_probe = lambda path: "/probe/" in path or "/probing/" in path
raised = caught = 0
def time_is_up(_, frame):
    global raised
    stack = traceback.extract_stack(frame)
    if in_probe(stack[-1].filename) and not any(entry.name == "__del__" for entry in stack):
        raised += 1
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise TimeoutError
signal.signal(signal.SIGALRM, time_is_up)
work()
for delay in range(1, 60):
    try:
        signal.setitimer(signal.ITIMER_REAL, delay / 3000, 0.001)
        while raised == caught:
            work()
    except TimeoutError:
        caught += 1
print(raised, caught), work("last")
"""
    recording = irtui.script(LLVMLITE + code)
    assert recording.done.stdout == "59 59\n" and recording.own_units()[-1] == "last"


def test_with_no_descriptor_to_spare_only_that_compile_is_missing(tmp_path):
    code = """
import os, resource
work("first")
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
held = []
try:
    while True:
        held.append(os.open(os.devnull, os.O_RDONLY))
except OSError:
    work("second")
list(map(os.close, held)), work("third")
"""
    recording = Recording(both(tmp_path, SCRIPT, script(LLVMLITE, code)).capture)
    assert list(dict.fromkeys(row.unit.name for row in recording.passes)) == ["first", "third"]
    [warning] = recording.capture.warnings()
    assert "second" in warning and "Too many open files" in warning


@pytest.mark.parametrize("compiler", [LLVMLITE, JAX], ids=["llvmlite", "jax"])
def test_a_child_that_outlives_irtui_prints_nothing_and_leaves_nothing(tmp_path, compiler):
    code = """
import os, subprocess, sys, time
if sys.argv[1:]:
    work(), open("begun", "w").close()
    while os.getppid() == int(sys.argv[1]):
        work()
    [work() for _ in range(25)], time.sleep(1), print("done")
else:
    subprocess.Popen([sys.executable, "a.py", str(os.getpid())], start_new_session=True)
    while not os.path.exists("begun"):
        time.sleep(0.01)
"""
    recorded = both(tmp_path, SCRIPT, script(compiler, code))
    assert recorded.outcome.stdout == b"done\n"
    assert not Recording(recorded.capture).find(status="failed")


def test_what_jax_saves_is_as_without_irtui(tmp_path):
    code = """
import pickle
from jax.experimental import serialize_executable
compiled = jax.jit(lambda x: x * 2).lower(np.ones(4)).compile()
pickle.dump(serialize_executable.serialize(compiled), open("saved", "wb"))
"""
    assert rows_of(both(tmp_path, SCRIPT, script(JAX, code)))


def test_an_executable_that_is_saved_without_notice_holds_nothing_of_ours(irtui):
    code = """
compiled = jax.jit(lambda x: x * 2).lower(np.ones(4)).compile()
from jax.experimental import serialize_executable as saving
saved = saving.serialize(compiled)
print(b"irtui-" in saved[0], b"xla_dump" in saved[0], saving.deserialize_and_load(*saved)(np.ones(4)))
"""
    recording = irtui.script(JAX + code)
    assert (
        recording.done.stdout == "False False [2. 2. 2. 2.]\n" and len(recording.own_units()) == 1
    )


def test_a_script_that_asks_xla_for_dumps_gets_them(tmp_path):
    env = {
        "XLA_FLAGS": "--xla_dump_to=mine --xla_dump_hlo_pass_re=algsimp --xla_dump_emitter_re=none",
    }
    listing = 'set -e; "$@"; cat mine/*algsimp* mine/*_optimizations.txt; ls mine; rm -r mine'
    recorded = both(tmp_path, SCRIPT, script(JAX, "work()"), env=env, shell=listing)
    assert b"HloModule" in recorded.outcome.stdout and len(rows_of(recorded)) > 100


def send(run, number, how):
    if how == "irtui":
        os.kill(run.process.pid, number)
    elif how == "group":
        os.killpg(run.process.pid, number)
    else:  # as Slurm and systemd do
        for process in run.family():
            process.send_signal(number)


@pytest.mark.parametrize("how", ["irtui", "group", "each process"])
def test_every_signal_reaches_the_script_once(tmp_path, how):
    def disturb(run, recorded):
        run.wait_for("ready")
        seen = run.folder / "seen"
        for count, number in enumerate(CATCHABLE, 1):
            send(run, number, how)
            wait_until(lambda count=count: seen.exists() and len(seen.read_text()) >= count)
        time.sleep(0.5)  # in which a second one would come

    names = ",".join(number.name for number in CATCHABLE)
    recorded = both(tmp_path, [*SCRIPT, names], script(LLVMLITE, TRAINING), disturb)
    assert recorded.outcome.files["checkpoint"].decode() == repr(list(map(int, CATCHABLE)))
    assert len(Recording(recorded.capture).own_units()) == 3


@pytest.mark.parametrize("how", ["irtui", "group"])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGUSR2", "SIGALRM"])
@pytest.mark.parametrize("program", ["script", "clang"])
def test_a_signal_that_is_not_handled_ends_the_target_alike(tmp_path, program, name, how):
    def disturb(run, recorded):
        if program == "script":
            run.wait_for("ready")
        else:
            wait_until(lambda: any(map(is_clang_waiting, run.family())))
        send(run, getattr(signal, name), how)
        run.process.wait(60)

    command = SCRIPT if program == "script" else [tool("clang-19"), "-E", "-xc", "-"]
    both(tmp_path, command, script(LLVMLITE, TRAINING), disturb)


def is_clang_waiting(process):
    with suppress(psutil.Error):
        is_the_users = "clang" in process.name() and "-###" not in process.cmdline()
        return is_the_users and process.status() == "sleeping"


def failing(name, error="ZeroDivisionError('injected')", after=40):
    """Python that makes a function of irtui's fail, from some call on."""
    return f"""
import itertools, os, pkgutil, time
owner, _, name = {name!r}.rpartition(".")
owner, calls = pkgutil.resolve_name(owner), itertools.count()
real = getattr(owner, name)
def fail(*args, **kwargs):
    if next(calls) >= {after}:
        raise {error}
    time.sleep(0.005)  # so that there is a commit before the fault
    return real(*args, **kwargs)
setattr(owner, name, fail)
"""


READER = "irtui.compilers.llvm.reader.log:LlvmLog.handle"
NO_EARLY_COMMIT = "import irtui.recording.builder as builder; builder._FIRST_COMMIT = 600\n"
# What fails, and the words in which irtui must name the cause.
FAULTS = {
    "planning": (failing("irtui.recording.spool_folder:SpoolFolder.create", after=0), "injected"),
    "a reader": (failing(READER), "ZeroDivisionError: injected"),
    "memory": (failing(READER, "MemoryError"), "ran out of memory"),
    "a crash": (failing(READER, "os.kill(os.getpid(), 9) or SystemExit"), "killed by SIGKILL"),
    "counting": (failing("irtui.recording.builder.judge", after=20), "injected"),
    "storing": (
        failing("irtui.store.writer:CaptureWriter.add", "OSError(28, 'No space')", 20),
        "No space",
    ),
    "finishing": (
        failing("irtui.store.writer:CaptureWriter.set_ending", after=0) + NO_EARLY_COMMIT,
        "injected",
    ),
}
PROGRAMS = {
    "llvmlite": (SCRIPT, script(LLVMLITE, TRAINING)),
    "clang": (["clang-19", "-O2", "-Wall", "-c", "two.c"], SOURCES),
    "opt": (["opt-22", "-O2", "-S", "a.ll"], SOURCES),
    "jax": (SCRIPT, script(JAX, TRAINING)),
    "tvm": (SCRIPT, script(TVM, TRAINING)),
}


@pytest.mark.parametrize(
    ("program", "fault"),
    [
        (program, fault)
        for program in PROGRAMS
        for fault in (["counting"] if program in ("jax", "tvm") else FAULTS)
    ],
)
def test_a_fault_of_irtuis_is_named_once_and_the_program_goes_on(tmp_path, program, fault):
    injection, cause = FAULTS[fault]
    command, files = PROGRAMS[program]
    recorded = both(tmp_path, [tool(command[0]), *command[1:]], files, fault=injection)
    assert sum(cause in line for line in recorded.said) == 1, recorded.said
    assert not any("nothing was compiled" in line for line in recorded.said)
    if fault not in ("planning", "a crash"):
        recording = Recording(recorded.capture)
        assert recording.rows and not recording.find(status="failed")
        assert any(cause in warning for warning in recording.capture.warnings())


def replace_capture(run):
    run.capture.unlink()
    run.capture.write_text("another")


def delete_spool(run):
    """Files come and go in it meanwhile, so one try may not do."""
    [spool] = run.temporary.iterdir()

    def try_to_delete():
        shutil.rmtree(spool, ignore_errors=True)
        return not spool.exists()

    wait_until(try_to_delete)


def kill_helpers(run):
    for process in run.family()[1:]:
        with suppress(psutil.NoSuchProcess):
            if "-c" in process.cmdline():
                process.kill()


ACCIDENTS = {
    "deleted": (lambda run: run.capture.unlink(), "was deleted or moved"),
    "moved": (lambda run: run.capture.rename(f"{run.capture}.old"), "was deleted or moved"),
    "replaced": (replace_capture, "was replaced"),
    "spool deleted": (delete_spool, "temporary folder"),
    "helpers killed": (kill_helpers, "saved"),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_during_the_run_is_named_once(tmp_path, accident):
    act, cause = ACCIDENTS[accident]

    def disturb(run, recorded):
        run.wait_for("ready")
        if recorded:
            wait_until(lambda: run.capture.exists() and run.capture.stat().st_size > 40_000)
            act(run)

    recorded = both(tmp_path, SCRIPT, script(LLVMLITE, TRAINING), disturb)
    assert sum(cause in line for line in recorded.said) == 1, recorded.said
    assert accident != "replaced" or recorded.capture.read_text() == "another"


@pytest.mark.parametrize(
    "shell",
    [
        '"$@" 2>&-',
        '"$@" >&-',
        '"$@" <&-',
        'TMPDIR=. "$@"',
        "\"$@\" $'caf\\xe9'",
        '"$@" 2>&1 >/dev/null | true',
    ],
)
def test_odd_streams_and_names(tmp_path, shell):
    code = "import os, sys\nwork()\nopen('open', 'w').write(repr([s is None for s in (sys.stdin, sys.stdout, sys.stderr)]))\nos.chdir('/'), work()"
    recorded = both(tmp_path, SCRIPT, script(LLVMLITE, code), shell=f"set -o pipefail; {shell}")
    assert recorded.outcome.status == 0 and len(Recording(recorded.capture).own_units()) == 2


def on_small_disk(size, folder):
    """A shell in which `folder` is a file system of that size."""
    need(run("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp").returncode == 0, "unshare")
    inner = f'mount -t tmpfs -o size={size} tmpfs {folder} && "$@"; status=$?; ls -A "$TMPDIR"; exit $status'
    return f"unshare -rm bash -c '{inner}' bash \"$@\""


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_full_temporary_folder_is_named(tmp_path, program):
    recorded = both(tmp_path, *PROGRAMS[program], shell=on_small_disk("300k", "$TMPDIR"))
    [said] = recorded.said
    assert f"{recorded.temporary} is full" in said


@pytest.mark.parametrize("compiler", [LLVMLITE, JAX, TVM], ids=["llvmlite", "jax", "tvm"])
def test_a_temporary_folder_that_fills_up_stops_the_probes_first(tmp_path, compiler):
    code = """
import os, time
work(), time.sleep(1)
with open(os.environ["TMPDIR"] + "/filler", "wb", 0) as filler:
    os.unlink(filler.name), filler.write(bytes(64 << 20))
    print(work(), work())
"""
    recorded = both(tmp_path, SCRIPT, script(compiler, code), shell=on_small_disk("64m", "$TMPDIR"))
    recording = Recording(recorded.capture)
    assert recording.passes and not recording.find(status="failed")
    assert "is full" in recording.capture.warnings()[-1]


def test_a_capture_whose_disk_fills_keeps_its_rows_and_says_so(irtui):
    irtui.write(
        "a.py",
        LLVMLITE
        + "import time\nfor n in range(150): work(f'm{n}'), time.sleep(0.005)\nprint('done')",
    )
    (irtui.folder / "small").mkdir()
    need(run("unshare", "-rm", "true").returncode == 0, "unshare")
    steps = f"mount -t tmpfs -o size=400k tmpfs small; {PYTHON} -m irtui record -o small/a.irtui a.py; echo $?; cp small/* ."
    done = run("unshare", "-rm", "bash", "-c", steps, cwd=irtui.folder)
    assert done.stdout == "done\n0\n" and done.stderr.count("disk is full") == 1
    recording = Recording(irtui.folder / "a.irtui")
    assert recording.passes and "disk is full" in recording.capture.warnings()[0]


def test_the_script_waits_for_a_slow_reader_and_the_spool_stays_small(tmp_path):
    slow = """
import time, irtui.recording.spool_folder as folder, irtui.recording.listening as spool
folder.BACKLOG, folder._MEASURE_SECONDS, poll = 100_000, 0, spool.Spool.poll
spool.Spool.poll = lambda self: (time.sleep(0.5), poll(self))
"""
    code = """
import glob, os
most = 0
for _ in range(80):
    work()
    most = max(most, len(glob.glob(os.environ["TMPDIR"] + "/*/*.log")))
print(most < 100)
"""
    recorded = both(tmp_path, SCRIPT, script(LLVMLITE, code), fault=slow)
    assert len(Recording(recorded.capture).own_units()) == 80


def test_a_live_executable_does_not_keep_its_module_alive(tmp_path):
    code = """
import gc
from jax.extend.mlir import ir
kept = [jax.jit(lambda x: x * n).lower(np.ones(4)).compile() for n in range(30)]
jax.clear_caches(), gc.collect()
print(ir.Context._get_live_count() < 5)
"""
    assert both(tmp_path, SCRIPT, script(JAX, code)).outcome.stdout == b"True\n"
