"""Fetches `host:path` through the system's ssh. The other side runs only its shell, cat and tar."""

import os
import re
import secrets
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Self

from irtui.encoding import decode
from irtui.errors import IrtuiError

# ssh hands the host to shell commands in the user's config, so it may hold nothing special.
_NAME = r"\w[\w.\-]*"
_ADDRESS = re.compile(  # me@box:run.irtui, or [::1]:run.irtui
    rf"(?P<user>{_NAME}@)?(?:(?P<host>{_NAME})|\[(?P<ipv6>[0-9A-Fa-f:.]+)\]):(?P<path>.*)",
    re.S | re.A,
)
_HOME = re.compile(rf"~(?:{_NAME})?(?:/|\Z)", re.A)
_SSH_FAILED = 255
_CHUNK = 1 << 20
# Bytes that a remote shell's start-up files may print before we give up on seeing the file.
_LONGEST_GREETING = 1 << 20


class Remote(NamedTuple):
    host: str
    path: str

    @classmethod
    def parse(cls, word: str) -> Self | None:
        found = _ADDRESS.fullmatch(word)
        if not found:
            return None
        return cls((found["user"] or "") + (found["host"] or found["ipv6"]), found["path"])

    def __str__(self) -> str:
        return f"{self.host}:{self.path}"


def fetch(remote: Remote, folder: Path, on_progress: Callable[[int, int | None], None]) -> Path:
    """Copy a file, or a folder as a tar, into `folder`. `on_progress` gets bytes done and total."""
    marker = secrets.token_hex(8)
    name = PurePosixPath(remote.path).name
    target = folder / (name if name not in ("", "..") else "fetched")
    # -T, since a terminal would corrupt the bytes; RemoteCommand, since it would replace ours.
    arguments = ["-T", "-o", "RemoteCommand=none", "--", remote.host, _script(remote.path, marker)]
    command = ["sh", "-c", f'{os.environ.get("IRTUI_SSH") or "ssh"} "$@"', "ssh", *arguments]
    done, size = 0, None
    with TemporaryFile() as errors, target.open("wb") as file:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as ssh:
            assert ssh.stdout
            try:
                announced = _skip_greeting(ssh.stdout, marker)
                size = int(announced) if announced and announced.isdigit() else None
                while announced is not None and (data := os.read(ssh.stdout.fileno(), _CHUNK)):
                    done += file.write(data)
                    on_progress(done, size)
            except BaseException:
                ssh.kill()
                raise
        errors.seek(0)
        said = decode(errors.read()[-2000:]).strip().splitlines()
    if ssh.returncode == 0 and announced is not None and done >= (size or 0):
        return target
    target.unlink()
    reason = said[-1].strip() if said else f"ssh exited with status {ssh.returncode}"
    remote_command_failed = 0 < ssh.returncode <= 128  # above that, ssh failed or was killed
    if announced is not None and not remote_command_failed:
        raise IrtuiError(f"the connection dropped after {done:,} bytes of {remote}: {reason}")
    if ssh.returncode == _SSH_FAILED:
        raise IrtuiError(f"cannot log in to {remote.host}: {reason}")
    raise IrtuiError(f"cannot fetch {remote}: {reason}")


def _script(path: str, marker: str) -> str:
    home = _HOME.match(path)
    if home:  # quoting would stop the shell from expanding it
        quoted = home[0].rstrip("/") + "/" + shlex.quote(path[home.end() :])
    else:
        quoted = shlex.quote(path if path.startswith("/") else f"./{path}")
    script = (
        f'p={quoted}; if [ -d "$p" ]; then echo {marker} folder; exec tar -C "$p" -cf - .; fi; '
        '[ -e "$p" ] || { echo "no such file or folder" >&2; exit 1; }; '
        '[ -f "$p" ] && [ -r "$p" ] || { echo "not a readable file" >&2; exit 1; }; '
        f'echo {marker} $(wc -c < "$p"); exec cat < "$p"'
    )
    return f"sh -c {shlex.quote(script)}"  # the login shell may be fish or csh


def _skip_greeting(output: IO[bytes], marker: str) -> str | None:
    """Read up to the marker's line, and return the rest of that line."""
    line = b""
    for _ in range(_LONGEST_GREETING):
        if not (byte := os.read(output.fileno(), 1)):
            return None
        if byte != b"\n":
            line = line[-100:] + byte
        elif marker.encode() in line:
            return decode(line.partition(marker.encode())[2]).strip()
    raise IrtuiError("the remote shell prints without end as it starts")
