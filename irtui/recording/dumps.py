"""Reads a log or a folder of dumps, with whichever compiler's reader its content calls for."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby
from pathlib import Path

from irtui.compilers import registry
from irtui.compilers.interface import LogFormat, Piece
from irtui.encoding import decode
from irtui.errors import IrtuiError
from irtui.model import Sink
from irtui.reading import archives, numbered
from irtui.reading.text import Banners, read_log
from irtui.store.compression import LARGEST_SNAPSHOT


@cache
def banners() -> Banners:
    """Those of every compiler."""
    markers = dict.fromkeys(log_format.marker.pattern for log_format in _formats())
    starts = (log_format.banner_start for log_format in _formats())
    return Banners(re.compile("|".join(markers)), re.compile("|".join(starts)))


def read_stream(sink: Sink, stream: io.BufferedReader, title: str) -> None:
    _read_chunks(sink, read_log(stream, title, banners()), title)


def read_folder(sink: Sink, root: Path, title: str) -> None:
    pieces: list[Path] = []  # files that each hold one dump of a log
    logs: list[Path] = []
    for name, subfolders, files in os.walk(root):
        folder = Path(name)
        paths = [folder / file for file in files if _is_wanted(file) and (folder / file).is_file()]
        skipped = _read_as_a_whole(sink, folder, paths)
        subfolders[:] = sorted(set(filter(_is_wanted, subfolders)).difference(skipped or ()))
        if skipped is not None:
            continue
        without_banners = []
        for path in sorted(paths, key=_order):
            match len(banners().marker.findall(decode(archives.head_of(path)))):
                case 0:
                    without_banners.append(path)
                case 1:
                    pieces.append(path)
                case _:
                    logs.append(path)
        names = [name for compiler in registry.compilers() for name in compiler.numbered_names]
        numbered.read_files(sink, title if folder == root else folder.name, without_banners, names)

    for path in logs:
        _read_chunks(sink, _chunks_of([path]), path.name)
    for _, pieces_of_log in groupby(sorted(pieces, key=_order), key=lambda path: _place(path).log):
        _read_chunks(sink, _chunks_of(pieces_of_log), title)


def _formats() -> list[LogFormat]:
    return [compiler.log_format for compiler in registry.compilers() if compiler.log_format]


def _is_wanted(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _read_as_a_whole(sink: Sink, folder: Path, files: list[Path]) -> Iterable[str] | None:
    for compiler in registry.compilers():
        if (skipped := compiler.read_folder(sink, folder, files)) is not None:
            return skipped
    return None


def _read_chunks(sink: Sink, chunks: Iterator[str], title: str) -> None:
    skipped = 0
    for first in chunks:
        if banner := banners().marker.search(first):
            log_format = next(each for each in _formats() if each.marker.match(banner[0]))
            log = log_format.open(sink, title, None)
            for chunk in chain([first], chunks):
                log.feed(chunk)
            log.close()
            return
        skipped += len(first)
        if skipped > LARGEST_SNAPSHOT:
            limit = LARGEST_SNAPSHOT >> 20
            raise IrtuiError(f"{title} has no dump of a pass in its first {limit} MiB")


def _chunks_of(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        with path.open("rb") as file:
            _, stream = archives.decompressed(file)
            yield from read_log(stream, path.name, banners())


def _place(path: Path) -> Piece:
    for compiler in registry.compilers():
        if piece := compiler.place_piece(path):
            return piece
    return Piece(path.parent, [int(number) for number in re.findall(r"\d+", path.name)[:1]])


def _order(path: Path) -> tuple[Piece, bool, Path]:
    is_after = "-after." in path.name  # it shares its number with a "-before." file
    return _place(path), is_after, path
