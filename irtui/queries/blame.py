"""Which row last really changed each line of a snapshot? Renames and moves do not count."""

from collections.abc import Callable
from dataclasses import dataclass

from irtui.dialects import dialect_of
from irtui.diff import Diff, Document, diff_snapshots
from irtui.diff.align import align
from irtui.diff.document import Section, split_lines
from irtui.model import Row, Snapshot, Status
from irtui.queries.listing import EFFECTIVE
from irtui.readers.llvm.numbering import numbered_like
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
    capture: Capture, row: Row, *, before: bool = False, checkpoint: Callable[[], object] = bool
) -> list[Origin | None]:
    """An origin for each line of a row's after, or its before. None means that it is unknown."""
    snapshot_id = row.before if before else row.after
    snapshot = capture.snapshot(snapshot_id)
    if snapshot is None or snapshot_id is None:
        return []
    document = _document(snapshot)
    origins: list[Origin | None] = [None] * len(document.lines)
    trails = [_Trail(snapshot_id, document, {index: index for index in range(len(origins))})]

    history = capture.rows(unit=row.unit, statuses=[*EFFECTIVE, Status.RENAMED])
    earlier = [r for r in history if r.id < row.id + (not before) and r.ir == snapshot.ir]
    for candidate in reversed(earlier):
        trails = [trail for trail in trails if trail.lines]
        if not trails:
            break
        if candidate.after is None or candidate.spans or not _may_touch(candidate, trails):
            continue
        checkpoint()
        old, new = capture.snapshot(candidate.before), capture.snapshot(candidate.after)
        assert new
        lines = _carry_into(candidate, _document(new), trails)
        survivors = {}
        if lines and old and old.text and old.ir == new.ir and candidate.before is not None:
            diff = diff_snapshots(old, new)
            source = _sources(diff)
            survivors = {source[line]: lines.pop(line) for line in list(lines) if line in source}
            trails.append(_Trail(candidate.before, diff.before, survivors))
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
            ours = numbered_like(other.text, section.text)
            stayed = dict(zip(*align(split_lines(ours), split_lines(other.text)), strict=True))
            for offset in range(section.length):
                # A line that differs was changed by something that left no whole dump.
                blamed = trail.lines.pop(section.first + offset, None)
                if blamed is not None and offset in stayed:
                    lines[other.first + stayed[offset]] = blamed
    return lines


def _by_name(document: Document) -> dict[str, Section]:
    return {s.name or f" {s.text[0] if s.first else ''}": s for s in document.sections}


def _sources(diff: Diff) -> dict[int, int]:
    """For each line of the after that is not new, its index in the before."""
    source = dict(diff.moved_right)
    for span in diff.spans:
        if not span.changed:
            source.update(zip(span.right, span.left, strict=True))
    if not diff.metadata:  # lines of debug info were not compared, so match them by their text
        is_metadata = diff.after.dialect.is_metadata
        unseen = set(range(len(diff.after.lines))) - source.keys() - set(diff.added())
        old = {line: i for i, line in enumerate(diff.before.lines) if unseen and is_metadata(line)}
        source.update((j, old[diff.after.lines[j]]) for j in unseen if diff.after.lines[j] in old)
    return source
