"""The kinds of dump that people have published, with their oddities, each in a few made-up lines.

Each row is written (name, status, added, removed). The kinds that the installed compilers still
print are also tested on their real output, in the other files of this folder.
"""

import pytest

from irtui.recording.judging import judge
from tests.reading.support import read, read_files


def rows(sink, unit=None):
    runs = [run for run in sink.runs if unit in (None, run.unit.name)]
    return [(run.name, judge(run).status, *judge(run).counts[:2]) for run in runs]


def units(sink):
    return list(dict.fromkeys(run.unit.name for run in sink.runs))


def indented(lines, indent="  "):
    return "".join(f"{indent}{line}\n" for line in lines)


def calls(*callees):
    return [f"call void @{callee}()" for callee in callees]


def function(*callees, name="f"):
    return f"define void @{name}() {{\n{indented(calls(*callees))}  ret void\n}}\n"


def module(*callees, name="f"):
    return f"; ModuleID = 'm.c'\nsource_filename = \"m.c\"\n\n{function(*callees, name=name)}"


def loop(*callees):
    return f"again:\n{indented(calls(*callees))}  br i1 %c, label %again, label %done\n"


def looping_function(*callees):
    return f"define void @f(i1 %c) {{\nentry:\n  br label %again\n\n{loop(*callees)}\ndone:\n  ret void\n}}\n"


def loop_dump(*callees):
    return f"\n; Preheader:\nentry:\n  br label %again\n\n; Loop:\n{loop(*callees)}\n; Exit blocks\ndone:\n  ret void\n"


def after_all(*dumps):
    return [f"; *** IR Dump After {title} ***\n{text}" for title, text in dumps]


# With -filter-print-funcs=f, from a build of two files. The first file only declares f.
FILTERED = after_all(
    ("Annotation2MetadataPass on [module]", "declare void @f(i1)\n"),
    ("GlobalOptPass on [module]", "declare void @f(i1)\n"),
    ("Annotation2MetadataPass on [module]", looping_function("a", "b", "c")),
    ("GlobalOptPass on [module]", looping_function("a", "b", "c")),
    ("SROAPass on f", looping_function("a", "b")),
    ("LoopSimplifyCFGPass on loop %again in function f", loop_dump("a", "b")),
    ("LICMPass on loop %again in function f", loop_dump("a")),
    ("SimplifyCFGPass on f", looping_function("a")),
    ("GVNPass on f", looping_function("d")),
)


@pytest.mark.parametrize("is_split", [False, True], ids=["one log", "a file for each dump"])
def test_a_filtered_llvm_log_of_two_files_with_loop_dumps(tmp_path, is_split):
    files = {f"dump_{index:03}.ll": dump for index, dump in enumerate(FILTERED)}
    sink = read_files(tmp_path, files) if is_split else read("".join(FILTERED))
    assert rows(sink) == [
        ("Annotation2MetadataPass", "unknown", 0, 0),
        ("GlobalOptPass", "unchanged", 0, 0),
        ("Annotation2MetadataPass", "unknown", 0, 0),
        ("GlobalOptPass", "unchanged", 0, 0),
        ("SROAPass", "changed", 0, 1),
        ("LoopSimplifyCFGPass", "unchanged", 0, 0),
        ("LICMPass", "changed", 0, 1),
        # The loop passes may have changed blocks outside their dumps, so no one is credited.
        ("SimplifyCFGPass", "unknown", 0, 1),
        ("GVNPass", "changed", 1, 1),
    ]
    assert sink.runs[1].unit is not sink.runs[2].unit
    assert len({run.unit for run in sink.runs}) == 2


def test_one_llvm_log_with_new_legacy_and_machine_banners():
    def machine(*instructions):
        body = f"\nbb.0:\n{indented(instructions)}" if instructions else ""
        return (
            f"# Machine code for function f: IsSSA\n{body}\n# End machine code for function f.\n\n"
        )

    def both(banner, before, after):
        return f"{banner.format('Before')}\n{before}{banner.format('After')}\n{after}"

    sink = read(
        both("*** IR Dump {} AlwaysInlinerPass on [module] ***", module("a", "b"), module("a"))
        + both("*** IR Dump {} Lower things (lower) ***", function("a"), function("a"))
        + both("# *** IR Dump {} IRTranslator (irtranslator) ***:", machine(), machine("RET"))
        + both("# *** IR Dump {} Legalizer (legalizer) ***:", machine("RET"), machine("RET 0"))
    )
    assert rows(sink) == [
        ("input", "changed", 8, 0),
        ("AlwaysInlinerPass", "changed", 0, 1),
        ("Lower things (lower)", "unchanged", 0, 0),
        ("IRTranslator (irtranslator)", "changed", 3, 0),
        ("Legalizer (legalizer)", "changed", 1, 1),
    ]
    assert [run.ir for run in sink.runs] == ["llvm", "llvm", "llvm", "mir", "mir"]


def test_a_log_of_changes_that_is_named_like_an_llvm_file(irtui):
    log = (
        f"*** IR Dump At Start ***\n{module('a', 'b')}"
        "*** IR Dump After GlobalOptPass on [module] omitted because no change ***\n"
        f"*** IR Dump After SROAPass on f ***\n{function('a')}"
        "*** IR Pass PassManager<llvm::Function> on f ignored ***\n"
        "*** IR Pass ModuleToFunctionPassAdaptor on [module] ignored ***\n"
        "*** IR Dump After InlinerPass on (f) omitted because no change ***\n"
        f"*** IR Dump After PostOrderFunctionAttrsPass on (f) ***\n{function('c')}"
    )
    listed = irtui.json("list", irtui.write("passes.ll", log), "--all")
    assert [(row["name"], row["status"], row["added"], row["removed"]) for row in listed] == [
        ("input", "changed", 8, 0),
        ("GlobalOptPass", "unchanged", 0, 0),
        ("SROAPass", "changed", 0, 1),
        ("InlinerPass", "unchanged", 0, 0),
        ("PostOrderFunctionAttrsPass", "changed", 1, 1),
    ]


BITCODE = b"BC\xc0\xde\x35\x14\x00\x00\n\xff\xfe\x00}\n\x00"


@pytest.mark.parametrize("ending", [b"", BITCODE], ids=["text", "bitcode at the end"])
def test_a_legacy_llvm_log_with_glued_banners_and_null_functions(ending):
    log = (
        f"*** IR Dump After Infer attributes ***{module('a', 'b', 'c')}"
        f"*** IR Dump After Global Optimizer ***{module('a', 'b')}"
        "*** IR Dump After Function Inlining ***\nPrinting <null> Function\n"
        f"*** IR Dump After Early CSE ***\n{function('a')}"
        f"*** IR Dump After Simplify the CFG ***\n{function('a')}"
    )
    sink = read(log.encode() + ending)
    assert rows(sink) == [
        ("Infer attributes", "unknown", 0, 0),
        ("Global Optimizer", "changed", 0, 1),
        ("Function Inlining", "unchanged", 0, 0),
        ("Early CSE", "changed", 0, 1),
        ("Simplify the CFG", "unchanged", 0, 0),
    ]
    assert (sink.runs[-1].scope, sink.runs[-1].after.text) == ("f", function("a"))


def mlir_function(*ops, keyword="func.func", indent=""):
    lines = [f"{keyword} @f() {{", *(f"  test.{op}" for op in ops), "}"]
    return indented(lines, indent)


def mlir_module(*ops, keyword="func.func"):
    return f"module {{\n{mlir_function(*ops, keyword=keyword, indent='  ')}}}\n"


def mlir_dump(title, text):
    return f"// -----// IR Dump {title} //----- //\n{text}\n\n"


def test_an_mlir_log_with_llvm_like_banners_among_other_output():
    def dump(name, scope, *ops):
        return f"// *** IR Dump After {name} *** ({scope})\n{mlir_module(*ops, keyword='func')}\n\n"

    sink = read(
        "INFO: Build completed successfully, 3 total actions\n"
        + dump("Outline", "'module' operation", "a", "b", "c")
        + "2020-02-03 04:05:06,789 VERBOSE-1 [default] tiling {4, 4}\n"
        + dump("Tile", "'func' operation: @f", "a", "b")
        + dump("Finish", "'module' operation", "a", "b")
        + "2020-02-03 04:05:07,000 VERBOSE-1 [default] done\nfree(): invalid pointer\n"
    )
    assert rows(sink) == [
        ("Outline", "unknown", 0, 0),
        ("Tile", "changed", 0, 1),
        ("Finish", "unchanged", 0, 0),
    ]
    assert {run.ir for run in sink.runs} == {"mlir"}
    assert sink.runs[-1].after.text == mlir_module("a", "b", keyword="func")


def test_an_mlir_log_of_functions_and_modules_that_ends_in_a_failure():
    sink = read(
        mlir_dump("After Import (import)", mlir_module("a", "b", "c"))
        + mlir_dump("After CSE (cse)", mlir_function("a", "b"))
        + mlir_dump("After SymbolDCE (symbol-dce)", mlir_module("a", "b"))
        + mlir_dump("After Fold (fold)", mlir_module("a"))
        + "model.mlir:0:0: error: no device was chosen\n"
        + mlir_dump("After Place Failed (place)", mlir_module("a"))
    )
    assert rows(sink) == [
        ("Import (import)", "unknown", 0, 0),
        ("CSE (cse)", "changed", 0, 1),
        ("SymbolDCE (symbol-dce)", "unchanged", 0, 0),
        ("Fold (fold)", "changed", 0, 1),
        ("Place (place)", "failed", 0, 0),
    ]
    assert sink.named("CSE (cse)").scope == "f"
    assert "no device was chosen" in sink.runs[-1].error


def test_an_mlir_tree_of_before_dumps_with_unpadded_and_nested_numbers(tmp_path):
    def text(host, device):
        kernels = indented(["gpu.module @k {", *(f"  test.{op}" for op in device), "}"])
        return f"module {{\n{mlir_function(*host, indent='  ')}{kernels}}}\n"

    def dump(name, scope, host, device):
        return mlir_dump(f"Before {name.title()} ({name}) ({scope})", text(host, device))

    whole, nested = "'builtin.module' operation", "'gpu.module' operation: @k"
    files = {
        "8_first.mlir": dump("first", whole, "abc", "xyz"),
        "9_second.mlir": dump("second", whole, "ab", "xyz"),
        "gpu_module_k/9_0_strip.mlir": dump("strip", nested, "ab", "xyz"),
        "gpu_module_k/9_1_lower.mlir": dump("lower", nested, "ab", "xy"),
        "10_last.mlir": dump("last", whole, "ab", "w"),
    }
    sink = read_files(
        tmp_path, {f"builtin_module_no-symbol-name/{name}": text for name, text in files.items()}
    )
    assert rows(sink) == [
        ("input", "changed", 12, 0),
        ("First (first)", "changed", 0, 1),
        ("Second (second)", "unchanged", 0, 0),
        ("Strip (strip)", "changed", 0, 1),
        ("Lower (lower)", "changed", 1, 2),
        ("Last (last)", "unknown", 0, 0),
    ]


def triton_kernel(*ops):
    body = indented([*(f"tt.{op} loc(#loc1)" for op in ops), "tt.return loc(#loc1)"], "    ")
    return (
        '#loc = loc("k.py":3:0)\n'
        f"module {{\n  tt.func public @k() {{\n{body}  }} loc(#loc)\n}} loc(#loc)\n"
        '#loc1 = loc("k.py":4:4)\n'
    )


def triton_dump(name, *ops):
    return mlir_dump(f"Before {name} ('builtin.module' operation)", triton_kernel(*ops))


def pipeliner_dump(stage):
    banner = f"// -----// SoftwarePipeliner internal IR Dump After: {stage}\n"
    return banner + "module {\n  tt.func public @k() {\n    tt.halfway\n  }\n}\n\n\n"


def test_a_triton_log_with_location_aliases_and_the_pipeliners_own_banners():
    sink = read(
        triton_dump("Combine (combine)", "a", "b")
        + triton_dump("Pipeline (pipeline)", "a")
        + pipeliner_dump("LowerLoops")
        + pipeliner_dump("ExpandLoops")
        + triton_dump("CSE (cse)", "c")
        + triton_dump("Last (last)", "c")
    )
    assert rows(sink) == [
        ("input", "changed", 7, 0),
        ("Combine (combine)", "changed", 0, 1),
        ("Pipeline (pipeline)", "changed", 1, 1),
        ("CSE (cse)", "unchanged", 0, 0),
        ("Last (last)", "unknown", 0, 0),
    ]
    pipeline = sink.named("Pipeline (pipeline)")
    assert (pipeline.before.text, pipeline.after.text) == (triton_kernel("a"), triton_kernel("c"))


def test_a_triton_log_of_an_empty_kernel():
    sink = read(
        triton_dump("Pipeline (pipeline)") + pipeliner_dump("LowerLoops") + triton_dump("CSE (cse)")
    )
    assert rows(sink) == [
        ("input", "changed", 5, 0),
        ("Pipeline (pipeline)", "unchanged", 0, 0),
        ("CSE (cse)", "unknown", 0, 0),
    ]


def hlo(*ops, name="m", header=""):
    body = indented(f"{op}.1 = f32[] {op}()" for op in ops)
    return f"HloModule {name}{header}\n\nENTRY main {{\n{body}}}\n"


def xla_files(prefix, steps, others):
    """`steps` are numbered in order. Each is the rest of a file's name, and its text."""
    files = {f"{prefix}.{n:04}.{name}.txt": text for n, (name, text) in enumerate(steps)}
    return files | {f"{prefix}.{name}": text for name, text in others.items()}


def test_an_old_gpu_dump_with_ids_repeated_pipelines_and_steps_inside_a_pass(tmp_path):
    steps = [
        ("simplify.after_pipeline-start.before_algsimp", hlo("a", "b", "c")),
        ("simplify.after_algsimp.before_pipeline-end", hlo("a", "b")),
        ("simplify.after_pipeline-start.before_algsimp", hlo("a", "b")),
        ("simplify.after_algsimp.before_pipeline-end", hlo("a", "b")),
        ("prepare.after_pipeline-start.before_copy-insertion", hlo("a", "b")),
        ("copy-insertion.after_adding_copies", hlo("a", "b", "x", "y")),
        ("copy-insertion.after_removing_copies", hlo("a", "b", "x")),
        ("prepare.after_copy-insertion.before_pipeline-end", hlo("a", "b", "x")),
    ]
    others = {
        "before_optimizations.txt": hlo("a", "b", "c"),
        "sm_7.0_gpu_after_optimizations.txt": hlo("a", "b", "x"),
        "sm_7.0_gpu_after_optimizations-buffer-assignment.txt": "BufferAssignment:\n",
        "ir-no-opt.ll": module("a", "b", name="fusion"),
        "ir-no-opt-noconst.ll": module("other", name="fusion"),
        "ir-with-opt.ll": module("a", name="fusion"),
        "ptx": ".visible .entry fusion()\n{\n\tret;\n}\n",
        "thunk_schedule": "kKernel\n",
    }
    files = xla_files("module_0007.m.68", steps, others)
    sink = read_files(tmp_path, files | {"lmhlo.module_0007.m.68.mlir": mlir_module("a")})
    assert units(sink) == ["m", "fusion"]
    assert rows(sink, "m") == [
        ("input", "changed", 7, 0),
        ("algsimp", "changed", 0, 1),
        ("algsimp", "unchanged", 0, 0),
        ("adding_copies", "changed", 2, 0),
        ("removing_copies", "changed", 0, 1),
        ("copy-insertion", "changed", 1, 0),
    ]
    assert [run.name for run in sink.runs if run.kind == "step" and run.spans] == [
        "adding_copies",
        "removing_copies",
    ]
    assert rows(sink, "fusion") == [
        ("input", "changed", 8, 0),
        ("LLVM optimisation", "changed", 0, 1),
        ("to PTX", "changed", 4, 7),
    ]
    assert sink.warnings == []


def test_an_xla_dump_that_has_neither_end(tmp_path):
    steps = [
        ("partition.after_pipeline-start.before_inliner", hlo("a", "b")),
        ("partition.after_inliner.before_dce", hlo("a", "c", "d")),
        ("partition.after_dce.before_sharding", hlo("a", "c")),
    ]
    others = {"before_run_sharding.txt": hlo("a", "b")}
    sink = read_files(tmp_path, xla_files("module_0000.m.33", steps, others))
    assert rows(sink) == [
        ("input", "changed", 6, 0),
        ("inliner", "changed", 2, 1),
        ("dce", "changed", 0, 1),
    ]
    assert sink.warnings == ["The dump of m stops before the end of the pipeline."]


def test_a_gpu_dump_without_passes_with_a_long_header_and_side_files(tmp_path):
    header = ", entry_computation_layout={(" + "f32[8]{0}, " * 20_000 + ")->f32[]}"
    others = {
        "before_optimizations.txt": hlo("a", "b", header=header),
        "sm_8.0_gpu_after_optimizations.txt": hlo("c", header=header),
        "sm_8.0_gpu_after_optimizations-memory-usage-report.txt": "Total bytes used: 4\n",
        "fused_computation.1.hlo": hlo("z", name="fused"),
        "fusion.1.ttir": triton_kernel(),
        "autotune_results.pbtxt": "version: 3\n",
    }
    sink = read_files(tmp_path, xla_files("module_0016.m.219", [], others))
    assert units(sink) == ["m"]
    assert rows(sink) == [("input", "changed", 6, 0), ("all passes", "changed", 1, 2)]
    assert "xla_dump_hlo_pass_re" in sink.warnings[0]


def test_a_cpu_dump_without_passes_of_two_modules_with_their_kernels(tmp_path):
    first = {
        "before_optimizations.txt": hlo("sum", "b").replace("sum.1", "sum"),
        "cpu_after_optimizations.txt": hlo("sum").replace("sum.1", "sum"),  # the kernel's name
        "debug_options": "xla_dump_to: 'dump'\n",
        "sum_kernel_module-post-lowering.mlir": mlir_module("a"),
        "sum_kernel_module.ir-no-opt.ll": module("a", "b", name="sum"),
        "sum_kernel_module.ir-with-opt.ll": module("a", name="sum"),
    }
    second = {
        "before_optimizations.txt": hlo("x", name="n"),
        "cpu_after_optimizations.txt": hlo("y", name="n"),
    }
    files = xla_files("module_0003.m", [], first) | xla_files("module_0011.n", [], second)
    sink = read_files(tmp_path, files)
    assert units(sink) == ["m", "sum", "n"]
    assert rows(sink, "m") == [("input", "changed", 6, 0), ("all passes", "changed", 0, 1)]
    assert rows(sink, "sum") == [
        ("input", "changed", 5, 0),
        ("to LLVM IR", "changed", 8, 5),
        ("LLVM optimisation", "changed", 0, 1),
    ]
    assert rows(sink, "n") == [("input", "changed", 5, 0), ("all passes", "changed", 1, 1)]
    assert sink.named("LLVM optimisation").unit.parent.name == "m"


def test_xla_files_that_someone_renamed_pair_up_by_the_rest_of_their_names(tmp_path):
    files = {
        "my_before_optimizations_on_gpu.txt": hlo("a", "b"),
        "my_after_optimizations_on_gpu.txt": hlo("a"),
        "my_after_optimizations_on_cpu.txt": hlo("z", name="n"),
    }
    sink = read_files(tmp_path, files)
    assert rows(sink, "m") == [("input", "changed", 6, 0), ("all passes", "changed", 0, 1)]
    assert rows(sink, "n") == [("input", "changed", 5, 0)]


def test_a_tpu_dump_with_a_build_number_several_endings_and_config_files(tmp_path):
    steps = [
        ("Phase_1.after_pipeline-start.before_cse", hlo("a", "b", "c")),
        ("Phase_1.after_cse.before_tiling", hlo("a", "b")),
        ("tiling.before_rewriter", hlo("a", "b")),
        ("tiling.after_propagation", hlo("a", "t")),
        ("Phase_1.after_tiling.before_pipeline-end", hlo("a", "t")),
    ]
    others = {
        "before_optimizations.txt": hlo("a", "b", "c"),
        "after_optimizations.txt": hlo("a", "t"),
        "after_optimizations_before_buffer_assignment.txt": hlo("a", "t"),
        "after_optimizations_after_buffer_assignment.txt": hlo("a", "t", "later"),
        "after_optimizations-buffer-assignment.txt": "BufferAssignment:\n",
        "after_codegen.txt": hlo("a", "t", "later"),
        "hlo_module_config.txt": "seed: 0\n",
        "flagfile": "--flag\n",
    }
    sink = read_files(tmp_path, xla_files("module_0051.m.cl_123456789", steps, others))
    assert rows(sink) == [
        ("input", "changed", 7, 0),
        ("cse", "changed", 0, 1),
        ("before_rewriter", "unchanged", 0, 0),
        ("propagation", "changed", 1, 1),
        ("tiling", "changed", 1, 1),
    ]
    assert sink.warnings == []


def test_a_tpu_dump_ends_with_the_module_after_buffer_assignment(tmp_path):
    others = {
        "before_optimizations.txt": hlo("a", "b"),
        "after_optimizations_before_buffer_assignment.txt": hlo("a"),
        "after_optimizations.txt": hlo("a", "copy"),
    }
    sink = read_files(tmp_path, xla_files("module_0051.m.cl_123456789", [], others))
    assert sink.runs[-1].after.text == hlo("a", "copy")


def test_a_tpus_low_level_dump_with_reports_and_binary_files(tmp_path):
    def region(*ops):
        return "$region0: #{k}\n" + indented(ops)

    files = {
        "00-fingerprints.txt": "123\n",
        "01-original.txt": region("a", "b", "c"),
        "02-post-dce.txt": region("a", "b"),
        "03-pre-ssa.txt": region("a", "d"),
        "04-post-ssa.txt": region("a", "d"),
        "05-DGO-post-scheduler.txt": region("a"),
        "06-critical-path.txt": "Length: 1\n",
        "07-packed-bundles-post-ra.txt": "0: { a }\n",
    }
    (tmp_path / "1700000000000000000-k-08-gaps-post-ra.pb").write_bytes(b"\x08\xff\x00")
    sink = read_files(tmp_path, {f"1700000000000000000-k-{n}": text for n, text in files.items()})
    assert units(sink) == ["k"]
    assert rows(sink) == [
        ("input", "changed", 4, 0),
        ("dce", "changed", 0, 1),
        ("between passes", "changed", 1, 1),
        ("ssa", "unchanged", 0, 0),
        ("scheduler", "changed", 0, 1),
        ("packed-bundles-post-ra", "changed", 1, 0),
    ]


def test_a_mosaic_dump_has_mlir_without_banners_and_its_first_step_twice(tmp_path):
    large = [f"op{n}" for n in range(2000)]
    files = {
        "1700000000000000001-0000-mosaic-dump-k-post-deserialization.txt": mlir_module("a"),
        "1700000000000000002-0000-mosaic-dump-k-post-deserialization.txt": mlir_module("a"),
        "1700000000000000003-0001-mosaic-dump-k-original.txt": mlir_module("a"),
        "1700000000000000003-0002-mosaic-dump-k-post-infer-layout.txt": mlir_module("a", "b"),
        "1700000000000000003-0003-mosaic-dump-k-post-apply-layout.txt": mlir_module("a", *large),
    }
    sink = read_files(tmp_path, files)
    assert rows(sink) == [
        ("deserialization", "unknown", 0, 0),
        ("deserialization", "unknown", 0, 0),
        ("input", "changed", 5, 0),
        ("infer-layout", "changed", 1, 0),
        ("apply-layout", "changed", 2000, 1),
    ]
    assert {run.ir for run in sink.runs} == {"mlir"}
