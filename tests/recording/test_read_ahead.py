"""Any of an import's processes may diff a run, and the capture is the same."""

import multiprocessing
import os
import signal
import sqlite3
import time
from contextlib import closing
from multiprocessing.connection import Connection

import psutil
import pytest

from irtui.errors import IrtuiError
from irtui.recording import parts, read_ahead
from irtui.recording.builder import CaptureBuilder, Title
from irtui.recording.destination import Destination
from irtui.recording.judging import judge
from irtui.recording.logs import read_chunks
from irtui.recording.processes import is_running
from irtui.recording.progress import Progress
from tests.support import run, tool

SOURCE = "int f(int *p, int n) { int s = 0; while (n--) s += p[n] * 2; return s; }"


def _tables(path, fill):
    """Without those that depend on when the commits fell."""
    builder = CaptureBuilder(
        Destination(path, is_chosen=True), Title("", ""), Progress(draws=False)
    )
    fill(builder)
    builder.finish("imported")
    with closing(sqlite3.connect(path)) as db:
        names = [name for (name,) in db.execute("SELECT tbl_name FROM sqlite_master")]
        names = set(names) - {"facts", "revisions"}
        return {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in names}


def _reader(sides=("before", "after")):
    flags = [word for side in sides for word in ("-mllvm", f"-print-{side}-all")]
    command = [tool("clang-19"), "-O1", "-g", *flags, "-S", "-o", "-", "-x", "c", "-"]
    log = run(*command, input=SOURCE).stderr
    return lambda sink: read_chunks(sink, [log], "log")


def _shared(path, read):
    return _tables(path, lambda builder: read_ahead.read_ahead(read, builder))


def _wait_until(is_done):
    deadline = time.monotonic() + 20
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def _slow_receiver(monkeypatch):
    """Each run is a part, and the others have time to diff some before the receiver asks."""

    def receive(pipe):
        time.sleep(0.001)
        return parts.receive_part(pipe)

    monkeypatch.setattr(read_ahead, "_PART_SECONDS", -1)
    monkeypatch.setattr(read_ahead, "_PIPE_BYTES", 4096)
    monkeypatch.setattr(read_ahead, "receive_part", receive)


@pytest.mark.parametrize("sides", [["before", "after"], ["before"]], ids=["paired", "revised"])
@pytest.mark.parametrize("most_unsent", [0, 20_000, 1 << 30])
@pytest.mark.parametrize("cores", [2, 5])
def test_the_capture_is_that_of_one_process(tmp_path, monkeypatch, sides, most_unsent, cores):
    def signed_judge(run):
        (tmp_path / f"judge-{os.getpid()}").touch()
        time.sleep(0.002)
        return judge(run)

    read = _reader(sides)
    plain = _tables(tmp_path / "plain.irtui", read)
    _slow_receiver(monkeypatch)
    monkeypatch.setattr(parts, "usable_cores", lambda: cores)
    monkeypatch.setattr(parts, "_MOST_UNSENT", most_unsent)
    monkeypatch.setattr(parts, "judge", signed_judge)
    assert len(plain["edits"]) > 10
    assert _shared(tmp_path / "shared.irtui", read) == plain
    if most_unsent > 1 << 20:
        assert len(list(tmp_path.glob("judge-*"))) >= (1 if cores == 2 else 2)


def test_helpers_that_die_cost_no_row(tmp_path, monkeypatch):
    receiver = os.getpid()

    def fatal_judge(run):
        if os.getppid() != receiver:
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return judge(run)

    read = _reader()
    plain = _tables(tmp_path / "plain.irtui", read)
    _slow_receiver(monkeypatch)
    monkeypatch.setattr(parts, "usable_cores", lambda: 4)
    monkeypatch.setattr(parts, "judge", fatal_judge)
    assert _shared(tmp_path / "shared.irtui", read) == plain
    assert (tmp_path / "died").exists()


def test_helpers_that_die_in_the_middle_of_an_answer_cost_no_row(tmp_path, monkeypatch):
    receiver, send = os.getpid(), Connection.send

    def fatal_send(pipe, answer):
        if os.getppid() != receiver:
            (tmp_path / "died").touch()
            os.write(pipe.fileno(), (1000).to_bytes(4, "big") + b"half")
            os.kill(os.getpid(), signal.SIGKILL)
        send(pipe, answer)

    read = _reader()
    plain = _tables(tmp_path / "plain.irtui", read)
    _slow_receiver(monkeypatch)
    monkeypatch.setattr(parts, "usable_cores", lambda: 4)
    monkeypatch.setattr(Connection, "send", fatal_send)
    assert _shared(tmp_path / "shared.irtui", read) == plain
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize("allowed", [0, 2])
def test_helpers_that_cannot_start_cost_no_row(tmp_path, monkeypatch, allowed):
    forks, fork = [], os.fork

    def limited_fork():
        forks.append(None)
        if len(forks) > 1 + allowed:
            (tmp_path / "refused").touch()
            raise BlockingIOError
        return fork()

    read = _reader()
    plain = _tables(tmp_path / "plain.irtui", read)
    monkeypatch.setattr(parts, "usable_cores", lambda: 6)
    monkeypatch.setattr(os, "fork", limited_fork)
    assert _shared(tmp_path / "shared.irtui", read) == plain
    assert (tmp_path / "refused").exists()


@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "raising"])
def test_a_reader_that_dies_is_reported_and_leaves_no_helper(tmp_path, monkeypatch, is_killed):
    def read(sink):
        helpers = [str(child.pid) for child in psutil.Process().children()]
        (tmp_path / "helpers").write_text(" ".join(helpers))
        if is_killed:
            os.kill(os.getpid(), signal.SIGKILL)
        raise ZeroDivisionError

    monkeypatch.setattr(parts, "usable_cores", lambda: 4)
    with pytest.raises(IrtuiError, match="has died"):
        _shared(tmp_path / "shared.irtui", read)
    helpers = list(map(int, (tmp_path / "helpers").read_text().split()))
    assert len(helpers) == 3
    _wait_until(lambda: not any(map(is_running, helpers)))


def test_a_reader_that_waits_for_input_ends_when_irtui_is_killed(tmp_path, monkeypatch):
    def read(sink):
        (tmp_path / "waiting").touch()
        time.sleep(60)

    monkeypatch.setattr(parts, "usable_cores", lambda: 4)
    context = multiprocessing.get_context("fork")
    irtui = context.Process(target=_shared, args=(tmp_path / "shared.irtui", read))
    irtui.start()
    _wait_until((tmp_path / "waiting").exists)
    others = [child.pid for child in psutil.Process(irtui.pid).children(recursive=True)]
    irtui.kill()
    assert len(others) == 4
    _wait_until(lambda: not any(map(is_running, others)))
    irtui.join()
