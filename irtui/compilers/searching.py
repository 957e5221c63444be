"""The searches with which a compiler's `bisect` finds the pass that breaks a result."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple, TypeVar

from irtui.model import Kind, Row, Status

Key = TypeVar("Key")

NOT_A_PASS = "The check also fails with nothing optimised, so no optional pass is to blame."
_DOES_NOT_BUILD = (
    "No one pass is to blame, and the program does not build without all optional ones."
)


class Verdict(Enum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skipped, as it did not compile"


class Finding(NamedTuple):
    row: Row | None
    text: str


# Runs the target and the check. It takes a label for the user, and what to hold back, as JSON.
Attempt = Callable[[str, object], Verdict]


def changed_the_users_code(row: Row) -> bool:
    return row.kind is Kind.PASS and row.status is Status.CHANGED and not row.unit.internal


def halve(rows: Mapping[int, Row], attempt: Attempt) -> Finding:
    """For a compiler that can stop optimising after any number of runs. `rows` are by number."""
    if attempt("no optional pass", 0) is Verdict.BAD:
        return Finding(None, NOT_A_PASS)
    good, bad = 0, max(rows)
    # A run that changed nothing cannot be the one, so only those that did are tried.
    candidates = [n for n in sorted(rows) if rows[n].status is not Status.UNCHANGED]
    skipped = []
    while untried := [n for n in candidates if good < n < bad and n not in skipped]:
        limit = untried[len(untried) // 2]
        match attempt(f"up to {rows[limit].name} (run {limit})", limit):
            case Verdict.GOOD:
                good = limit
            case Verdict.BAD:
                bad = limit
            case Verdict.SKIP:
                skipped.append(limit)
    *others, last = [rows[n] for n in candidates if good < n <= bad] or [rows[bad]]
    if others:
        return Finding(last, f"It is this pass, or one whose try did not compile: {_list(others)}.")
    return Finding(last, "The check passes before this run, and fails once it is on.")


def leave_out(
    candidates: Mapping[Key, Row],
    attempt: Callable[[str, list[Key]], Verdict],
    is_clean_up: Callable[[Row], object] = lambda row: False,
) -> Finding:
    """For a compiler whose lowering is not optional, so that stopping early does not build.

    `candidates` are in the order in which they ran, by the key that holds each back.
    """
    verdicts = {key: attempt(f"without {row.name}", [key]) for key, row in candidates.items()}
    cures = [candidates[key] for key, verdict in verdicts.items() if verdict is Verdict.GOOD]
    if cures:
        # An early pass may only feed the faulty one, and a clean-up may only finish its work.
        culprit = ([row for row in cures if not is_clean_up(row)] or cures)[-1]
        others = [row for row in cures if row is not culprit]
        also = f" It also passes without {_list(others)}." if others else ""
        return Finding(culprit, f"The check passes without this pass, and fails with it.{also}")

    optional = [key for key, verdict in verdicts.items() if verdict is Verdict.BAD]
    verdict = attempt("without any optional pass", optional)
    if verdict is not Verdict.GOOD:
        return Finding(None, NOT_A_PASS if verdict is Verdict.BAD else _DOES_NOT_BUILD)
    for count, key in enumerate(optional, 1):  # turn them on again, the earliest first
        row = candidates[key]
        if attempt(f"with passes up to {row.name}", optional[count:]) is Verdict.BAD:
            return Finding(row, "More than one pass breaks the check. This is the first.")
    return Finding(None, "The check gave different answers for the same program.")


def _list(rows: Sequence[Row]) -> str:
    return ", ".join(f"#{row.id} {row.name}" for row in rows)
