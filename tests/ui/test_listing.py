"""A capture that grows is read piece by piece, and lists as if it had been read whole."""

from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from hypothesis import example, given
from hypothesis import strategies as st

import irtui
from irtui.model import Kind, Run, Snapshot, Status, Unit
from irtui.ui import row_cache
from irtui.ui.listing import RowSource
from irtui.ui.tree import Choice, Sort
from tests.ui.growing import Growing

TEXT = Snapshot("text", "a\n")
CHANGED, UNCHANGED = {"status": Status.CHANGED}, {"status": Status.UNCHANGED}
CHOICES = [
    Choice(),
    Choice(internal=True),
    Choice(no_ops=True),
    Choice(remarks=True),
    Choice(sort=Sort.TIME),
]
FACTS = st.fixed_dictionaries(
    {
        "status": st.sampled_from([Status.CHANGED, Status.UNCHANGED, Status.RENAMED]),
        "kind": st.sampled_from([Kind.PASS, Kind.PASS, Kind.GROUP]),
        "pipeline": st.sampled_from([(), ("p",)]),
        "remarks": st.sampled_from([(), ("said",)]),
    }
)
INDEX = st.integers(0, 50)
EDITS = st.one_of(
    st.tuples(st.just("append"), st.sampled_from(["own", "library"]), FACTS),
    st.tuples(st.just("revise"), INDEX, FACTS),
    st.tuples(st.just("time"), INDEX, st.sampled_from([0.5, 2.0])),
)
# The commits that come before one refresh, and then those that come in the middle of it.
COMMITS = st.lists(st.lists(EDITS, min_size=1, max_size=6), max_size=2)
REFRESHES = st.lists(st.tuples(COMMITS, COMMITS, st.booleans()), min_size=2, max_size=8)


class Dropped(Exception):
    pass


def go_on():
    pass


class Recorder:
    def __init__(self, growing):
        self.growing, self.runs = growing, []
        self.units = {"own": Unit("own"), "library": Unit("library", internal=True)}

    def commit(self, edits):
        for action, target, value in edits:
            if action == "append":
                self.runs.append(Run(self.units[target], "p", "text", TEXT, TEXT, **value))
                self.growing.add(self.runs[-1])
            elif self.runs and action == "revise":
                run = self.runs[target % len(self.runs)]
                vars(run).update(value)
                self.growing.add(run)
            elif self.runs:
                self.growing.writer.set_seconds({self.runs[target % len(self.runs)].id: value})
        self.growing.commit()


@contextmanager
def recording():
    with (
        TemporaryDirectory() as folder,
        Growing(Path(folder)) as growing,
        irtui.open(growing.path) as capture,
    ):
        yield Recorder(growing), capture


def outline(listing):
    nodes = [node for root in listing.roots for node in root.walk()]
    return [(node.key, node.depth, node.label, node.row) for node in nodes], listing.no_ops


def count_no_ops(capture, choice):
    rows = list(capture.rows())
    if not choice.internal and not all(row.unit.internal for row in rows):
        rows = [row for row in rows if not row.unit.internal]
    return sum(row.kind == "pass" and row.status in ("unchanged", "renamed") for row in rows)


@given(REFRESHES)
@example(  # a no-op that becomes listed must go before a row that already is
    [
        ([[("append", "own", UNCHANGED), ("append", "own", CHANGED)]], [], False),
        ([[("revise", 0, CHANGED)]], [], False),
    ]
)
def test_any_appends_revisions_and_commits_list_as_a_fresh_read_does(refreshes):
    for choice in CHOICES:
        with recording() as (recorder, capture), patch.object(row_cache, "BLOCK_SIZE", 4):
            source = RowSource(capture)
            for before, during, is_dropped in refreshes:
                for edits in before:
                    recorder.commit(edits)
                refresh_while_recording(source, choice, recorder, list(during), is_dropped)
                listing = source.listing(choice, go_on)
                assert outline(listing) == outline(RowSource(capture).listing(choice, go_on))
                assert listing.no_ops == count_no_ops(capture, choice)
                if choice.no_ops:
                    shown = {row for _, _, _, row in outline(listing)[0] if row}
                    assert shown >= {row for row in capture.rows() if not row.unit.internal}


def refresh_while_recording(source, choice, recorder, commits, is_dropped):
    def checkpoint():
        if commits:
            recorder.commit(commits.pop())
        elif is_dropped:
            raise Dropped

    with suppress(Dropped):
        source.listing(choice, checkpoint)


def test_a_refresh_fetches_only_new_and_revised_rows(monkeypatch):
    with recording() as (recorder, capture):
        source, read_rows, fetched = RowSource(capture), capture._rows, []

        def counting(*query):
            rows = read_rows(*query)
            fetched.extend(row.id for row in rows)
            return rows

        def fetched_after(*edits):
            recorder.commit(edits)
            fetched.clear()
            source.listing(Choice(), go_on)
            return fetched

        monkeypatch.setattr(capture, "_rows", counting)
        many = [("append", "own", CHANGED), ("append", "own", UNCHANGED)] * 3000
        assert fetched_after(*many) == list(range(1, 6000, 2))
        assert fetched_after() == []
        assert fetched_after(("append", "own", UNCHANGED), ("append", "own", CHANGED)) == [6002]
        assert fetched_after(("revise", 0, UNCHANGED), ("revise", 1, CHANGED)) == [1, 2]
        assert fetched_after(("time", 5500, 1.0), ("append", "own", CHANGED)) == [5501, 6003]
        assert fetched_after() == []
