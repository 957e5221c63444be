"""mlir-opt, and the drivers that take its flags."""

import re
from collections.abc import Sequence

from irtui.recording.job import Options
from irtui.recording.tools.llvm import file_to_file, not_given
from irtui.recording.tools.plan import Plan

_ONE_THREAD = "--mlir-disable-threading"
_SIDE_OUTPUTS = re.compile(
    r"--?(?:[\w-]+-to|[\w-]+-reproducer|[\w-]+-(?:dump|output)-[\w-]*(?:file|path|dir)"
    r"|mlir-print-ir-tree-dir|remarks-output-file)"
)
# These would send the dumps elsewhere, or leave some out.
_HIDES_DUMPS = re.compile(r"--?mlir-print-ir-(?:tree-dir=.*|after-change|after-failure)")


def plan(plan: Plan, command: Sequence[str], options: Options) -> None:
    job = file_to_file(plan, command, _SIDE_OUTPUTS)
    job.command = [word for word in job.command if not _HIDES_DUMPS.fullmatch(word)]
    printing = ["--mlir-print-ir-before-all", "--mlir-print-ir-after-all", _ONE_THREAD]
    job.printing = not_given(printing, job.command)
    job.timing = not_given(
        ["--mlir-timing", "--mlir-timing-display=list", _ONE_THREAD], job.command
    )
