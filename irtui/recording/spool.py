"""irtui's side of the spool: it hands what the probes report to the readers."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from irtui.errors import IrtuiError
from irtui.model import Snapshot, Unit
from irtui.readers.pass_log import PassLog
from irtui.readers.text import read_text
from irtui.readers.timeline import Timeline
from irtui.readers.times import read_llvm_report
from irtui.readers.tvm import TvmBuilds
from irtui.readers.tvm.builds import Module
from irtui.readers.xla import XlaFolder
from irtui.readers.xla.kernels import read_kernels
from irtui.recording.builder import CaptureBuilder
from irtui.recording.job import Options
from irtui.recording.replay import Replay
from irtui.recording.tail import EventTail, Tail

_LOWERINGS = {"mlir": "to StableHLO", "llvm": "to LLVM IR", "ptx": "to PTX", "asm": "to assembly"}
# Readers kept for modules that may be compiled further. One that is dropped loses only its memory.
_OPEN_LOGS = 64


@dataclass
class _TvmThread:
    builds: TvmBuilds
    texts: dict[str, str] = field(default_factory=dict)
    latest: Module = field(default_factory=lambda: Module({}))

    def module(self, names: list[str], texts: dict[str, str], ir: str) -> Module:
        self.texts |= texts
        module = Module({name: self.texts[name] for name in names}, ir)
        if module != self.latest:  # else keep the object, which has its text and digest cached
            self.latest = module
        return self.latest


class Spool:
    """Each `_on_x` method handles the event "x", whose fields are its arguments."""

    def __init__(self, folder: Path, builder: CaptureBuilder, options: Options) -> None:
        self.compilers: list[str] = []
        self._events = EventTail(folder)
        self._builder = builder
        self._options = options
        self._units: dict[str, Unit] = {}
        self._timelines: dict[str, Timeline] = {}
        self._readers: dict[str, PassLog] = {}
        self._logs: dict[str, tuple[Tail, PassLog]] = {}
        self._reports: dict[str, list[tuple[str, float]]] = {}
        self._compiles: dict[str, tuple[XlaFolder, Replay | None]] = {}
        self._flag_folders: list[XlaFolder] = []
        self._threads: dict[str, _TvmThread] = {}

    def is_compiling(self) -> bool:
        in_tvm = any(thread.builds.depth for thread in self._threads.values())
        in_numba = any(timeline.depth for timeline in self._timelines.values())
        return bool(self._logs or self._compiles or in_tvm or in_numba)

    def poll(self) -> None:
        for fields in self._events.read():
            handle: Callable[..., None] = getattr(
                self, "_on_" + fields.pop("event").replace("-", "_")
            )
            handle(**fields)
        for tail, log in self._logs.values():
            for text in tail.read():
                log.feed(text)
        for folder in [*self._flag_folders, *(folder for folder, _ in self._compiles.values())]:
            folder.poll()
        self._builder.tick()

    def close(self, failure: str) -> None:
        """The program has ended. `failure` is the message for any pass that it was running."""
        self.poll()
        for path in list(self._logs):
            self._on_log_end(path, "llvm", None, failure)
        for folder in list(self._compiles):
            self._on_xla_end(folder, failure)
        for dump in self._flag_folders:
            dump.close(failure, partial(read_kernels, self._builder))
        for thread in self._threads.values():
            thread.builds.fail(failure)
        for timeline in reversed(self._timelines.values()):
            timeline.fail(failure)

    def _on_imported(self, compiler: str) -> None:
        if compiler not in self.compilers:
            self.compilers.append(compiler)

    def _on_note(self, text: str) -> None:
        self._builder.note(text)

    def _on_warning(self, text: str) -> None:
        self._builder.warn(text)

    def _on_error(self, text: str) -> None:
        raise IrtuiError(text)

    def _on_time(self, stage: str, seconds: float) -> None:
        self._builder.add_time(stage, seconds)

    def _on_enter(
        self, unit: str, title: str, internal: bool, name: str, ir: str, text: str
    ) -> None:
        if unit not in self._timelines:
            owner = self._units.setdefault(unit, Unit(title, internal=internal))
            self._timelines[unit] = Timeline(self._builder, owner, ir)
        self._timelines[unit].reach(Snapshot(ir, text))
        self._timelines[unit].enter(name)

    def _on_leave(self, unit: str, seconds: float | None, ir: str, text: str | None) -> None:
        self._timelines[unit].leave(None if text is None else Snapshot(ir, text), seconds)

    def _on_fail(self, unit: str, error: str) -> None:
        self._timelines[unit].fail(error, self._timelines[unit].depth - 1)

    def _on_log(self, path: str, unit: str, name: str, parent: str | None, internal: bool) -> None:
        owner = self._units.setdefault(unit, Unit(name, self._units.get(parent or ""), internal))
        log = self._readers.pop(unit, None) or PassLog(
            self._builder, name, unit=owner, forward=self._builder.progress.forward
        )
        self._readers[unit] = log
        if len(self._readers) > _OPEN_LOGS:
            del self._readers[next(iter(self._readers))]
        self._logs[path] = Tail(Path(path)), log

    def _on_log_end(self, path: str, ir: str, final: str | None, error: str | None) -> None:
        tail, log = self._logs.pop(path)
        for text in tail.read():
            log.feed(text)
        log.close(error, None if final is None else Snapshot(ir, final))
        tail.path.unlink()
        if path in self._reports:
            self._builder.set_times(self._builder.timeable(log.llvm.unit), self._reports.pop(path))

    def _on_log_times(self, path: str, stage: str, seconds: float, report: str | None) -> None:
        self._reports[path] = read_llvm_report(report or "")
        if not self._reports[path]:
            self._builder.add_time(stage, seconds)

    def _on_lowered(self, unit: str, ir: str, text: str) -> None:
        if log := self._readers.get(unit):
            timeline = Timeline(self._builder, self._units[unit], ir)
            timeline.resume(log.final)
            log.final = Snapshot(ir, text)
            timeline.step(_LOWERINGS[ir], log.final)

    def _on_xla(
        self,
        folder: str,
        name: str,
        internal: bool,
        stages: list[tuple[str, str]],
        replay: dict[str, Any] | None,
    ) -> None:
        timeline = self._begin_module(Unit(name, internal=internal), stages)
        again = Replay(self._builder, self._options, **replay) if replay else None
        self._compiles[folder] = XlaFolder(self._builder, Path(folder), timeline), again

    def _on_xla_export(self, name: str, stages: list[tuple[str, str]]) -> None:
        self._begin_module(Unit(name), stages)

    def _begin_module(self, unit: Unit, stages: list[tuple[str, str]]) -> Timeline:
        timeline = Timeline(self._builder, unit, "hlo")
        for ir, text in stages:
            timeline.reach(Snapshot(ir, text.rstrip("\n") + "\n"), _LOWERINGS.get(ir, ""), None)
        return timeline

    def _on_xla_end(self, folder: str, error: str | None) -> None:
        dump, replay = self._compiles.pop(folder)
        dump.close(
            error, replay.finish if replay and not error else partial(read_kernels, self._builder)
        )
        shutil.rmtree(folder, ignore_errors=True)

    def _on_xla_flags(self, folder: str) -> None:
        self._flag_folders.append(XlaFolder(self._builder, Path(folder), is_live=True))

    def _tvm(self, thread: str) -> _TvmThread:
        if thread not in self._threads:
            self._threads[thread] = _TvmThread(TvmBuilds(self._builder))
        return self._threads[thread]

    def _on_tvm_enter(self, thread: str, module: dict[str, Any], name: str) -> None:
        self._tvm(thread).builds.enter(name, self._tvm(thread).module(**module))

    def _on_tvm_leave(
        self, thread: str, module: dict[str, Any] | None, seconds: float | None
    ) -> None:
        after = self._tvm(thread).module(**module) if module else None
        self._tvm(thread).builds.leave(after, seconds)

    def _on_tvm_fail(self, thread: str, depth: int, error: str, is_new: bool) -> None:
        self._tvm(thread).builds.fail(error, depth, is_new)

    def _on_tvm_schedule(self, thread: str, module: dict[str, Any]) -> None:
        self._tvm(thread).builds.take_up(self._tvm(thread).module(**module))

    def _on_tvm_primitive(self, thread: str, module: dict[str, Any], name: str) -> None:
        self._tvm(thread).builds.step(name, self._tvm(thread).module(**module))

    def _on_tvm_code(
        self, thread: str, module: dict[str, Any], target: str, ir: str, text: str, log: str | None
    ) -> None:
        source = self._tvm(thread).module(**module)
        llvm_log = read_text(Path(log)) if log else None
        self._tvm(thread).builds.generate(source, target, Snapshot(ir, text), llvm_log)
