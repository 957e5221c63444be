"""What a worker finds, kept in a file until the capture's one writer can take it in one piece."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from operator import methodcaller
from pathlib import Path
from typing import NamedTuple

import zstandard

from irtui.compilers.plan import PassTime
from irtui.model import Invocation, Run, Unit
from irtui.recording.builder import CaptureBuilder
from irtui.recording.judging import judge
from irtui.store.writer import Verdict

# Characters of IR. The runs of a batch share the text that they have in common.
_BATCH = 4 << 20


class _Judged(NamedTuple):
    run: Run  # its id and its unit's are the transcript's own
    invocation: Invocation
    verdict: Verdict


# Anything but a run is a call to make on the builder.
_Entry = _Judged | Callable[[CaptureBuilder], object]


class Transcript:
    """It diffs each run as it comes, so that the workers share that work too."""

    def __init__(self, path: Path, name_unit: Callable[[Unit], None]) -> None:
        self._file = path.open("wb")
        self._name_unit = name_unit
        self._batch: list[_Entry] = []
        self._characters = self._runs = self._units = 0

    @property
    def has_rows(self) -> bool:
        return self._runs > 0

    def add(self, run: Run, invocation: Invocation) -> None:
        if not run.unit.id:
            self._name_unit(run.unit)
            run.unit.id = self._units = self._units + 1
        if not run.id:
            run.id = self._runs = self._runs + 1
        for side in filter(None, (run.before, run.after)):
            _ = side.digest  # kept in the snapshot
            self._characters += len(side.text)
        self._batch.append(_Judged(copy(run), invocation, judge(run)))
        if self._characters > _BATCH:
            self._flush()

    def note(self, text: str) -> None:
        self._batch.append(methodcaller("note", text))

    def warn(self, text: str) -> None:
        self._batch.append(methodcaller("warn", text))

    def leave_out_functions(self, symbols: Sequence[str]) -> None:
        self._batch.append(methodcaller("leave_out_functions", symbols))

    def trust_sources(self, paths: Iterable[str]) -> None:
        self._batch.append(methodcaller("trust_sources", [str(Path(p).absolute()) for p in paths]))

    def add_totals(self, stage: str, totals: Sequence[PassTime]) -> None:
        self._batch.append(methodcaller("add_totals", stage, totals))

    def set_times(self, times: Sequence[PassTime]) -> bool:
        self._batch.append(methodcaller("set_times", times))
        return bool(times)

    def show(self, text: str) -> None:
        """The status line is the whole build's."""

    def tick(self) -> None:
        """There is nothing to commit."""

    def mark(self) -> int:
        self._flush()
        return self._file.tell()

    def undo(self, mark: int) -> None:
        self._batch.clear()
        self._file.seek(mark)
        self._file.truncate()

    def close(self) -> None:
        self._flush()
        self._file.close()

    def _flush(self) -> None:
        if self._batch:
            pickle.dump(zstandard.compress(pickle.dumps(self._batch), 1), self._file)
        self._batch, self._characters = [], 0


def replay(path: Path, builder: CaptureBuilder) -> None:
    units: dict[int, Unit] = {}  # by the transcript's id
    rows: dict[int, tuple[int, int]] = {}  # likewise: each row's id and `nth`, for its revisions
    for entry in _entries(path):
        if not isinstance(entry, _Judged):
            entry(builder)
            continue
        run, number = entry.run, entry.run.id
        if run.unit.id not in units:
            units[run.unit.id] = copy(run.unit)
            units[run.unit.id].id = 0
        run.unit = units[run.unit.id]
        run.id, run.nth = rows.get(number, (0, 0))
        builder.keep(run, entry.invocation, entry.verdict)
        rows[number] = run.id, run.nth
    builder.close_units()


def _entries(path: Path) -> Iterator[_Entry]:
    with path.open("rb") as file:
        while file.peek(1):
            yield from pickle.loads(zstandard.decompress(pickle.load(file)))
