import shutil
import venv

import pytest

from tests.support import EXAMPLES, MATMUL, SMALL_LL, run, tool

HLO = EXAMPLES / "xla" / "mlp_grad.hlo"
TVMSCRIPT = EXAMPLES / "tvm" / "add_module.py"


def changed(recording):
    return [row.name for row in recording.find(kind="pass", status="changed")]


def test_llvm_ir_runs_at_the_level_asked_for(irtui):
    assert "LoopVectorizePass" in changed(irtui.record(SMALL_LL))
    assert "SROAPass" not in changed(irtui.record("-O0", SMALL_LL))
    assert "ArgumentPromotionPass" in [row.name for row in irtui.record("-O3", SMALL_LL).passes]


def test_bitcode_is_known_by_its_content_and_passes_go_through_opt(irtui):
    run(tool("opt-19"), SMALL_LL, "-o", irtui.folder / "blob")
    assert "LoopVectorizePass" in changed(irtui.record("blob"))
    assert set(changed(irtui.record("--passes", "sroa,instcombine", "blob"))) == {
        "SROAPass",
        "InstCombinePass",
    }


def test_hlo_and_stablehlo_run_xlas_pipeline(irtui):
    assert {"algsimp", "fusion"} < set(changed(irtui.record(HLO)))
    assert [row.ir for row in irtui.record(EXAMPLES / "xla" / "scan.mlir").rows[:2]] == [
        "mlir",
        "hlo",
    ]


def test_xla_passes_can_be_chosen_and_a_wrong_name_is_an_error(irtui):
    assert "algsimp" not in [
        row.name for row in irtui.record("--disable-pass", "algsimp", HLO).passes
    ]
    assert set(changed(irtui.record("--only-pass", "algsimp", HLO))) == {"algsimp"}
    irtui.refuses("record", "--disable-pass", "algsim", HLO, because="Did you mean algsimp")


def test_mlir_runs_named_passes(irtui):
    tool("mlir-opt-22")
    assert len(changed(irtui.record("--passes", "canonicalize,cse", MATMUL))) == 2
    irtui.refuses(MATMUL, because="--passes")


def test_tvmscript_runs_the_default_pipeline_or_named_passes(irtui):
    assert "tirx.MakePackedAPI" in changed(irtui.record("--passes", "default", TVMSCRIPT))
    assert changed(irtui.record("--passes", "LegalizeOps,AnnotateTIROpPattern", TVMSCRIPT)) == [
        "LegalizeOps",
        "AnnotateTIROpPattern",
    ]
    irtui.refuses("--passes", "LegalizeOp", TVMSCRIPT, because="Did you mean LegalizeOps")
    irtui.refuses(shutil.copy(TVMSCRIPT, irtui.folder / "module.txt"), because="which is code")


@pytest.mark.parametrize("path", [SMALL_LL, HLO])
def test_a_file_saved_on_windows_gives_the_same_rows(irtui, path):
    (irtui.folder / path.name).write_bytes(
        b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")
    )
    irtui.record(path, name="a.irtui"), irtui.record(path.name, name="b.irtui")
    assert irtui.json("list", "a.irtui") == irtui.json("list", "b.irtui")


def test_a_missing_compiler_or_bad_ir_is_named(irtui):
    venv.create(irtui.folder / "bare", symlinks=True)
    irtui.refuses("--python", "bare", SMALL_LL, because="pip install llvmlite")
    irtui.refuses("--python", "bare", HLO, because="pip install jaxlib")
    irtui.refuses("--passes", "gvn", SMALL_LL, because="apt install llvm", env={"PATH": "/absent"})
    irtui.refuses(irtui.write("a.ll", "define i32 @f() {\n  oops\n}\n"), because="a.ll:2:3")
    irtui.refuses(
        irtui.write("a.hlo", "HloModule m\nENTRY e {\n oops\n}\n"), because="cannot read a.hlo"
    )
