"""Turns an MLIR log into runs, whether it prints before passes, after them, or both."""

from dataclasses import dataclass, field

from irtui.compilers.mlir.reader.dumps import Banner, is_banner, parse_banner, split_body
from irtui.compilers.mlir.reader.ops import Op, Ops
from irtui.model import Kind, Run, Sink, Snapshot, Status, Unit
from irtui.reading.notes import (
    AFTER_ONLY,
    BEFORE_ONLY,
    CUT_OFF,
    NO_AFTER,
    NO_BEFORE,
    OWN_WORK,
    UNACCOUNTED,
)
from irtui.reading.restarts import is_new_input
from irtui.reading.timeline import BETWEEN_PASSES, input_step

# Passes nest less deeply than this, so this many unanswered Befores mean that Afters are left out.
_DEEPEST_NESTING = 8
# Dumps to look at before deciding that every Before has its After.
_LOOKAHEAD = 24
_LINES_IN_REPORT = 12
_INSIDE_INLINER = (
    "The inliner runs this pass between rounds of its own work. The log cannot tell which of the "
    "two made this change."
)


@dataclass
class _Open:
    """A run whose After has not been seen."""

    run: Run
    op: Op
    busy: bool = False  # whether a pass inside it has changed the IR
    # For a log without Afters: how ops inside looked when they were next dumped.
    inner: dict[str, str] = field(default_factory=dict)


class MlirLog:
    dialect = "mlir"

    def __init__(self, sink: Sink, title: str, *, unit: Unit | None = None) -> None:
        """Runs go to `unit`, or else to a unit per compilation."""
        self._sink = sink
        self._title = title
        self._is_one_unit = unit is not None
        self._is_paired: bool | None = None
        self._undecided: list[tuple[Banner, str | None, str]] = []
        self._diagnostics = ""
        self._begin(unit or Unit(title))

    def _begin(self, unit: Unit) -> None:
        self.unit = unit
        self.latest: Snapshot | None = None
        self._ops = Ops()
        self._open: list[_Open] = []
        self._first: tuple[str, str] | None = None  # the first pass, and its dump
        self._first_passes: dict[Op, str] = {}  # of the ops whose module has not been dumped
        self._names: set[str] = set()
        self._clean_ups: list[Run] = []  # the latest runs, if an inliner may turn out to hold them

    def claims(self, banner: str) -> bool:
        return is_banner(banner)

    def handle(self, line: str, body: str, is_last: bool = False) -> None:
        text, other = split_body(body) if line else (None, body)
        if banner := parse_banner(line):
            if text is None and is_last:
                self._sink.warn(CUT_OFF)
            self._undecided.append((banner, text, self._diagnostics))
            self._diagnostics = ""
            self._decide(at_end=False)
        self._diagnostics = (self._diagnostics + other).lstrip("\n")[:4000]

    def observe(self, text: str) -> None:
        """The whole module between passes, from some source other than the log."""
        self._decide(at_end=True)
        if dump := split_body(text + "\n")[0]:
            if self.latest and self.latest.text.startswith("#") and not dump.startswith("#"):
                dump = Op(dump).respelled_like(self.latest.text)  # it was printed without aliases
            self._arrive(dump, self._locate(None, dump))

    def close(self, error: str | None = None) -> None:
        """`error` says how the compiler ended, if badly."""
        self._decide(at_end=True)
        while self._open and self._is_paired:
            run = self._open.pop().run
            if error:
                run.status, run.error = Status.FAILED, error
            else:
                run.explanation = NO_AFTER
            self._sink.add(run)
            error = None
        if error and self._open:
            run = self._open[-1].run
            run.status, run.error, run.explanation = Status.FAILED, error, None
            self._sink.add(run)
        self._open.clear()

    def abandon(self) -> None:
        self.close()
        self._ops = Ops()

    def _decide(self, at_end: bool) -> None:
        """Hold dumps back until it is clear whether the log has both sides of each pass."""
        if self._is_paired is None:
            sides = [banner.is_after for banner, _, _ in self._undecided]
            unanswered = sides.count(False) - sides.count(True)
            if not sides:
                return
            if sides[0] or unanswered >= _DEEPEST_NESTING:
                self._is_paired = False
            elif at_end or len(sides) >= _LOOKAHEAD:
                self._is_paired = any(sides) and unanswered <= sides.count(True) + 1
            else:
                return
        decided, self._undecided = self._undecided, []
        self._names.update(banner.name for banner, _, _ in decided)
        for banner, text, diagnostics in decided:
            if banner.is_after:
                self._after(banner, text, diagnostics)
            else:
                self._before(banner, text)

    def _locate(self, banner: Banner | None, text: str) -> tuple[Op | None, Op]:
        """The known op that a dump shows, and the dump as an op. Begins a new unit if need be."""
        new = Op(text)
        known = self._ops.find(new)
        modules = [root for root in self._ops.roots if root.kind == "module"]
        if known is None and new.kind == "module" and modules and self._is_one_unit:
            known = modules[0]
        is_nested = self._is_paired and self._open
        if banner and known and self._is_namesake(banner, text, known):
            self._open = [entry for entry in self._open if entry.op is not known or self._is_paired]
            self._ops.forget(known)
            known = None
        if banner and known is None and new.kind != "module":
            self._first_passes[new] = banner.name
        if banner and self._first and not self._is_one_unit and not is_nested:
            is_stranger = known is None and new.kind == "module" and modules
            if is_stranger or self._is_starting_over(banner, text, known):
                self.close()
                self._begin(Unit(self._title))
                known = None
        if banner and self._first is None:
            self._first = banner.name, text
            if not self._is_one_unit:
                self.unit.name = new.symbol or min(new.symbols(), default=self._title)
        return known, new

    def _is_starting_over(self, banner: Banner, text: str, known: Op | None) -> bool:
        if self._first is None or known is None or banner.name != self._first[0]:
            return False
        latest = known.spelled_like(text)
        if self._is_paired:  # nothing runs between an After and the next Before
            return latest != text and not banner.is_after
        return is_new_input(text, self._first[1], latest)

    def _is_namesake(self, banner: Banner, text: str, known: Op) -> bool:
        """Until a module is dumped, only a pipeline that starts again hints at a second `@f`."""
        is_loose = known.parent is None and known.kind != "module"
        starts_again = self._first_passes.get(known) == banner.name
        return is_loose and starts_again and known.spelled_like(text) != text

    def _before(self, banner: Banner, text: str | None) -> None:
        if text is None:
            self._open.clear()
            self._ops = Ops()
            self._sink.add(self._run(banner, None, None, None, NO_BEFORE))
            return
        located = self._locate(banner, text)
        if not self._is_paired and self._names == {banner.name}:
            # A log of one pass alone leaves out all that ran between its dumps.
            self._open = [entry for entry in self._open if entry.op is not located[0]]
        self._end_clean_up(text)
        inliner = self._open[0] if self._open and _is_inliner(self._open[0].run.name) else None
        if not self._is_paired and inliner and _is_clean_up(banner, located[1]):
            run = self._run(banner, located[1], text, None, _INSIDE_INLINER)
            run.pipeline, run.spans = (inliner.run.name,), True
            self._clean_ups.append(run)
            self._sink.add(run)
            return
        op = self._arrive(text, located)
        run = self._run(banner, op, text, None)
        if not self._is_paired:
            self._sink.note(BEFORE_ONLY)
            run.explanation = NO_AFTER
            self._sink.add(run)
        self._open.append(_Open(run, op))

    def _end_clean_up(self, text: str) -> None:
        if not self._is_paired and self._clean_ups:
            run, now = self._clean_ups.pop(), Snapshot("mlir", text)
            if run.before and Op(run.before.text).kind == Op(text).kind:
                run.after = now
                run.status, run.explanation = (
                    (None, None) if run.before == now else (Status.UNKNOWN, run.explanation)
                )
                self._sink.add(run)

    def _arrive(self, text: str, located: tuple[Op | None, Op]) -> Op:
        """The IR is `text` now, between passes. Account for how it came to be so."""
        known, new = located
        old = known.spelled_like(text) if known else None
        is_first = self.latest is None
        waiting = [] if self._is_paired else self._open
        op = self._ops.update(known, new, text)
        self.latest = Snapshot("mlir", text)
        if is_first:
            self._sink.add(input_step(self.unit, self.latest))
        elif waiting:
            self._open = [entry for entry in waiting if not self._answer(entry, op, text)]
        elif old is not None and old != text and self._is_paired:
            self._add_gap(op, old, text)
        return op

    def _answer(self, entry: _Open, op: Op, text: str) -> bool:
        """In a log without Afters, a run's after is the next dump of its op."""
        run, before = entry.run, entry.run.before.text if entry.run.before else ""
        if entry.op is op:
            after = op.spelled_like(text, entry.inner)
        elif entry.op in op.ancestors():
            entry.inner.setdefault(op.symbol, text)
            return False
        elif op in entry.op.ancestors() or (entry.op.parent is None and op.kind == "module"):
            same = [other for other in op.walk() if other.symbol == entry.op.symbol]
            if len(same) != 1 or same[0] is op:
                return True
            after = same[0].spelled_like(before, entry.inner)
        else:
            return False
        run.after, run.explanation = Snapshot("mlir", after), None
        self._sink.add(run)
        return True

    def _after(self, banner: Banner, text: str | None, diagnostics: str) -> None:
        entry = self._take_opening(banner, text)
        if text is None:
            run = entry.run if entry else self._run(banner, None, None, None)
            run.explanation = NO_AFTER
            self._ops = Ops()
        elif entry:
            run = entry.run
            if entry.busy and (old := entry.op.spelled_like(text)) != text:
                self._add_gap(entry.op, old, text, entry)
            run.after, run.spans, run.explanation = Snapshot("mlir", text), entry.busy, None
            self._ops.update(entry.op, entry.op, text)
        else:
            run = self._infer(banner, text)
        if banner.failed:
            report = "\n".join(diagnostics.strip().splitlines()[:_LINES_IN_REPORT])
            was_inner = entry is not None and entry.busy and not report
            if was_inner:
                run.status, run.explanation = Status.UNKNOWN, "A pass inside it failed."
            else:
                run.status, run.explanation = Status.FAILED, None
                run.error = report or "The pass failed."
        if run.before != run.after or banner.failed:
            for outer in self._enclosing(entry.op) if entry else ():
                outer.busy = True
        self.latest = run.after or self.latest
        self._sink.add(run)

    def _take_opening(self, banner: Banner, text: str | None) -> _Open | None:
        matching = [entry for entry in self._open if entry.run.name == banner.name]
        if len(matching) > 1 and text:  # threads run one pass on several functions at once
            symbol = banner.symbol or Op(text).symbol
            matching = [entry for entry in matching if entry.run.scope == symbol] or matching
        if not matching:
            return None
        self._open.remove(matching[-1])
        return matching[-1]

    def _infer(self, banner: Banner, text: str) -> Run:
        """In a log without Befores, a run's before is the last dump of its op."""
        self._sink.note(AFTER_ONLY)
        known, new = self._locate(banner, text)
        before = known.spelled_like(text) if known else None
        # A log of one pass alone has left out all that ran between its dumps.
        if self._names == {banner.name} and before != text:
            before = None
        op = self._ops.update(known, new, text)
        run = self._run(banner, op, before, text, None if before else NO_BEFORE)
        if _is_inliner(banner.name):
            for nested in self._clean_ups:
                if nested.before != nested.after:
                    nested.status, nested.explanation = Status.UNKNOWN, _INSIDE_INLINER
                    self._sink.add(nested)
        if _is_clean_up(banner, op):
            self._clean_ups.append(run)
        else:
            self._clean_ups.clear()
        return run

    def _enclosing(self, op: Op | None) -> list[_Open]:
        around = [op, *op.ancestors()] if op and self._is_paired else []
        return [entry for entry in self._open if entry.op in around]

    def _add_gap(self, op: Op, old: str, new: str, owner: _Open | None = None) -> None:
        around = [*self._enclosing(op), *filter(None, [owner])]
        name, note = (around[-1].run.name, OWN_WORK) if around else (BETWEEN_PASSES, UNACCOUNTED)
        run = self._run(Banner(True, name, False, None), op, old, new, note)
        run.kind, run.pipeline = Kind.STEP, tuple(entry.run.name for entry in around)
        for entry in around:
            entry.busy = True
        self._sink.add(run)

    def _run(
        self,
        banner: Banner,
        op: Op | None,
        before: str | None,
        after: str | None,
        note: str | None = None,
    ) -> Run:
        self._names.add(banner.name)
        old, new = (None if text is None else Snapshot("mlir", text) for text in (before, after))
        run = Run(self.unit, banner.name, "mlir", old, new, explanation=note)
        run.pipeline = tuple(entry.run.name for entry in self._enclosing(op))
        is_root_module = op is not None and op.kind == "module" and op.symbol == banner.symbol
        run.scope = banner.symbol or (op.symbol if op and op.kind != "module" else None) or None
        run.scope = None if is_root_module else run.scope
        return run


def _is_inliner(name: str) -> bool:
    return name.startswith("Inliner")


def _is_clean_up(banner: Banner, op: Op) -> bool:
    """Whether this is what the inliner runs on each function by default."""
    on_function = op.kind.endswith("func") or banner.symbol not in (None, op.symbol)
    return banner.name.startswith("Canonicalizer") and on_function
