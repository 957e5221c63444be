"""Writes a capture as it is recorded. The file is whole and readable after each commit."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from irtui.errors import IrtuiError
from irtui.model import Counts, Run, Snapshot, Status, Unit
from irtui.store.compression import LARGEST_SNAPSHOT, LONGEST_CHAIN, MOST_LINES, TOO_LARGE, compress
from irtui.store.schema import SCHEMA

# How long a commit waits for a reader's query to end.
_BUSY_SECONDS = 60
_BASE_RATIO = 16


class Checkpoint(NamedTuple):
    """The last id in each table."""

    units: int = 0
    rows: int = 0
    snapshots: int = 0


class CaptureWriter:
    def __init__(self, path: Path, title: str) -> None:
        """`path` must be an empty file."""
        self.path = path
        self.file = path.stat()
        self._db = sqlite3.connect(path, timeout=_BUSY_SECONDS)
        # The rollback journal, unlike WAL, keeps the one file complete for those who copy it.
        self._db.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA cache_spill = OFF; BEGIN; {SCHEMA}"
        )
        self._db.execute("INSERT INTO facts VALUES ('title', ?)", (_storable(title),))
        self._db.commit()
        self._labels: dict[str | None, int | None] = {None: None}
        self._snapshots: dict[bytes, tuple[int, int]] = {}  # digest: id, length of its chain
        self._latest: Snapshot | None = None
        self._rows: list[tuple[object, ...]] = []
        self._row_count = 0
        self._runs: dict[tuple[int | None, ...], int] = {}

    def add(self, run: Run, status: Status, counts: Counts) -> None:
        """Append a row and set `run.id`, or replace the row of a run that has an id."""
        if not run.id:
            run.id = self._row_count = self._row_count + 1
            key = self._unit(run.unit), *map(self._label, (run.kind, run.name, run.scope))
            run.nth = self._runs[key] = self._runs.get(key, 0) + 1
        before, after = run.before, run.after
        lowered_from = before.ir if before and after and before.ir != after.ir else None
        labels = (
            run.kind,
            _encode(run.pipeline),
            run.name,
            run.scope,
            run.ir,
            lowered_from,
            status,
        )
        self._rows.append(
            (
                run.id,
                self._unit(run.unit),
                *map(self._label, labels),
                *counts,
                run.seconds,
                self._snapshot(before, self._latest),
                self._snapshot(after, before or self._latest),
                run.spans,
                self._label(run.note),
                run.nth,
            )
        )

    def add_note(self, text: str, is_warning: bool) -> None:
        self._db.execute("INSERT INTO notes VALUES (NULL, ?, ?)", (_storable(text), is_warning))

    def add_source_line(self, path: str, line: int, text: str) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", (path, line, _storable(text))
        )

    def add_time(self, stage: str, pass_name: str | None, seconds: float) -> None:
        self._db.execute("INSERT INTO times VALUES (?, ?, ?)", (stage, pass_name, seconds))

    def set_seconds(self, seconds_and_ids: Iterable[tuple[float, int]]) -> None:
        self._flush()
        self._db.executemany("UPDATE rows SET seconds = ? WHERE id = ?", seconds_and_ids)

    def set_ending(self, ending: str) -> None:
        """Say how the run ended. Until then, the capture reads as unfinished."""
        self._db.execute("INSERT INTO facts VALUES ('ending', ?)", (ending,))

    def checkpoint(self) -> Checkpoint:
        self._flush()
        queries = (f"SELECT ifnull(max(id), 0) FROM {table}" for table in Checkpoint._fields)
        return Checkpoint(*(self._db.execute(query).fetchone()[0] for query in queries))

    def restore(self, checkpoint: Checkpoint) -> None:
        self._flush()
        for table, last in checkpoint._asdict().items():
            self._db.execute(f"DELETE FROM {table} WHERE id > ?", (last,))
        self._db.execute("INSERT OR REPLACE INTO facts VALUES ('edition', hex(randomblob(8)))")
        self._row_count, self._latest = checkpoint.rows, None
        self._runs = {key: n for key, n in self._runs.items() if (key[0] or 0) <= checkpoint.units}
        self._snapshots = {
            digest: stored
            for digest, stored in self._snapshots.items()
            if stored[0] <= checkpoint.snapshots
        }

    def commit(self) -> None:
        if lost := why_lost(self.path, self.file):
            raise OSError(lost)
        self._flush()
        self._db.commit()

    def close(self) -> None:
        self._db.close()

    def _flush(self) -> None:
        self._db.executemany(f"REPLACE INTO rows VALUES ({', '.join('?' * 18)})", self._rows)
        self._rows.clear()

    def _insert(self, statement: str, *values: object) -> int:
        return self._db.execute(statement, values).lastrowid or 0

    def _label(self, text: str | None) -> int | None:
        if text not in self._labels:
            self._labels[text] = self._insert(
                "INSERT INTO labels (text) VALUES (?)", _storable(text or "")
            )
        return self._labels[text]

    def _unit(self, unit: Unit) -> int:
        if not unit.id:
            parent = unit.parent and self._unit(unit.parent)
            statement = "INSERT INTO units VALUES (NULL, ?, ?, ?)"
            unit.id = self._insert(statement, parent, _storable(unit.name), unit.internal)
        return unit.id

    def _snapshot(self, snapshot: Snapshot | None, like: Snapshot | None) -> int | None:
        if snapshot is None:
            return None
        if snapshot.digest not in self._snapshots:
            data = snapshot.text.encode()
            if (lines := data.count(b"\n")) > MOST_LINES or len(data) > LARGEST_SNAPSHOT:
                raise IrtuiError(TOO_LARGE)
            base_id, chain, base = None, 0, None
            # A much larger base would slow the reading of this one, and save little.
            is_near = like is not None and len(like.text) < _BASE_RATIO * len(data)
            if like and is_near and self._snapshots[like.digest][1] < LONGEST_CHAIN:
                (base_id, chain), base = self._snapshots[like.digest], like.text.encode()
            values = snapshot.ir, lines, base_id, compress(data, base)
            new_id = self._insert("INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?)", *values)
            self._snapshots[snapshot.digest] = new_id, chain + 1
            self._latest = snapshot
        return self._snapshots[snapshot.digest][0]


def why_lost(path: Path, file: os.stat_result) -> str | None:
    """None if `path` is still that file."""
    try:
        return None if os.path.samestat(path.stat(), file) else f"{path} was replaced"
    except OSError:
        return f"{path} was deleted or moved"


def add_last_words(path: Path, warning: str, ending: str) -> None:
    """End a capture whose writer could not. With no journal, this seldom needs any disk space."""
    with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as db, db:
        db.execute("PRAGMA journal_mode = MEMORY")
        db.execute("INSERT INTO notes VALUES (NULL, ?, 1)", (_storable(warning),))
        db.execute("INSERT OR REPLACE INTO facts VALUES ('ending', ?)", (ending,))


def _storable(text: str) -> str:
    """A file name or an argument may not be UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


@cache
def _encode(pipeline: tuple[str, ...]) -> str:
    return json.dumps(pipeline)
