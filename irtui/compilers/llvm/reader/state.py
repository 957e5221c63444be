"""What is known of one LLVM module from dumps that each show only a part of it."""

from typing import NamedTuple

from irtui.compilers.llvm.reader.dumps import Dump, Form
from irtui.dialects.llvm import ALIAS
from irtui.diff.aliases import differs_only_in_numbering, numbered_like
from irtui.model import Kind, Run, Sink, Snapshot, Status, Unit
from irtui.reading.notes import UNACCOUNTED
from irtui.reading.timeline import BETWEEN_PASSES, input_step

_FROM_NEIGHBOURS = "LLVM prints no IR for this run. Its diff comes from the dumps on either side."
_COMBINED = "This is the combined diff of {} runs, between which LLVM printed no whole function."
_OUTSIDE = "function passes"
_OUTSIDE_NOTE = (
    "What passes did to globals, declarations and metadata since the last whole module. LLVM "
    "printed only their functions, so it is not known which of them did it."
)
_PIECED = (
    "The log has no module dump from just before this pass. The left side is pieced together from "
    "earlier dumps: declarations may differ because of other passes, and tables are not compared."
)


class Before(NamedTuple):
    """What came before a dump. If there is a doubt, it is only the nearest thing known."""

    snapshot: Snapshot | None
    doubt: str | None = None


class ModuleState:
    def __init__(self, sink: Sink, unit: Unit) -> None:
        self.unit = unit
        self.module_name: str | None = None
        self.started = False
        self._sink = sink
        self.forget()

    def forget(self) -> None:
        """Anything may have happened since the last dump."""
        self.machine: dict[str, Snapshot] = {}
        self._functions: dict[str, Snapshot] = {}
        self._module: Dump | None = None
        self._module_is_current = False
        self._latest: Dump | None = None
        # Functions whose text is numbered as a dump of them would be now.
        self._freshly_numbered: set[str] = set()
        self._is_in_scc = False
        # Since a function was last printed whole: runs that printed nothing, or (None) only a loop.
        self._unseen: dict[str, list[Run | None]] = {}
        self._skipped: set[str] = set()  # functions on which a pass ran that the log leaves out
        self._awaiting: tuple[Run, Dump] | None = None
        self._loop: tuple[str | None, Dump] | None = None

    def add(self, run: Run) -> None:
        self.started = True
        self._sink.add(run)

    def enter_scope(self, is_scc: bool) -> None:
        """A function is numbered in one way when printed alone, and in another in its SCC."""
        if is_scc != self._is_in_scc:
            self._is_in_scc, self._freshly_numbered = is_scc, set()

    def observe(self, dump: Dump) -> None:
        """The IR is as in `dump` now, between passes. Account for how it came to be so."""
        if dump is self._latest:
            return
        if self._awaiting and self._answer(*self._awaiting, dump):
            self.remember(dump, None, changed=True)
            return
        if not self.started:
            self.add(input_step(self.unit, dump.snapshot))
        elif dump.form is Form.MODULE and self._module and self._module_is_current:
            self._add_gap(self._module.snapshot.text, dump.snapshot.text, "")
        elif dump.form in (Form.MODULE, Form.FUNCTIONS):
            self._settle(dump)
            if dump.form is Form.MODULE and self._module:
                sides = self._module.outside_functions, dump.outside_functions
                self._add_gap(*sides, "globals and metadata", name=_OUTSIDE, note=_OUTSIDE_NOTE)
        elif dump.form is Form.MACHINE and (known := self.machine.get(dump.function)):
            self._add_gap(known.text, dump.snapshot.text, dump.function, "mir")
        self.remember(dump, None, changed=False)

    def remember(self, dump: Dump, function: str | None, changed: bool) -> None:
        """`function` is the one that holds the dump, if that is a loop."""
        if dump is self._latest:
            return
        self._latest = dump
        if dump.form is Form.MACHINE:
            self.machine.update(dict.fromkeys(dump.functions, dump.snapshot))
        elif dump.form is Form.LOOP:
            self._loop = function, dump
            if changed:
                self.miss(function, None)
        elif dump.form is Form.MODULE:
            if dump is not self._module or not self._module_is_current:
                self._functions = {name: Snapshot("llvm", t) for name, t in dump.functions.items()}
                self._freshly_numbered, self._unseen, self._skipped = set(), {}, set()
            self._module, self._module_is_current, self._loop = dump, True, None
            self.module_name = dump.module_name or self.module_name
        else:
            self._loop = None
            if changed:
                self._module_is_current, self._freshly_numbered = False, set()
            for name, text in dump.functions.items():
                is_whole = text == dump.snapshot.text
                self._functions[name] = dump.snapshot if is_whole else Snapshot("llvm", text)
                self._freshly_numbered.add(name)
                self._unseen.pop(name, None)
                self._skipped.discard(name)

    def miss(self, function: str | None, run: Run | None) -> None:
        """A run changed a function, and the function was not printed afterwards."""
        self._module_is_current, self._latest, self._freshly_numbered = False, None, set()
        if run is not None:
            self._loop = None
        if function is not None:
            self._unseen.setdefault(function, []).append(run)

    def skip(self, functions: list[str]) -> None:
        """A run that is no row may have changed some functions: with none named, any of them."""
        self._skipped.update(functions or self._functions)
        self._module_is_current, self._latest, self._loop = False, None, None
        for name in functions:
            self.machine.pop(name, None)

    def callers_of(self, dump: Dump) -> list[str]:
        """Other functions that mention one in `dump`."""
        others = (item for item in self._functions.items() if item[0] not in dump.functions)
        return [
            name for name, known in others if any(callee in known.text for callee in dump.functions)
        ]

    def restrict(self, before: Dump, after: Dump) -> Snapshot:
        """An SCC can split or merge during a run. Show the same functions on both sides."""
        texts = [before.functions.get(name) or self._text_of(name) for name in after.functions]
        return Snapshot("llvm", "\n".join(filter(None, texts)))

    def _text_of(self, name: str) -> str:
        known = self.current([name])
        return known.text if known else ""

    def await_after(self, run: Run, dump: Dump, function: str | None) -> None:
        """`run` was printed only before it ran, as `dump`. The next such dump is its after."""
        self._awaiting = run, dump
        self._latest = None
        if dump.form is Form.LOOP:
            self.miss(function, None)

    def current(self, functions: list[str]) -> Snapshot | None:
        """The text of some functions, or with none of the module, if it is known."""
        if not functions:
            return self._module.snapshot if self._module and self._module_is_current else None
        if any(
            n in self._unseen or n in self._skipped or n not in self._functions for n in functions
        ):
            return None
        if len(functions) == 1:
            return self._functions[functions[0]]
        return Snapshot("llvm", "\n".join(self._functions[name].text for name in functions))

    def before(self, dump: Dump, function: str | None) -> Before:
        """For a log that prints only after passes: the earlier text of what `dump` shows."""
        if dump.form is Form.MACHINE:
            return Before(self.machine.get(dump.function))
        if dump.form is Form.LOOP:
            return self._loop_before(dump, function)
        if dump.form is Form.MODULE:
            return self._module_before(dump)
        if any(name not in self._functions or name in self._skipped for name in dump.functions):
            return Before(None)
        texts = [self._earlier(name, text) for name, text in dump.functions.items()]
        if texts == list(dump.functions.values()):
            return Before(dump.snapshot)
        unseen = sum(len(self._unseen.get(name, ())) for name in dump.functions)
        doubt = _COMBINED.format(unseen + 1) if unseen else None
        return Before(Snapshot("llvm", "\n".join(texts)), doubt)

    def _answer(self, run: Run, before: Dump, now: Dump) -> bool:
        """Give a waiting run its after, if `now` shows the same code as its before."""
        self._awaiting = None
        if now.form is before.form is not Form.LOOP and (
            now.form is Form.MODULE or now.functions.keys() == before.functions.keys()
        ):
            text = now.snapshot.text
            if now.form is Form.FUNCTIONS and now.function not in self._freshly_numbered:
                text = numbered_like(before.snapshot.text, text, ALIAS)
            run.after, run.status, run.explanation = Snapshot(now.snapshot.ir, text), None, None
            self._sink.add(run)
            return True
        if before.form is Form.FUNCTIONS and len(before.functions) == 1:
            self.miss(before.function, run)
        elif before.form is not Form.LOOP:
            self.forget()
        return False

    def _earlier(self, name: str, new: str) -> str:
        old = self._functions[name].text
        return old if name in self._freshly_numbered else numbered_like(new, old, ALIAS)

    def _loop_before(self, dump: Dump, function: str | None) -> Before:
        if self._loop and self._loop[1].snapshot == dump.snapshot:
            return Before(dump.snapshot)
        if self._loop and self._loop[0] == function and _header(self._loop[1]) == _header(dump):
            return Before(self._loop[1].snapshot)
        whole = self.current([function]) if function else None
        blocks = (block.strip("\n") for block in dump.snapshot.text.split("\n\n"))
        if whole and all(_without_heading(block) + "\n" in whole.text for block in blocks):
            return Before(dump.snapshot)
        return Before(None)

    def _module_before(self, dump: Dump) -> Before:
        if self._module is None or self._module_is_current:
            return Before(self._module.snapshot if self._module else None)
        new = dump.functions
        old_tables, new_tables = (_tables(side) for side in (self._module, dump))
        pieces = []
        for name, first, _, text in self._module.document.sections:
            name = name.strip('"')
            if name in self._functions:
                known = self._functions[name].text
                padding = text[len(text.rstrip("\n")) + 1 :]
                pieces.append(
                    (numbered_like(new[name], known, ALIAS) if name in new else known) + padding
                )
            elif name or not first:
                pieces.append(text)
        pieced = "".join(pieces) + new_tables
        is_exact = pieced == dump.snapshot.text and old_tables == new_tables
        return Before(Snapshot("llvm", pieced), None if is_exact else _PIECED)

    def _settle(self, dump: Dump) -> None:
        """Credit each function's change to the runs that printed nothing, or else to a step."""
        new = dump.functions
        is_module = dump.form is Form.MODULE
        gaps: dict[str, tuple[str, str]] = {}
        for name in (self._functions | new) if is_module else new:
            known, text = self._functions.get(name), new.get(name, "")
            unseen = self._unseen.pop(name, [])
            if known is None and not self._module:
                continue
            if (
                known
                and not unseen
                and (known.text == text or differs_only_in_numbering(known.text, text, ALIAS))
            ):
                continue
            old = (
                numbered_like(text, known.text, ALIAS)
                if known and text
                else known.text
                if known
                else ""
            )
            if unseen and text:  # a function that is gone was deleted by something else
                self._share(unseen, old, text)
            elif old != text:
                gaps[name] = old, text
        if gaps:
            old, text = ("\n".join(filter(None, side)) for side in zip(*gaps.values(), strict=True))
            self._add_gap(old, text, ", ".join(gaps))
            self._module_is_current = False

    def _share(self, unseen: list[Run | None], old: str, new: str) -> None:
        if old == new:
            return
        is_lone = len(unseen) == 1
        before, after = Snapshot("llvm", old), Snapshot("llvm", new)
        for run in filter(None, unseen):
            run.before, run.after = before, after
            run.status = Status.CHANGED if is_lone else Status.UNKNOWN
            run.explanation = _FROM_NEIGHBOURS if is_lone else _COMBINED.format(len(unseen))
            run.spans = run is not unseen[-1]
            self._sink.add(run)

    def _add_gap(
        self,
        old: str,
        new: str,
        scope: str,
        ir: str = "llvm",
        name: str = BETWEEN_PASSES,
        note: str = UNACCOUNTED,
    ) -> None:
        if old != new:
            run = Run(self.unit, name, ir, Snapshot(ir, old), Snapshot(ir, new), Kind.STEP)
            run.pipeline, run.scope, run.explanation = pipeline_of(ir), scope or None, note
            self.add(run)


def pipeline_of(ir: str) -> tuple[str, ...]:
    return ("codegen",) if ir == "mir" else ()


def _tables(module: Dump) -> str:
    return "".join(text for name, first, _, text in module.document.sections if first and not name)


def _header(loop: Dump) -> str:
    """The label of a loop's first block, which tells it from the other loops of its function."""
    return loop.snapshot.text.rpartition("; Loop:\n")[2].partition(" ; preds")[0].partition("\n")[0]


def _without_heading(block: str) -> str:
    for heading in ("; Preheader:\n", "; Loop:\n", "; Exit blocks\n"):
        block = block.removeprefix(heading)
    return block
