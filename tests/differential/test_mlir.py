"""Every kind of MLIR log, and a recording, against MLIR's own dumps of the whole module."""

import random
import re
import subprocess
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import pytest

from irtui.recording.judging import judge
from tests.differential import mlir_oracle
from tests.differential.corpus import sample
from tests.differential.mlir_oracle import meaning
from tests.differential.mlir_programs import PROGRAMS, pipeline_for, program, stablehlo
from tests.reading.support import read, read_files
from tests.support import MATMUL, other_python, tool

BEFORE, AFTER = "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
CHANGES, WHOLE = "--mlir-print-ir-after-change", "--mlir-print-ir-module-scope"
ONE_THREAD = "--mlir-disable-threading"
# MLIR verifies an op before it prints it. With threads, that can deadlock.
UNVERIFIED = "--mlir-print-assume-verified"
LOGS = {
    "after-all": [AFTER, ONE_THREAD],
    "before-all": [BEFORE, ONE_THREAD],
    "after-change": [AFTER, CHANGES, ONE_THREAD],
    "both, after-change": [BEFORE, AFTER, CHANGES, ONE_THREAD],
    "module scope, after": [AFTER, WHOLE, ONE_THREAD],
    "module scope, before": [BEFORE, WHOLE, ONE_THREAD],
    "threads, both": [BEFORE, AFTER, UNVERIFIED],
    "threads, after": [AFTER, UNVERIFIED],
    "tree dir, after": [AFTER, ONE_THREAD],
    "tree dir, before": [BEFORE, ONE_THREAD],
    "one pass, after": ["--mlir-print-ir-after=canonicalize", ONE_THREAD],
    "one pass, before": ["--mlir-print-ir-before=cse", ONE_THREAD],
}
FORMS = ([], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"])
CASES = [
    (family, name, version, 2 * number + (version == 22))
    for number, (family, name) in enumerate(PROGRAMS)
    for version in (19, 22)
]
IREE_CASES = [("matmul", "hal"), ("loop", "flow"), ("norm", "dispatch-creation")]


class Row(NamedTuple):
    kind: str
    name: str
    status: str
    before: str | None
    after: str | None
    spans: bool
    unit: object


def rows_of(sink):
    def text(snapshot):
        return snapshot.text if snapshot else None

    return [
        Row(r.kind, r.name, judge(r)[0], text(r.before), text(r.after), r.spans, r.unit)
        for r in sink.runs
    ]


def rows_recorded(recording):
    return [
        Row(r.kind, r.name, r.status, *recording.sides(r), r.spans, r.unit) for r in recording.rows
    ]


def agrees(row, truth):
    if truth.failed or row.status == "failed":
        return truth.failed and row.status in ("failed", "unknown")
    if row.status == "unknown":
        return True
    if (row.status != "unchanged") != truth.changed:
        return False
    if [row.before, row.after] in (truth.whole, truth.alone):
        return True
    if truth.inner:  # its row may leave out passes inside it, which have rows of their own
        lines = {line for text in truth.moments() for line in meaning(text)}
        return lines.issuperset(meaning(row.before) + meaning(row.after))
    sides = [meaning(row.before), meaning(row.after)]
    return any(sides == list(map(meaning, pair)) for pair in (truth.alone, truth.whole))


def check(source, rows, passes):
    """A row is of the first pass that printed one of its sides, where the log keeps their order."""
    side = 0 if "before" in source else 1
    keeps_order = not re.search("threads|tree|change", source)
    printed_by = defaultdict(list)
    for truth in passes:
        for text in {truth.whole[side], truth.alone[side]}:
            printed_by[truth.name, text].append(truth)
    found = {}
    for number, row in enumerate(rows):
        where = f"{source}: row {number}, {row.name}, is {row.status}"
        if row.kind == "pass":
            text = (row.before, row.after)[side] or row.before
            options = [each for each in printed_by[row.name, text] if each not in found]
            assert options, f"{where}, and is of no pass"
            agreeing = [each for each in options[: 1 if keeps_order else None] if agrees(row, each)]
            assert agreeing, f"{where}, and does not agree"
            is_listed = row.status != "unchanged"
            found[max(agreeing, key=lambda each: each.changed == is_listed)] = row
        elif row.name != "input" and not ("threads" in source and row.status == "unknown"):
            has_own_work = any(each.name == row.name and each.has_own_work for each in passes)
            assert has_own_work, f"{where}, and shows a change that no pass made"
    if "one pass" not in source:
        for truth in passes:
            assert truth in found or not truth.changed, f"{source}: {truth.name} has no row"
    if any(truth.whole == truth.alone for truth in found):  # nothing else ties inner modules
        assert len({row.unit for row in rows}) == 1, f"{source}: one compilation is split"


def log_of(folder, *command):
    """MLIR writes a few bytes at a time, which costs much less to a file than to a pipe."""
    with (folder / "log").open("w") as log:
        subprocess.run(command, stderr=log, timeout=600, check=False)
    return (folder / "log").read_text()


def check_all(irtui, tally, compiler, command, logs):
    log = partial(log_of, irtui.folder, *command)
    whole, plain = log(BEFORE, AFTER, ONE_THREAD, WHOLE), log(BEFORE, AFTER, ONE_THREAD)
    passes = mlir_oracle.passes_in(whole, plain)
    assert passes, plain
    has_failed = any(truth.failed for truth in passes)

    def hold(source, rows):
        check(source, rows, passes)
        tally(compiler, source, rows)

    hold("both", rows_of(read(plain)))
    hold("module scope, both", rows_of(read(whole)))
    for source in logs:
        if has_failed and "threads" in source:
            continue  # which passes still run then depends on the threads
        if "tree" in source:
            folder = irtui.folder / source
            log(*LOGS[source], f"--mlir-print-ir-tree-dir={folder}")
            hold(source, rows_of(read_files(folder)))
        else:
            hold(source, rows_of(read(log(*LOGS[source]))))
    recorded = rows_recorded(irtui.record("--", *command, status=int(has_failed)))
    assert recorded[0].after == min(passes, key=lambda p: whole.index(p.whole[0])).whole[0]
    hold("recording", recorded)


@pytest.mark.parametrize(("family", "name", "version", "seed"), sample(CASES, 3))
def test_mlir_opt(irtui, tally, family, name, version, seed):
    source = irtui.write("a.mlir", program(family, name, version, seed))
    pipeline = f"--pass-pipeline={pipeline_for(family, seed)}"
    command = [tool(f"mlir-opt-{version}"), source, pipeline, *FORMS[seed % 3], "-o", "/dev/null"]
    check_all(irtui, tally, "mlir", command, LOGS)


@pytest.mark.parametrize(("name", "phase"), sample(IREE_CASES, 1))
def test_iree(irtui, tally, name, phase):
    source = irtui.write("a.mlir", MATMUL.read_text() if name == "matmul" else stablehlo(name))
    command = [
        other_python("iree").with_name("iree-compile"),
        source,
        f"--compile-to={phase}",
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=generic",
        *("-o", "/dev/null"),
    ]
    logs = ["after-all", "before-all", "after-change", "both, after-change", "threads, after"]
    check_all(irtui, tally, "iree", command, logs)


def as_if_by_threads(log, rng):
    """Any order in which threads could print it, if each takes one op of the module at a time."""
    first, second, *dumps = re.split(r"(?m)^(?=// -----// IR Dump)", log)[1:]
    waiting = []
    for dump in dumps:
        if re.match(r".* Before (CSE .*\s+gpu\.func|LoopInvariant)", dump):
            waiting.append([])
        waiting[-1].append(dump)
    threads, running, printed = rng.randint(2, 6), [], [first, second]
    while waiting or running:
        while waiting and len(running) < threads:
            running.append(waiting.pop(0))
        own = rng.choice(running)
        for _ in range(min(len(own), rng.choice([1, 1, 3, 8]))):
            printed.append(own.pop(0))
        running = [each for each in running if each]
    return printed


@pytest.mark.parametrize("version", [19, 22])
def test_no_order_of_threads_makes_up_a_change_of_kernels_with_one_name(irtui, version):
    pipeline = """builtin.module(gpu-kernel-outlining,
        gpu.module(gpu.func(cse),strip-debuginfo,convert-gpu-to-nvvm,llvm.func(canonicalize)),
        func.func(loop-invariant-code-motion,cse))"""
    source = irtui.write("a.mlir", program("kernels", "kernels", version, 0))
    command = tool(f"mlir-opt-{version}"), source, f"--pass-pipeline={pipeline}", "-o", "/dev/null"
    log = partial(log_of, irtui.folder, *command, BEFORE, AFTER, ONE_THREAD)
    plain = log()
    passes = mlir_oracle.passes_in(log(WHOLE), plain)
    for seed in range(100):
        dumps = as_if_by_threads(plain, random.Random(seed))
        afters = (dump for dump in dumps if "IR Dump After" in dump)
        check("threads, both", rows_of(read("".join(dumps))), passes)
        check("threads, after", rows_of(read("".join(afters))), passes)
