"""The lines above the diff: which row it is, what that did, and its note."""

import re
import textwrap
from collections.abc import Mapping

from irtui.dialects.folding import demangled
from irtui.dialects.symbols import symbol_name
from irtui.model import Status
from irtui.render.labels import Piece, count_pieces, duration, full_name, outcome_pieces, unit_name
from irtui.ui.bar import BarLine
from irtui.ui.subject import Loaded

_NOTE_LINES = 3
# "/src/a.c:4:3: remark: " or "remark: /src/a.c:4:3: ", of which the file's name and line are kept
_START_OF_REMARK = re.compile(r"^(?:remark: )?(?:[^:]*/)?(?P<place>[^:/]*:[\d:]+ )(?:remark: )?")


def header_lines(loaded: Loaded, overloads: Mapping[str, str], width: int) -> list[BarLine]:
    subject = loaded.subject
    modes = [(f" {mode} ", "warning") for mode in _modes(loaded)]
    lines = [BarLine(_title(loaded, overloads), modes)]
    if subject.row.about and not subject.first:
        lines.append(BarLine([(f" {subject.row.about}", "dim")]))
    has_failed = subject.row.status is Status.FAILED and not subject.first
    if not has_failed:
        lines.append(BarLine([(" ", ""), *(loaded.summary.pieces if loaded.summary else ())]))
    if loaded.digest and (ways := loaded.digest.gist):
        fitting = (way for way in ways if sum(len(text) for text, _ in way) <= width)
        lines.append(BarLine(next(fitting, ways[-1])))
    note, hidden = _note_lines(loaded, width)
    lines += (BarLine([(f" {line}", "-" if has_failed else "warning")]) for line in note)
    if hidden:
        lines[-1] = lines[-1]._replace(right=[(f" I: {hidden} more ", "dim")])
    return lines


def _note_lines(loaded: Loaded, width: int) -> tuple[list[str], int]:
    """Those that fit, and the number left out. The first remark is the best, so it is wrapped."""
    note = (loaded.note or "").splitlines()
    first_lines = [remark.partition("\n")[0] for remark in loaded.subject.row.remarks]
    spelled = str if loaded.subject.raw else demangled
    lines: list[str] = []
    for index, line in enumerate(note):
        room = _NOTE_LINES - len(lines)
        if not room:
            return lines, len(note) - index
        if line not in first_lines:
            lines.append(spelled(line))
            continue
        text = spelled(_START_OF_REMARK.sub(r"\g<place>", line))
        if line == first_lines[0]:
            lines += textwrap.wrap(text, max(width - 2, 2), max_lines=room, placeholder="…")
        else:
            lines.append(text)
    return lines, 0


def _title(loaded: Loaded, overloads: Mapping[str, str]) -> list[Piece]:
    subject, row = loaded.subject, loaded.subject.row
    if subject.first:
        low, high = sorted((subject.first.id, row.id))
        what = "combined"
        if subject.function:
            what += f" for {overloads.get(subject.function) or symbol_name(subject.function)}"
        title = [(f" #{low}–{high} ", "accent"), (what, "bold"), *(_counts(loaded) or [])]
    else:
        # The counts that are stored with the row are those of the default diff.
        is_usual = not (subject.raw or subject.metadata or loaded.is_of_two_runs or loaded.source)
        counts = None if is_usual else _counts(loaded)
        title = [(f" #{row.id} ", "accent"), (full_name(row, overloads), "bold")]
        title += outcome_pieces(row) if counts is None else counts
        if row.seconds is not None:
            title.append((f"  {duration(row.seconds)}", "dim"))
    path = " › ".join([unit_name(row.unit), *row.pipeline])
    return [*title, (f"  {path}", "dim")]


def _counts(loaded: Loaded) -> list[Piece] | None:
    return None if loaded.counts is None else count_pieces(loaded.counts)


def _modes(loaded: Loaded) -> list[str]:
    modes = ["two runs"] if loaded.is_of_two_runs else []
    if loaded.source:
        modes.append(f"only {loaded.source.short}")
    if loaded.subject.raw:
        modes.append("raw")
    elif loaded.subject.metadata:
        modes.append("metadata")
    elif loaded.diff and loaded.diff.metadata:
        modes.append("only metadata changed")
    return modes
