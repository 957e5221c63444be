"""A diff in the unified format. That of a raw diff applies with `patch`."""

from collections.abc import Iterator
from typing import NamedTuple

from irtui.diff.compare import Diff, Span

CONTEXT = 3


class Hunk(NamedTuple):
    header: str
    spans: list[Span]


def hunks_of(diff: Diff) -> Iterator[Hunk]:
    spans: list[Span] = []  # the changes so far, and the unchanged lines between them
    left: list[int] = []  # the unchanged lines since the last change
    right: list[int] = []
    for span in diff.spans:
        if not span.changed:
            left += span.left
            right += span.right
            continue
        if spans and len(left) > 2 * CONTEXT:
            yield _hunk(diff, [*spans, Span(False, left[:CONTEXT], right[:CONTEXT])])
            spans = []
        kept = slice(None if spans else -CONTEXT, None)
        spans += [Span(False, left[kept], right[kept]), span]
        left, right = [], []
    if spans:
        yield _hunk(diff, [*spans, Span(False, left[:CONTEXT], right[:CONTEXT])])


def unified_lines(diff: Diff, before: str, after: str) -> Iterator[str]:
    """Without newlines. `before` and `after` name the sides."""
    for index, hunk in enumerate(hunks_of(diff)):
        if not index:
            yield from (f"--- {before}", f"+++ {after}")
        yield from hunk_lines(diff, hunk)


def hunk_lines(diff: Diff, hunk: Hunk) -> Iterator[str]:
    """Context is spelled as in the after, where renaming makes the sides differ."""
    yield hunk.header
    for changed, left, right, _ in hunk.spans:
        yield from ("-" + diff.before.lines[i] for i in left if changed)
        yield from (("+" if changed else " ") + diff.after.lines[j] for j in right)


def _hunk(diff: Diff, spans: list[Span]) -> Hunk:
    ranges = []
    for side in ([span.left for span in spans], [span.right for span in spans]):
        start = next((lines[0] + 1 for lines in side if lines), 0)
        ranges.append(f"{start},{sum(map(len, side))}")
    change = spans[1]
    document, lines = (diff.after, change.right) if change.right else (diff.before, change.left)
    return Hunk(f"@@ -{ranges[0]} +{ranges[1]} @@ {document.function_at(lines[0])}".rstrip(), spans)
