"""What is known of one LLVM module from dumps that each show only a part of it."""

from typing import NamedTuple

from irtui.compilers.llvm.reader.dumps import Dump, Form
from irtui.compilers.llvm.reader.functions import KnownFunctions
from irtui.dialects.llvm import ALIAS
from irtui.diff.aliases import numbered_like
from irtui.model import Run, Snapshot
from irtui.reading.one_sided import Neighbour

_PIECED = (
    "The log has no module dump from just before this pass. The left side is pieced together from "
    "earlier dumps: declarations may differ because of other passes, and tables are not compared."
)


class _Loop(NamedTuple):
    function: str | None
    dump: Dump


class KnownIr:
    """It adds no rows. Whatever it gives as current is what a dump would show now."""

    def __init__(self) -> None:
        self.functions = KnownFunctions()
        self.machine: dict[str, Snapshot] = {}  # machine code, by function
        self.module: Dump | None = None  # the last whole one, however old
        self._is_module_current = False
        self._loop: _Loop | None = None  # the last one, until a larger dump or an unprinted run
        self._latest: Dump | None = None  # the last dump, until something else changes the IR

    @property
    def current_module(self) -> Dump | None:
        return self.module if self._is_module_current else None

    def is_latest(self, dump: Dump) -> bool:
        return dump is self._latest

    def expect_change(self) -> None:
        """A pass runs unseen, so the next dump is news even if it equals the last."""
        self._latest = None

    def remember(self, dump: Dump, function: str | None, changed: bool) -> None:
        """`function` is the one that holds the dump, if that is a loop."""
        if dump is self._latest:
            return
        self._latest = dump
        if dump.form is Form.MACHINE:
            self.machine[dump.function] = dump.snapshot
        elif dump.form is Form.LOOP:
            self._loop = _Loop(function, dump)
            if changed:
                self.miss(function, None)
        elif dump.form is Form.MODULE:
            if dump is not self.current_module:
                self.functions.take_module(dump)
            self.module, self._is_module_current, self._loop = dump, True, None
        else:
            self.functions.take_functions(dump, changed)
            self._loop = None
            if changed:
                self._is_module_current = False

    def outdate_module(self) -> None:
        self._is_module_current = False

    def miss(self, function: str | None, run: Run | None) -> None:
        """A function changed and was not printed whole. `run` is the row that lacks a diff."""
        self.functions.miss(function, run)
        self._is_module_current, self._latest = False, None
        if run is not None:
            self._loop = None

    def skip(self, functions: list[str]) -> None:
        """A run that is no row may have changed some functions: with none named, any of them."""
        self.functions.skip(functions)
        self._is_module_current, self._latest, self._loop = False, None, None
        for name in functions:
            self.machine.pop(name, None)

    def current(self, functions: list[str]) -> Snapshot | None:
        """The text of some functions, or with none of the module, if it is known."""
        if functions:
            return self.functions.current(functions)
        return self.current_module.snapshot if self.current_module else None

    def earlier(self, dump: Dump, function: str | None) -> Neighbour | None:
        """The last known text of what `dump` shows. `function` is as for `remember`."""
        if dump.form is Form.MACHINE:
            known = self.machine.get(dump.function)
            return Neighbour(known) if known else None
        if dump.form is Form.LOOP:
            return self._earlier_loop(dump, function)
        if dump.form is Form.MODULE:
            return self._earlier_module(dump)
        return self.functions.earlier(dump)

    def _earlier_loop(self, dump: Dump, function: str | None) -> Neighbour | None:
        if last := self._loop:
            if last.dump.snapshot == dump.snapshot:
                return Neighbour(dump.snapshot)
            if last.function == function and last.dump.loop_header == dump.loop_header:
                return Neighbour(last.dump.snapshot)
        # A loop's first dump has no neighbour, but its function can show that it is unchanged.
        whole = self.current([function]) if function else None
        if whole and all(block in whole.text for block in dump.loop_blocks()):
            return Neighbour(dump.snapshot)
        return None

    def _earlier_module(self, dump: Dump) -> Neighbour | None:
        if self.module is None:
            return None
        if self._is_module_current:
            return Neighbour(self.module.snapshot)
        pieced = self._updated(self.module, like=dump) + dump.tables
        is_exact = pieced == dump.snapshot.text and self.module.tables == dump.tables
        return Neighbour(Snapshot("llvm", pieced), None if is_exact else _PIECED)

    def _updated(self, module: Dump, like: Dump) -> str:
        """An old module without its tables, and with the latest text of each function."""
        pieces = []
        for section in module.document.sections:
            name = section.name.strip('"')
            if known := self.functions.texts.get(name):
                text = numbered_like(like.functions.get(name, known.text), known.text, ALIAS)
                blank_lines = section.text[len(section.text.rstrip("\n")) + 1 :]
                pieces.append(text + blank_lines)
            elif not section.is_trailer:
                pieces.append(section.text)
        return "".join(pieces)
