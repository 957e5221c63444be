"""The latest known text of each op, in a log whose dumps show ops at different depths.

A function is printed unindented, with its attributes written out. Inside its module it is indented
and uses the module's aliases. So ops are kept in the first form, and respelled on demand.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from irtui.dialects.mlir import MLIR
from irtui.diff.document import split_lines

_ALIAS_LINE = re.compile(r"^([#!][\w.$\-]+) = (.*)\n", re.M)
_HEADER = re.compile(
    r'"?([a-z_][\w.]*)"?(?: (?:\w+ )*@([\w.$\-]+|"[^"]*")|.*?sym_name = "([^"]*)")?'
)
_CHILD = re.compile(r"^(?=  [^ }^]|\})", re.M)
# An attribute that has no alias is printed without this prefix wherever its type is implied.
_OPTIONAL_PREFIX = re.compile(r"[#!]\w+\.[\w.]+(?=<)")
# Aliases nest, so their expansion can be exponential. One that grows past this stays an alias.
_LONGEST_ALIAS = 10_000
_DEEPEST = 32


class Op:
    def __init__(self, text: str, parent: "Op | None" = None) -> None:
        self.parent = parent
        self._set(text)
        self.is_printed = parent is None  # whether `_text` is a dump, and is still current

    def _set(self, text: str) -> None:
        self._text = text
        self.__dict__.pop("_parts", None)
        aliases = _ALIAS_LINE.match
        position = 0
        while alias := aliases(text, position):
            position = alias.end()
        header = _HEADER.match(text, position)
        self.kind = header[1].removeprefix("builtin.") if header else ""
        self.symbol = (header[2] or header[3] or "").strip('"') if header else ""

    def replace(self, text: str) -> bool:
        """Take a new dump. Returns whether the ops inside are now other objects."""
        if text == self._text and self.is_printed:
            return False
        had_children = "_parts" in self.__dict__ and bool(self.children)
        self._set(text)
        self.is_printed = True
        for ancestor in self.ancestors():
            ancestor.is_printed = False
        return had_children or not self.kind.endswith("func")

    def ancestors(self) -> Iterator["Op"]:
        op = self.parent
        while op:
            yield op
            op = op.parent

    @property
    def children(self) -> list["Op"]:
        return [part for part in self._parts if isinstance(part, Op)]

    def walk(self) -> Iterator["Op"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def symbols(self) -> set[str]:
        return {child.symbol for child in self.children if child.symbol}

    def spelled_like(self, dump: str, overrides: Mapping[str, str] = {}) -> str:
        """This op's text, in the words of another dump of it wherever the two agree.

        `overrides` gives other text for some of the ops inside, by symbol.
        """
        if self.is_printed and not overrides:
            return self._text
        return self.respelled_like(dump, overrides)

    def respelled_like(self, dump: str, overrides: Mapping[str, str] = {}) -> str:
        lines = split_lines(_ALIAS_LINE.sub("", dump))
        expanded = split_lines(_OPTIONAL_PREFIX.sub("", _expand(dump)))
        own = self._compose(overrides)
        plain = split_lines(_OPTIONAL_PREFIX.sub("", own))
        if plain == expanded:
            return dump
        spelling = dict(zip(expanded, lines, strict=True))
        body = "".join(f"{line}\n" for line in map(spelling.get, plain, split_lines(own)))
        head, _, tail = dump.partition("".join(f"{line}\n" for line in lines))
        return head + body + tail if head != dump else body

    @cached_property
    def _parts(self) -> list["str | Op"]:
        text = _expand(self._text)
        if self.kind.endswith("func") or len(list(self.ancestors())) > _DEEPEST:
            return [text]
        parts: list[str | Op] = []
        for piece in _CHILD.split(text):
            header = _HEADER.match(piece, 2) if piece.startswith("  ") else None
            if header and (header[2] or header[3] or piece.partition("\n")[0].endswith("{")):
                parts.append(Op(piece[2:].replace("\n  ", "\n"), self))
            else:
                parts.append(piece)
        return parts

    def _compose(self, overrides: Mapping[str, str]) -> str:
        pieces = []
        for part in self._parts:
            if isinstance(part, Op):
                given = overrides.get(part.symbol)
                text = _expand(given) if given else part._compose(overrides)
                part = "  " + text[:-1].replace("\n", "\n  ") + "\n"
            pieces.append(part)
        return "".join(pieces)


def _likeness(a: Op, b: Op) -> float:
    """Ops without a unique name are known by what they hold. Lowering keeps symbols, not kinds."""
    left, right = (
        {
            key
            for child in op.children
            if child.symbol
            for key in (child.symbol, (child.kind, child.symbol))
        }
        for op in (a, b)
    )
    return len(left & right) / len(left | right) if left or right else 1.0


def _expand(text: str) -> str:
    """Write out each alias where it is used, and drop the table."""
    table: dict[str, str] = {}

    def expand(part: str) -> str:
        pieces = MLIR.alias.split(part) if MLIR.alias else [part]
        pieces[1::2] = map(table.get, pieces[1::2], pieces[1::2])
        return "".join(pieces)

    for alias, definition in _ALIAS_LINE.findall(text):
        full = expand(definition)
        if len(full) <= _LONGEST_ALIAS:
            table[alias] = full[4:-1] if full.startswith("loc(") else full
    return expand(_ALIAS_LINE.sub("", text)) if table else text


class Ops:
    """The ops of one compilation. Those dumped before their module was are roots of their own."""

    def __init__(self) -> None:
        self.roots: list[Op] = []
        self._index: dict[str, list[Op]] | None = None

    def find(self, new: Op) -> Op | None:
        """The known op of which `new` is a later dump, if exactly one can be."""
        if self._index is None:
            self._index = {}
            for op in (op for root in self.roots for op in root.walk()):
                self._index.setdefault(op.symbol, []).append(op)
        found = [op for op in self._index.get(new.symbol, []) if op.kind == new.kind]
        if len(found) == 1 and new.symbol:
            return found[0]
        ranked = sorted((_likeness(op, new), index) for index, op in enumerate(found))
        best, runner_up = [*ranked[::-1], (0.0, 0), (0.0, 0)][:2]
        return found[best[1]] if best[0] > runner_up[0] else None

    def forget(self, root: Op) -> None:
        self.roots.remove(root)
        self._index = None

    def update(self, known: Op | None, new: Op, text: str) -> Op:
        if known is None:
            self.roots.append(new)
            self._index = None
        elif known.replace(text):
            self._index = None
        op = known or new
        if len(self.roots) > 1 and not op.kind.endswith("func"):
            inside = {(child.kind, child.symbol) for child in op.walk() if child is not op}
            self.roots = [r for r in self.roots if r is op or (r.kind, r.symbol) not in inside]
            self._index = None
        return op
