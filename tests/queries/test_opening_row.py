"""The viewer opens on the same row of an import, however fast its first rows come."""

from contextlib import contextmanager

from irtui.model import Unit
from irtui.opening import open_capture
from irtui.queries import opening_row
from tests.support import chain
from tests.ui.growing import Growing


@contextmanager
def _with_only_a_library(tmp_path):
    with Growing(tmp_path) as growing:
        growing.commit(*chain("text", "a\n", ("theirs", "b\n"), unit=Unit("lib", internal=True)))
        with open_capture(growing.path) as capture:
            yield growing, capture


def _wait(monkeypatch, capture, commits):
    """Each pause brings the next commit. One pause too many fails."""
    monkeypatch.setattr(opening_row, "_PATIENCE_SECONDS", 60)
    monkeypatch.setattr(opening_row.time, "sleep", lambda _: commits.pop(0)())
    opening_row.wait_for_opening_row(capture)
    return opening_row.opening_row(capture, capture.rows()).name


def test_it_waits_for_a_pass_that_changed_the_users_code(tmp_path, monkeypatch):
    runs = chain("text", "x\n", ("no-op", "x\n"), ("mine", "y\n"))
    with _with_only_a_library(tmp_path) as (growing, capture):
        commits = [lambda run=run: growing.commit(run) for run in runs]
        assert _wait(monkeypatch, capture, commits) == "mine"


def test_it_stops_waiting_when_the_import_ends(tmp_path, monkeypatch):
    with _with_only_a_library(tmp_path) as (growing, capture):
        commits = [lambda: growing.writer.set_ending("imported"), growing.commit]
        assert _wait(monkeypatch, capture, commits) == "theirs"


def test_it_gives_up_on_a_stream_that_has_stalled(tmp_path, monkeypatch):
    monkeypatch.setattr(opening_row, "_PATIENCE_SECONDS", 0.03)
    with _with_only_a_library(tmp_path) as (_, capture):
        opening_row.wait_for_opening_row(capture)
        assert capture.ending is None
