"""Reads a log or a folder of dumps, with whichever reader its content calls for."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from pathlib import Path

from irtui.errors import IrtuiError
from irtui.model import Sink
from irtui.readers import archives, numbered
from irtui.readers.pass_log import PassLog
from irtui.readers.recognise import BANNER, ir_of
from irtui.readers.text import read_log
from irtui.readers.tvm import log as tvm_log
from irtui.readers.xla import XlaFolder, is_xla_file
from irtui.readers.xla.kernels import read_kernels
from irtui.store.compression import LARGEST_SNAPSHOT


def read_stream(sink: Sink, stream: io.BufferedReader, title: str) -> None:
    _read_chunks(sink, read_log(stream, title, BANNER), title)


def read_folder(sink: Sink, root: Path, title: str) -> None:
    pieces: list[Path] = []  # files that each hold one dump of a log
    logs: list[Path] = []
    for name, folders, files in os.walk(root):
        folder = Path(name)
        folders[:] = sorted(f for f in folders if not f.startswith((".", "__MACOSX")))
        paths = [folder / f for f in files if not f.startswith(".") and (folder / f).is_file()]
        if any(is_xla_file(path.name) for path in paths):
            XlaFolder(sink, folder).close(None, partial(read_kernels, sink))
            folders[:] = [f for f in folders if f != "shardy" and not f.startswith("module_")]
            continue
        heads = {path: _head(path) for path in sorted(paths, key=_natural_order)}
        banners = {
            path: len(BANNER.findall(head.decode(errors="replace"))) for path, head in heads.items()
        }
        pieces += (path for path, count in banners.items() if count == 1)
        logs += (path for path, count in banners.items() if count > 1)
        others = [path for path, count in banners.items() if not count]
        if tvm := [
            p
            for p in others
            if tvm_log.DUMP_FILE.fullmatch(p.name) and ir_of(heads[p]) == "tvmscript"
        ]:
            tvm_log.read_dump_folder(sink, tvm)
            continue
        for _, group in groupby(numbered.find_pieces(others), key=lambda piece: piece[:2]):
            numbered.read_sequence(sink, title if folder == root else folder.name, list(group))

    for path in logs:
        _read_chunks(sink, _chunks_of([path]), path.name)
    for _, paths_of_log in groupby(
        sorted(pieces, key=lambda p: (_log_of(p), _natural_order(p))), key=_log_of
    ):
        _read_chunks(sink, _chunks_of(paths_of_log), title)


def _read_chunks(sink: Sink, chunks: Iterator[str], title: str) -> None:
    skipped = 0
    for first in chunks:
        if banner := BANNER.search(first):
            reader = (
                tvm_log.TvmLog(sink) if tvm_log.MARKER.match(banner[0]) else PassLog(sink, title)
            )
            for chunk in chain([first], chunks):
                reader.feed(chunk)
            reader.close()
        elif (skipped := skipped + len(first)) > LARGEST_SNAPSHOT:
            raise IrtuiError(
                f"{title} has no dump of a pass in its first {LARGEST_SNAPSHOT >> 20} MiB"
            )


def _chunks_of(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        with path.open("rb") as file:
            yield from read_log(archives.decompressed(file)[1], path.name, BANNER)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return archives.decompressed(file)[0]


def _log_of(piece: Path) -> Path:
    """The folder whose pieces make one log. MLIR's tree has a folder for each op below its root."""
    folder = piece.parent
    nesting = re.match(r"(\d+_)*", piece.name)
    for _ in range(max(0, nesting[0].count("_") - 1) if nesting and piece.suffix == ".mlir" else 0):
        folder = folder.parent
    return folder


def _natural_order(path: Path) -> tuple[list[int], bool, str]:
    """By the numbers in the name. In MLIR's tree, `3_0_x` ran after `3_x`, and before `4_x`."""
    name = path.name
    counters = (
        re.match(r"(?:\d+[-_])+", name) if path.suffix == ".mlir" else re.search(r"\d+", name)
    )
    numbers = [int(number) for number in re.findall(r"\d+", counters[0] if counters else "")]
    return numbers, "-after." in name, str(path)
