"""The example in docs/architecture.md, under "One-sided logs"."""

from irtui.reading.notes import NO_AFTER, NO_BEFORE
from tests.reading.support import read


def log(side, dumps):
    return "".join(
        f"; *** IR Dump {side} {name} on {function} ***\n"
        f"define i32 @{function}() {{\n  ret i32 {value}\n}}\n"
        for name, function, value in dumps
    )


def rows(text):
    def value(snapshot):
        return snapshot and int(snapshot.text.split()[-2])

    sink = read(text)
    return [
        (run.name, status, value(run.before), value(run.after), run.explanation)
        for run, (_, status) in zip(sink.runs, sink.outline(), strict=True)
        if run.kind == "pass"
    ]


DUMPS = [("A", "f", 1), ("A", "g", 5), ("B", "f", 2), ("C", "f", 2)]


def test_a_before_is_the_last_dump_of_the_same_code():
    assert rows(log("After", DUMPS)) == [
        ("A", "unknown", None, 1, NO_BEFORE),
        ("A", "unknown", None, 5, NO_BEFORE),
        ("B", "changed", 1, 2, None),
        ("C", "unchanged", 2, 2, None),
    ]


def test_an_after_is_the_next_dump_of_the_same_code():
    assert rows(log("Before", DUMPS[:1] + DUMPS[2:])) == [
        ("A", "changed", 1, 2, None),
        ("B", "unchanged", 2, 2, None),
        ("C", "unknown", 2, None, NO_AFTER),
    ]


def test_a_log_of_one_pass_alone_is_believed_only_where_nothing_changed():
    assert rows(log("After", [("A", "f", 1), ("A", "f", 2), ("A", "f", 2)])) == [
        ("A", "unknown", None, 1, NO_BEFORE),
        ("A", "unknown", None, 2, NO_BEFORE),
        ("A", "unchanged", 2, 2, None),
    ]
