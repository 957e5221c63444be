"""Against a real sshd on loopback."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from irtui.store.remote import Remote
from tests.support import DATA, need, run, wait_until

CAPTURE = DATA / "format-1.irtui"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    sshd = need(shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin"), "sshd")
    folder = tmp_path_factory.mktemp("ssh")
    (folder / "home").mkdir()
    (folder / "home" / ".bashrc").write_text("printf 'Welcome to the box'\n")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    for key in ("host", "user", "stranger"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"AuthenticationMethods publickey\nStrictModes no\nUsePAM no\nPidFile none\nSetEnv HOME={folder}/home\n"
    )
    (folder / "config").write_text(
        f"Host box\nIdentityFile {folder}/user\nRequestTTY force\nRemoteCommand top\n"
        f"Host locked\nIdentityFile {folder}/stranger\n"
        f"Host *\nHostName 127.0.0.1\nPort {port}\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known\nBatchMode yes\n"
    )
    with (folder / "log").open("w") as log:
        daemon = subprocess.Popen([sshd, "-D", "-e", "-f", folder / "sshd_config"], stderr=log)
    wait_until(lambda: "listening" in (folder / "log").read_text(), 10)
    yield folder / "home", {"IRTUI_SSH": f"ssh -F {folder}/config"}
    daemon.terminate()
    daemon.wait()


@pytest.mark.parametrize(
    "name",
    ["run.irtui", "a b.irtui", 'it\'s "x".irtui', "$(touch hit);`touch hit`*", "-n", "é\n.irtui"],
)
def test_any_name_is_fetched_and_none_is_run(irtui, server, name):
    home, env = server
    shutil.copy(CAPTURE, home / name)
    assert irtui("list", f"box:~/{name}", env=env).stdout == irtui("list", CAPTURE).stdout != ""
    assert not [*home.glob("hit"), *Path.home().glob("hit"), *irtui.folder.iterdir()]


def test_folders_and_logs_are_fetched_too_and_a_capture_can_be_kept(irtui, server):
    home, env = server
    (home / "dumps").mkdir()
    shutil.copy(DATA / "after-all.log", home / "dumps")
    expected = irtui("list", DATA / "after-all.log").stdout
    assert irtui("list", f"box:{home}/dumps", env=env).stdout == expected
    assert irtui("list", "box:~/dumps/after-all.log", env=env).stdout == expected
    irtui.record(f"box:{CAPTURE}", env=env)
    assert (irtui.folder / "out.irtui").read_bytes() == CAPTURE.read_bytes()


def test_failures_name_their_cause_and_leave_nothing(irtui, server):
    _, env = server
    irtui.refuses("record", "-o", "a.irtui", "box:~/absent", because="no such file", env=env)
    irtui.refuses("record", "-o", "a.irtui", "locked:x", because="Permission denied", env=env)
    cut = {"IRTUI_SSH": f'cut() {{ {env["IRTUI_SSH"]} "$@" | head -c 9000; exit 255; }}; cut'}
    irtui.refuses(
        "record", "-o", "a.irtui", f"box:{CAPTURE}", because="connection dropped", env=cut
    )
    assert not list(irtui.folder.iterdir())


@pytest.mark.parametrize(
    "word", ["-oProxyCommand=x:p", "-x@host:p", "a;b:p", "$(x):p", "a b:p", "./a:b", "plain"]
)
def test_no_host_can_be_an_option_or_a_command(word):
    assert Remote.parse(word) is None


def test_a_local_file_wins_over_a_host(irtui):
    shutil.copy(CAPTURE, irtui.folder / "box:run.irtui")
    assert irtui("list", "box:run.irtui", env={"IRTUI_SSH": "false"}).returncode == 0
