"""The vocabulary that every layer shares.

A reader reports what a compiler did as `Run`s, which carry their text. The store keeps each as a
`Row`, which carries its counts and only the ids of its text.
"""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol


class Kind(StrEnum):
    PASS = "pass"
    GROUP = "group"  # a pipeline or pass manager
    STEP = "step"  # a change outside any pass


class Status(StrEnum):
    CHANGED = "changed"
    FAILED = "failed"
    UNKNOWN = "unknown"  # the source lacks the before or the after
    RENAMED = "renamed"
    UNCHANGED = "unchanged"


NO_OPS = frozenset({Status.RENAMED, Status.UNCHANGED})


@dataclass(eq=False)
class Unit:
    """One compilation: an XLA module, a TVM build, an LLVM module."""

    name: str
    parent: "Unit | None" = None
    internal: bool = False  # a library's own code, not the user's
    id: int = 0  # given by the store


@dataclass(frozen=True)
class Snapshot:
    """The IR at one moment. `ir` names its dialect."""

    ir: str
    text: str

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(f"{self.ir}\n{self.text}".encode()).digest()


@dataclass(eq=False)
class Run:
    """One thing that a compiler did. A side that the source does not hold is None."""

    unit: Unit
    name: str
    ir: str
    before: Snapshot | None
    after: Snapshot | None
    kind: Kind = Kind.PASS
    pipeline: tuple[str, ...] = ()
    scope: str | None = None  # the function or loop that it ran on
    status: Status | None = None  # set only where the two sides cannot tell
    spans: bool = False  # other rows also show this change, so sums must leave it out
    note: str | None = None
    seconds: float | None = None  # only if measured without the cost of dumping
    id: int = 0  # this and `nth` are given by the store
    nth: int = 0


class Sink(Protocol):
    """Where readers put what they find."""

    def add(self, run: Run) -> None:
        """Append a run. Adding the same object again revises its row in place."""

    def note(self, text: str) -> None:
        """State something about the whole capture, such as a blind spot. Repeats are dropped."""

    def warn(self, text: str) -> None:
        """A note that the user must not miss, such as that the source is cut off."""


class Counts(NamedTuple):
    added: int = 0
    removed: int = 0
    moved: int = 0


class Row(NamedTuple):
    """A stored `Run`. A pipeline's rows come first, then the row of the pipeline itself."""

    id: int
    unit: Unit
    kind: Kind
    pipeline: tuple[str, ...]
    name: str
    scope: str | None
    ir: str
    lowered_from: str | None  # the before's IR, where it is not the after's
    status: Status
    added: int
    removed: int
    moved: int
    seconds: float | None
    before: int | None  # snapshot ids
    after: int | None
    spans: bool
    note: str | None
    nth: int  # 2 for the second run of this pass on this scope in this unit

    @property
    def size(self) -> int:
        return self.added + self.removed + self.moved
