"""Sorts the files of an XLA dump by module, and reads each module from its input to its kernels."""

import os
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from irtui.compilers.xla.reader.passes import HloPasses, Mark, dumps_only_changes
from irtui.encoding import decode_file
from irtui.model import Sink, Snapshot, Unit
from irtui.reading.archives import head_of
from irtui.reading.text import read_text
from irtui.reading.timeline import Timeline

_MODULE = re.compile(r"(?P<module>module_\d+)\.")
# The two ends of the pipeline: module_0001.jit_f.before_optimizations.txt, and
# module_0001.jit_f.sm_9.0_gpu_after_optimizations.txt. Users add suffixes such as _mnist.
# Those such as _before_buffer_assignment are other stages, which a TPU dumps.
_FIRST = re.compile(r"before_optimizations(?=\.txt|_)")
_LAST = re.compile(r"(?:[\w.]*[cgt]pu_)?after_optimizations(?=\.txt|_(?!after_|before_))")
_HEADER = re.compile(r"HloModule (?P<name>[^\s,]+)")
# A file that is not cut off ends with the brace that closes a computation.
_WHOLE = re.compile(r"\n\}.*\s*\Z")
_NO_PASSES = (
    "This dump holds only the ends of XLA's pipeline. To get the passes, run the script under "
    "irtui, or add --xla_dump_hlo_pass_re=.+ to XLA_FLAGS."
)
_ONLY_CHANGES = (
    "This dump was made with --xla_dump_hlo_pass_re=.*, which leaves out the passes that report no "
    "change. Use .+ to see them."
)
_UNFINISHED = "The dump of {} stops before the end of the pipeline."


def is_xla_file(name: str) -> bool:
    return name.endswith(".txt") and bool(
        Mark.of(name) or _FIRST.search(name) or _LAST.search(name)
    )


@dataclass(eq=False)
class _Module:
    """The files of one HLO module, and once reading has begun, its readers."""

    first: Path | None = None
    last: Path | None = None
    paths: dict[Mark, Path] = field(default_factory=dict)  # the snapshots not yet read
    waiting: deque[Mark] = field(default_factory=deque)  # the keys of `paths`, in order
    others: list[Path] = field(default_factory=list)
    timeline: Timeline | None = None
    passes: HloPasses | None = None


class XlaFolder:
    def __init__(
        self,
        sink: Sink,
        folder: Path,
        timeline: Timeline | None = None,
        *,
        is_live: bool = False,
        since: float | None = None,
    ) -> None:
        """A live folder is irtui's own, and is emptied as it is read. A timeline implies that.

        Files from before the time `since` are left out.
        """
        self._is_live = is_live or timeline is not None
        self._sink = sink
        self._folder = folder
        self._main = timeline
        self._main_is_taken = False
        self._modules: dict[str, _Module] = {}
        self._seen: set[str] = set()
        if since is not None:
            self._seen = {path.name for path in folder.iterdir() if path.stat().st_mtime < since}
        self._latest = Snapshot("hlo", "")  # most files repeat it, and then share it and its digest

    def poll(self, finished: bool = False) -> None:
        """Read what XLA has finished writing: each file but the newest of its module."""
        self._scan()
        being_written = 0 if finished else 1
        for module in self._modules.values():
            while len(module.waiting) > being_written:
                passes = module.passes or self._start(module, module.paths[module.waiting[0]])
                mark = module.waiting.popleft()
                if not finished and passes.needs_later_marks(mark, module.waiting):
                    module.waiting.appendleft(mark)
                    break
                if snapshot := self._read(module.paths.pop(mark)):
                    passes.add(mark, snapshot, module.waiting)

    def close(self, error: str | None, read_kernels: Callable[[Unit, list[Path]], None]) -> None:
        """`error` says how the compile ended, if badly."""
        self.poll(finished=True)
        for module in self._modules.values():
            had_passes = module.passes is not None
            if (any_file := module.first or module.last) and not had_passes:
                self._start(module, any_file)
            if module.passes and module.timeline:
                module.passes.close(None if module.last else error)
                self._finish(module.timeline, module.last, had_passes)
                read_kernels(module.timeline.unit, sorted(module.others))

    def _finish(self, timeline: Timeline, last: Path | None, had_passes: bool) -> None:
        if not had_passes and not self._is_live:
            self._sink.warn(_NO_PASSES)
        if last and (final := self._read(last)):
            if had_passes:
                timeline.reach(final, "after the last pass")
            else:
                timeline.reach(final, "all passes", _NO_PASSES)
        elif not self._is_live:
            self._sink.warn(_UNFINISHED.format(timeline.unit.name))

    def _scan(self) -> None:
        names = sorted(set(os.listdir(self._folder)) - self._seen)  # noqa: PTH208
        self._seen.update(names)
        grown = set()
        for name in names:
            path, prefix, mark = self._folder / name, _MODULE.match(name), Mark.of(name)
            is_first = name.endswith(".txt") and _FIRST.search(name)
            is_last = name.endswith(".txt") and _LAST.search(name)
            if not (prefix or is_first or is_last):
                continue
            # Files that someone renamed pair up by what is left of their names.
            key = prefix["module"] if prefix else _LAST.sub("", _FIRST.sub("", name))
            module = self._modules.setdefault(key, _Module())
            if mark:
                module.paths[mark] = path
                grown.add(module)
            elif is_first:
                module.first = path
            elif is_last:
                module.last = path
            elif path.is_file():
                module.others.append(path)
        for module in grown:
            module.waiting = deque(sorted(module.paths, key=lambda mark: mark.step))

    def _start(self, module: _Module, any_file: Path) -> HloPasses:
        if self._main and module.first and not self._main_is_taken:
            self._main_is_taken = True
            module.timeline = self._main
        else:  # beside the program's own module, XLA compiles helpers, as when it autotunes
            header = _HEADER.match(decode_file(head_of(any_file)))
            parent = self._main.unit if self._main else None
            unit = Unit(header["name"] if header else any_file.stem, parent, internal=bool(parent))
            module.timeline = Timeline(self._sink, unit, "hlo")
        if module.first and (first := self._read(module.first)):
            module.timeline.reach(first, "to HLO", "XLA converts the program, and simplifies it.")
        only_changes = not self._is_live and dumps_only_changes(module.waiting)
        if only_changes:
            self._sink.note(_ONLY_CHANGES)
        module.passes = HloPasses(module.timeline, only_changes)
        return module.passes

    def _read(self, path: Path) -> Snapshot | None:
        text = read_text(path)
        if self._is_live:
            path.unlink()
        if text != self._latest.text:
            if not _WHOLE.search(text[-1000:]):
                self._sink.warn(f"{path.name} is cut off, and was left out.")
                return None
            self._latest = Snapshot("hlo", text)
        return self._latest
