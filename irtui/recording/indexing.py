"""The facts that are worked out as rows are stored: what names mean, locations and links."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from irtui.compilers import registry
from irtui.dialects import dialect_of
from irtui.dialects.locations import full_path
from irtui.dialects.picking import is_picked
from irtui.diff.changes import document_of
from irtui.diff.source_map import source_map_of
from irtui.model import Edits, Kind, Link, Location, Names, Run, Snapshot, Unit
from irtui.store.tables import Tables

# Units whose last IR is kept for the units that may yet come below them, which come at once.
_OPEN_UNITS = 8


@lru_cache(maxsize=65536)
def names_of(ir: str, name: str, scope: str | None) -> Names:
    compiler = registry.of_dialect(ir)
    names = compiler.names(name, scope) if compiler else Names(name, scope)
    return names._replace(about=registry.about(ir, names.short_name))


def names_in(run: Run) -> Names:
    names = names_of(run.ir, run.name, run.scope)
    if run.kind is Kind.STEP:  # irtui named it, so it has no flag
        names = names._replace(short_name=run.name)
    return names._replace(function=run.function) if run.function else names


class _Latest(NamedTuple):
    row_id: int
    after: Callable[[], Snapshot | None]


class Indexer:
    def __init__(self, tables: Tables, function: str | None = None) -> None:
        """`function` is the pattern for those that are recorded."""
        self._tables = tables
        self._function = function
        # For each unit, by dialect. The most recently changed unit comes last.
        self._latest: dict[Unit, dict[str, _Latest]] = {}
        self._linked: set[Unit] = set()
        self._paths: defaultdict[Unit, set[str]] = defaultdict(set)  # that its IR has named

    def add(
        self,
        unit: Unit,
        row_id: int,
        ir: str,
        after: Callable[[], Snapshot | None],
        enters_a_level: bool,
    ) -> None:
        """Link the levels, for a new row that changed its unit."""
        if unit.parent is None:
            levels = self._latest[unit] = self._latest.pop(unit, {})
            levels[ir] = _Latest(row_id, cache(after))
            if len(self._latest) > _OPEN_UNITS:
                del self._latest[next(iter(self._latest))]
        if enters_a_level and (snapshot := after()):
            self._link(unit, row_id, snapshot)

    def locate(
        self, unit: Unit, row_id: int, before: Snapshot | None, after: Snapshot, edits: Edits | None
    ) -> list[Location]:
        """Store the source lines whose IR a row touched, and return them."""
        # Passes invent no locations, so IR that came without any need not be read again.
        if unit.internal or (edits and unit in self._paths and not self._paths[unit]):
            return []
        found = _places_touched(before, after, edits)
        known = self._paths[unit] if found or not edits else set()
        paths = {name: full_path(name, known) for name in {at.path for at in found}}
        known.update(paths.values())
        if (
            self._function
            and not (before and before.text)
            and dialect_of(after.ir).goes_by_function
        ):
            # An input also holds the other functions, whose lines would seem to be optimised away.
            found &= _places_in(after, self._function)
        places = sorted({Location(paths[at.path], at.line) for at in found})
        self._tables.add_locations(row_id, places)
        return places

    def _link(self, unit: Unit, row_id: int, first: Snapshot) -> None:
        parent, compiler = unit.parent, registry.named(unit.compiler)
        if parent not in self._latest or parent is None or compiler is None or unit in self._linked:
            return
        self._linked.add(unit)
        for latest in self._latest[parent].values():
            upper = latest.after()
            assert upper
            for op, line, function, lower_line in compiler.link(upper, unit, first):
                link = Link(op, latest.row_id, line, function, row_id, lower_line)
                self._tables.add_link(parent, unit, link)


def _places_in(module: Snapshot, pattern: str) -> set[Location]:
    sources = source_map_of(document_of(module))
    picked = (each for each in sources.document.sections if is_picked(pattern, each.name))
    return {at for section in picked for line in section.lines for at in sources.places_at(line)}


def _places_touched(before: Snapshot | None, after: Snapshot, edits: Edits | None) -> set[Location]:
    """Without edits, every line is new."""
    old = source_map_of(document_of(before)) if before else None
    new = source_map_of(document_of(after))
    if old is None or edits is None:
        # What a lowering leaves out is gone, unless the new level names no places at all.
        return new.places() | (old.places() if old and new.has_places else set())
    places: set[Location] = set()
    if edits.has_metadata:  # then nothing but debug info changed
        return places
    for side, lines in ((old, edits.removed), (new, edits.added)):
        if lines and side.has_places:
            places.update(*set(map(side.places_at, lines)))
    return places
