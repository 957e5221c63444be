"""Times irtui beside each baseline, and prints Markdown tables. Needs Linux, opt-22 and clang-19.

python benchmarks/run.py [recording] [model] [torch] [cpp] [builds] [large_build] [logs] [viewer]
    [commands] [bisect] [ssh] [scale]
"""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import inputs
from inputs import EVERY_PASS, EXAMPLES, OPT, TRANSFORMER
from measure import Command, Cost, Terminal, cost, first_frame, in_turn

import irtui

IRTUI = [sys.executable, "-m", "irtui"]
FRAME = Cost(1 / 60)
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("READY")
Empty().run()
"""


def report(work: str, ours: Cost, beside: str = "", theirs: Cost | None = None) -> None:
    ratio = f"{theirs.seconds:.3f} | {ours.seconds / theirs.seconds:.2f}" if theirs else " | "
    memory = f"{ours.mebibytes:.0f}" if ours.mebibytes and ours.seconds > 0.5 else ""
    print(f"| {work} | {ours.seconds:.3f} | {memory} | {beside} | {ratio} |", flush=True)


def compare(work: str, ours: Command, beside: str, theirs: Command, runs: int = 3) -> None:
    our_cost, their_cost = in_turn(ours, theirs, runs=runs)
    report(work, our_cost, beside, their_cost)


def record(name: str, *target: str | Path) -> Command:
    return [*IRTUI, "record", "--force", "-o", f"{name}.irtui", *target]


def recorded(name: str, *target: str | Path) -> str:
    if not Path(f"{name}.irtui").exists():
        cost(record(name, *target), 1)
    return f"{name}.irtui"


def size_of(folder: Path) -> int:
    size = 0
    with suppress(OSError):  # files come and go
        for path in folder.rglob("*"):
            size += path.stat().st_size
    return size


def recording() -> None:
    python, dump, spool = [sys.executable], inputs.xla_dump(), Path("spool").absolute()
    spool.mkdir(exist_ok=True)
    sizes = [0]
    command = ["env", f"TMPDIR={spool}", *record("xla", *TRANSFORMER)]
    cost(command, 1, lambda: sizes.append(size_of(spool)))
    flags = f"XLA_FLAGS=--xla_dump_to={spool}/raw --xla_dump_hlo_pass_re=.+"
    raw = ["sh", "-c", 'rm -rf "$0"/raw; exec "$@"', spool, "env", flags, *python, *TRANSFORMER]
    ours, plain, dumping = in_turn(command, [*python, *TRANSFORMER], raw)
    report("Record `transformer_step.py 24`", ours, "the plain script", plain)
    report("The same", ours, "XLA's raw dump alone", dumping)
    shutil.rmtree(spool)

    Path("many_jits.py").write_text(inputs.MANY_JITS)
    for script in (
        [EXAMPLES / "tvm" / "relax_blocks.py", "16"],
        [EXAMPLES / "llvm" / "numba_norm.py"],
        [Path("many_jits.py")],
    ):
        name = " ".join([Path(script[0]).name, *map(str, script[1:])])
        compare(f"Record `{name}`", record("script", *script), "the plain script", python + script)
    small = [TRANSFORMER[0], "2"]
    ours = record("deep", "--deep", *small)
    compare("Record `--deep transformer_step.py 2`", ours, "the plain script", [*python, *small])

    inputs.large_module()
    log = ["sh", "-c", '"$@" 2> written.log', "sh", *OPT, *EVERY_PASS]
    compare("Record `opt -O2`", record("opt", "--", *OPT), "writing the log that peers need", log)

    print(f"\nDisk at peak while recording XLA: {max(sizes) / size_of(dump):.2f} of the dump.")
    for name, source in (("xla", dump), ("opt", "written.log")):
        archive = len(subprocess.check_output(["tar", "-cz", source]))
        size = Path(f"{name}.irtui").stat().st_size
        print(f"Capture of {name}: {size / 1e6:.1f} MB, {size / archive:.2f} of a tar.gz.")


def model() -> None:
    """.ci/run makes the environment."""
    python = EXAMPLES.parent / ".venv-models" / "bin" / "python"
    script = EXAMPLES / "xla" / "flax_train.py"
    ours = record("flax", "--python", python, script)
    compare("Record `flax_train.py`", ours, "the plain script", [python, script])
    with irtui.open("flax.irtui") as capture:
        last = str([row.id for row in capture.rows() if row.name == "scheduling"][-1])
    listing = [*IRTUI, "list", "flax.irtui"]
    for command, *words in (
        ["units"],
        ["stats", "--memory"],
        ["source"],
        ["source", "flax_train.py:37"],
        ["blame", last],
    ):
        ours = [*IRTUI, command, "flax.irtui", *words]
        compare(f"`{shlex.join([command, *words])}`", ours, "`list`", listing, 5)
    _time_views("flax.irtui", f":{last}\r")

    script = EXAMPLES / "tvm" / "onnx_net.py"
    ours = record("onnx", "--python", python, script)
    compare("Record `onnx_net.py`", ours, "the plain script", [python, script])
    listing = [*IRTUI, "list", "onnx.irtui"]
    compare("Its `links`", [*IRTUI, "links", "onnx.irtui"], "`list`", listing, 5)


def _time_views(path: str, way_there: str) -> None:
    """From a view's key to its last byte, and then a key in it."""
    views = {
        "The overview": "O",
        "Source lines": "U",
        "Memory": "M",
        "Levels": "X",
        "Sizes and times": "t",
        "Blame": "\tb",
        "Grep": "&all-reduce\r",
    }
    for view, keys in views.items():
        opened, moved = [], []
        for _ in range(3):
            with Terminal([*IRTUI, path]) as terminal:
                terminal.until("What was compiled")
                terminal.send(way_there).until_idle()
                opened.append(terminal.send(keys).until_idle())
                moved.append(terminal.press("j", 3)[0])
        report(f"{view}: open", Cost(median(opened)))
        report(f"{view}: a key", Cost(median(moved)), "one frame", FRAME)


def torch() -> None:
    """With an empty cache for each run. .ci/run makes the environment."""
    python, cache = EXAMPLES.parent / ".venv-torch" / "bin" / "python", Path("inductor").absolute()
    script = EXAMPLES / "pytorch" / "encoder_step.py"
    emptied = ["sh", "-c", 'rm -rf "$0"; mkdir "$0"; exec "$@"', str(cache)]
    # The precompiled header of Inductor's C++ is kept under TMPDIR.
    cold = [*emptied, "env", f"TORCHINDUCTOR_CACHE_DIR={cache}", f"TMPDIR={cache}"]
    ours = [*cold, *record("torch", "--python", python, script)]
    compare("Record `encoder_step.py`", ours, "a cold compile", [*cold, python, script])


def cpp() -> None:
    for source in [*inputs.cpp_sources(), inputs.large_source()]:
        command = ["clang-22", "-O2", "-g", "-c", source]
        ours = record("cpp", "--", *command)
        compare(f"Record `{source.name}`, `-O2 -g`", ours, "the plain compile", command)


def builds() -> None:
    for clang in ("clang-22", "clang-19"):
        make = ["make", "-C", inputs.zlib(), "-B", "-j2", f"CC={clang}", "libz.a"]
        ours = record("zlib", "--function", "^longest_match$", "--", *make)
        compare(f"Record one function of zlib, {clang}", ours, "the plain `make -j2`", make)


def large_build() -> None:
    spool = Path("spool").absolute()
    spool.mkdir(exist_ok=True)
    for files in (100, 1000):
        make, sizes = ["make", "-C", inputs.project(files), "-B", "-j2"], [0]
        command = ["env", f"TMPDIR={spool}", *record("project", "--", *make)]
        ours = cost(command, watch=lambda sizes=sizes: sizes.append(size_of(spool)))
        work = f"Record a build of {files:,} files, with {max(sizes) / 1e6:.1f} MB of spool"
        report(work, ours, "the plain `make -j2`", cost(make))


def logs() -> None:
    log = inputs.large_log()
    md5, whole = in_turn(["md5sum", log], record("log", log), runs=5)
    name = f"{log.stat().st_size / 1e6:.0f} MB log"
    report(f"{name}: first usable screen", first_frame([*IRTUI, log], "hunk 1/"), "`md5sum`", md5)
    report(f"{name}: every row and count", whole, "`md5sum`", md5)
    if shutil.which("optdiff"):
        report("The same", whole, "`optdiff -s`", cost(["optdiff", "-s", log]))
    cost(["sh", "-c", f"gzip -1 -c {log} > log.gz"], 1)
    compare("The same, gzipped", record("log", "log.gz"), "`gzip -t`", ["gzip", "-t", "log.gz"])
    dump = inputs.xla_dump()
    beside = ["sh", "-c", f"cat {dump}/*.txt | md5sum"]
    compare(f"{size_of(dump) / 1e6:.0f} MB XLA folder", record("folder", dump), "`md5sum`", beside)
    for kind, make, size in (
        ("MLIR log", inputs.mlir_log, 500),
        ("TVM log", inputs.tvm_log, 20),
        ("log of one function with 4,000 branches", inputs.branches_log, 4000),
    ):
        log, small = make(size), make(size // 10)
        whole, md5, tenth = in_turn(record("other", log), ["md5sum", log], record("other", small))
        report(f"{log.stat().st_size / 1e6:.0f} MB {kind}", whole, "`md5sum`", md5)
        shorter = f"one {log.stat().st_size / small.stat().st_size:.1f} times shorter"
        report("The same", whole, shorter, tenth)


def viewer() -> None:
    rows, xla = inputs.many_rows(100_000), recorded("xla", *TRANSFORMER)
    empty = first_frame([sys.executable, "-c", EMPTY_APP], "READY")
    report(
        "First frame, 100,000 rows",
        first_frame([*IRTUI, rows], "hunk 1/"),
        "an empty Textual app",
        empty,
    )

    with irtui.open(xla) as capture:
        for name in ("fusion", "cse"):
            row = [row for row in capture.rows() if row.name == name and row.status == "changed"][
                -1
            ]
            texts = [capture.snapshot(side).text for side in (row.before, row.after)]
            for file, text in zip("ab", texts, strict=True):
                Path(file).write_text(text)
            ours = Cost(median(_open_row(xla, row.id) for _ in range(3)))
            work = f"Open {name}: {texts[1].count(chr(10)):,} lines, {row.size:,} changed"
            git = "git diff --no-index --histogram a b"
            report(work, ours, "`git diff --histogram`", cost(git.split(), 5))
            if shutil.which("delta"):
                report(
                    "The same",
                    ours,
                    "`delta`",
                    cost(["sh", "-c", f"{git} | delta --side-by-side"]),
                )
            if shutil.which("vimdiff"):
                report(
                    "The same",
                    ours,
                    "`vimdiff`",
                    first_frame(["vimdiff", "-n", "a", "b"], "\\+--", 3),
                )

    with Terminal([*IRTUI, xla]) as terminal:
        terminal.until("hunk 1/")
        terminal.send(f":{row.id}\r").settle(2)
        # Each is read for two seconds, in which its neighbours are prepared.
        times = [terminal.send("k").settle(2)[0] for _ in range(9)]
    report("The next pass of that module, at the median", Cost(median(times)), "one frame", FRAME)
    report("The same, at worst", Cost(max(times)), "one frame", FRAME)

    _report_keys("100,000 rows", rows)
    _report_keys("500,000 lines", inputs.long_module(500_000))
    with Terminal([*IRTUI, rows]) as terminal:
        terminal.until("500 functions")
        report("Filter 100,000 rows", Cost(terminal.send("fpass33 \r").until(r"1,1\d\d match")))
    with Terminal([*IRTUI, xla]) as terminal:
        terminal.until("hunk 1/")
        report("Hold `j` through 30 large passes", Cost(terminal.send("j" * 30).until_idle()))
        report("Their combined diff", Cost(terminal.send("v" + "k" * 20).until_idle()))
        report("Search it", Cost(terminal.send("/transpose(\r").until("found")))


def _open_row(path: str, row_id: int) -> float:
    with Terminal([*IRTUI, path]) as terminal:
        terminal.until("hunk 1/")
        terminal.send(f":{row_id}").settle(1)
        return terminal.send("\r").until(f"(?s)#{row_id} .*hunk 1/")


def _report_keys(name: str, path: Path) -> None:
    for key, (seconds, size) in _time_keys([*IRTUI, path]).items():
        report(f"{key}, {name} ({size / 1000:.1f} kB)", Cost(seconds), "one frame", FRAME)


def _time_keys(command: Command) -> dict[str, tuple[float, float]]:
    with Terminal(command) as terminal:
        terminal.until("hunk 1/")
        terminal.until_idle()
        keys = {"Next pass": terminal.press("j")} if "rows-" in str(command[-1]) else {}
        terminal.send("\tzg").settle(1)
        return keys | {"Next line": terminal.press("j"), "Half a page": terminal.press("\x04", 3)}


def commands() -> None:
    xla, dump = recorded("xla", *TRANSFORMER), inputs.xla_dump()
    opt = recorded("log", inputs.large_log())
    for pattern in ("all-reduce", r"transpose\("):
        plain = ["sh", "-c", f"grep -rE '{pattern}' {dump} | cat"]
        ours = [*IRTUI, "grep", xla, pattern]
        compare(f"`grep '{pattern}'`", ours, "`grep -r` of the dump", plain, 5)
    with irtui.open(xla) as capture:
        last = str(next(row.id for row in capture.rows() if row.name == "scheduling"))
    api = f"import irtui; c = irtui.open({opt!r}); [c.snapshot(r.after) for r in c.rows()]"
    start = cost([sys.executable, "-c", ""], 5)
    for work, command in (
        ("`--help`", [*IRTUI, "--help"]),
        ("`list`, XLA", [*IRTUI, "list", xla]),
        ("`list --all --json`, LLVM", [*IRTUI, "list", "--all", "--json", opt]),
        ("`show`, XLA's last row", [*IRTUI, "show", xla, last]),
        ("`blame`, that row", [*IRTUI, "blame", xla, last]),
        ("`source`, XLA", [*IRTUI, "source", xla]),
        ("`source --json`, one line", [*IRTUI, "source", "--json", xla, "transformer_step.py:31"]),
        ("`grep`, LLVM", [*IRTUI, "grep", opt, "shufflevector"]),
        ("`stats`, LLVM", [*IRTUI, "stats", opt]),
        ("`compare`, XLA with itself", [*IRTUI, "compare", xla, xla]),
        ("`compare`, LLVM with itself", [*IRTUI, "compare", opt, opt]),
        ("`export`, all of LLVM's", [*IRTUI, "export", opt, "--force", "-o", "part.irtui"]),
        ("Python API, every snapshot of LLVM's", [sys.executable, "-c", api]),
    ):
        report(work, cost(command), "starting Python", start)


def bisect() -> None:
    """One pass is to blame in each. A plain run includes the check."""
    faults = EXAMPLES / "faults"
    inputs.large_source()
    clang = ["clang-19", "-O2", faults / "overflow.c"]
    for name, check, plain in (
        ("`wrong_rewrite.py`", "grep -qx 5.0", [sys.executable, faults / "wrong_rewrite.py"]),
        ("`cancellation.py`", "grep -qx 1.0", [sys.executable, faults / "cancellation.py"]),
        ("clang on `overflow.c`", "./a.out", clang),
        ("the same, with a large second input", "./a.out", [*clang, "large.c"]),
    ):
        command = [*IRTUI, "bisect", "--force", "-o", "bisect.irtui", "--check", check, "--"]
        checked = ["sh", "-c", f'"$@" > output && {check} < output', "sh", *plain]
        compare(f"Bisect {name}", [*command, *plain], "the plain run", checked)


def ssh() -> None:
    """$LOOPBACK is an SSH host that leads back to this machine."""
    if not (host := os.environ.get("LOOPBACK")):
        return
    client = shlex.split(os.environ.get("IRTUI_SSH", "ssh"))
    xla = Path(recorded("xla", *TRANSFORMER)).absolute()
    copy = cost([*client, host, shlex.join(["cat", str(xla)])])
    report("`list host:xla.irtui`", cost([*IRTUI, "list", f"{host}:{xla}"]), "`ssh cat`", copy)
    viewer = [*IRTUI, str(inputs.many_rows(100_000).absolute())]
    tmux = ["tmux", "-L", "irtui-benchmark", "new", *viewer, ";", "set", "destroy-unattached"]
    local = _time_keys(viewer)
    for key, (seconds, size) in _time_keys([*client, "-t", host, shlex.join(tmux)]).items():
        work = f"{key}, in tmux over ssh ({size / 1000:.1f} kB)"
        report(work, Cost(seconds), "here", Cost(local[key][0]))


def scale() -> None:
    once, tenfold = in_turn(*(record("log", inputs.large_log(times)) for times in (1, 10)))
    report("Import a log ten times as long", tenfold, f"once ({once.mebibytes:.0f} MiB)", once)
    small, large = ([*IRTUI, inputs.many_rows(count)] for count in (100_000, 1_000_000))
    report(
        "First frame, 1,000,000 rows",
        first_frame(large, "hunk 1/", 3),
        "100,000",
        first_frame(small, "hunk 1/", 3),
    )
    report(
        "`list`, 1,000,000 rows",
        cost([*IRTUI, "list", large[-1]]),
        "100,000",
        cost([*IRTUI, "list", small[-1]]),
    )
    _report_keys("1,000,000 rows", inputs.many_rows(1_000_000))
    for row, what in (("2", "1% edited"), ("3", "every line moved")):
        short, long = (
            cost([*IRTUI, "show", inputs.long_module(lines), row]) for lines in (50_000, 500_000)
        )
        report(f"`show`, 500,000 lines, {what}", long, "50,000", short)


def main() -> None:
    groups: list[Callable[[], None]] = [
        recording,
        model,
        torch,
        cpp,
        builds,
        large_build,
        logs,
        viewer,
        commands,
        bisect,
        ssh,
        scale,
    ]
    folder = Path(__file__).resolve().parent.parent / "build" / "benchmarks"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed irtui has its bytecode
    os.environ.pop("PYTHONUNBUFFERED", None)
    for group in (group for group in groups if group.__name__ in sys.argv[1:] or not sys.argv[1:]):
        print(f"\n## {group.__name__}\n")
        print("| Work | Seconds | MiB | Beside | Its seconds | Ratio |\n|---|--:|--:|---|--:|--:|")
        group()
        time.sleep(1)


if __name__ == "__main__":
    main()
