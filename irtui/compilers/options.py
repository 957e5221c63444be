"""What the user may ask of a recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from irtui.errors import IrtuiError


@dataclass(frozen=True)
class Options:
    python: str | None = None
    only: str | None = None  # regular expressions, searched for in the names of units
    deep: str | None = None
    time: bool = False
    # For an IR file.
    passes: str | None = None
    level: int | None = None
    disable_passes: tuple[str, ...] = ()
    only_passes: tuple[str, ...] = ()
    # For the tries of a bisection.
    output: Path | None = None  # takes the target's stdout, and silences its stderr
    held_back: Mapping[str, object] = field(default_factory=dict)  # by compiler, as JSON

    def refuse_pass_filters(self) -> None:
        if self.disable_passes or self.only_passes:
            raise IrtuiError(
                "--disable-pass and --only-pass are for HLO and StableHLO. Use --passes."
            )
