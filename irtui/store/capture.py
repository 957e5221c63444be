"""Reads a capture lazily. No lock is held between calls, so the file may still be growing."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

from zstandard import ZstdError

from irtui.errors import IrtuiError
from irtui.model import Kind, Row, Snapshot, Status, Unit
from irtui.store.compression import LONGEST_CHAIN, MOST_LINES, TOO_LARGE, decompress
from irtui.store.opening import connect

# Rows fetched by one query.
_BATCH = 2000
# Decompressed snapshots kept, so that walking from row to row decompresses each once.
_RECENT_SNAPSHOTS = 8
_RECENT_BYTES = 64 * 2**20
# How deeply units, or pipelines, may nest. Real ones reach 3, and 10.
_DEEPEST = 200
# What values of the wrong type, dangling ids and broken frames raise on their way to a Row.
_DAMAGE = (sqlite3.Error, ZstdError, LookupError, TypeError, ValueError, RecursionError)


class Capture:
    """An open capture. Its methods may be called from any thread."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        self._lock = threading.RLock()
        self._units: dict[int, Unit] = {}
        self._depths: dict[int, int] = {}
        self._labels: dict[int | None, Any] = {None: None}
        self._recent: dict[int, bytes] = {}
        with ExitStack() as resources, self._reading():
            self._db = connect(path, self.name, resources)
            self.title = self._fact("title") or ""
            self._edition = self._fact("edition")
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._resources.close()

    @property
    def ending(self) -> str | None:
        """How the run ended, or None if the capture is unfinished."""
        return self._fact("ending")

    def notes(self) -> list[str]:
        """The capture's blind spots, and what else a reader may want to know of it."""
        return [str(text) for (text,) in self._query("SELECT text FROM notes WHERE NOT is_warning")]

    def warnings(self) -> list[str]:
        """What a reader must know, such as that the log was cut off."""
        return [str(text) for (text,) in self._query("SELECT text FROM notes WHERE is_warning")]

    def units(self) -> list[Unit]:
        """Every unit, in the order in which they began. A parent comes before its children."""
        with self._reading():
            self._catch_up()
            return list(self._units.values())

    def rows(
        self, *, statuses: Collection[Status] = (), unit: Unit | None = None, after: int = 0
    ) -> Iterator[Row]:
        """The rows whose id is above `after`, in order: all, or those of some statuses or unit."""
        wanted, values = "", list[object](statuses)
        if statuses:
            marks = ", ".join("?" * len(statuses))
            wanted += f" AND status IN (SELECT id FROM labels WHERE text IN ({marks}))"
        if unit:
            wanted += " AND unit = ?"
            values.append(unit.id)
        query = f"SELECT * FROM rows WHERE id > ?{wanted} ORDER BY id LIMIT {_BATCH}"
        while batch := self._rows(query, after, *values):
            yield from batch
            after = batch[-1].id

    def tally(self) -> list[tuple[Unit, Kind, Status, int]]:
        """How many rows there are of each unit, kind and status."""
        with self._reading():
            found = self._query("SELECT unit, kind, status, count(*) FROM rows GROUP BY 1, 2, 3")
            self._catch_up()
            text = self._labels
            return [
                (self._units[u], _KINDS[text[k]], _STATUSES[text[s]], n) for u, k, s, n in found
            ]

    def row(self, row_id: int) -> Row:
        rows = self._rows("SELECT * FROM rows WHERE id = ?", row_id) if row_id < 2**63 else []
        if not rows:
            last = self.row_count()
            raise IrtuiError(f"{self.name} has no row {row_id}: ids run from 1 to {last}")
        return rows[0]

    def row_count(self) -> int:
        return int(self._query("SELECT max(id) FROM rows")[0][0] or 0)

    def snapshot(self, snapshot_id: int | None) -> Snapshot | None:
        if snapshot_id is None:
            return None
        with self._reading():
            [(ir,)] = self._query("SELECT ir FROM snapshots WHERE id = ?", snapshot_id)
            data = self._decompress(snapshot_id)
            if len(data) > MOST_LINES and data.count(b"\n") > MOST_LINES:
                raise ValueError(TOO_LARGE)
            return Snapshot(str(ir), data.decode())

    def line_counts(self) -> dict[int, int]:
        """The length of each snapshot, by id."""
        with self._reading():
            return {
                key: int(lines) for key, lines in self._query("SELECT id, lines FROM snapshots")
            }

    def times(self) -> list[tuple[str, str | None, float]]:
        """Time that belongs to no one row: its stage, its pass if that is known, and seconds."""
        with self._reading():
            found = self._query("SELECT * FROM times")
            return [
                (str(stage), name and str(name), float(seconds)) for stage, name, seconds in found
            ]

    def source_line(self, path: str, line: int) -> str | None:
        found = self._query("SELECT text FROM sources WHERE path = ? AND line = ?", path, line)
        return str(found[0][0]) if found else None

    def source_lines(self) -> list[tuple[str, int, str]]:
        return self._query("SELECT path, line, text FROM sources")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            raise IrtuiError(f"cannot read {self.name}: {error.strerror}") from error
        except _DAMAGE as error:
            raise IrtuiError(f"{self.name} is damaged: {error}") from error

    def _query(self, query: str, *values: object) -> list[Any]:
        with self._reading():
            return self._db.execute(query, values).fetchall()

    def _fact(self, key: str) -> str | None:
        found = self._query("SELECT value FROM facts WHERE key = ?", key)
        return str(found[0][0]) if found else None

    def _catch_up(self) -> None:
        """Load the units and labels that were added since the last call."""
        if self._fact("edition") != self._edition:
            raise IrtuiError(f"{self.name} was recorded again while it was open. Open it again.")
        for key, parent, name, internal in self._query(
            "SELECT * FROM units WHERE id > ?", len(self._units)
        ):
            unit = Unit(str(name), self._units[parent] if parent else None, bool(internal), key)
            self._depths[key] = _checked_depth(self._depths.get(parent, 0) + 1)
            self._units[key] = unit
        self._labels.update(
            self._query(
                "SELECT id, CAST(text AS TEXT) FROM labels WHERE id >= ?", len(self._labels)
            )
        )

    def _rows(self, query: str, *values: object) -> list[Row]:
        with self._reading():
            found = self._query(query, *values)
            self._catch_up()
            units, text = self._units, self._labels
            return [
                Row(
                    key, units[unit], _KINDS[text[kind]], _pipeline(text[pipeline]),
                    text[name or 0], text[scope], text[ir or 0], text[lowered_from],
                    _STATUSES[text[status]], int(added), int(removed), int(moved),
                    None if seconds is None else float(seconds),
                    before, after, bool(spans), text[note], int(nth),
                )
                for (
                    key, unit, kind, pipeline, name, scope, ir, lowered_from, status,
                    added, removed, moved, seconds, before, after, spans, note, nth,
                ) in found
            ]  # fmt: skip

    def _decompress(self, snapshot_id: int, chain: int = 1) -> bytes:
        if chain > LONGEST_CHAIN:
            raise ValueError("its snapshots refer to each other without end")
        if snapshot_id not in self._recent:
            query = "SELECT base, data FROM snapshots WHERE id = ?"
            [(base, frame)] = self._query(query, snapshot_id)
            data = decompress(frame, None if base is None else self._decompress(base, chain + 1))
            self._recent[snapshot_id] = data
            while len(self._recent) > _RECENT_SNAPSHOTS or (
                len(self._recent) > 1 and sum(map(len, self._recent.values())) > _RECENT_BYTES
            ):
                del self._recent[next(iter(self._recent))]
        return self._recent[snapshot_id]


_KINDS = {kind.value: kind for kind in Kind}
_STATUSES = {status.value: status for status in Status}


@cache
def _pipeline(label: str) -> tuple[str, ...]:
    names = tuple(map(str, json.loads(label)))
    _checked_depth(len(names))
    return names


def _checked_depth(depth: int) -> int:
    if depth > _DEEPEST:
        raise ValueError(f"its rows nest more than {_DEEPEST} deep")
    return depth
