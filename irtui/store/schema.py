"""The format of a capture. Changing it takes a new FORMAT_VERSION and a migration."""

from pathlib import Path

APPLICATION_ID = b"irtu"
FORMAT_VERSION = 1
SQLITE_MAGIC = b"SQLite format 3\0"

SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
PRAGMA user_version = {FORMAT_VERSION};

-- "title"; "ending", which an unfinished capture lacks; "edition", new when rows are taken back.
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL, is_warning INTEGER);
CREATE TABLE units (id INTEGER PRIMARY KEY, parent INTEGER, name TEXT NOT NULL, internal INTEGER);

-- Strings that rows repeat. A pipeline is a JSON list.
CREATE TABLE labels (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

-- kind to status, and note, are ids of labels; before and after are ids of snapshots.
CREATE TABLE rows (
    id INTEGER PRIMARY KEY, unit INTEGER, kind INTEGER, pipeline INTEGER, name INTEGER,
    scope INTEGER, ir INTEGER, lowered_from INTEGER, status INTEGER,
    added INTEGER, removed INTEGER, moved INTEGER, seconds REAL,
    before INTEGER, after INTEGER, spans INTEGER, note INTEGER, nth INTEGER
);

-- data is a zstd frame of UTF-8, compressed against the text of snapshot `base` if there is one.
CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY, ir TEXT NOT NULL, lines INTEGER, base INTEGER, data BLOB NOT NULL
);

-- Time that belongs to no one row: that of a stage, or of all the runs of a pass in it.
CREATE TABLE times (stage TEXT NOT NULL, pass TEXT, seconds REAL NOT NULL);

-- Lines of the user's program that the IR refers to.
CREATE TABLE sources (path TEXT, line INTEGER, text TEXT, PRIMARY KEY (path, line)) WITHOUT ROWID;
"""


def is_capture(path: Path) -> bool:
    """Whether a file claims to be a capture, or is what is left of one. It may still be damaged."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC or path.suffix == ".irtui"
