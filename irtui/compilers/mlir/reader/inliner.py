"""MLIR's inliner runs the canonicalizer on each function, between rounds of its own work.

A one-sided log has no dump between the two, so a change there cannot be credited to either.
"""

from irtui.compilers.mlir.reader.dumps import Banner
from irtui.compilers.mlir.reader.ops import Op
from irtui.model import Run, Sink, Snapshot, Status
from irtui.reading.one_sided import Neighbour, OneSided

_INSIDE_INLINER = (
    "The inliner runs this pass between rounds of its own work. The log cannot tell which of the "
    "two made this change."
)


def is_inliner(name: str) -> bool:
    return name.startswith("Inliner")


def is_clean_up(banner: Banner, op: Op) -> bool:
    """Whether this is what the inliner runs on each function by default."""
    is_on_a_function = op.is_function or banner.symbol not in (None, op.symbol)
    return banner.name.startswith("Canonicalizer") and is_on_a_function


class CleanUpBefores:
    """The inliner's Before came first, so the nesting is known. At most one clean-up is open."""

    def __init__(self, sink: Sink, one_sided: OneSided) -> None:
        self._sink = sink
        self._one_sided = one_sided
        self._open: Run | None = None

    def begin(self, run: Run, inliner: Run) -> None:
        run.pipeline, run.spans, run.explanation = (inliner.name,), True, _INSIDE_INLINER
        self._open = run
        self._sink.add(run)

    def take(self, name: str, scope: str | None) -> Run | None:
        """The open clean-up, if an After of this pass and scope is its own."""
        run = self._open
        if run is None or (run.name, run.scope) != (name, scope):
            return None
        self._open = None
        return run

    def end(self, text: str) -> None:
        """`text` is the next Before. It is the clean-up's after if it shows the same sort of op."""
        run, self._open = self._open, None
        if run and run.before and Op(run.before.text).kind == Op(text).kind:
            doubt = None if run.before.text == text else _INSIDE_INLINER
            self._one_sided.infer_after(run, Neighbour(Snapshot("mlir", text), doubt))


class CleanUpAfters:
    """The inliner's After comes last, so the clean-ups since any other pass may yet be its own."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._latest: list[Run] = []

    def follow(self, run: Run, banner: Banner, op: Op) -> None:
        if is_inliner(banner.name):
            for nested in self._latest:
                if nested.before != nested.after:
                    nested.status, nested.explanation = Status.UNKNOWN, _INSIDE_INLINER
                    self._sink.add(nested)
        if is_clean_up(banner, op):
            self._latest.append(run)
        else:
            self._latest.clear()
