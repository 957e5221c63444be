"""What TVM's own instruments write: those that print before or after passes, and DumpIR."""

import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from irtui.compilers.tvm.reader.builds import SPLIT_NOTE, Module, TvmBuilds, is_container, splits
from irtui.dialects.tvmscript import TVMSCRIPT
from irtui.diff import Document
from irtui.model import Kind, Run, Sink, Status, Unit
from irtui.reading.notes import AFTER_ONLY, BEFORE_ONLY, CUT_OFF, NO_AFTER, NO_BEFORE
from irtui.reading.restarts import is_new_input
from irtui.reading.text import read_text
from irtui.reading.timeline import input_step

MARKER = re.compile(r" Running Pass: |Print IR (?:before|after): ")
DUMP_FILE = re.compile(r"(\d{3,})_(.+)\.py")
_BANNER = re.compile(
    r'(Before|After) Running Pass: .*?name(?:="|: )([^",]+).*|Print IR (before|after): (.+)'
)
_MODULE_LINE = re.compile(r"^(?:(?:  |[#@}]|class |def |type ).*)?\n", re.M)
# Containers nest less deeply than this, so this many Befores in a row mean there are no Afters.
_LOOKAHEAD = 12
_OPEN_UNITS = 8
# Passes that others run on their half-finished work.
_RUN_INSIDE = {"ConvertSSA": "SplitHostDevice", "NormalizeGlobalVar": ""}
_MAY_BE_PARENTS = "Another pass ran this one inside itself, so the change may be that pass's."
_INCLUDES_SELECTION = "The build also dropped some functions at this point, outside any pass."


def parse_module(body: str) -> Module | None:
    text = "".join(_MODULE_LINE.findall(body)).strip("\n") + "\n"
    if "class " not in text and "def @" not in text:
        return None
    if "class " not in text:
        return Module(dict.fromkeys(re.findall(r"^def @([\w.]+)", text, re.M), text), "relay", text)
    functions = Document(text, TVMSCRIPT).functions
    bodies = {name: body.partition("\n# Metadata")[0].strip() for name, body in functions.items()}
    return Module(bodies, "tvmscript", text)


def read_dump_folder(sink: Sink, paths: list[Path]) -> None:
    reader = _OneSided(sink)
    names = sorted(
        (int(m[1]), m[2], path) for path in paths if (m := DUMP_FILE.fullmatch(path.name))
    )
    for index, (number, name, path) in enumerate(names):
        if index and number != names[index - 1][0] + 1:  # files are missing
            reader = _OneSided(sink)
        reader.after(name, parse_module(read_text(path)))


class TvmLog:
    dialect = "tvmscript"

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._held: list[tuple[bool, str, Module | None]] = []
        self._is_paired: bool | None = None
        self._is_selective = False  # only some passes were printed, so neighbours mean nothing
        self._builds = TvmBuilds(sink)
        self._open: list[str] = []
        self._one_sided = _OneSided(sink)

    def claims(self, banner: str) -> bool:
        return True

    def observe(self, text: str) -> None:
        """TVM's logs are only ever imported, so nothing else tells of their modules."""

    def abandon(self) -> None:
        self.close()

    def close(self, error: str | None = None) -> None:
        self._release(at_end=True)
        while self._builds.depth:
            self._builds.leave(None)

    def handle(self, line: str, body: str, is_last: bool = False) -> None:
        if found := _BANNER.fullmatch(line):
            self._is_selective |= bool(found[3])
            module = parse_module(body if body.endswith("\n") else "")
            if module is None:
                self._sink.warn(CUT_OFF)
            self._held.append(
                ((found[1] or found[3]).lower() == "after", found[2] or found[4], module)
            )
            self._release(at_end=False)

    def _release(self, at_end: bool) -> None:
        if self._is_paired is None:
            sides = {is_after for is_after, _, _ in self._held}
            if len(sides) < 2 and len(self._held) < _LOOKAHEAD and not at_end:
                return
            self._is_paired = len(sides) == 2
        for is_after, name, module in self._held:
            if self._is_paired and not is_after and module:
                self._builds.enter(name, module)
                self._open.append(name)
            elif is_after and name in self._open:
                while self._open.pop() != name:  # a pass that threw, or was printed only before
                    self._builds.leave(None)
                self._builds.leave(module)
            else:
                self._one_sided.add(is_after, name, module, self._is_selective or self._is_paired)
        self._held.clear()


@dataclass(eq=False)
class _Chain:
    unit: Unit
    module: Module
    run: Run | None = None
    first: tuple[str, Module] | None = None  # its first pass, and the dump of that

    def starts_over(self, name: str, module: Module) -> bool:
        # Lowering is never undone: a module that is back at TIR's top is a new build.
        if _is_lowered(self.module) and module.functions and not _is_lowered(module):
            return True
        if self.first is None or name != self.first[0]:
            return False
        if self.module.functions.keys() - module.functions.keys():
            return True
        return is_new_input(*(side.snapshot.text for side in (module, self.first[1], self.module)))


class _OneSided:
    """Pairs each dump with the last dump of the same module, which need not be its neighbour."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._chains: deque[_Chain] = deque(maxlen=_OPEN_UNITS)
        self._split: Module | None = None  # the input of the host/device split, until it is over

    def add(self, is_after: bool, name: str, module: Module | None, is_alone: bool) -> None:
        if is_alone and module:
            chain = self._find(name, module) or self._begin(module)
            run = self._run(chain, name, *((None, module) if is_after else (module, None)))
            run.explanation = NO_BEFORE if is_after else NO_AFTER
            self._sink.add(run)
        elif is_after:
            self.after(name, module)
        elif module:
            self.before(name, module)

    def after(self, name: str, module: Module | None) -> None:
        self._sink.note(AFTER_ONLY)
        if module is None:
            if self._chains:
                chain = self._chains.pop()
                self._sink.add(
                    Run(chain.unit, name, chain.module.ir, None, None, explanation=NO_AFTER)
                )
            return
        known = self._find(name, module)
        chain = known or self._begin(module)
        before = known.module if known else None
        is_second_half = splits(name) and chain.run is not None and splits(chain.run.name)
        if is_second_half:
            before = self._split
        elif splits(name):
            self._split = before
        run = self._run(chain, name, before, module)
        if before is None:
            run.explanation = NO_BEFORE
        elif _drops_functions(name, before, module):
            run.status, run.explanation = Status.UNKNOWN, _INCLUDES_SELECTION
        self._doubt_if_nested(chain.run, name)
        self._sink.add(run)
        if is_second_half:  # each half goes on by itself
            self._chains.append(_Chain(chain.unit, module, run))
            chain.run = None
        else:
            chain.module, chain.run = module, run

    def before(self, name: str, module: Module) -> None:
        self._sink.note(BEFORE_ONLY)
        chain = self._find(name, module)
        if chain is None:
            chain = self._begin(module)
            self._sink.add(input_step(chain.unit, module.snapshot))
        elif (run := chain.run) and not splits(run.name):
            run.after, run.explanation = module.snapshot, None
            if _drops_functions(name, chain.module, module):
                run.status, run.explanation = Status.UNKNOWN, _INCLUDES_SELECTION
            self._sink.add(run)
        chain.module, chain.run = module, self._run(chain, name, module, None)
        chain.run.explanation = NO_AFTER
        self._sink.add(chain.run)

    def _doubt_if_nested(self, run: Run | None, next_name: str) -> None:
        parent = _RUN_INSIDE.get(run.name.rpartition(".")[2]) if run else None
        if run and parent is not None and next_name.endswith(parent) and run.before != run.after:
            run.status, run.explanation = Status.UNKNOWN, _MAY_BE_PARENTS
            self._sink.add(run)

    def _run(self, chain: _Chain, name: str, before: Module | None, after: Module | None) -> Run:
        if chain.first is None and (dump := after or before):
            chain.first = name, dump
        old, new = (module.snapshot if module else None for module in (before, after))
        run = Run(chain.unit, name, chain.module.ir, old, new)
        run.kind = Kind.GROUP if is_container(name) else Kind.PASS
        run.explanation = SPLIT_NOTE if splits(name) else None
        return run

    def _begin(self, module: Module) -> _Chain:
        self._chains.append(_Chain(Unit(module.title), module))
        return self._chains[-1]

    def _find(self, name: str, module: Module) -> _Chain | None:
        for chain in reversed(self._chains):
            is_related = bool(chain.module.functions.keys() & module.functions.keys())
            is_same = (is_related or chain.module == module) and not chain.starts_over(name, module)
            if splits(name) or is_same:
                self._chains.remove(chain)
                self._chains.append(chain)
                return chain
        return None


def _drops_functions(name: str, before: Module, after: Module) -> bool:
    """Just before this pass, a build leaves its Relax functions behind."""
    return name.endswith("BindTarget") and bool(before.functions.keys() - after.functions.keys())


def _is_lowered(module: Module) -> bool:
    return '"calling_conv"' in module.snapshot.text
