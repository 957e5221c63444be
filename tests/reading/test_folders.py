"""XLA's dump folders, numbered snapshots, and what TVM's instruments write."""

import sys
from collections import Counter

import pytest

from tests.reading.support import read, read_files
from tests.support import EXAMPLES, run


def xla_dump(folder, pattern):
    flags = f"--xla_dump_to={folder}" + (f" --xla_dump_hlo_pass_re={pattern}" if pattern else "")
    run(sys.executable, EXAMPLES / "xla" / "sharded.py", env={"XLA_FLAGS": flags})
    return read_files(folder)


def changes(sink):
    pairs = zip(sink.runs, sink.outline(), strict=True)
    return [
        (r.name, r.before, r.after)
        for r, (_, status) in pairs
        if status == "changed" and r.kind == "pass"
    ]


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return xla_dump(tmp_path_factory.mktemp("dump"), ".+")


def test_a_dump_of_changes_only_has_the_changes_of_the_full_one(tmp_path, full):
    sink = xla_dump(tmp_path, ".*")
    assert changes(sink) == changes(full) != []
    assert "unknown" not in dict(sink.outline()).values()


def test_a_dump_of_some_passes_credits_none_with_the_work_of_others(tmp_path, full):
    sink = xla_dump(tmp_path, "fusion|algsimp|dce")
    assert changes(sink) and all(change in changes(full) for change in changes(sink))
    assert any(status == "unknown" for _, status in sink.outline())


def test_a_missing_file_leaves_the_next_pass_unknown(tmp_path):
    xla_dump(tmp_path, ".+")
    next(tmp_path.glob("*.before_fusion.txt")).unlink()
    assert dict(read_files(tmp_path).outline())["fusion"] == "unknown"


def test_a_dump_of_the_two_ends_says_how_to_get_the_passes(tmp_path):
    sink = xla_dump(tmp_path, None)
    assert sink.outline()[:2] == [("input", "changed"), ("all passes", "changed")]
    assert "xla_dump_hlo_pass_re" in sink.warnings[0]


def test_numbered_snapshots_are_sorted_by_kernel_and_number(tmp_path):
    stamp = "1700000000000"
    files = {
        "a-01-original": 1,
        "a-02-post-dce": 2,
        "a-03-report": 0,
        "a-04-post-cse": 3,
        "b-01-original": 7,
        "b-02-post-dce": 7,
    }
    sink = read_files(
        tmp_path, {f"{stamp}-{name}.txt": f"$region {value}\n" for name, value in files.items()}
    )
    assert [
        (run.unit.name, *entry) for run, entry in zip(sink.runs, sink.outline(), strict=True)
    ] == [
        ("a", "input", "changed"),
        ("a", "dce", "changed"),
        ("a", "cse", "unknown"),
        ("b", "input", "changed"),
        ("b", "dce", "unchanged"),
    ]


def tvm_output(folder, instruments):
    code = f"""
import runpy, tvm
from tvm.ir.instrument import *
with tvm.transform.PassContext(instruments=[{instruments}]):
    runpy.run_path({str(EXAMPLES / "tvm" / "relax_mlp.py")!r})
"""
    return run(sys.executable, "-c", code, cwd=folder).stdout


@pytest.fixture(scope="module")
def tvm_truth(tmp_path_factory):
    return read(tvm_output(tmp_path_factory.mktemp("tvm"), "PrintBeforeAll(), PrintAfterAll()"))


def test_tvms_two_printers_give_the_runs_of_a_recording(recorded, tvm_truth):
    rows = recorded(EXAMPLES / "tvm" / "relax_mlp.py").passes
    printed = [
        entry
        for run, entry in zip(tvm_truth.runs, tvm_truth.outline(), strict=True)
        if run.kind == "pass"
    ]
    assert sorted(printed) == sorted((row.name, row.status) for row in rows)


@pytest.mark.parametrize("instrument", ["PrintAfterAll()", "PrintBeforeAll()", "DumpIR('dump')"])
def test_one_sided_tvm_output_claims_only_true_changes(tmp_path, tvm_truth, instrument):
    log = tvm_output(tmp_path, instrument)
    sink = read_files(tmp_path) if "Dump" in instrument else read(log)

    claimed, true = changes(sink), changes(tvm_truth)
    assert len(claimed) > 35
    assert Counter(name for name, _, _ in claimed) <= Counter(name for name, _, _ in true)
    if "Print" in instrument:  # DumpIR prints the same modules in another style
        assert [change[0] for change in claimed if change not in true] == []
