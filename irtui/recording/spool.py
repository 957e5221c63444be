"""irtui's side of the spool: it hands what the probes report to the readers."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from irtui.errors import IrtuiError
from irtui.model import Snapshot, Unit
from irtui.probes.spool import process_of
from irtui.readers.llvm.constants import elide_assembly, elide_ir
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
from irtui.recording.processes import is_running
from irtui.recording.replay import Replay
from irtui.recording.source_lines import SourceLines
from irtui.recording.spool_folder import SpoolFolder
from irtui.recording.tail import EventTail, Tail

_LOWERINGS = {"mlir": "to StableHLO", "llvm": "to LLVM IR", "ptx": "to PTX", "asm": "to assembly"}
# Readers kept for modules that may be compiled further. One that is dropped loses only its memory.
_OPEN_LOGS = 64
_STILL_COMPILING = (
    "A process was still compiling when recording ended. Its later passes are missing."
)
_SKIPS_GLOBALS = (
    "{} has constants too large to print around each pass, so only the IR passes that changed a "
    "function have rows. What passes did to its globals is one step at the end of each pipeline."
)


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

    def __init__(self, folder: SpoolFolder, builder: CaptureBuilder, options: Options) -> None:
        self.compilers: list[str] = []
        self._folder = folder
        self._events = EventTail(folder.path)
        self._builder = builder
        self._options = options
        self._units: dict[str, Unit] = {}
        self._timelines: dict[str, Timeline] = {}
        self._readers: dict[str, PassLog] = {}
        self._logs: dict[str, tuple[Tail, PassLog]] = {}
        self._reports: dict[Unit, list[tuple[str, float]]] = {}
        self._compiles: dict[str, tuple[XlaFolder, Replay | None]] = {}
        self._flag_folders: dict[str, XlaFolder] = {}
        self._own_dumps: set[str] = set()
        self._threads: dict[str, _TvmThread] = {}
        self._began = time.time()
        self._sources = builder.source_lines = SourceLines()
        if options.time:
            builder.passes_by_unit = {}

    def poll(self) -> None:
        stopped = self._folder.why_probes_stopped()
        for fields in self._events.read():
            handle: Callable[..., None] = getattr(
                self, "_on_" + fields.pop("event").replace("-", "_")
            )
            handle(**fields)
        if stopped:
            raise IrtuiError(stopped)
        for tail, log in self._logs.values():
            for text in tail.read():
                log.feed(elide_ir(text))
        for folder in [*self._flag_folders.values(), *(f for f, _ in self._compiles.values())]:
            folder.poll()
        self._folder.caught_up()
        self._builder.tick()

    def close(self, failure: str) -> None:
        """The program has ended. `failure` is the message for any pass that it was running."""
        keys = [*self._logs, *self._compiles, *self._threads, *self._timelines]
        survivors = {pid for pid in map(process_of, keys) if is_running(pid)}
        self.poll()

        def has_ended(key: str, is_busy: object = True) -> bool:
            """A pass of a process that lives on has not failed."""
            is_alive = process_of(key) in survivors or is_running(process_of(key))
            if is_alive and is_busy:
                self._builder.warn(_STILL_COMPILING)
            return not is_alive

        for log in filter(has_ended, list(self._logs)):
            self._on_log_end(log, "llvm", None, failure, is_whole=True)
        for folder in filter(has_ended, list(self._compiles)):
            self._on_xla_end(folder, failure)
        for key, dump in self._flag_folders.items():
            error = failure if has_ended(key, is_busy=False) else None
            dump.close(error, partial(read_kernels, self._builder))
        for path in filter(os.path.isdir, self._own_dumps):
            dump = XlaFolder(self._builder, Path(path), since=self._began)
            dump.close(None, partial(read_kernels, self._builder))
        for key, thread in self._threads.items():
            if has_ended(key, thread.builds.depth):
                thread.builds.fail(failure)
        for key, timeline in reversed(self._timelines.items()):
            if has_ended(key, timeline.depth):
                timeline.fail(failure)

    def _on_sources(self, paths: list[str]) -> None:
        self._sources.trust(paths)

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

    def _on_log(
        self,
        log: str,
        first: str | None,
        unit: str,
        name: str,
        parent: str | None,
        internal: bool,
    ) -> None:
        owner = self._units.setdefault(unit, Unit(name, self._units.get(parent or ""), internal))
        reader = self._readers.pop(unit, None) or PassLog(self._builder, name, unit=owner)
        self._readers[unit] = reader
        if len(self._readers) > _OPEN_LOGS:
            del self._readers[next(iter(self._readers))]
        if first is not None:
            reader.llvm.observe(elide_ir(first))
            self._builder.note(_SKIPS_GLOBALS.format(name))
        self._logs[log] = Tail(self._folder.path / log), reader

    def _on_log_end(
        self, log: str, ir: str, final: str | None, error: str | None, is_whole: bool
    ) -> None:
        tail, reader = self._logs.pop(log)
        for text in tail.read():
            reader.feed(elide_ir(text))
        tail.path.unlink(missing_ok=True)
        if is_whole:
            reader.feed(elide_ir(tail.lines.rest()))
            reader.close(error, None if final is None else Snapshot(ir, elide_ir(final)))
        else:
            reader.abandon()
        if report := self._reports.pop(reader.llvm.unit, None):
            self._builder.set_times(self._builder.timeable(reader.llvm.unit), report)

    def _on_log_times(self, unit: str, stage: str, seconds: float, report: str | None) -> None:
        self._reports[self._units[unit]] = times = read_llvm_report(report or "")
        if not times:
            self._builder.add_time(stage, seconds)

    def _on_lowered(self, unit: str, ir: str, text: str) -> None:
        if log := self._readers.get(unit):
            timeline = Timeline(self._builder, self._units[unit], ir)
            timeline.resume(log.final)
            log.final = Snapshot(ir, elide_assembly(text) if ir == "asm" else elide_ir(text))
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
        path = self._folder.path / folder
        again = Replay(self._builder, self._options, stem=str(path), **replay) if replay else None
        self._compiles[folder] = XlaFolder(self._builder, path, timeline), again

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
        shutil.rmtree(self._folder.path / folder, ignore_errors=True)
        for suffix in (".program", ".options"):
            (self._folder.path / (folder + suffix)).unlink(missing_ok=True)

    def _on_xla_flags(self, folder: str) -> None:
        path = self._folder.path / folder
        self._flag_folders[folder] = XlaFolder(self._builder, path, is_live=True)

    def _on_xla_own_dump(self, path: str) -> None:
        self._own_dumps.add(path)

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
        llvm_log = None
        if log:
            llvm_log = elide_ir(read_text(self._folder.path / log))
            (self._folder.path / log).unlink()
        self._tvm(thread).builds.generate(source, target, Snapshot(ir, elide_ir(text)), llvm_log)
