import re

import pytest

from tests import oracles
from tests.reading.support import read, read_files
from tests.support import DATA, SMALL_LL, run, tool


def function(name, value):
    return f"define i32 @{name}() {{\n  ret i32 {value}\n}}\n"


def after(title, body):
    return f"; *** IR Dump After {title} ***\n{body}"


def opt_log(version, *flags):
    return run(tool(f"opt-{version}"), "-O2", "-disable-output", SMALL_LL, *flags).stderr


def without_numbers(text):
    return re.sub(r"[!#]\d+| +; preds.*", "", text)


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize("flag", ["-print-after-all", "-print-changed", "-print-before-all"])
def test_a_one_sided_log_never_claims_a_diff_that_the_full_log_contradicts(version, flag):
    truth = oracles.llvm_passes(opt_log(version, "-print-before-all", "-print-after-all"))
    truth = [entry for entry in truth if not entry[0].startswith("VerifierPass")]
    sink = read(opt_log(version, flag))
    pairs = [(run, status) for run, (_, status) in zip(sink.runs, sink.outline(), strict=True)]
    pairs = [
        (run, status) for run, status in pairs if run.kind == "pass" and run.name != "VerifierPass"
    ]
    assert [run.name for run, _ in pairs] == [title.partition(" on ")[0] for title, _, _ in truth]
    for (one, status), (_, old, new) in zip(pairs, truth, strict=True):
        if status == "unchanged":
            assert old == new, one
        elif status != "unknown" and new is not None:
            assert old != new, one
            assert [without_numbers(s.text) for s in (one.before, one.after)] == [
                without_numbers(old),
                without_numbers(new),
            ]
    assert sum(status == "changed" for _, status in pairs) > 40


def test_functions_are_never_diffed_with_each_other():
    sink = read(
        after("A on f", function("f", 1))
        + after("B on g", function("g", 2))
        + after("C on f", function("f", 3))
    )
    assert sink.outline() == [("A", "unknown"), ("B", "unknown"), ("C", "changed")]
    assert sink.named("C").before.text == function("f", 1)


def test_nor_are_two_compilations():
    def compilation(name, value):
        return after("A on [module]", f"; ModuleID = '{name}'\n\n" + function("f", value)) + after(
            "B on f", function("f", value)
        )

    sink = read(compilation("a.c", 1) + compilation("b.c", 2))
    assert [
        (run.unit.name, status) for run, (_, status) in zip(sink.runs, sink.outline(), strict=True)
    ] == [
        ("a.c", "unknown"),
        ("a.c", "unchanged"),
        ("b.c", "unknown"),
        ("b.c", "unchanged"),
    ]


def test_a_log_of_one_pass_alone_credits_it_with_nothing():
    assert (
        read(after("A on f", function("f", 1)) + after("A on f", function("f", 2))).outline()
        == [("A", "unknown")] * 2
    )


def test_a_caller_that_argument_promotion_rewrote_is_not_credited_to_the_next_pass():
    def caller(argument):
        return f"define i32 @g() {{\n  %x = call i32 @f({argument})\n}}\n"

    log = after("A on f", function("f", 1)) + after("B on g", caller("ptr @p"))
    log += after("ArgumentPromotionPass on (f)", function("f", 2)) + after(
        "InlinerPass on (g)", caller("i32 1")
    )
    assert read(log).outline()[-1] == ("InlinerPass", "unknown")


def test_legacy_banners_may_be_glued_to_their_dump_and_name_no_function():
    module = "; ModuleID = 'm'\n\n"
    log = f"*** IR Dump After First ***{module}{function('f', 1)}*** IR Dump After Combine on demand things ***\n{function('f', 2)}"
    sink = read(log + "*** IR Dump After Inliner ***\nPrinting <null> Function\n")
    assert [status for _, status in sink.outline()] == ["unknown", "changed", "unchanged"]
    assert (sink.runs[1].name, sink.runs[1].scope) == ("Combine on demand things", "f")


def test_a_change_that_no_pass_printed_is_a_step():
    log = "*** IR Dump At Start ***\n; ModuleID = 'm'\n\n" + function("f", 1)
    log += f"*** IR Dump Before A on f ***\n{function('f', 2)}*** IR Dump After A on f ***\n{function('f', 3)}"
    assert read(log).outline() == [
        ("input", "changed"),
        ("between passes", "changed"),
        ("A", "changed"),
    ]


def test_a_log_garbled_by_threads_says_so_and_no_diff_crosses_the_damage():
    log = (
        after("A on f", function("f", 1))
        + "; *** IR Dump After ; *** IR Dump After B on gC on f ***\n"
        + after("D on f", function("f", 9))
    )
    sink = read(log)
    assert sink.outline() == [("A", "unknown"), ("D", "unknown")]
    assert "one thread" in sink.warnings[0]


def test_a_banner_in_a_string_is_text():
    body = "; ModuleID = 'm'\n@s = constant [9 x i8] c\"*** IR Dump After X ***\"\n"
    assert read(after("A on [module]", body)).named("A").after.text == body


def test_a_folder_of_pieces_gives_the_rows_of_the_whole_log(tmp_path):
    log = (DATA / "after-all.log").read_text()
    pieces = re.split(r"(?m)^(?=; \*\*\* IR)", log)[1:]
    sink = read_files(tmp_path, {f"dump_{index}.ll": piece for index, piece in enumerate(pieces)})
    assert len(pieces) > 10 and sink.everything() == read(log).everything()


def test_a_pass_that_was_filtered_out_is_not_credited_to_the_next():
    log = "*** IR Dump At Start ***\n; ModuleID = 'm'\n\n" + function("f", 1)
    log += f"*** IR Dump After A on f filtered out ***\n*** IR Dump After B on f ***\n{function('f', 2)}"
    assert read(log).outline()[1:] == [("B", "unknown")]


def test_a_function_that_leaves_its_scc_is_not_shown_as_deleted():
    both = function("f", 1) + "\n" + function("g", 2)
    log = f"*** IR Dump Before InlinerPass on (f, g) ***\n{both}" + after(
        "InlinerPass on (f)", function("f", 3)
    )
    assert read(log).named("InlinerPass").before.text == function("f", 1)


def test_what_function_passes_did_to_metadata_is_a_step_before_the_next_module_pass():
    def module(value, weights):
        return f"; ModuleID = 'm'\n\n{function('f', value)}\n!0 = !{{{weights}}}\n"

    log = f"*** IR Dump At Start ***\n{module(1, '1, 99')}*** IR Dump After A on f ***\n{function('f', 2)}"
    log += (
        f"*** IR Dump Before B on [module] ***\n{module(2, '99, 1')}"
        + after("B on [module]", module(3, "99, 1"))[2:]
    )
    step = read(log).named("function passes")
    assert "1, 99" in step.before.text and "99, 1" in step.after.text


def test_two_runs_of_opt_in_one_log_are_two_units():
    log = run(
        tool("opt-19"), "-passes=sroa,instcombine", "-print-after-all", "-disable-output", SMALL_LL
    ).stderr
    once, twice = read(log), read(log * 2)
    assert twice.outline() == once.outline() * 2 and len({run.unit for run in twice.runs}) == 2


def test_a_banner_with_nothing_under_it_does_not_repeat_the_dump_above():
    sink = read(after("A on f", function("f", 1) + "some logging\n") + after("B on f", ""))
    assert sink.outline() == [("A", "unknown"), ("B", "unknown")]
    assert "cut off" in sink.warnings[0]
