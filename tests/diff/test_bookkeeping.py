"""A pass is labelled as bookkeeping only if it changed nothing else."""

import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import irtui
from irtui.model import Run, Snapshot, Unit
from irtui.queries.listing import as_json, listed_rows
from irtui.queries.opening_row import opening_row
from irtui.recording.judging import judge
from tests.diff.test_soundness import functions_of, samples, snapshot, with_one_edit
from tests.render.samples import sides
from tests.support import chain, make_capture


def label(before, after):
    return judge(Run(Unit("unit"), "pass", after.ir, before, after)).bookkeeping


@pytest.mark.parametrize(
    ("ir", "before", "after", "expected"),
    [
        ("mir", "  RET 0, $eax", "  RET 0, killed $eax", "kill flags"),
        ("mir", "  $eax = F implicit-def $e", "  $eax = F implicit-def dead $e", "kill flags"),
        ("mir", "  RET 0, $eax", "  RET 0, undef $eax", None),
        ("mir", '  INLINEASM &"$0"', '  INLINEASM &"a killed $0"', None),
        ("mir", '  INLINEASM &"a $0"', '  INLINEASM &"a dead $0"', None),
        ("mir", "  NOOP", "  DBG_VALUE $eax, $noreg\n  NOOP", "metadata"),
        ("mir", "; predecessors: %bb.1, %bb.2", "; predecessors: %bb.2, %bb.1", "predecessors"),
        ("mir", "  A killed $a\n  B $b", "  B $b\n  A $a", None),
        ("hlo", "HloModule m", "HloModule m, is_scheduled=true", "header"),
        ("hlo", "HloModule m", "HloModule m, input_output_alias={ {}: 0 }", None),
        ("llvm", 'target triple = "a"', 'target triple = "b"', None),
        ("llvm", "  call void @f() #1, !dbg !1", "  call void @f() #2, !dbg !2", None),
        ("llvm", "  store i8 0, ptr @a, !tbaa !1", "  store i8 0, ptr @a", "TBAA"),
        ("llvm", "  store i8 0, ptr @a, !tbaa !1", "  store i8 1, ptr @a", None),
        ("llvm", "  store i8 0, ptr @a, !nontemporal !1", "  store i8 0, ptr @a", None),
        ("mlir", '"t.a"() : () -> i32 "div.3"', '"t.a"() : () -> i32 [unknown]', "metadata"),
        (
            "mlir",
            '^bb0(%arg0: f32 "a", %1: i1 "a"):',
            '^bb0(%arg0: f32 "b", %1: i1 "b"):',
            "metadata",
        ),
        ("mlir", '"t.a"() {s = "a"} : () -> () "x"', '"t.a"() {s = "b"} : () -> () "x"', None),
        ("mlir", 'cf.assert %0, "a"', 'cf.assert %0, "b"', None),
        ("mlir", 'emitc.verbatim "a"', 'emitc.verbatim "b"', None),
        ("tvmscript", "x = T.int64(1)", "x = 1", None),
    ],
)
def test_what_is_bookkeeping(ir, before, after, expected):
    assert label(Snapshot(ir, before + "\n"), Snapshot(ir, after + "\n")) == expected


@given(random=st.randoms(use_true_random=False))
def test_one_real_mutation_among_kill_flags_takes_the_label_away(random):
    before, after = sides("livevars")
    assert label(before, after) == "kill flags"
    lines = after.text.splitlines(keepends=True)
    ops = [i for i, line in enumerate(lines) if re.match(r"  (?:\S+ = |[A-Z])", line)]
    i, j = random.sample(ops, 2)
    code = re.split(r",? debug-location|;", lines[i])[0]
    word = random.choice(list(re.finditer(r"[%$]\w+|\b[A-Z]\w+|(?<= )\d+", code)))
    respelled = f"{lines[i][: word.end()]}7{lines[i][word.end() :]}"
    lines[i], lines[j] = random.choice(
        [(respelled, lines[j]), ("", lines[j]), (lines[i] * 2, lines[j]), (lines[j], lines[i])]
    )
    assume("".join(lines) != after.text)
    assert label(before, Snapshot("mir", "".join(lines))) is None


@samples
@given(random=st.randoms(use_true_random=False))
def test_a_replaced_constant_type_or_attribute_is_never_bookkeeping(sample, random):
    pattern = r"(?<=[ (\[<{=])(?:\d+|[if]32|float32|align|nsw)\b"
    after = with_one_edit(sample, random, pattern, lambda old, _: old + "7")
    assert label(snapshot(sample, functions_of(sample)), after) is None


def test_such_a_pass_is_listed_with_its_label_and_is_not_the_one_to_open_on(tmp_path):
    before, after = (side.text for side in sides("livevars"))
    runs = chain("mir", before, ("livevars", after), ("real", after.replace("JCC_1", "JCC_4")))
    with irtui.open(make_capture(tmp_path / "a.irtui", runs)) as capture:
        rows = listed_rows(capture)
        assert [as_json(row)["bookkeeping"] for row in rows] == [None, "kill flags", None]
        assert opening_row(capture, rows).name == "real"
        assert opening_row(capture, rows[:2]).name == "input"
