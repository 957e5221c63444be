"""MLIR's rows where a dump's spelling, a namesake or a missing banner could mislead."""

import pytest

from irtui.compilers.mlir.reader import pairs
from irtui.diff import measure
from irtui.model import Snapshot
from irtui.recording.judging import judge
from tests.reading.support import read
from tests.support import DATA, other_python, run, tool

BEFORE, AFTER = "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
CALLER = """
func.func private @g(i32) -> i32
func.func @f(%x: i32) -> i32 {
  %z = arith.constant 0 : i32
  %a = arith.addi %x, %z : i32
  %r = func.call @g(%a) : (i32) -> i32
  return %r : i32
}
"""


def log_of(source, pipeline, *flags):
    command = [tool("mlir-opt-22"), f"--pass-pipeline=builtin.module({pipeline})", *flags]
    return run(*command, "--mlir-disable-threading", input=source).stderr


def program(name):
    return (DATA / "mlir" / f"{name}.mlir").read_text()


def rows(sink):
    """Each name without its flag, its status, and the lines that it adds and removes."""
    verdicts = [(run.name.split(" (")[0], judge(run)) for run in sink.runs]
    return [(name, verdict.status, *verdict.counts[:2]) for name, verdict in verdicts]


def changes(sink):
    return [row for row in rows(sink) if row[0] != "input" and row[1] != "unchanged"]


def function(*ops, name="g"):
    return "".join([f"func.func @{name}() {{\n", *(f"  test.{op}\n" for op in ops), "}\n"])


def module(text):
    return "module {\n" + "".join(f"  {line}\n" for line in text.splitlines()) + "}\n\n"


def dump(title, text):
    return f"// -----// IR Dump {title} //----- //\n{text}\n"


def pattern(text):
    return f"// *** IR Dump After Pattern Application ***\n{text}\n"


def test_the_name_of_an_attribute_is_part_of_it():
    def mapped(name):
        return function(f"a {{mapping = [#gpu.{name}<x>]}}", "b {mapping = [#gpu.block<x>]}")

    log = dump("After A (a)", module(mapped("thread"))) + dump("After B (b)", mapped("block"))
    sink = read(log)
    assert rows(sink)[1] == ("B", "changed", 1, 1)
    assert sink.runs[1].before.text == mapped("thread")


def test_resources_change_only_with_the_ops_that_use_them():
    pipeline = "topological-sort,func.func(cse),topological-sort,symbol-dce"
    sink = read(log_of(program("weights"), pipeline, AFTER))
    assert changes(sink)[1:] == [
        ("CSE", "changed", 1, 2),
        ("CSE", "changed", 0, 1),
        ("SymbolDCE", "changed", 0, 5),
    ]


def test_a_pass_that_changes_only_a_resource_has_changed_something():
    def holding(value):
        block = f'{{-#\n  dialect_resources: {{\n    builtin: {{\n      w: "{value}"\n    }}\n  }}\n#-}}'
        return f"{module(function('a dense_resource<w>'))}{block}\n\n"

    log = dump("After A (a)", holding("0x01")) + dump(
        "After B (b)", function("c dense_resource<w>")
    )
    log += dump("After C (c)", holding("0x02").replace("test.a", "test.c"))
    assert rows(read(log))[2] == ("C", "changed", 1, 1)


@pytest.mark.parametrize("flags", [[AFTER], [BEFORE], [BEFORE, AFTER]])
@pytest.mark.parametrize("debug", [[], ["-g"]])
def test_distinct_attributes_are_numbered_afresh_in_each_dump(flags, debug):
    c = """static inline void add(float *restrict a, float *restrict b) { *a += *b; *b += *a; }
        void f(float *a, float *b) { add(a, b); } void g(float *a, float *b) { add(b, a); }"""
    llvm = run(tool("clang-19"), *debug, "-O1", "-S", "-emit-llvm", "-xc", "-", "-o-", input=c)
    shown = "--mlir-print-debuginfo"
    source = run(tool("mlir-translate-22"), "--import-llvm", shown, input=llvm.stdout).stdout
    pipeline = "symbol-dce,llvm.func(cse,sccp),symbol-dce,llvm.func(cse),symbol-dce"
    sink = read(log_of(source, pipeline, shown, *flags))
    assert [status for _, status, _, _ in changes(sink)] == ["unknown"] * (2 - len(flags))
    assert len({run.unit for run in sink.runs}) == 1


def test_removing_one_distinct_attribute_does_not_change_the_others():
    def using(scopes):
        table = [f"#s{n} = #llvm.scope<id = distinct[{n}]<>>\n" for n in set(scopes.values())]
        ops = [f"{op} #s{n}" for op, n in scopes.items()]
        return Snapshot("mlir", "".join(table) + function(*ops))

    def counts(before, after):
        return measure(using(before), using(after))[0]

    assert counts({"a": 0, "b": 1, "c": 2, "d": 1}, {"b": 0, "c": 1, "d": 0}) == (0, 2, 0)
    assert counts({"a": 0, "b": 1, "c": 0}, {"a": 0, "b": 1, "c": 1}) == (1, 1, 0)


def test_kernels_with_one_name_each_keep_their_own_rows():
    twins_left_out = program("kernels").split("  gpu.launch")[:3]
    source = "  gpu.launch".join(twins_left_out) + "  return\n}\n"
    pipeline = (
        "gpu-kernel-outlining,gpu.module(gpu.func(cse),strip-debuginfo),"
        "gpu.module(convert-gpu-to-nvvm,llvm.func(canonicalize)),reconcile-unrealized-casts"
    )
    both = changes(read(log_of(source, pipeline, BEFORE, AFTER)))
    each_kernel = ["CSE", "ConvertGpuOpsToNVVMOps", "Canonicalizer"]
    assert [name for name, *_ in both] == ["GpuKernelOutliningPass", *each_kernel * 2]
    assert changes(read(log_of(source, pipeline, AFTER)))[1:] == both[1:]
    assert changes(read(log_of(source, pipeline, BEFORE)))[:-1] == both


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("pipeline", ["cse,canonicalize,cse", "func.func(cse,canonicalize,cse)"])
def test_a_log_of_one_pass_shares_its_diff_with_those_left_out(side, pipeline):
    sink = read(log_of(CALLER, pipeline, f"--mlir-print-ir-{side}=cse"))
    passes = [row for row in rows(sink) if row[0] != "input"]
    assert {status for _, status, _, _ in passes} == {"unknown"}
    assert ("CSE", "unknown", 1, 3) in passes


@pytest.mark.parametrize(
    "flags",
    [
        ["--mlir-print-ir-before=cse", "--mlir-print-ir-after=sccp"],
        ["--mlir-print-ir-after=cse,sccp", "--mlir-print-ir-module-scope"],
    ],
)
def test_a_log_of_several_passes_may_show_that_it_leaves_others_out(flags):
    pipeline = "cse,canonicalize,func.func(sccp)"
    passes = [row for row in rows(read(log_of(CALLER, pipeline, *flags))) if row[0] != "input"]
    assert {status for _, status, _, _ in passes} == {"unknown"}
    assert any(row[2:] == (1, 3) for row in passes)


@pytest.mark.parametrize("no_ops", [0, 1, 20])
def test_a_composite_pass_is_listed_once_where_only_changes_have_an_after(no_ops):
    pipeline = (
        "cse," * no_ops + "composite-fixed-point-pass{pipeline=canonicalize,cse},symbol-dce,cse"
    )
    whole = read(log_of(CALLER, pipeline, BEFORE, AFTER))
    sink = read(log_of(CALLER, pipeline, BEFORE, AFTER, "--mlir-print-ir-after-change"))
    assert rows(sink)[:-1] == rows(whole)[:-1]
    assert [run.pipeline for run in sink.runs] == [run.pipeline for run in whole.runs]


@pytest.mark.parametrize("flags", [[BEFORE], [BEFORE, AFTER]])
@pytest.mark.parametrize("crash", ["test-pass-crash", "func.func(test-pass-crash)"])
def test_a_crash_at_the_end_of_a_log_fails_the_pass_that_was_running(flags, crash):
    sink = read(log_of(CALLER, f"canonicalize,{crash}", *flags))
    [failed] = [run for run in sink.runs if run.status == "failed"]
    assert "test-pass-crash" in failed.name and "Stack dump" in failed.error


def test_a_crash_in_a_pass_that_has_no_banner_is_a_warning():
    sink = read(log_of(CALLER, "cse,canonicalize,test-pass-crash", AFTER))
    assert "failed" not in [status for _, status in sink.outline()]
    assert "crashed" in sink.warnings[0]


def test_a_run_that_follows_a_crash_is_another_unit():
    crashed = log_of(CALLER, "canonicalize,test-pass-crash", BEFORE, AFTER)
    sink = read(crashed + log_of(CALLER, "cse", BEFORE, AFTER))
    statuses = ["changed", "changed", "failed", "changed", "unchanged"]
    assert [status for _, status in sink.outline()] == statuses
    assert len({run.unit for run in sink.runs}) == 2


@pytest.mark.parametrize("side", ["Before", "After"])
@pytest.mark.parametrize("prefix", ["", "[pattern-application:2] PatternApplicator.cpp:55 "])
def test_the_dumps_of_patterns_are_steps_inside_their_pass(side, prefix):
    steps = pattern(function("a")) + "} -> success\n" + pattern(function())
    steps = "".join(prefix + line for line in steps.splitlines(keepends=True))
    first, second = ("Fold (fold)", "CSE (cse)")[:: 1 if side == "Before" else -1]
    log = dump(f"{side} {first}", function("a", "b")) + steps + dump(f"{side} {second}", function())
    sink = read(log)
    assert ("Fold", "changed", 0, 2) in rows(sink)
    inside = [run for run in sink.runs if run.pipeline == ("Fold (fold)",)]
    assert [(run.kind, run.spans, judge(run).counts) for run in inside] == [
        ("step", True, (0, 1, 0))
    ] * 2


def test_patterns_without_a_pass_follow_one_another():
    log = pattern(function("a", "b")) + pattern(function("a")) + pattern(function())
    assert [row[1:] for row in rows(read(log))] == [("unknown", 0, 0), *[("changed", 0, 1)] * 2]


def test_a_failure_is_reported_from_its_error_and_not_from_the_trace_above():
    trace = "Legalizing operation : 'test.a'(0x10) {\n} -> SUCCESS\n" * 5000
    error = "in.mlir:2:3: error: failed to legalize operation 'test.a'"
    log = dump("After A (a)", function("a")) + f"{trace}{error}\n{trace}"
    sink = read(log + dump("After B Failed (b)", function("a")))
    assert sink.runs[1].error.startswith(error)


def test_the_banners_of_a_driver():
    log = f"// IR Dump Input MLIR:\n{module(function('a', 'b'))}"
    log += f"// IR Dump After Graph Opt:\n{module(function('a'))}"
    log += "// IR Dump After Host Opt:\nmodule {\n}\n"
    once = [
        ("input", "changed", 6, 0),
        ("Graph Opt", "changed", 0, 1),
        ("Host Opt", "changed", 0, 3),
    ]
    assert rows(read(log)) == once
    assert rows(read(log * 2)) == once * 2


def test_a_recording_is_named_after_its_file_and_starts_with_the_whole_module(irtui):
    irtui.write("a.mlir", CALLER)
    pipeline = "--pass-pipeline=builtin.module(func.func(canonicalize))"
    recording = irtui.record("--", tool("mlir-opt-22"), "-o", "b.mlir", "a.mlir", pipeline)
    assert recording.own_units() == ["a.mlir"]
    assert [row.name for row in recording.rows if row.kind == "step"] == ["input"]
    printed = run("mlir-opt-22", input=CALLER).stdout
    assert recording.text(recording.rows[0].after).strip() == printed.strip()


def test_an_input_that_is_overwritten_keeps_its_locations(irtui):
    irtui.write("a.mlir", CALLER)
    flags = ["--cse", "--mlir-print-debuginfo", "a.mlir", "-o", "a.mlir"]
    recording = irtui.record("--", tool("mlir-opt-22"), *flags)
    assert [row.status for row in recording.rows] == ["changed", "unchanged"]


def test_each_input_of_a_split_file_starts_with_its_whole_module(irtui):
    irtui.write("a.mlir", f"{CALLER}// -----{CALLER.replace('addi', 'muli')}")
    flags = ["--split-input-file", "--pass-pipeline=builtin.module(func.func(canonicalize))"]
    recording = irtui.record("--", tool("mlir-opt-22"), "a.mlir", *flags)
    inputs = [recording.text(row.after) for row in recording.find(kind="step")]
    assert [("addi" in text, "muli" in text) for text in inputs] == [(True, False), (False, True)]
    assert len(recording.capture.units()) == 2


@pytest.mark.parametrize("side", [BEFORE, AFTER])
def test_a_long_log_is_read_in_pieces_that_give_the_same_rows(monkeypatch, side):
    pipeline = "cse,symbol-dce,func.func(cse,affine-loop-fusion),inline,sccp,lower-affine,cse"
    log = log_of(program("loops"), pipeline, side)
    whole = read(log).everything()
    monkeypatch.setattr(pairs, "_PIECE", 2 * len(program("loops")))
    monkeypatch.setattr(pairs, "_MOST_NO_OPS", 2)
    assert read(log).everything() == whole


def test_an_error_after_the_last_before_is_a_warning():
    log = dump("Before A (a)", function("a")) + dump("Before B (b)", function())
    sink = read(log + "in.mlir:2:3: error: no good\n")
    assert sink.outline()[-1] == ("B (b)", "unknown") and "no good" in sink.warnings[0]


def test_tritons_diagnostic_is_kept_where_a_pass_crashes(irtui):
    script = """
        import triton, triton.language as tl
        from triton.backends.compiler import GPUTarget
        from triton.compiler import ASTSource

        @triton.jit
        def kernel(a, b, n):
            left = tl.make_tensor_descriptor(a, [n, n], [n, 1], [64, 64])
            right = tl.make_tensor_descriptor(b, [n, n], [n, 1], [64, 64])
            product, total = tl.zeros([64, 64], tl.float32), tl.zeros([64, 64], tl.float16)
            for k in tl.range(0, n, 64, warp_specialize=True):
                tile = left.load([0, k])
                total += tile
                product = tl.dot(tile, right.load([k, 0]), product)
                if k > 64:
                    right.store([k, 0], total)
            right.store([0, 0], product.to(tl.float16) + total)

        source = ASTSource(kernel, {"a": "*fp16", "b": "*fp16", "n": "i32"})
        triton.compile(source, target=GPUTarget("cuda", 100, 32))
    """
    env = {"TRITON_CACHE_DIR": str(irtui.folder / "cache")}
    recording = irtui.script(script, "--python", other_python("triton"), status=1, env=env)
    diagnostic = next(line for line in recording.done.stderr.splitlines() if ": error: " in line)
    [failed] = recording.find(status="failed")
    assert diagnostic in failed.error


def test_a_pass_of_triton_keeps_the_work_that_it_does_after_running_another():
    passes = [
        ("ConvertWarpSpecializeToLLVM: convert-warp-specialize-to-llvm", "abc"),
        ("ReconcileUnrealizedCastsPass: reconcile-unrealized-casts", "ab"),
        ("CSEPass: cse", "a"),
        ("SymbolDCEPass: symbol-dce", "a"),
    ]
    sink = read("".join(dump(f"Before {name}", module(function(*ops))) for name, ops in passes))
    assert [row[1:] for row in rows(sink)[1:4]] == [
        ("changed", 0, 2),
        ("unknown", 0, 1),
        ("unchanged", 0, 0),
    ]


SPARSE_SUM = """
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
!dense = tensor<4x4xf32>
func.func @f(%a: tensor<4x4xf32, #CSR>, %b: !dense) -> (!dense, !dense) {
  %r = linalg.add ins(%a, %b : tensor<4x4xf32, #CSR>, !dense) outs(%b : !dense) -> !dense
  return %r, %b : !dense, !dense
}
"""


@pytest.mark.parametrize("side", [BEFORE, AFTER])
def test_the_sparsifiers_own_work_is_not_credited_to_the_passes_inside_it(side):
    pipeline = "cse,linalg-generalize-named-ops,sparsification-and-bufferization,cse,cse"
    whole = rows(read(log_of(SPARSE_SUM, pipeline, BEFORE, AFTER)))
    assert any(row[:2] == ("SparsificationAndBufferization", "changed") for row in whole)
    believed = [
        row for row in rows(read(log_of(SPARSE_SUM, pipeline, side))) if row[1] != "unknown"
    ]
    assert set(believed) <= set(whole)
