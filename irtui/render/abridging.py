"""Decides which changes are folded away at first. Each changed line stays in exactly one span."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from operator import attrgetter
from typing import NamedTuple

from irtui.diff import Diff, Span
from irtui.diff.align import align
from irtui.diff.bookkeeping import essences_of, is_bookkeeping, label_of
from irtui.model import Counts
from irtui.render.asides import is_declaration, sorted_out
from irtui.render.edits import Edit, Edits
from irtui.render.facing import facing_places
from irtui.render.layout import Abridged, Aside, Position
from irtui.render.operands import Operands
from irtui.render.repeats import Repeats
from irtui.render.shapes import Shapes

REPEATED = "as above"
MOVED = "moved away"
DELETED = "with their function"

_FEWEST_REPEATS = 4
# So many added or removed lines in a row must be like earlier ones to be a repeat of those.
_RUN = 5
# Fewer rows than this are not worth a fold in the middle of a hunk.
_SHORTEST_FOLD = 3
# The lines of a deleted function that stay in sight. A decorator may come before its name.
_HEADER_LINES = 2
_LONG_LINE = 180


@dataclass
class _Part:
    """Lines of one hunk that are folded together, or shown together."""

    left: Sequence[int]
    right: Sequence[int]
    pending: Edit | None = None  # if it is one line that was edited
    edit: Hashable = None  # which edit that is, once all are known
    reason: str | None = None  # for folding it
    times: int = 0  # if it is the one that is shown of so many
    is_long: bool = False  # its two lines must face each other, or eliding would hide their edit
    is_whole: bool = False  # it is a body, opposite the ops that it took in or gave up

    @property
    def stands_alone(self) -> bool:
        return bool(self.times) or ((self.is_long or self.is_whole) and not self.reason)

    @property
    def height(self) -> int:
        return max(len(self.left), len(self.right))


class _Hunk(NamedTuple):
    span: Span
    parts: list[_Part]


@dataclass
class _Tally:
    """Counts edits, and then meets each of them again in reading order."""

    counts: Counter[Hashable]
    met: set[Hashable] = field(default_factory=set)

    def is_common(self, edit: Hashable) -> bool:
        return edit is not None and self.counts[edit] >= _FEWEST_REPEATS

    def is_first(self, edit: Hashable) -> bool:
        is_new = edit not in self.met
        self.met.add(edit)
        return is_new


def abridge(diff: Diff, checkpoint: Callable[[], None] = lambda: None) -> Abridged | None:
    """None for a diff that is to be shown whole. `checkpoint` may raise to stop the work."""
    if diff.is_raw or diff.is_lowering or not any(span.changed for span in diff.spans):
        return None
    return _Abridger(diff, checkpoint).result()


class _Abridger:
    def __init__(self, diff: Diff, checkpoint: Callable[[], None]) -> None:
        self._checkpoint = checkpoint
        self._diff = diff
        self._dialect = diff.after.dialect
        self._old = Shapes(diff.compared_before, diff.metadata)
        self._new = Shapes(diff.after, diff.metadata)
        old_operands = Operands(self._old, (line for span in diff.spans for line in span.left))
        new_operands = Operands(self._new, (line for span in diff.spans for line in span.right))
        self._edits = Edits(diff, self._old, self._new, new_operands)
        self._removals = Repeats(self._old, old_operands, _RUN)
        self._additions = Repeats(self._new, new_operands, _RUN)
        self._bookkeeping: set[Position] = set()

    def result(self) -> Abridged:
        spans = [each for span in self._diff.spans for each in sorted_out(self._diff, span)]
        changes = [(span, reason) for span, reason in spans if span.changed]
        if all(reason for _, reason in changes):  # they are all that there is to see
            changes = [(span, None) for span, _ in changes]
        hunks = [_Hunk(span, list(self._paired(span, reason))) for span, reason in changes]
        for part in (part for hunk in hunks for part in hunk.parts):
            part.edit = part.pending and self._edits.identity(part.pending)
        if not self._diff.metadata:
            self._fold_bookkeeping(hunks)
        self._fold_repeats(hunks)

        abridged = Abridged([], {}, {}, self._first_real_change(hunks))
        parts_of_next = (hunk.parts for hunk in hunks)
        for span, _ in spans:
            if span.changed:
                for part in _joined(next(parts_of_next)):
                    self._add(abridged, span, part)
            else:
                abridged.spans.append(span)
        return abridged

    def _add(self, abridged: Abridged, span: Span, part: _Part) -> None:
        left, right = part.left, part.right
        if part.reason:
            away = sum(line in self._diff.moved_left for line in left)
            here = sum(line in self._diff.moved_right for line in right)
            # A line that moved to another function is folded with the one that it was.
            crossed = len(self._diff.regrouping.after.crossed.intersection(right))
            added, removed = len(right) - here - crossed, len(left) - away - crossed
            counts = Counts(added, removed, away + here + crossed)
            abridged.asides[len(abridged.spans)] = Aside(part.reason, counts)
        if part.times:
            first = Position(right[0], on_right=True) if right else Position(left[0], False)
            abridged.times[first] = part.times
        abridged.spans.append(span._replace(left=left, right=right))

    def _paired(self, span: Span, reason: str | None) -> Iterator[_Part]:
        """A part for each line that seems to have been edited, and one for each run between."""
        self._checkpoint()
        left, right = span.left, span.right
        pairs: Iterable[tuple[int, int]] = ()
        if reason:
            yield _Part(left, right, reason=reason)
            return
        if not self._diff.regrouping.after.crossed.isdisjoint(right):
            yield _Part(left, right, is_whole=True)
            return
        if self._diff.facing is not None:
            pairs = facing_places(left, right, self._diff.facing)
        elif len(left) == len(right):
            pairs = zip(range(len(left)), range(len(right)), strict=True)
        elif left and right:
            pairs = zip(
                *align(list(map(self._old.op, left)), list(map(self._new.op, right))), strict=True
            )
        done_i = done_j = 0
        for i, j in pairs:
            if (edit := self._edit(left[i], right[j], span.renames)) is not None:
                if (i, j) != (done_i, done_j):
                    yield _Part(left[done_i:i], right[done_j:j])
                is_long = len(left) != len(right) and len(self._new.text(right[j])) > _LONG_LINE
                yield _Part(left[i : i + 1], right[j : j + 1], pending=edit, is_long=is_long)
                done_i, done_j = i + 1, j + 1
        if (done_i, done_j) != (len(left), len(right)):
            yield _Part(left[done_i:], right[done_j:])

    def _edit(self, left: int, right: int, renames: Mapping[str, str]) -> Edit | None:
        if left in self._diff.moved_left or right in self._diff.moved_right:
            return None
        return self._edits.add(left, right, renames)

    def _fold_bookkeeping(self, hunks: list[_Hunk]) -> None:
        """Unless it is all that there is to see."""
        if not self._dialect.bookkeeping:
            return
        found = []
        real_edits: set[Hashable] = set()  # each is looked at only once
        for span, parts in hunks:
            for part in (part for part in parts if part.edit not in real_edits and not part.reason):
                old = [self._old.document.lines[line] for line in part.left]
                new = [self._diff.after.lines[line] for line in part.right]
                is_quiet = is_bookkeeping(self._dialect, old, new, span.renames)
                if is_quiet and (label := label_of(self._dialect, old, new)):
                    found.append((part, label))
                elif part.edit:
                    real_edits.add(part.edit)
        if len(found) < sum(len(hunk.parts) for hunk in hunks):
            for part, label in found:
                part.reason = label
                self._bookkeeping.update(Position(line, on_right=False) for line in part.left)
                self._bookkeeping.update(Position(line, on_right=True) for line in part.right)

    def _first_real_change(self, hunks: list[_Hunk]) -> list[Position]:
        code = (hunk for hunk in hunks if not is_declaration(self._diff, hunk.span))
        for part in (part for hunk in code for part in _joined(hunk.parts) if not part.reason):
            left = (Position(line, on_right=False) for line in part.left)
            right = (Position(line, on_right=True) for line in part.right)
            firsts = (next(filter(self._is_real, side), None) for side in (left, right))
            if starts := list(filter(None, firsts)):
                return starts
        return []

    def _is_real(self, position: Position) -> bool:
        text, heading = position.side_of(self._diff).lines[position.line], self._dialect.heading
        if position in self._bookkeeping or (heading and heading.match(text)):
            return False
        return bool(essences_of(self._dialect)[text])

    def _fold_repeats(self, hunks: list[_Hunk]) -> None:
        """Whole hunks first, then single edits, and then runs of the lines that are left."""
        of_lines = _Tally(Counter(p.edit for hunk in hunks for p in hunk.parts if not p.reason))
        for hunk in hunks:
            self._checkpoint()
            self._outline(hunk, of_lines)
        kinds = [self._kind_of(hunk.parts) for hunk in hunks]
        of_hunks = _Tally(Counter(kinds))
        for (span, parts), kind in zip(hunks, kinds, strict=True):
            self._checkpoint()
            if not of_hunks.is_common(kind):
                parts[:] = self._with_repeats_folded(parts, of_lines)
            elif of_hunks.is_first(kind):
                parts[:] = [_Part(span.left, span.right, times=of_hunks.counts[kind])]
            else:
                parts[:] = [_Part(span.left, span.right, reason=REPEATED)]

    def _outline(self, hunk: _Hunk, edits: _Tally) -> None:
        """Of the lines that may repeat others. Only new work can be wired in a new way."""
        diff, crossed = self._diff, self._diff.regrouping.before.crossed
        parts = [p for p in hunk.parts if not p.reason and not edits.is_common(p.edit)]
        if len(parts) < _RUN and all(part.edit for part in parts):
            return
        old, new = set(hunk.span.left), set(hunk.span.right)
        for line in (line for part in parts for line in part.left):
            self._removals.add_unwired(line, old, line in diff.moved_left or line in crossed)
        for line in (line for part in parts for line in part.right):
            if self._is_old_work(line):
                self._additions.add_unwired(line, new, has_moved=True)
            else:
                self._additions.add(line, self._edits.wiring)

    def _is_old_work(self, line: int) -> bool:
        """A call is, if all that its bodies do is."""
        regrouping = self._diff.regrouping
        if line in self._diff.moved_right or line in regrouping.moved or line in regrouping.copied:
            return True
        bodies = regrouping.after.bodies.get(line, ())
        work = [each for body in bodies for each in body.lines if each in regrouping.after.nested]
        return bool(work) and all(map(self._is_old_work, work))

    def _kind_of(self, parts: list[_Part]) -> Hashable:
        """Equal for hunks that are the same edit. None if its lines can speak for themselves."""
        real = [part for part in parts if not part.reason]
        if all(part.edit for part in real):
            return None
        return tuple(
            part.edit or (self._removals.likeness(part.left), self._additions.likeness(part.right))
            for part in real
        )

    def _with_repeats_folded(self, parts: list[_Part], edits: _Tally) -> list[_Part]:
        for part in parts:
            if not part.reason and edits.is_common(part.edit):
                if edits.is_first(part.edit):
                    part.times = edits.counts[part.edit]
                else:
                    part.reason = REPEATED
        result: list[_Part] = []
        for part in _joined(parts):
            result += [part] if part.reason or part.stands_alone else self._with_runs_folded(part)
        return result

    def _with_runs_folded(self, part: _Part) -> Iterator[_Part]:
        removed = dict.fromkeys(self._removals.repeated(part.left), REPEATED)
        removed |= dict.fromkeys(self._deleted_body(part), DELETED)
        removed |= {line: MOVED for line in part.left if line in self._diff.moved_left}
        added = dict.fromkeys(self._additions.repeated(part.right), REPEATED)
        sides = zip_longest(_stretches(part.left, removed), _stretches(part.right, added))
        for old, new in sides:
            old, new = old or _Stretch([], []), new or _Stretch([], [])
            yield _Part(old.shown, new.shown)
            for reason, lines in groupby(old.folded, key=removed.get):
                yield _Part(list(lines), (), reason=reason)
            yield _Part((), new.folded, reason=REPEATED)

    def _deleted_body(self, part: _Part) -> Sequence[int]:
        section = self._diff.before.section_at(part.left[0]) if part.left else None
        if part.right or not section or not section.is_definition:
            return ()
        is_whole = (part.left[0], part.left[-1]) == (section.first, section.lines[-1])
        return part.left[_HEADER_LINES:] if is_whole else ()


class _Stretch(NamedTuple):
    """Lines of one side: some that are shown, and then some that are folded."""

    shown: list[int]
    folded: list[int]


def _stretches(lines: Sequence[int], reasons: Mapping[int, str]) -> list[_Stretch]:
    stretches = [_Stretch([], [])]
    for has_reason, group in groupby(lines, key=reasons.__contains__):
        run = list(group)
        if has_reason and len(run) >= _SHORTEST_FOLD:
            stretches[-1].folded.extend(run)
            stretches.append(_Stretch([], []))
        else:
            stretches[-1].shown.extend(run)
    return stretches


def _joined(parts: list[_Part]) -> list[_Part]:
    """Neighbours that are treated alike become one part, and a fold that is too short is shown."""
    parts = [part for part in parts if part.height]
    for is_folded, group in groupby(parts, key=lambda part: bool(part.reason)):
        run = list(group)
        is_inside = run[0] is not parts[0] and run[-1] is not parts[-1]
        if is_folded and is_inside and sum(part.height for part in run) < _SHORTEST_FOLD:
            for part in run:
                part.reason = None
    joined = []
    for (reason, is_alone), group in groupby(parts, key=attrgetter("reason", "stands_alone")):
        run = list(group)
        if is_alone or len(run) == 1:
            joined += run
        else:
            left = [line for part in run for line in part.left]
            right = [line for part in run for line in part.right]
            joined.append(_Part(left, right, reason=reason))
    return joined
