"""Which row last really changed each line of a snapshot? Renames and moves do not count."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import itemgetter

from irtui.dialects import dialect_of
from irtui.diff import Document
from irtui.diff.aliases import numbered_like
from irtui.diff.align import align
from irtui.diff.document import Section, split_lines
from irtui.model import Edits, Row, Snapshot, Status
from irtui.queries.edits import edits_of
from irtui.queries.listing import EFFECTIVE
from irtui.store import Capture


@dataclass(frozen=True)
class Origin:
    row: Row
    line: int  # in that row's after


@dataclass
class _Trail:
    """Lines still without an origin, as they stood in one earlier snapshot."""

    snapshot_id: int
    document: Document
    lines: dict[int, int]  # from the index there to the index in the snapshot being blamed


def blame(
    capture: Capture,
    row: Row,
    *,
    before: bool = False,
    checkpoint: Callable[[], object] = lambda: None,
) -> list[Origin | None]:
    """An origin for each line of a row's after, or its before. None means that it is unknown.

    `checkpoint` is called now and then, and may raise to stop the work.
    """
    snapshot_id = row.before if before else row.after
    snapshot = capture.snapshot(snapshot_id)
    if snapshot is None or snapshot_id is None:
        return []
    document = _document(snapshot)
    origins: list[Origin | None] = [None] * len(document.lines)
    trails = [_Trail(snapshot_id, document, {index: index for index in range(len(origins))})]

    last = row.id - 1 if before else row.id
    history = capture.rows(unit=row.unit, statuses=[*EFFECTIVE, Status.RENAMED], up_to=last)
    for candidate in reversed([other for other in history if other.ir == snapshot.ir]):
        trails = [trail for trail in trails if trail.lines]
        if not trails:
            break
        if candidate.after is None or candidate.spans or not _may_touch(candidate, trails):
            continue
        checkpoint()
        old, new = capture.snapshot(candidate.before), capture.snapshot(candidate.after)
        assert new
        after_document = _document(new)
        lines = _carry_into(candidate, after_document, trails)
        if lines and old and candidate.before and (edits := edits_of(capture, candidate, old, new)):
            before_document = _document(old)
            source = _sources(edits, before_document, after_document, lines)
            survivors = {earlier: lines.pop(line) for line, earlier in source.items()}
            trails.append(_Trail(candidate.before, before_document, survivors))
        for line, blamed in lines.items():
            origins[blamed] = Origin(candidate, line)
    return origins


def _document(snapshot: Snapshot) -> Document:
    return Document(snapshot.text, dialect_of(snapshot.ir))


def _may_touch(row: Row, trails: list[_Trail]) -> bool:
    return row.scope is None or any(
        trail.snapshot_id == row.after
        or any(
            section.name and section.name.strip('"') in row.scope
            for section in trail.document.sections
        )
        for trail in trails
    )


def _carry_into(row: Row, after: Document, trails: list[_Trail]) -> dict[int, int]:
    """Take from the trails the lines that a row's after shows, indexed as they are there."""
    lines: dict[int, int] = {}
    sections = _by_name(after)
    for trail in trails:
        if trail.snapshot_id == row.after:
            lines |= trail.lines
            trail.lines = {}
            continue
        for name, section in _by_name(trail.document).items():
            # Text outside functions is the same text only between dumps of whole modules.
            if (other := sections.get(name)) is None or (not section.name and row.scope):
                continue
            ours = numbered_like(other.text, section.text, after.dialect.alias)
            stayed = dict(zip(*align(split_lines(ours), split_lines(other.text)), strict=True))
            for offset in range(section.length):
                # A line that differs was changed by something that left no whole dump.
                blamed = trail.lines.pop(section.first + offset, None)
                if blamed is not None and offset in stayed:
                    lines[other.first + stayed[offset]] = blamed
    return lines


def _by_name(document: Document) -> dict[str, Section]:
    return {section.label: section for section in document.sections}


def _sources(
    edits: Edits, before: Document, after: Document, lines: Iterable[int]
) -> dict[int, int]:
    """For each of these lines of the after that is not new, its index in the before."""
    is_metadata, added = after.dialect.is_metadata, set(edits.added)
    anchors = [(0, 0), *edits.anchors]
    by_text: dict[str, int] | None = None
    source = {}
    for line in lines:
        if line in added:
            continue
        anchor, earlier = anchors[bisect_right(anchors, line, key=itemgetter(0)) - 1]
        earlier += line - anchor
        text = after.lines[line]
        is_there = 0 <= earlier < len(before.lines)
        if (
            edits.has_metadata
            or not is_metadata(text)
            or (is_there and before.lines[earlier] == text)
        ):
            source[line] = earlier
            continue
        # Lines of debug info were not compared, so match them by their text.
        by_text = by_text or {old: index for index, old in enumerate(before.lines)}
        if text in by_text:
            source[line] = by_text[text]
    return source
