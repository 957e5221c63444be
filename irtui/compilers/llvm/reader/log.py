"""Turns the banners and dumps of an LLVM log into runs."""

import re
from pathlib import PurePath

from irtui.compilers.llvm.reader.banners import Banner, Event, functions_in, is_loop, parse_banner
from irtui.compilers.llvm.reader.dumps import Dump, Form, split_body
from irtui.compilers.llvm.reader.messages import Messages
from irtui.compilers.llvm.reader.state import Before, ModuleState, pipeline_of
from irtui.model import Kind, Run, Sink, Snapshot, Status, Unit
from irtui.reading.notes import AFTER_ONLY, CUT_OFF, NO_AFTER, NO_BEFORE
from irtui.reading.restarts import is_new_input

_SELECTS_INSTRUCTIONS = re.compile(r"Instruction Selection|IRTranslator")
_OPENS_A_PIPELINE = re.compile(r"Annotation2Metadata|MemProfRemoveInfo|Pre-ISel Intrinsic")
_WRITES_THE_OUTPUT = re.compile(r"BitcodeWriterPass|Bitcode Writer")
_IS_LOOP_PASS = re.compile(r"Loop|LICM|IndVar")
_REWRITES_CALLERS = re.compile(r"ArgumentPromotion|Promote .by reference|Attributor|OpenMPOpt")
_NO_FUNCTION = "Printing <null> Function\n"
_NEW_STYLE_NAME = re.compile(r"[\w:]+(?:<.*>)?")

GARBLED = (
    "Several threads wrote to this log at once. The damaged dumps are left out, and no diff "
    "reaches across them. Compile on one thread (rustc: -Ccodegen-units=1; make: -j1; "
    "MLIR: --mlir-disable-threading)."
)
_INCLUDES_DELETIONS = "Other functions were deleted since the last dump, and not by this pass."
_INVALIDATED = "This run deleted what it ran on, so LLVM printed no IR for it."
_FUNCTION_DUMPS = (
    "LLVM prints only the function that a pass ran on. What such a pass does to declarations or to "
    "the contents of metadata, such as branch weights, shows only at the next dump of the module."
)
_CODE_GENERATION = (
    "With -print-changed, the code generator reports its machine passes, but not the IR passes "
    "that precede instruction selection."
)


class LlvmLog:
    dialect = "llvm"

    def __init__(self, sink: Sink, title: str, *, unit: Unit | None = None) -> None:
        """Runs go to `unit`, or else to a unit per module."""
        self._sink = sink
        self._title = title
        self._is_one_unit = unit is not None
        self._state = ModuleState(sink, unit or Unit(title))
        self._messages = Messages()
        self._reports_changes = False  # whether this is -print-changed, which accounts for all runs
        self._opening: tuple[Banner, Dump | None] | None = None  # a Before that awaits its After
        self._function: str | None = None  # the last one named
        self._first: tuple[Banner, Dump | None] | None = None
        self._pass_names: set[str] = set()
        self._last_run: Run | None = None
        self._last_body: tuple[str, Dump | None] = ("", None)

    @property
    def unit(self) -> Unit:
        return self._state.unit

    def claims(self, banner: str) -> bool:
        """Even a damaged one, which it can then warn of."""
        return True

    def handle(self, line: str, body: str, is_last: bool = False) -> None:
        banner = parse_banner(line) if line else Banner(Event.IGNORE)
        if banner is None:
            self._sink.warn(GARBLED)
            self._state.forget()
            self._opening = None
            return
        if _NO_FUNCTION in body[:30] and banner.has_dump:
            if banner.event is Event.AFTER:  # it ran on the call graph's root, which has no code
                self._add(banner, None, None, None, Status.UNCHANGED)
            banner, body = Banner(Event.IGNORE), body.partition(_NO_FUNCTION)[2]
        dump, other = self._read_body(banner, body, is_last) if banner.has_dump else (None, body)
        self._dispatch(banner, dump)
        if other:
            self._messages.read(other)

    def resume(self, text: str) -> None:
        """Another reader has told the unit's story, and it ends at this module."""
        self._state.started = True
        if dump := split_body(text)[0]:
            self._state.remember(dump, None, changed=False)

    def observe(self, text: str) -> None:
        """The whole module, from some source other than the log."""
        if dump := split_body(text)[0]:
            self._state.observe(dump)

    def close(self, error: str | None = None) -> None:
        """`error` says how the compiler ended, if badly. The reader can then take another log."""
        messages, opening = self._messages, self._opening
        self._opening = None
        culprit = (messages.running if error else None) or messages.crashed_in()
        if opening and not self._reports_changes and (error or culprit):
            culprit = opening[0].name, opening[0].scope
        report = "\n".join(filter(None, [error, messages.report()])) or "The compiler crashed here."
        if (name := messages.verifier_blames()) and self._last_run and self._last_run.name == name:
            self._last_run.status, self._last_run.error = Status.FAILED, report
            self._sink.add(self._last_run)
        elif culprit:
            banner = Banner(Event.CRASH, *culprit)
            given = opening[1] if opening and opening[0].name == banner.name else None
            before = given.snapshot if given else self._current(banner)
            self._add(banner, given, before, None, Status.FAILED, error=report)
        elif opening:
            self._leave_unanswered(*opening)
        messages.end_run()

    def abandon(self) -> None:
        self._opening = None
        self._messages.end_run()
        self._state.forget()

    def _read_body(self, banner: Banner, body: str, is_last: bool) -> tuple[Dump | None, str]:
        if body == self._last_body[0] and not banner.glued:
            return self._last_body[1], ""
        dump, other = split_body(banner.glued + body, _is_one_function(banner.scope))
        if is_last and _is_cut_off(body, dump, other):
            self._sink.warn(CUT_OFF)
            return None, ""
        if dump and _is_of_another_function(dump, banner):
            self._sink.warn(GARBLED)
            return None, other
        previous = self._last_body[1]
        if dump and previous and dump.snapshot == previous.snapshot:
            dump = previous
        self._last_body = "" if other or banner.glued else body, dump
        return dump, other

    def _dispatch(self, banner: Banner, dump: Dump | None) -> None:
        event = banner.event
        if event is Event.FILTERED:
            # A pass that rewrites callers also changes functions that it does not name.
            is_wide = _REWRITES_CALLERS.match(banner.name)
            self._state.skip([] if is_wide else functions_in(banner.scope))
        if event in (Event.IGNORE, Event.FILTERED):
            return
        if (
            self._reports_changes
            and banner.is_comment
            and event in (Event.AFTER, Event.INVALIDATED)
        ):
            return  # -print-after repeats what -print-changed is about to say
        if event in (Event.START, Event.NO_CHANGE):
            self._reports_changes = True
        opening, self._opening = self._opening, None
        is_answered = opening and opening[0].name == banner.name and event is not Event.BEFORE
        if opening and not is_answered:
            self._leave_unanswered(*opening, banner.name)
        if self._begins_a_compilation(banner, dump):
            self._state = ModuleState(self._sink, Unit(self._title))
            self._first, self._pass_names, self._last_run = None, set(), None
        self._first = self._first or (banner, dump)
        self._locate(banner, dump)

        if event in (Event.START, Event.BEFORE, Event.CRASH):
            # This wrapper's dumps come after those of the passes that it ran.
            if dump and not (self._reports_changes and banner.name == "CoroConditionalWrapper"):
                self._state.observe(dump)
            if event is Event.START:
                self._state.machine.clear()
            else:
                self._opening = banner, dump
        elif event is Event.NO_CHANGE:
            current = self._current(banner)
            self._add(banner, None, current, current, Status.UNCHANGED)
        elif event is Event.INVALIDATED:
            self._invalidated(banner, opening[1] if opening and is_answered else None)
        else:
            self._after(banner, opening[1] if opening and is_answered else None, dump)

    def _begins_a_compilation(self, banner: Banner, dump: Dump | None) -> bool:
        if self._is_one_unit or not self._state.started:
            return False
        name = dump.module_name if dump else None
        if banner.event is Event.START or (name and self._state.module_name not in (None, name)):
            return True
        if self._last_run and _WRITES_THE_OUTPUT.match(self._last_run.name):
            return True
        first, first_dump = self._first or (None, None)
        if first is None or first[:3] != banner[:3] or banner.name not in self._pass_names:
            return False
        if _OPENS_A_PIPELINE.match(banner.name):
            return True
        latest = self._state.before(dump, self._function).snapshot if dump else None
        if not (dump and first_dump and latest) or self._pass_names == {banner.name}:
            return False
        return is_new_input(dump.snapshot.text, first_dump.snapshot.text, latest.text)

    def _locate(self, banner: Banner, dump: Dump | None) -> None:
        """Note the function that is being compiled, and name the unit while that is possible."""
        named = functions_in(banner.scope)
        if not named and dump and dump.form in (Form.FUNCTIONS, Form.MACHINE):
            named = list(dump.functions)
        self._state.enter_scope(is_scc=(banner.scope or "").startswith("("))
        if named:
            self._function = named[0] if len(named) == 1 else None
        if dump and not self._state.started and not self._is_one_unit:
            self.unit.name = PurePath(dump.module_name or self._title).name or self._title

    def _current(self, banner: Banner) -> Snapshot | None:
        if self._is_machine_pass(banner):
            return self._state.machine.get(banner.scope or "")
        if is_loop(banner.scope):
            return self._state.current([self._function]) if self._function else None
        return self._state.current(functions_in(banner.scope))

    def _is_machine_pass(self, banner: Banner) -> bool:
        is_legacy = banner.scope is not None and not _NEW_STYLE_NAME.fullmatch(banner.name)
        return banner.scope in self._state.machine or (is_legacy and self._reports_changes)

    def _after(self, banner: Banner, given: Dump | None, dump: Dump | None) -> None:
        if dump is None:
            before = given.snapshot if given else None
            self._add(banner, given, before, None, Status.UNKNOWN, NO_AFTER)
            if banner.scope:
                self._state.forget()
            return
        is_same_form = given is not None and given.form is dump.form
        before, doubt = (
            Before(given.snapshot) if given and is_same_form else self._infer(banner, dump)
        )
        if given and is_same_form and dump.form is Form.FUNCTIONS and given is not dump:
            is_same_scope = given.functions.keys() == dump.functions.keys()
            before = before if is_same_scope else self._state.restrict(given, dump)
        changed = before != dump.snapshot
        status = Status.UNKNOWN if doubt else None
        self._add(banner, dump, before, dump.snapshot, status, doubt)
        self._state.remember(dump, self._function, changed)
        if changed and given is None and before and dump.form is Form.FUNCTIONS:
            for name in self._changed_unseen(banner, before, dump):
                self._state.miss(name, None)

    def _changed_unseen(self, banner: Banner, before: Snapshot, dump: Dump) -> list[str]:
        """Functions that a run may have changed, though its dump does not show them."""
        if _REWRITES_CALLERS.match(banner.name):
            return self._state.callers_of(dump)
        if "Inlin" in banner.name:  # the rest of an SCC that it has split
            return [name for name in self._state.callers_of(dump) if name in before.text]
        return []

    def _infer(self, banner: Banner, dump: Dump) -> Before:
        if dump.form is Form.MACHINE:
            if self._reports_changes:
                self._sink.note(_CODE_GENERATION)
            if _SELECTS_INSTRUCTIONS.search(banner.name):
                return Before(None, NO_BEFORE)
        elif not self._reports_changes:
            self._sink.note(AFTER_ONLY)
        before = self._state.before(dump, self._function)
        # A log of one pass alone (-print-after=X) has left out all that ran between its dumps.
        is_partial = self._pass_names == {banner.name} and not self._reports_changes
        if before.snapshot is None or (is_partial and before.snapshot != dump.snapshot):
            return Before(None, NO_BEFORE)
        if _deletes_other_functions(banner, before.snapshot, dump):
            return Before(before.snapshot, _INCLUDES_DELETIONS)
        return before

    def _invalidated(self, banner: Banner, given: Dump | None) -> None:
        running = self._messages.running
        scope = banner.scope or (running[1] if running and running[0] == banner.name else None)
        named = functions_in(scope)
        in_last_function = is_loop(scope) or (scope is None and _IS_LOOP_PASS.search(banner.name))
        function = named[0] if len(named) == 1 else self._function if in_last_function else None
        banner = banner._replace(scope=scope or function)
        before = given.snapshot if given else None
        self._state.miss(
            function, self._add(banner, None, before, None, Status.UNKNOWN, _INVALIDATED)
        )

    def _leave_unanswered(self, banner: Banner, dump: Dump | None, next_name: str = "") -> None:
        """In a log that prints only before passes, a run's after is the next dump of its code."""
        if self._reports_changes or dump is None:
            return
        run = self._add(banner, dump, dump.snapshot, None, Status.UNKNOWN, NO_AFTER)
        if self._pass_names == {banner.name} == {next_name}:
            self._state.forget()  # a log of one pass alone has left out all that ran in between
        else:
            self._state.await_after(run, dump, self._function)

    def _add(
        self,
        banner: Banner,
        dump: Dump | None,
        before: Snapshot | None,
        after: Snapshot | None,
        status: Status | None,
        note: str | None = None,
        error: str | None = None,
    ) -> Run:
        is_machine = dump.form is Form.MACHINE if dump else self._is_machine_pass(banner)
        scope = banner.scope
        if scope is None and dump and dump.form is not Form.MODULE:
            scope = ", ".join(dump.functions) or self._function
        elif scope and not is_loop(scope):
            scope = ", ".join(functions_in(scope)) or None
        if dump and dump.form is Form.FUNCTIONS:
            self._sink.note(_FUNCTION_DUMPS)
        ir = "mir" if is_machine else "llvm"
        run = Run(
            self.unit, banner.name, ir, before, after, Kind.PASS, pipeline_of(ir), scope, status
        )
        run.spans = self._reports_changes and banner.name == "CoroConditionalWrapper"
        run.explanation, run.error = note, error
        run.remarks, run.bisect_number = self._messages.end_run()
        if is_loop(scope) and not functions_in(scope):
            run.function = self._function
        self._pass_names.add(banner.name)
        self._state.add(run)
        self._last_run = run
        return run


def _is_of_another_function(dump: Dump, banner: Banner) -> bool:
    """Only plain names are checked: a dump escapes others, and a banner does not."""
    named = functions_in(banner.scope) if dump.form is Form.FUNCTIONS else []
    is_plain = all(name.isascii() and name.isidentifier() for name in named)
    return bool(named) and is_plain and dump.functions.keys().isdisjoint(named)


def _is_cut_off(body: str, dump: Dump | None, other: str) -> bool:
    stops_mid_line = not body.endswith("\n")  # half of a label passes for other output
    if dump and dump.form is Form.LOOP:
        return stops_mid_line or dump.lacks_its_exit()
    if dump is None:
        return stops_mid_line or not other.strip()
    return dump.lacks_its_tables() and not other.strip()


def _is_one_function(scope: str | None) -> bool:
    return scope is not None and not scope.startswith(("(", "["))


def _deletes_other_functions(banner: Banner, before: Snapshot, dump: Dump) -> bool:
    """-print-module-scope shows the removal of dead functions on whichever pass comes next."""
    if (
        dump.form is not Form.MODULE
        or not _is_one_function(banner.scope)
        or before == dump.snapshot
    ):
        return False
    return bool(Dump(Form.MODULE, before.text).functions.keys() - dump.functions.keys())
