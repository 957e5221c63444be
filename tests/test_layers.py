"""The general layers name no compiler, and a new compiler is one folder and one line."""

import re
import shutil
import sys

import pytest

from tests.support import ROOT, run

COMPILERS = re.compile(
    r"xla|hlo|jax|tensorflow|tvm|\brelax\b|\btir\b|llvm|mlir|\bmir\b|clang|rustc|cargo|numba|triton"
    r"|\biree|torch|\bptx\b|\bllc\b",
    re.I,
)
GENERAL = sorted(
    path
    for path in (ROOT / "irtui").rglob("*.py")
    if path.relative_to(ROOT).parts[1] not in ("compilers", "dialects")
)


def test_the_general_layers_name_no_compiler():
    found = [
        f"{path.relative_to(ROOT)}:{number}: {line}"
        for path in GENERAL
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if COMPILERS.search(line)
    ]
    assert len(GENERAL) > 50 and found == []


def test_the_general_layers_reach_a_compiler_only_through_the_registry():
    folders = [path.parent.name for path in (ROOT / "irtui" / "compilers").glob("*/compiler.py")]
    own_dialect = r"dialects\.(?:assembly|relay)"
    pattern = re.compile(rf"irtui\.(?:compilers\.(?:{'|'.join(folders)})|{own_dialect})\b")
    assert len(folders) >= 6 and [p for p in GENERAL if pattern.search(p.read_text())] == []


TOY = '''
"""A compiler whose programs are lists of words."""
import sys

__version__ = "1.0"
PASSES = {
    "upper": lambda words: [word.upper() for word in words],
    "dedupe": lambda words: list(dict.fromkeys(words)),
    "lose": lambda words: words[:-1],
    "reject": lambda words: 1 / 0,
}

class Program:
    def __init__(self, name, words):
        self.name, self.words = name, words

    def __str__(self):
        return "".join(word + "\\n" for word in self.words)

def run_pass(name, program):
    return Program(program.name, PASSES[name](program.words))

def build(name, words, passes):
    program = Program(name, words.split())
    for each in passes.split():
        program = run_pass(name=each, program=program)
    return program

if __name__ == "__main__":
    print(run_pass(sys.argv[1], Program("input", sys.stdin.read().split())), end="")
'''


@pytest.fixture
def with_toy(irtui):
    """A copy of irtui, to which the files in docs/architecture.md have been added."""
    package = irtui.folder / "copy" / "irtui"
    shutil.copytree(ROOT / "irtui", package)
    page = (ROOT / "docs" / "architecture.md").read_text()
    files = re.findall(r"```python\n# irtui/(compilers/toy/\S+)\n(.*?)```", page, re.S)
    assert files
    for name, code in [
        *files,
        ("compilers/toy/__init__.py", ""),
        ("compilers/toy/probe/__init__.py", ""),
    ]:
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(code)
    registry = package / "compilers" / "registry.py"
    registry.write_text(registry.read_text().replace('    "llvm",\n', '    "llvm",\n    "toy",\n'))
    irtui.write("toy.py", TOY)
    irtui.env = {"PYTHONPATH": f"{package.parent}:{irtui.folder}"}
    return irtui


def outline(recording):
    return [(row.unit.id, row.name, row.status) for row in recording.rows]


def test_a_toy_compiler_is_recorded_bisected_and_exported(with_toy):
    irtui = with_toy
    recording = irtui.script("import toy\nprint(toy.build('p', 'a b b c', 'dedupe lose upper'))")
    assert [(row.name, row.added, row.removed) for row in recording.passes] == [
        ("dedupe", 0, 1),
        ("lose", 0, 1),
        ("upper", 2, 2),
    ]
    invocation = recording.rows[0].unit.invocation
    assert (invocation.compiler, invocation.version) == ("toy", "toy 1.0")

    [blamed] = irtui.json("bisect", "--check", "grep -qi c", "script.py")
    assert (blamed["name"], blamed["compiler"]) == ("lose", "toy")

    irtui("export", "out.irtui", recording.passes[1].id, "-o", "bug")
    env = irtui.env | {"PYTHON": sys.executable}
    assert run("sh", irtui.folder / "bug" / "rerun.sh", env=env).stdout == "a\nb\n"
    assert (irtui.folder / "bug" / "after.txt").read_text() == "a\nb\n"


def test_a_caught_exception_fails_one_pass_and_the_unit_goes_on(with_toy):
    recording = with_toy.script("""
        import toy
        program = toy.build("p", "a a", "upper")
        try:
            toy.run_pass("reject", program)
        except ZeroDivisionError:
            toy.run_pass("dedupe", program)
    """)
    assert outline(recording) == [
        (1, "input", "changed"),
        (1, "upper", "changed"),
        (1, "reject", "failed"),
        (1, "dedupe", "changed"),
    ]
    assert [row.pipeline for row in recording.rows] == [()] * 4
    assert recording.rows[2].error == "ZeroDivisionError: division by zero"


def test_namesakes_threads_and_a_program_used_twice_are_never_mixed_up(with_toy):
    recording = with_toy.script("""
        import threading, toy
        meet = threading.Barrier(3)
        toy.PASSES["wait"] = lambda words: (meet.wait(), words + [threading.current_thread().name])[1]
        shared = toy.Program("p", ["a"])
        jobs = [(toy.run_pass, "wait", shared)] * 2 + [(toy.build, "p", "b", "wait")]
        threads = [threading.Thread(target=job[0], args=job[1:]) for job in jobs]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        toy.run_pass("upper", shared), toy.run_pass("lose", shared)
    """)
    assert recording.own_units() == ["p"] * 5
    assert sorted(row.unit.id for row in recording.passes) == [1, 2, 3, 4, 5]
    assert all(
        row.pipeline == () and row.name in ("input", "wait", "upper", "lose")
        for row in recording.rows
    )
    assert all(recording.text(row.before) in ("a\n", "b\n") for row in recording.passes)


def test_a_pass_that_catches_an_error_and_raises_its_own_is_blamed_for_that(with_toy):
    recording = with_toy.script("""
        import contextlib, toy
        program = toy.Program("p", ["a"])
        def catch(words):
            with contextlib.suppress(ZeroDivisionError):
                toy.run_pass("reject", program)
            raise ZeroDivisionError("its own")
        toy.PASSES["catch"] = catch
        with contextlib.suppress(ZeroDivisionError):
            toy.run_pass("catch", program)
    """)
    assert [(row.name, row.error) for row in recording.find(status="failed")] == [
        ("reject", "ZeroDivisionError: division by zero"),
        ("catch", "ZeroDivisionError: its own"),
    ]


def test_a_program_that_a_pass_makes_is_a_unit_below_and_fails_alone(with_toy):
    recording = with_toy.script("""
        import contextlib, toy
        toy.PASSES["outer"] = lambda words: toy.build("copy", "x", "upper reject")
        with contextlib.suppress(ZeroDivisionError):
            toy.build("p", "a", "outer")
    """)
    outer, inner = recording.capture.units()
    assert (outer.parent, inner.parent) == (None, outer)
    assert [row.name for row in recording.find(status="failed")] == ["reject"]


def test_any_number_of_programs_may_take_turns(with_toy):
    recording = with_toy.script("""
        import toy
        programs = [toy.Program("p", ["a", "a", str(n)]) for n in range(600)]
        for name in ("upper", "dedupe"):
            programs = [toy.run_pass(name, program) for program in programs]
    """)
    assert len(recording.capture.units()) == 600 and len(recording.passes) == 1200


def test_an_event_of_the_wrong_shape_stops_the_recording_and_not_the_script(with_toy):
    recording = with_toy.script("""
        import toy
        from _irtui.probing import events, spool
        toy.build("p", "a", "upper")
        spool.emit(events.StageTime("stage", "not a number"))
        print(toy.build("p", "b", "upper"), end="")
    """)
    assert recording.done.stdout == "B\n" and len(recording.passes) == 1
    assert "not valid (Expected `float`, got `str`" in recording.capture.warnings()[0]
