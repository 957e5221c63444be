"""What llvmlite's probe tells irtui, beside its logs."""

from __future__ import annotations

from typing import NamedTuple

from ....probing.events import UnitKey


class Timed(NamedTuple):
    """How long the real call took, whose log has just ended."""

    unit: UnitKey
    stage: str
    seconds: float
    report: str | None  # LLVM's own, with each pass
