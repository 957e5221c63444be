"""Folders of numbered snapshots with the pass in the file name."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from irtui.encoding import encode
from irtui.model import Kind, Run, Sink, Snapshot, Status, Unit
from irtui.reading.notes import AFTER_ONLY, NO_BEFORE, UNACCOUNTED
from irtui.reading.recognise import ir_of
from irtui.reading.text import read_text
from irtui.reading.timeline import BETWEEN_PASSES, input_step

# 007_inline.ll, or kernel-07-post-cse.txt. A compiler's own patterns have the same groups.
_ANY_NAME = re.compile(r"(?P<stamp>)(?P<unit>.*?)[-_.]?(?P<number>\d+)[-_.](?P<label>.+)\.\w+")
_PASS = re.compile(r"(?:[A-Z]+-)?(post|after|pre|before)[-_](.+)")
_FILES_BETWEEN = (
    "Other files are numbered between these two dumps, so other steps may share in this change."
)


class Piece(NamedTuple):
    stamp: str
    unit: str
    number: int
    label: str
    path: Path


def read_files(
    sink: Sink, title: str, paths: Iterable[Path], names: Iterable[re.Pattern[str]]
) -> None:
    pieces = find_pieces(paths, [*names, _ANY_NAME])
    for _, sequence in groupby(pieces, key=attrgetter("stamp", "unit")):
        read_sequence(sink, title, list(sequence))


def find_pieces(paths: Iterable[Path], names: list[re.Pattern[str]]) -> list[Piece]:
    pieces = []
    for path in paths:
        if found := next(filter(None, (name.fullmatch(path.name) for name in names)), None):
            pieces.append(
                Piece(found["stamp"], found["unit"], int(found["number"]), found["label"], path)
            )
    return sorted(pieces)


def read_sequence(sink: Sink, title: str, pieces: list[Piece]) -> None:
    """The snapshots of one kernel. Reports, and those in another layout, are kept apart."""
    unit = Unit(pieces[0].unit or title)
    latest: dict[str, tuple[int, Snapshot]] = {}  # by layout
    is_plain = not pieces[0].stamp  # named by no convention of ours: only IR counts
    for _, _, number, label, path in pieces:
        named, is_first = _PASS.fullmatch(label), label in ("original", "input")
        if not (named or is_first or is_plain or "-post-" in label):
            continue
        text = read_text(path)
        ir = ir_of(encode(text[:65536]))
        if is_plain and not ir:
            continue
        snapshot = Snapshot(ir or "text", text)
        layout = ir or re.sub(r"\A(?://.*\n)*", "", text[:1000])[:2]
        previous, before = latest.get(layout, (None, None))
        if not (named or is_first or is_plain):
            run = Run(unit, label, snapshot.ir, Snapshot(snapshot.ir, ""), snapshot, Kind.STEP)
            run.explanation = "A report, or a listing in another layout."
            sink.add(run)
            continue
        latest[layout] = number, snapshot
        if before is None and (is_first or not named or named[1] in ("pre", "before")):
            sink.add(input_step(unit, snapshot))
        elif named and named[1] in ("pre", "before"):
            if before != snapshot:
                sink.add(
                    Run(
                        unit,
                        BETWEEN_PASSES,
                        snapshot.ir,
                        before,
                        snapshot,
                        Kind.STEP,
                        explanation=UNACCOUNTED,
                    )
                )
        else:
            sink.note(AFTER_ONLY)
            run = Run(unit, named[2] if named else label, snapshot.ir, before, snapshot)
            if before is None:
                run.explanation = NO_BEFORE
            elif previous != number - 1 and before != snapshot:
                run.status, run.explanation = Status.UNKNOWN, _FILES_BETWEEN
            sink.add(run)
