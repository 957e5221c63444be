"""Which pass breaks a result? The target is run with passes held back, and checked each time."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from irtui.errors import IrtuiError
from irtui.model import Kind, Row, Status
from irtui.readers.llvm.messages import BISECT_NUMBER
from irtui.recording.destination import Destination
from irtui.recording.job import Job, Options
from irtui.recording.progress import Progress
from irtui.recording.session import record
from irtui.store import Capture

# As for `git bisect run`: the check cannot tell.
_CHECK_SKIPS = 125
_CLEANS_UP = re.compile(r"^dce$|^cse$|constant_folding|FoldConstant|DeadCode|RemoveNoOp")
_NOT_A_PASS = "The check also fails with nothing optimised, so no optional pass is to blame."


class Verdict(Enum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skipped, as it did not compile"


class Finding(NamedTuple):
    row: Row | None
    text: str


@dataclass
class Bisection:
    make_job: Callable[[Options], Job]
    options: Options
    check: str  # a shell command. It gets the target's stdout on its stdin.
    folder: Path
    report: Callable[[str], None]
    _status: int = 0  # of the target, with nothing held back

    def begin(self, destination: Destination) -> Path:
        """Record the target as it is, and make sure that the check fails."""
        options = replace(self.options, output=self.folder / "stdout", llvm_limit=-1)
        recorded = record(self.make_job(options), destination, options, Progress())
        if recorded.path is None:
            raise IrtuiError(f"nothing was compiled: {recorded.why_empty}")
        self._status = recorded.exit.status
        if self._run_check(self._status) is not Verdict.BAD:
            raise IrtuiError(f"the check does not fail with every pass on (saved {recorded.path})")
        return recorded.path

    def search(self, capture: Capture) -> Finding:
        rows = [row for row in capture.rows() if row.kind is Kind.PASS]
        changes = [row for row in rows if row.status is Status.CHANGED and not row.unit.internal]
        findings = []
        if hlo := {row.name: row for row in reversed(changes) if row.ir == "hlo"}:
            names = sorted(hlo, key=lambda name: hlo[name].id)
            findings.append(self._leave_out([(name, hlo[name]) for name in names], "xla_disabled"))
            if (
                findings[-1].row is None
                and self._try("LLVM at level 0", xla_level=0) is Verdict.GOOD
            ):
                kernel = next(
                    (row for row in capture.rows() if row.name == "LLVM optimisation"), None
                )
                return Finding(
                    kernel, "No HLO pass is to blame: the check passes with LLVM at level 0."
                )
        if tvm := list(_tvm_runs(rows)):
            findings.append(self._leave_out(tvm, "tvm_skipped"))
        if numbered := dict(_bisect_numbers(rows)):
            findings.append(self._limit_llvm(numbered))
        if not findings:
            raise IrtuiError("this target ran no pass that irtui can hold back")
        return next((finding for finding in findings if finding.row), findings[0])

    def _limit_llvm(self, rows: dict[int, Row]) -> Finding:
        """LLVM can stop optimising after any number of runs, so halve that number."""
        good, bad = 0, max(rows)
        if self._try("no optional LLVM pass", llvm_limit=0) is Verdict.BAD:
            return Finding(None, _NOT_A_PASS)
        # A run that changed nothing cannot be the one, so only those that did are tried.
        candidates = [n for n in sorted(rows) if rows[n].status is not Status.UNCHANGED]
        untested = []
        while inside := [n for n in candidates if good < n < bad and n not in untested]:
            limit = inside[len(inside) // 2]
            verdict = self._try(f"LLVM up to {rows[limit].name} (run {limit})", llvm_limit=limit)
            if verdict is Verdict.SKIP:
                untested.append(limit)
            good, bad = (
                (limit, bad)
                if verdict is Verdict.GOOD
                else (good, limit if verdict is Verdict.BAD else bad)
            )
        suspects = [rows[n] for n in candidates if good < n <= bad] or [rows[bad]]
        if len(suspects) > 1:
            others = ", ".join(f"#{row.id} {row.name}" for row in suspects[:-1])
            return Finding(
                suspects[-1], f"It is this pass, or one whose try did not compile: {others}."
            )
        return Finding(suspects[0], "The check passes before this run, and fails once it is on.")

    def _leave_out(self, candidates: Sequence[tuple[Any, Row]], option: str) -> Finding:
        """Lowering is not optional here, so stopping early does not build. Skip one at a time."""
        tries = [
            (self._try(f"without {row.name}", **{option: (key,)}), key, row)
            for key, row in candidates
        ]
        if cures := [row for verdict, _, row in tries if verdict is Verdict.GOOD]:
            # An early pass may only feed the faulty one, and a clean-up may only finish its work.
            culprit = max(cures, key=lambda row: (not _CLEANS_UP.search(row.name), row.id))
            others = ", ".join(f"#{row.id} {row.name}" for row in cures if row is not culprit)
            also = f" It also passes without {others}." if others else ""
            return Finding(culprit, f"The check passes without this pass, and fails with it.{also}")
        optional = [(key, row) for verdict, key, row in reversed(tries) if verdict is Verdict.BAD]
        keys = tuple(key for key, _ in optional)
        verdict = self._try("without any optional pass", **{option: keys})
        if verdict is not Verdict.GOOD:
            no_build = (
                "No one pass is to blame, and the program does not build without all optional ones."
            )
            return Finding(None, _NOT_A_PASS if verdict is Verdict.BAD else no_build)
        for count in reversed(range(len(keys))):  # turn them on again, the earliest first
            row = optional[count][1]
            if self._try(f"with passes up to {row.name}", **{option: keys[:count]}) is Verdict.BAD:
                return Finding(row, "More than one pass breaks the check. This is the first.")
        return Finding(None, "The check gave different answers for the same program.")

    def _try(self, label: str, **held_back: Any) -> Verdict:
        options = replace(self.options, output=self.folder / "stdout", **held_back)
        destination = Destination(self.folder / "try.irtui", is_chosen=True, force=True)
        recorded = record(self.make_job(options), destination, options, Progress(speaks=False))
        outcome = recorded.exit
        if outcome.was_interrupted or recorded.was_told_to_end:
            raise KeyboardInterrupt
        builds = outcome.status in (0, self._status)
        verdict = self._run_check(outcome.status) if builds else Verdict.SKIP
        self.report(f"{label}: {verdict.value}")
        return verdict

    def _run_check(self, status: int) -> Verdict:
        output = self.folder / "stdout"
        environment = {**os.environ, "IRTUI_OUTPUT": str(output), "IRTUI_STATUS": str(status)}
        with output.open("rb") as stdin:
            done = subprocess.run(
                self.check,
                shell=True,
                stdin=stdin,
                env=environment,
                capture_output=True,
                check=False,
            )
        if done.returncode in (126, 127):
            raise IrtuiError(
                f"cannot run the check: {done.stderr.decode(errors='replace').strip()}"
            )
        return {0: Verdict.GOOD, _CHECK_SKIPS: Verdict.SKIP}.get(done.returncode, Verdict.BAD)


def _tvm_runs(rows: Sequence[Row]) -> Iterator[tuple[tuple[str, int], Row]]:
    """Each pass that changed something itself, as its name and which run of that name it was."""
    seen: Counter[str] = Counter()
    for row in rows:
        if row.ir in ("tvmscript", "relay"):
            seen[row.name] += 1
            if row.status is Status.CHANGED and not row.spans and not row.unit.internal:
                yield (row.name, seen[row.name]), row


def _bisect_numbers(rows: Sequence[Row]) -> Iterator[tuple[int, Row]]:
    for row in rows:
        if numbers := [
            line for line in (row.note or "").splitlines() if line.startswith(BISECT_NUMBER)
        ]:
            yield int(numbers[-1].removeprefix(BISECT_NUMBER)), row
