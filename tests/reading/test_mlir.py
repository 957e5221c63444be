import pytest

from tests import oracles
from tests.reading.support import read, read_files
from tests.support import MATMUL, MATMUL_PIPELINE, run, tool

BOTH = ("--mlir-print-ir-before-all", "--mlir-print-ir-after-all")


def log_of(*flags):
    command = [
        tool("mlir-opt-22"),
        MATMUL,
        f"--pass-pipeline={MATMUL_PIPELINE}",
        "--mlir-disable-threading",
    ]
    return run(*command, *flags).stderr


def module(value, name="f"):
    return f"module {{\n  func.func @{name}() {{\n    %0 = a.b {value}\n  }}\n}}\n"


def dump(side, title, body):
    return f"// -----// IR Dump {side} {title} //----- //\n{body}\n"


def passes_of(sink):
    return [
        (run, status)
        for run, (_, status) in zip(sink.runs, sink.outline(), strict=True)
        if run.kind == "pass"
    ]


@pytest.mark.parametrize("flag", BOTH)
def test_a_one_sided_log_credits_each_change_to_the_pass_that_made_it(flag):
    truth = oracles.mlir_passes(log_of(*BOTH))
    passes = passes_of(read(log_of(flag)))
    assert [run.name for run, _ in passes] == [title for title, _, _ in truth]
    known = [
        (run, entry)
        for (run, status), entry in zip(passes, truth, strict=True)
        if status != "unknown"
    ]
    assert len(known) >= len(truth) - 3
    for one, (_, old, new) in known:
        assert (one.before == one.after) == (old == new), one
        if "#map" not in old + new:
            assert (one.before.text, one.after.text) == (old, new)


def test_a_tree_folder_gives_the_statuses_of_the_log(tmp_path):
    log_of(BOTH[1], f"--mlir-print-ir-tree-dir={tmp_path}")

    def summary(sink):
        return sorted((run.name, run.scope or "", status) for run, status in passes_of(sink))

    assert summary(read_files(tmp_path)) == summary(read(log_of(BOTH[1])))


def test_threads_may_interleave_the_passes_of_two_functions():
    def function(name, value):
        return f"func.func @{name}() {{\n  a.b {value}\n}}\n"

    order = [("Before", "f", 1), ("Before", "g", 2), ("After", "f", 1), ("After", "g", 3)]
    sink = read(
        "".join(dump(side, "CSE (cse)", function(name, value)) for side, name, value in order)
    )
    assert [(run.scope, status, run.pipeline) for run, status in passes_of(sink)] == [
        ("f", "unchanged", ()),
        ("g", "changed", ()),
    ]


def test_old_banners_and_a_failure_with_its_diagnostic():
    log = f"// *** IR Dump After A *** ('module' operation)\n{module(1)}\n12:00 some logging\n"
    log += f"a.mlir:1:1: error: no good\n{dump('After', 'B Failed (b)', module(2))}"
    sink = read(log)
    assert sink.outline() == [("A", "unknown"), ("B (b)", "failed")]
    assert "no good" in sink.runs[1].error


def test_the_inliners_work_is_not_credited_to_the_canonicalizer_inside_it():
    nested = "Canonicalizer (canonicalize) ('func.func' operation: @f)"
    titles = ["Inliner (inline)", nested, "CSE (cse)", "Last (last)"]
    sink = read(
        "".join(
            dump("Before", title, module(value))
            for title, value in zip(titles, (1, 1, 2, 2), strict=True)
        )
    )
    assert [status for _, status in passes_of(sink)] == [
        "changed",
        "unknown",
        "unchanged",
        "unknown",
    ]


def test_each_kernel_of_a_log_is_a_unit():
    log = "".join(
        dump("Before", p, module(v, name)) for name in "fg" for p, v in (("A (a)", 1), ("B (b)", 2))
    )
    assert [(run.unit.name, status) for run, status in passes_of(read(log))] == [
        ("f", "changed"),
        ("f", "unknown"),
        ("g", "changed"),
        ("g", "unknown"),
    ]


def test_aliases_that_double_without_end_are_not_expanded():
    bomb = "#a0 = x\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
    log = dump("After", "A (a)", bomb + module("#a60")) + dump(
        "After", "B (b)", "func.func @f() {\n  a.c\n}\n"
    )
    assert len(read(log).named("B (b)").before.text) < 30_000


@pytest.mark.parametrize("flags", [BOTH, BOTH[:1], BOTH[1:]])
@pytest.mark.parametrize("wrap", ["module @m{0} {{ {1} }}\n", "{1}\n// -----\n"])
def test_namesakes_in_two_modules_or_two_inputs_are_never_diffed(tmp_path, flags, wrap):
    body = "func.func @f(%a: {0}) -> {0} {{\n%r = arith.{1} %a, %a : {0}\nreturn %r : {0} }}"
    bodies = [body.format("i32", "addi"), body.format("f32", "mulf")]
    (tmp_path / "a.mlir").write_text("".join(wrap.format(*item) for item in enumerate(bodies)))
    pipeline = "builtin.module(func.func(cse,canonicalize))" if "@m" in wrap else "cse,canonicalize"
    command = [
        tool("mlir-opt-22"),
        tmp_path / "a.mlir",
        "--split-input-file",
        "--mlir-disable-threading",
    ]
    sink = read(run(*command, f"--pass-pipeline=builtin.module({pipeline})", *flags).stderr)
    assert sink.runs
    assert not [
        r
        for r in sink.runs
        if r.before and r.after and "i32" in r.before.text and "f32" in r.after.text
    ]


def test_a_log_of_one_pass_alone_credits_it_with_nothing_at_any_depth():
    function = "func.func @f() {\n  %0 = a.b 1\n}\n"
    log = dump("Before", "CSE (cse)", function) + dump("Before", "CSE (cse)", module(2))
    assert [status for _, status in passes_of(read(log))] == ["unknown", "unknown"]


def test_a_clean_up_inside_the_inliner_has_its_own_after_where_only_changes_are_printed(tmp_path):
    body = "%c = arith.constant 0 : i32\n%r = arith.addi %a, %c : i32\nreturn %r : i32"
    functions = (f"func.func @{name}(%a: i32) -> i32 {{\n{body}\n}}\n" for name in "fg")
    (tmp_path / "a.mlir").write_text("".join(functions))
    # Passes that change nothing leave Befores without Afters.
    passes = ["--symbol-dce", "--cse"] * 4 + ["--inline"]
    command = [tool("mlir-opt-22"), tmp_path / "a.mlir", "--mlir-disable-threading", *passes, *BOTH]

    def clean_ups(*flags):
        runs = read(run(*command, *flags).stderr).runs
        return [(r.scope, r.before, r.after) for r in runs if r.name.startswith("Canonicalizer")]

    assert clean_ups("--mlir-print-ir-after-change") == clean_ups() != []
