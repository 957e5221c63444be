"""A capture holds no more than its user expects."""

import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irtui.dialects.constants import elide_ir
from tests.recording.bystander import LLVMLITE
from tests.support import run, tool

NUMBA = """
import numba, numpy as np, sys
W = np.frombuffer(b"PRIVATE-RECORD-0042-" * 1000 + sys.argv[1].encode() + b"PRIVATE-RECORD-0042-" * 1000, np.uint8).copy()
V = np.arange(500) + 987654
TEXT = "PRIVATE " * 100
@numba.njit(parallel=True)
def f(i):
    if i < 0:
        raise ValueError(TEXT)
    total = 0
    for k in numba.prange(i):
        total += V[k]
    return W[i] + total + ord(TEXT[i])
print(f(3))
"""
POINTS_ELSEWHERE = '#line 1 "private/secrets.py"\nint f(int x) { return x + 1; }\n#line 1 "private/link.h"\nint h(int x) { return x + 3; }\n'


def all_text(recording):
    snapshots = {side for row in recording.rows for side in (row.before, row.after) if side}
    return "".join(map(recording.text, snapshots))


def test_numbas_large_constants_are_elided_and_a_changed_value_still_counts(irtui):
    script = irtui.write("a.py", NUMBA)
    a, b = (irtui.record(script, middle, name=f"{middle}.irtui") for middle in "ab")
    assert a.find(name="parfor_pass", status="changed") and a.find(name="native_parfor_lowering")
    assert "PRIVATE" not in all_text(a) and "987654" not in all_text(a)
    for start in ("global(W: ", "[40001 x i8] c", "\t<elided data"):  # Numba's IR, LLVM's, assembly
        in_a, in_b = (
            set(re.findall(re.escape(start) + r".*digest \w+", all_text(r))) for r in (a, b)
        )
        assert in_a and in_a != in_b, start


def test_a_huge_constant_is_printed_once_and_its_passes_are_the_same(irtui):
    code = """
import sys
size = int(sys.argv[1])
work(source=f'@data = constant [{size} x i8] c"{"k" * size}"\\n' + SOURCE + '''
define i8 @g() {
  %v = load i8, ptr @data
  ret i8 %v
}''')
"""
    script = irtui.write("a.py", LLVMLITE + code)
    small, huge = (irtui.record(script, size, name=f"{size}.irtui") for size in (300, 20_000_000))
    assert "kkk" not in all_text(huge) and "ret i8 107" in all_text(huge)
    assert [
        (r.name, r.scope, r.status, r.added, r.removed)
        for r in huge.find(kind="pass", status="changed")
        if r.scope
    ] == [
        (r.name, r.scope, r.status, r.added, r.removed)
        for r in small.find(kind="pass", status="changed")
        if r.scope
    ]
    assert not huge.find(name="between passes") and "too large to print" in "".join(
        huge.capture.notes()
    )


@given(st.lists(st.integers(0, 255), min_size=1, max_size=400), st.data(), st.booleans())
def test_two_constants_are_elided_alike_only_if_they_are_alike(values, data, as_string):
    def line(numbers):
        string = 'c"' + "".join(f"\\{n:02X}" for n in numbers) + '"'
        array = "[" + ", ".join(f"i8 {n}" for n in numbers) + "]"
        return f"@g = constant [{len(numbers)} x i8] {string if as_string else array}, align 1\n"

    changed = list(values)
    changed[data.draw(st.integers(0, len(values) - 1))] ^= 1
    elided = elide_ir(line(values))
    assert elided != elide_ir(line(changed)) and elide_ir(elided) == elided
    assert elided.startswith(f"@g = constant [{len(values)} x i8] ") and elided.endswith(
        ", align 1\n"
    )
    assert ("<elided" in elided) == (len(values) > (256 if as_string else 64))


@pytest.mark.parametrize("way", ["file", "passes", "opt", "clang on IR", "clang on C", "script"])
def test_ir_cannot_pull_in_the_users_files(irtui, way):
    (irtui.folder / "private").mkdir()
    irtui.write("private/secrets.py", "TOKEN = 'hunter2'")
    (irtui.folder / "private/link.h").symlink_to(irtui.write("private/env", "TOKEN=hunter2"))
    irtui.write("s.c", "int own(int x) { return x + 2; }\n" + POINTS_ELSEWHERE)
    run(tool("clang-19"), "-O1", "-g", "-S", "-emit-llvm", "s.c", cwd=irtui.folder)
    target = {
        "file": ["s.ll"],
        "passes": ["--passes", "sroa", "s.ll"],
        "opt": ["--", "opt-19", "-O1", "s.ll", "-o", "s.bc"],
        "clang on IR": ["--", "clang-19", "-O1", "-c", "s.ll"],
        "clang on C": ["--", "clang-19", "-O1", "-g", "-c", "s.c"],
        "script": [irtui.write("a.py", LLVMLITE + "work(source=open('s.ll').read())")],
    }
    recording = irtui.record(*target[way])
    assert b"hunter2" not in recording.path.read_bytes()
    own = ["int own(int x) { return x + 2; }"] if way == "clang on C" else []
    assert [text for _, _, text in recording.capture.source_lines()] == own


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_capture_keeps_its_mode(irtui, mode):
    irtui.write("out.irtui", "old").chmod(mode)
    assert irtui.script(LLVMLITE + "work()").path.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("target", [["a.py"], ["-m", "a"], ["--", sys.executable, "a.py"]])
def test_an_export_leaves_out_the_scripts_arguments(irtui, target):
    irtui.write("a.py", LLVMLITE + "work()")
    [row] = irtui.record(*target, "--token", "hunter2").find(name="SROAPass", status="changed")
    irtui("export", "out.irtui", row.id, "-o", "report")
    irtui("export", "out.irtui", "-o", "small.irtui")
    files = [*(irtui.folder / "report").iterdir(), irtui.folder / "small.irtui"]
    assert len(files) > 4 and not any(b"hunter2" in path.read_bytes() for path in files)


def test_after_a_block_llvms_warnings_reach_stderr_and_its_dumps_do_not(irtui):
    code = """
import irtui
with irtui.record("a.irtui"):
    work()
work(source=SOURCE.replace("{", '"target-features"="+absent" {'))
"""
    done = run(sys.executable, irtui.write("a.py", LLVMLITE + code), cwd=irtui.folder)
    assert set(done.stderr.splitlines()) == {
        "'+absent' is not a recognized feature for this target (ignoring feature)"
    }
