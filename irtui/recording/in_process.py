"""Records this very process, for notebooks and tests. Threads stand in for irtui's processes."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from irtui.compilers.options import Options
from irtui.errors import IrtuiError
from irtui.probing import installing
from irtui.probing import spool as probes_spool
from irtui.recording.builder import CaptureBuilder, Saved, Title, mark_incomplete
from irtui.recording.destination import Destination
from irtui.recording.job import Exit
from irtui.recording.progress import Progress
from irtui.recording.recorder import Result, describe_fault, follow_to_the_end
from irtui.recording.scripts import follow_probes, probe_settings
from irtui.recording.spool_folder import SpoolFolder
from irtui.recording.watchdog import Watchdog

_POLL_SECONDS = 0.05


class _Block:
    """The block, as the target of a recording."""

    def __init__(self, spool: SpoolFolder) -> None:
        self.pid = os.getpid()
        self.exit: Exit | None = None
        self.has_ended = threading.Event()
        self._spool = spool
        self._excess: str | None = None

    def wait(self, seconds: float | None) -> Exit | None:
        self.has_ended.wait(seconds)
        if self._excess:
            raise IrtuiError(self._excess)
        return self.exit

    def tend_spool(self, reading_is_over: threading.Event) -> None:
        while not self.has_ended.wait(_POLL_SECONDS):
            if reading_is_over.is_set():
                self._spool.close()
                self._spool.empty()
            else:
                self._excess = self._excess or self._spool.keep_in_bounds()


@contextmanager
def record_here(path: Path, force: bool, options: Options) -> Iterator[None]:
    if probes_spool.is_recording() or "_irtui" in sys.modules:
        raise IrtuiError("this process is already being recorded")
    destination = Destination(path.absolute(), is_chosen=True, force=force)
    progress = Progress(draws=False)
    try:
        spool = SpoolFolder.create()
    except OSError as error:
        progress.say(f"Nothing is recorded: {describe_fault(error)}.")
        yield
        return
    commits: list[Saved] = []
    builder = CaptureBuilder(
        destination,
        Title(path.stem, path.stem),
        progress,
        only=options.only,
        on_commit=commits.append,
    )
    block, reading_is_over = _Block(spool), threading.Event()

    def read() -> Result:
        result = follow_to_the_end(partial(follow_probes, spool.path, options), builder, block)
        reading_is_over.set()
        if result.fault:
            progress.say(f"Recording stopped: {result.fault}.")
        return result

    with ThreadPoolExecutor(2) as threads:
        reading = threads.submit(read)
        threads.submit(block.tend_spool, reading_is_over)
        probes_spool.restart(probe_settings(spool.path, options))
        ended = Exit(0)
        try:
            installing.install()
            yield
        except BaseException as error:
            ended = Exit(1, raised=type(error).__name__)
            raise
        finally:
            probes_spool.flush()
            probes_spool.restart({})
            block.exit = ended
            block.has_ended.set()
            result = reading.result()
            if result.fault and commits:
                mark_incomplete(commits[-1], result.fault, ended.ending)
            if not spool.remove():
                Watchdog(spool).dismiss()
    if not commits and not result.fault:
        warnings.warn(f"nothing was compiled: {result.why_empty}", stacklevel=3)
