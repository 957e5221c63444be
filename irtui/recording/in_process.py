"""Records this very process, for notebooks and tests. A thread stands in for irtui's process."""

import sys
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from irtui import probes
from irtui.errors import IrtuiError
from irtui.probes import spool as probes_spool
from irtui.recording.builder import CaptureBuilder
from irtui.recording.destination import Destination
from irtui.recording.job import Job, Options, Outcome
from irtui.recording.launching import probe_settings
from irtui.recording.progress import Progress
from irtui.recording.scripts import explain_empty
from irtui.recording.session import record
from irtui.recording.source_lines import SourceLines
from irtui.recording.spool import Spool

_POLL_SECONDS = 0.1


@contextmanager
def record_here(path: Path, force: bool, options: Options) -> Iterator[None]:
    if probes_spool.is_recording() or "_irtui_probes" in sys.modules:
        raise IrtuiError("this process is already being recorded")
    destination = Destination(path, is_chosen=True, force=force)
    is_over, ending = threading.Event(), "finished"

    def follow(builder: CaptureBuilder) -> Outcome:
        builder.source_lines = SourceLines()
        spool = Spool(Path(folder), builder, options)
        while not is_over.wait(_POLL_SECONDS):
            spool.poll()
        spool.close("This pass was running when the block ended.")
        return Outcome(0, ending, explain_empty(spool.compilers, options))

    with TemporaryDirectory(prefix="irtui-") as folder, ThreadPoolExecutor(1) as thread:
        progress = Progress(draws=False)
        following = thread.submit(
            record, Job(path.stem, path.stem, follow), destination, options, progress
        )
        probes_spool.restart(probe_settings(Path(folder), options))
        try:
            probes.install()
            yield
        except BaseException as error:
            ending = f"raised {type(error).__name__}"
            raise
        finally:
            probes_spool.restart({})
            is_over.set()
            recorded = following.result()
    if recorded.path is None:
        warnings.warn(f"nothing was compiled: {recorded.outcome.why_empty}", stacklevel=3)
