import re
import shutil
import sys
from pathlib import Path

import pytest

from irtui.model import Invocation, Unit
from tests.support import (
    EXAMPLES,
    MATMUL,
    MATMUL_PIPELINE,
    SMALL_LL,
    Recording,
    chain,
    make_capture,
    run,
    tool,
)

ENV = {"IRTUI": str(Path(sys.executable).with_name("irtui"))}


def export(irtui, recording, row):
    shutil.rmtree(irtui.folder / "out", ignore_errors=True)
    done = irtui("export", recording.path, row.id, "-o", "out")
    assert done.returncode == 0, done.stderr
    return irtui.folder / "out", done.stderr, run("sh", irtui.folder / "out" / "rerun.sh", env=ENV)


def code(text):
    return re.sub(
        r" *;.*|attributes .*|,? ![\w.]+ !\d+| #\d+|(?<=[a-z])\d+(?=[ ,:\n])", "", text
    ).strip()


@pytest.mark.parametrize(
    "name",
    [
        "SROAPass",
        "InstCombinePass",
        "GlobalOptPass",
        "LICMPass",
        "LoopVectorizePass",
        "GVNPass",
    ],
)
def test_an_llvm_pass_reruns_to_the_same_after(recorded, irtui, name):
    recording = recorded("--", tool("opt-22"), "-O2", "-disable-output", SMALL_LL)
    row = recording.find(name=name, status="changed")[0]
    folder, _, rerun = export(irtui, recording, row)
    assert rerun.returncode == 0, rerun.stderr
    assert code(recording.text(row.after)) in code((folder / "rerun.ll").read_text())
    run("git", "apply", "-p0", "--unsafe-paths", "change.patch", cwd=folder)
    assert (folder / "after.ll").read_text() == recording.text(row.after)


def test_a_crash_reruns_to_the_same_crash(irtui):
    command = [
        tool("opt-22"),
        "-passes=function(sroa,trigger-crash-function)",
        "-disable-output",
        SMALL_LL,
    ]
    irtui.record("--", *command, status=134)
    assert irtui("export", "out.irtui", "-o", "crash").returncode == 0
    rerun = run("sh", irtui.folder / "crash" / "rerun.sh")
    assert rerun.returncode == 134 and "trigger-crash-function" in rerun.stderr


def test_an_mlir_pass_reruns_to_the_same_after(recorded, irtui):
    recording = recorded("--", tool("mlir-opt-22"), MATMUL, f"--pass-pipeline={MATMUL_PIPELINE}")
    row = next(row for row in recording.find(status="changed") if "scf-to-cf" in row.name)
    folder, _, _ = export(irtui, recording, row)
    assert (folder / "rerun.mlir").read_text().strip() == recording.text(row.after).strip()


def export_made_up(irtui, invocation, ir, text, *names):
    """The script and the README for the first of the passes. The script is None if it has none."""
    steps = [(name, f"{text}{name}\n") for name in names]
    runs = chain(ir, text, *steps, unit=Unit("unit", invocation=invocation))
    path = make_capture(irtui.folder / "a.irtui", runs)
    assert irtui("export", path, 2, "-o", "out").returncode == 0
    script = irtui.folder / "out" / "rerun.sh"
    readme = (irtui.folder / "out" / "README.txt").read_text()
    return script.read_text() if script.exists() else None, readme


def test_an_mlir_pass_reruns_with_the_options_of_its_flag(irtui):
    (irtui.folder / "a.mlir").write_text(
        "func.func @f(%a: index) -> index {\n%b = index.add %a, %a\nreturn %b : index\n}\n"
    )
    flag = "--convert-index-to-llvm=index-bitwidth=32"
    recording = irtui.record("--", tool("mlir-opt-22"), "a.mlir", flag)
    [row] = recording.passes
    folder, _, _ = export(irtui, recording, row)
    assert "i32" in recording.text(row.after)
    assert (folder / "rerun.mlir").read_text().strip() == recording.text(row.after).strip()


@pytest.mark.parametrize(
    ("words", "spelling"),
    [
        (["-cse=a=1 b=2"], "cse{a=1 b=2}"),
        (["--cse=a=1", "--inline", "--cse=a=1"], "cse{a=1}"),
        (["--pass-pipeline=any(inline,cse{a={1,2} b=3},sccp{c=4})"], "cse{a={1,2} b=3}"),
        (["-p", "any(cse{a=1})"], "cse{a=1}"),
        (["--cse-more=a=1", "--my-cse=a=2", "--cse", "cse.mlir"], "cse"),
    ],
)
def test_the_options_of_an_mlir_pass_come_from_the_command(irtui, words, spelling):
    invocation = Invocation("mlir", command=("mlir-opt", *words))
    script, readme = export_made_up(irtui, invocation, "mlir", "module {\n}\n", "CSE (cse)")
    assert f"'builtin.module({spelling})'" in script and "does not say which" not in readme


def test_an_mlir_pass_with_several_sets_of_options_gets_none_and_says_so(irtui):
    invocation = Invocation("mlir", command=("mlir-opt", "--cse=a=1", "--cse"))
    script, readme = export_made_up(irtui, invocation, "mlir", "module {\n}\n", "CSE (cse)")
    assert "'builtin.module(cse)'" in script and "as cse{a=1} and as cse," in readme


def test_a_pass_that_the_inliner_ran_does_not_get_the_options_of_another_run(irtui):
    flags = ["--inline", "--canonicalize=top-down=false"]
    recording = irtui.record("--", tool("mlir-opt-22"), MATMUL, *flags)
    folder, said, _ = export(irtui, recording, recording.passes[0])
    assert "(canonicalize)" in (folder / "rerun.sh").read_text() and "does not say which" in said
    folder, _, _ = export(irtui, recording, recording.passes[-1])
    assert "canonicalize{top-down=false}" in (folder / "rerun.sh").read_text()


@pytest.mark.parametrize(
    ("other", "program"), [("Import (iree-import-public)", "iree-opt"), ("SCCP (sccp)", "mlir-opt")]
)
def test_the_other_passes_of_a_log_decide_the_tool(irtui, other, program):
    names = "CSE (cse)", other
    script, _ = export_made_up(irtui, Invocation("mlir"), "mlir", "module {\n}\n", *names)
    assert f"MLIR_OPT:-{program}}}" in script


def test_xlas_mlir_is_not_given_to_a_tool_that_cannot_read_it(irtui):
    script, readme = export_made_up(irtui, Invocation("xla"), "mlir", "module {\n}\n", "CSE: cse")
    assert script is None and "lacks XLA's dialects" in readme


def test_a_script_that_calls_plain_opt_says_how_new_it_must_be(irtui):
    invocation = Invocation("llvm", "rustc 1.95.0", ("rustc", "-O"))
    script, readme = export_made_up(irtui, invocation, "llvm", "; ModuleID = 'm'\n", "GVNPass")
    assert "${OPT:-opt}" in script
    assert "$OPT" in readme and "at least as new as the one in rustc 1.95.0" in readme


@pytest.mark.parametrize(
    ("script", "name"), [("tir_matmul.py", "tirx.VectorizeLoop"), ("relax_blocks.py", "FuseOps")]
)
def test_a_tvm_pass_reruns_to_the_same_after(recorded, irtui, script, name):
    recording = recorded(EXAMPLES / "tvm" / script)
    [row] = recording.find(name=name, kind="pass")
    folder, _, rerun = export(irtui, recording, row)
    assert rerun.returncode == 0, rerun.stderr
    again = Recording(folder / "rerun.irtui")
    assert again.text(again.passes[-1].after) == recording.text(row.after)


def test_an_hlo_pass_reruns_and_says_that_it_is_not_exact(recorded, irtui):
    recording = recorded(EXAMPLES / "xla" / "attention.py")
    [row] = recording.find(name="transpose-folding", status="changed")
    folder, said, _ = export(irtui, recording, row)
    again = Recording(folder / "rerun.irtui")
    [same] = again.find(kind="pass", status="changed")
    assert (same.name, same.added, same.removed) == (row.name, row.added, row.removed)
    assert "Not exact" in said and "likely to fail" not in said


def test_late_hlo_warns_that_it_will_not_compile_and_fails_for_that_reason(recorded, irtui):
    recording = recorded(EXAMPLES / "xla" / "scan.mlir")
    [row] = recording.find(name="fusion", status="changed")
    _, said, rerun = export(irtui, recording, row)
    assert "likely to fail" in said
    assert rerun.returncode == 2 and "XLA cannot compile before.hlo" in rerun.stderr
    assert "no compiler was imported" not in rerun.stderr


def test_a_pass_that_takes_arguments_has_no_command(recorded, irtui):
    recording = recorded(EXAMPLES / "tvm" / "tir_matmul.py")
    folder, said, _ = export(irtui, recording, recording.find(name="tirx.BindTarget")[0])
    assert "takes arguments" in said and not (folder / "rerun.sh").exists()
    irtui.refuses("export", recording.path, 2, "-o", "out", because="not an empty folder")


def test_names_in_a_capture_never_become_commands(irtui):
    evil = "$(touch hit)'; touch hit; '\ntouch hit"
    runs = chain("llvm", "; ModuleID = 'm'\n", (evil, "; ModuleID = 'n'\n"), unit=Unit(evil))
    recording = Recording(make_capture(irtui.folder / "a.irtui", runs, title=f"touch hit; {evil}"))
    folder, _, _ = export(irtui, recording, recording.rows[1])
    assert (folder / "rerun.sh").exists() and not list(irtui.folder.rglob("hit"))


def test_a_smaller_capture_holds_one_unit_whole_and_only_its_source_lines(recorded, irtui):
    whole = recorded(EXAMPLES / "xla" / "scan_while.py")
    assert irtui("export", whole.path, "--unit", "collatz", "-o", "one.irtui").returncode == 0
    part = Recording(irtui.folder / "one.irtui")
    rows = [row for row in whole.rows if "collatz" in (row.unit.parent or row.unit).name]
    assert [(r.name, r.status, r.added, part.sides(r)) for r in part.rows] == [
        (r.name, r.status, r.added, whole.sides(r)) for r in rows
    ]
    assert [
        any(word in text for *_, text in part.capture.source_lines())
        for word in ("lax.cond", "tanh")
    ] == [True, False]
