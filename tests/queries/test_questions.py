"""grep, blame, ranges, stats and names."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irtui.dialects.symbols import pass_name, symbol_name
from irtui.diff import diff_snapshots
from irtui.queries.blame import blame
from irtui.queries.grep import grep
from irtui.queries.sides import sides_of_range
from tests.support import DATA, EXAMPLES, MATMUL, SMALL_LL, Recording, chain, make_capture, tool

ATTENTION = EXAMPLES / "xla" / "attention.py"


def function(*body):
    return "define void @f() {\n" + "".join(f"  {line}\n" for line in body) + "}\n"


@pytest.fixture
def renumbered(tmp_path):
    first = function("%1 = alloca i8", "%2 = add nsw i32 1, 2", "call void @g(i32 %2)")
    second = function("%1 = add nsw i32 1, 2", "call void @g(i32 %1)")
    runs = chain("llvm", first, ("dce", second), ("drop", second.replace("nsw ", "")))
    return Recording(make_capture(tmp_path / "a.irtui", runs))


def test_grep_finds_a_dropped_attribute_and_not_renumbering(renumbered, irtui):
    assert [hit["name"] for hit in irtui.json("grep", renumbered.path, "call ")] == ["input"]
    hit = irtui.json("grep", renumbered.path, "nsw")[-1]
    assert (hit["name"], hit["count_before"], hit["count_after"]) == ("drop", 1, 0)
    assert irtui("grep", renumbered.path, "absent").returncode == 1
    irtui.refuses("grep", renumbered.path, "(", because="not a regular expression")


@pytest.mark.parametrize(
    "pattern", [r"broadcast\(", r"\bload\b", "T.sblock", r"^\}$", r"f32\[16\]"]
)
def test_grep_gives_the_rows_of_the_plain_definition(pattern):
    recording = Recording(DATA / "format-1.irtui")
    expected = []
    for row in recording.find(status="changed", spans=False):
        diff = diff_snapshots(*map(recording.capture.snapshot, (row.before, row.after)))
        lines = [diff.before.lines[i] for i in diff.removed()] + [
            diff.after.lines[j] for j in diff.added()
        ]
        sides = [re.findall(f"(?m)^.*{pattern}.*$", text) for text in recording.sides(row)]
        if sides[0] != sides[1] and any(re.search(pattern, line) for line in lines):
            expected.append(row.id)
    assert (
        [hit.row.id for hit in grep(recording.capture, re.compile(pattern, re.M), recording.rows)]
        == expected
        != []
    )


def test_blame_sees_through_renames(renumbered, irtui):
    assert [line["name"] for line in irtui.json("blame", renumbered.path, 3)] == [
        "input",
        "drop",
        "input",
        "input",
    ]


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=1, max_size=12))
def test_blame_names_the_pass_that_wrote_each_line(tmp_path_factory, edits):
    lines, steps = [f"input {n}\n" for n in range(6)], []
    first = "".join(lines)
    for number, (place, replaces) in enumerate(edits):
        place %= len(lines)
        lines[place : place + replaces] = [f"pass{number} wrote this\n"]
        steps.append((f"pass{number}", "".join(lines)))
    recording = Recording(
        make_capture(tmp_path_factory.mktemp("b") / "a.irtui", chain("text", first, *steps))
    )
    assert [origin.row.name for origin in blame(recording.capture, recording.rows[-1])] == [
        line.split()[0] for line in lines
    ]


def test_blame_follows_a_function_through_module_dumps_and_other_functions(recorded):
    recording = recorded("--", tool("opt-22"), "-O2", "-disable-output", SMALL_LL)
    row = recording.find(scope="scale_add", status="changed", ir="llvm")[-1]
    origins = blame(recording.capture, row)
    by_line = dict(zip(recording.text(row.after).splitlines(), origins, strict=True))
    assert None not in origins
    assert {o.row.name for line, o in by_line.items() if "load <4 x float>" in line} <= {
        "LoopVectorizePass",
        "LoopUnrollPass",
        "InstCombinePass",
    }
    assert next(o.row.name for line, o in by_line.items() if line == "entry:") == "input"
    assert all(o.row.scope is None or "scale_add" in o.row.scope for o in origins)


def test_a_range_over_several_functions_joins_their_ends(recorded):
    recording = recorded("--", tool("opt-22"), "-O2", "-disable-output", SMALL_LL)
    first, second = recording.find(name="SROAPass", status="changed")[:2]
    before, after, _ = sides_of_range(recording.capture, first, second)
    assert (
        recording.text(first.before) in before.text and recording.text(second.after) in after.text
    )
    assert "alloca" not in after.text


def test_stats_of_a_row_count_its_ops_and_find_the_largest_tensor(recorded, irtui):
    recording = recorded(ATTENTION)
    [row] = recording.find(name="fusion", kind="pass")
    [stats] = irtui.json("stats", recording.path, row.id)
    assert [stats[side]["ops"]["fusion"] for side in ("before", "after")] == [
        text.count(" fusion(") for text in recording.sides(row)
    ]
    assert stats["after"]["largest_tensor"]["bytes"] == 16 * 16 * 4
    sizes = {
        entry["id"]: entry["lines"]
        for entry in irtui.json("stats", recording.path)
        if entry["type"] == "row"
    }
    assert sizes[row.id] == recording.text(row.after).count("\n")


def test_there_are_no_times_where_dumping_would_inflate_them(recorded, irtui):
    recording = recorded(ATTENTION)
    assert all(row.seconds is None for row in recording.rows)
    assert "--time" in irtui("stats", recording.path).stdout


@pytest.mark.parametrize(
    ("target", "stages"),
    [
        ([ATTENTION], {"HLO", "MLIR", "LLVM and code generation"}),
        ([EXAMPLES / "llvm" / "llvmlite_sum.py"], {"LLVM", "code generation"}),
        (
            ["--", "clang-19", "-O2", "-c", EXAMPLES / "llvm" / "small.c"],
            {"LLVM", "code generation"},
        ),
        (["--", "mlir-opt-22", "--canonicalize", MATMUL], {"MLIR"}),
    ],
)
def test_time_gives_each_stage_and_runs_a_script_once(irtui, target, stages):
    if target[0] == "--":
        tool(target[1])
    timed, plain = irtui.record("--time", *target), irtui.record(*target, name="plain.irtui")
    assert {e["name"] for e in irtui.json("stats", timed.path) if e["type"] == "stage"} == stages
    assert timed.done.stdout == plain.done.stdout
    assert [(row.name, row.status) for row in timed.rows] == [
        (row.name, row.status) for row in plain.rows
    ]


def test_no_second_of_a_nested_pass_is_counted_twice(recorded, irtui):
    recording = recorded(EXAMPLES / "tvm" / "relax_mlp.py")
    outermost = sum(r.seconds or 0 for r in recording.rows if not r.pipeline and not r.unit.parent)
    entries = irtui.json("stats", recording.path)
    stages = {entry["name"]: entry["seconds"] for entry in entries if entry["type"] == "stage"}
    assert stages.keys() == {"Relax and TIR", "LLVM and code generation"}
    assert 0 < stages["Relax and TIR"] <= outermost


def test_growth_is_credited_to_a_pass_and_not_to_the_undoing_of_a_filter(recorded, irtui):
    plot = irtui("stats", recorded(EXAMPLES / "tvm" / "tir_matmul.py").path).stdout
    assert re.search(r"grew most in #\d+ MakePackedAPI", plot)


@pytest.mark.parametrize(
    ("shorten", "name", "short"),
    [
        (pass_name, "InstCombinePass", "InstCombine"),
        (pass_name, "Greedy Register Allocator (greedy)", "greedy"),
        (pass_name, "mlir::x::InlinerPass: inline", "inline"),
        (symbol_name, "_ZNSt6vectorIiSaIiEE9push_backEOi", "std::vector::push_back"),
        (
            symbol_name,
            "_ZN4core3ptr13drop_in_place17h43bc31ad723a815eE",
            "core::ptr::drop_in_place",
        ),
        (symbol_name, "loop %for.body in function _Z3fooi", "foo %for.body"),
    ],
)
def test_names_are_shortened(shorten, name, short):
    assert shorten(name) == short
