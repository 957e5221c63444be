"""Folders of numbered snapshots with the pass in the file name."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from irtui.dialects import TEXT
from irtui.encoding import encode
from irtui.model import Run, Sink, Snapshot, Unit
from irtui.reading.archives import HEAD
from irtui.reading.notes import AFTER_ONLY
from irtui.reading.one_sided import Neighbour, OneSided
from irtui.reading.recognise import ir_of
from irtui.reading.text import read_text
from irtui.reading.timeline import input_step, unaccounted_step

# 007_inline.ll, or kernel-07-post-cse.txt. A compiler's own patterns have the same groups, and
# fill `stamp` with what tells one compilation from another.
_ANY_NAME = re.compile(r"(?P<stamp>)(?P<unit>.*?)[-_.]?(?P<number>\d+)[-_.](?P<label>.+)\.\w+")
# post-cse, before_inline, or DGO-post-cse
_PASS_LABEL = re.compile(r"(?:[A-Z]+-)?(?P<side>post|after|pre|before)[-_](?P<name>.+)")
_INPUT_LABELS = ("original", "input")
_LEADING_COMMENTS = re.compile(r"\A(?://.*\n)*")
_REPORT = "A report, or a listing in another layout."
_FILES_BETWEEN = (
    "Other files are numbered between these two dumps, so other steps may share in this change."
)


class Piece(NamedTuple):
    stamp: str
    unit: str
    number: int
    label: str
    path: Path


class _Dump(NamedTuple):
    number: int
    snapshot: Snapshot


def read_files(
    sink: Sink, title: str, paths: Iterable[Path], names: Iterable[re.Pattern[str]]
) -> None:
    patterns = [*names, _ANY_NAME]
    pieces = sorted(filter(None, (_piece(path, patterns) for path in paths)))
    for (_, name), sequence in groupby(pieces, key=attrgetter("stamp", "unit")):
        reader = _Sequence(sink, Unit(name or title))
        for piece in sequence:
            reader.read(piece)


def _piece(path: Path, patterns: list[re.Pattern[str]]) -> Piece | None:
    for pattern in patterns:
        if found := pattern.fullmatch(path.name):
            return Piece(found["stamp"], found["unit"], int(found["number"]), found["label"], path)
    return None


class _Sequence:
    """The files of one unit. A dump is compared only with the last one in the same layout."""

    def __init__(self, sink: Sink, unit: Unit) -> None:
        self._sink = sink
        self._unit = unit
        self._one_sided = OneSided(sink)
        self._latest: dict[str, _Dump] = {}  # by layout

    def read(self, piece: Piece) -> None:
        if not piece.stamp:  # no compiler is known to name files so, so only its text can tell
            snapshot = _read(piece.path)
            if snapshot.ir != TEXT.name:
                self._add_dump(piece, snapshot)
        elif piece.label in _INPUT_LABELS or _PASS_LABEL.fullmatch(piece.label):
            self._add_dump(piece, _read(piece.path))
        elif "-post-" in piece.label:
            report = input_step(self._unit, _read(piece.path))
            report.name, report.explanation = piece.label, _REPORT
            self._sink.add(report)

    def _add_dump(self, piece: Piece, snapshot: Snapshot) -> None:
        layout = _layout(snapshot)
        previous = self._latest.get(layout)
        self._latest[layout] = _Dump(piece.number, snapshot)
        label = _PASS_LABEL.fullmatch(piece.label)
        is_before = label is not None and label["side"] in ("pre", "before")
        if previous is None and (label is None or is_before):
            self._sink.add(input_step(self._unit, snapshot))
        elif previous and is_before:
            if previous.snapshot != snapshot:
                self._sink.add(unaccounted_step(self._unit, previous.snapshot, snapshot))
        else:
            run = Run(
                self._unit, label["name"] if label else piece.label, snapshot.ir, None, snapshot
            )
            self._sink.note(AFTER_ONLY)
            self._one_sided.infer_before(run, _neighbour(previous, self._latest[layout]))
            self._sink.add(run)


def _neighbour(previous: _Dump | None, dump: _Dump) -> Neighbour | None:
    if previous is None:
        return None
    is_in_doubt = previous.number != dump.number - 1 and previous.snapshot != dump.snapshot
    return Neighbour(previous.snapshot, _FILES_BETWEEN if is_in_doubt else None)


def _read(path: Path) -> Snapshot:
    text = read_text(path)
    return Snapshot(ir_of(encode(text[:HEAD])) or TEXT.name, text)


def _layout(snapshot: Snapshot) -> str:
    """Its dialect, or for text in none, the first two characters below its comments."""
    if snapshot.ir != TEXT.name:
        return snapshot.ir
    return _LEADING_COMMENTS.sub("", snapshot.text[:1000])[:2]
