"""Compressed files, tars and zips, known by their first bytes."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import zstandard

from irtui.errors import IrtuiError

# What an archive may unpack to. The whole dump of a 24-layer transformer is 0.4 GiB in 800 files.
LARGEST_ARCHIVE = 8 * 2**30
MOST_FILES = 500_000
HEAD = 1 << 16

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: zstandard.ZstdDecompressor().stream_reader(
        file, read_across_frames=True
    ),
}
_DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstandard.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
    RuntimeError,
)


class _Rewound(io.RawIOBase):
    """A stream whose start has been read, and is given again. Pipes cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = io.BytesIO(head)
        self._read = getattr(rest, "read1", rest.read)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._head.read(len(buffer)) or self._read(len(buffer))
        except EOFError:  # compressed, and cut off: the readers say so when they meet the cut
            return 0
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns the errors of damaged or unreadable input into one that names it."""
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        raise IrtuiError(
            f"cannot read {name}: {getattr(error, 'strerror', None) or error}"
        ) from error


def decompressed(file: IO[bytes]) -> tuple[bytes, io.BufferedReader]:
    """The start of a stream's content, and the whole of it."""
    head = file.read(HEAD)
    stream: io.BufferedReader = io.BufferedReader(_Rewound(head, file), 1 << 20)
    if opener := next((o for magic, o in _DECOMPRESSORS.items() if head.startswith(magic)), None):
        stream = io.BufferedReader(_Rewound(b"", opener(stream)), 1 << 20)
        head = stream.read(HEAD)
        stream = io.BufferedReader(_Rewound(head, stream), 1 << 20)
    return head, stream


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return decompressed(file)[0]


def is_archive(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04") or head[257:262] == b"ustar"


def save(stream: IO[bytes], path: Path, name: str) -> Path:
    with path.open("wb") as file:
        while data := stream.read(1 << 20):
            file.write(data)
            _check_size(name, file.tell(), 0)
    return path


def unpack(head: bytes, stream: IO[bytes], folder: Path, name: str) -> Path:
    """Only plain files are written, and only inside `folder`. Returns their root."""
    root, size = folder / "unpacked", 0
    root.mkdir()
    if head.startswith(b"PK"):
        with zipfile.ZipFile(save(stream, folder / "archive.zip", name)) as archive:
            files = [member for member in archive.infolist() if not member.is_dir()]
            _check_size(name, sum(member.file_size for member in files), len(files))
            for member in files:
                _write(root, member.filename, archive.open(member))
        return root
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        for count, entry in enumerate(tar):
            _check_size(name, size := size + entry.size, count)
            if entry.isfile() and (content := tar.extractfile(entry)):
                _write(root, entry.name, content)
    return root


def _write(root: Path, member: str, content: IO[bytes]) -> None:
    parts = [part for part in PurePosixPath(member).parts if part.strip("/.")]
    if parts:
        path = root.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)


def _check_size(name: str, size: int, files: int) -> None:
    if size > LARGEST_ARCHIVE or files > MOST_FILES:
        raise IrtuiError(
            f"{name} unpacks to over {LARGEST_ARCHIVE >> 30} GiB or {MOST_FILES:,} files, the most "
            "that irtui takes. Unpack it yourself, and open the folder."
        )
