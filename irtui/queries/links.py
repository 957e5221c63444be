"""From a line of IR to the user's source line, and between an HLO fusion and its kernel."""

import re
from functools import lru_cache
from typing import NamedTuple

from irtui.dialects.locations import Locator, users_frame
from irtui.diff import Document
from irtui.model import Row, Unit
from irtui.store import Capture

_INSTRUCTION = re.compile(r" +(?:ROOT )?%?([\w.\-]+) = ")


class Place(NamedTuple):
    row: Row
    line: int  # in the row's after


@lru_cache(maxsize=2)
def locator_of(document: Document) -> Locator | None:
    return document.dialect.locator(document.text) if document.dialect.locator else None


def source_of(capture: Capture, document: Document, line: int) -> str | None:
    """As `file.py:12  the code`."""
    locator = locator_of(document)
    place = users_frame(locator, document.lines[line]) if locator else None
    if place is None:
        return None
    return f"{place.path.rpartition('/')[2]}:{place.line}  {capture.source_line(*place) or ''}"


def kernel_of(capture: Capture, unit: Unit, document: Document, line: int) -> Place | None:
    """The kernel for the instruction on a line, or for the fusion whose body holds that line."""
    kernels = {kernel.name: kernel for kernel in capture.units() if kernel.parent is unit}
    body = re.escape(document.function_at(line))
    caller = re.search(rf"^.*(?:calls|to_apply)=%?{body}(?![\w.\-])", document.text, re.M)
    for text in (document.lines[line], caller[0] if caller else ""):
        if not (instruction := _INSTRUCTION.match(text)):
            continue
        name = instruction[1]
        for spelling in (name, f"{name}_kernel", re.sub(r"[.\-]", "_", name)):
            if kernel := kernels.get(spelling):
                return Place(next(capture.rows(unit=kernel)), 0)
        # On a GPU, one LLVM module holds all the kernels.
        defines = re.compile(rf"define .*@{re.sub(r'[.-]', '_', name)}\(")
        for kernel in (k for k in kernels.values() if k.name.endswith(" more")):
            row = next(capture.rows(unit=kernel))
            if place := _find(capture, row, defines):
                return place
    return None


def fusion_of(capture: Capture, kernel: Unit, function: str) -> Place | None:
    """The instruction in the final HLO from which a kernel was made."""
    rows = capture.rows(unit=kernel.parent) if kernel.parent else ()
    changes = [row for row in rows if row.ir == "hlo" and row.before != row.after and not row.spans]
    for name in (kernel.name, kernel.name.removesuffix("_kernel"), function):
        spelled = re.escape(name).replace("_", r"[_.\-]")
        if changes and (
            place := _find(capture, changes[-1], re.compile(rf" +(?:ROOT )?%?{spelled} = "))
        ):
            return place
    return None


def _find(capture: Capture, row: Row, pattern: re.Pattern[str]) -> Place | None:
    after = capture.snapshot(row.after)
    lines = enumerate(after.text.split("\n")) if after else ()
    return next((Place(row, index) for index, line in lines if pattern.match(line)), None)
