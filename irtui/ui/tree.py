"""The pass list as data: rows in, a tree of units, pipelines and passes out."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum

from irtui.dialects.symbols import symbol_name
from irtui.model import NO_OPS, Kind, Row, Unit
from irtui.queries.listing import is_listed, unit_order
from irtui.render.labels import scope_name

# A unit with more units than this below it, such as kernels, starts with them folded.
_MOST_OPEN_CHILDREN = 4


class Sort(Enum):
    ORDER = "in order"
    SIZE = "by size"
    TIME = "by time"


@dataclass(frozen=True)
class Choice:
    """Which rows to list, and how."""

    no_ops: bool = False
    internal: bool = False
    remarks: bool = False  # only the rows that have some
    sort: Sort = Sort.ORDER
    words: str = ""
    ids: frozenset[int] | None = None  # the result of a grep
    pinned: frozenset[int] = frozenset()  # listed whatever else is chosen, once jumped to

    def pinning(self, row_id: int) -> "Choice":
        return replace(self, pinned=self.pinned | {row_id})

    @property
    def is_narrowed(self) -> bool:
        return bool(self.words.strip()) or self.ids is not None or self.remarks


@dataclass(eq=False, slots=True)
class Node:
    key: tuple[object, ...]  # the same for the same node after the tree is rebuilt
    unit: Unit
    label: str = ""  # of a heading without a row
    row: Row | None = None
    depth: int = 0
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    starts_folded: bool = False

    @property
    def is_unit(self) -> bool:
        return self.key[0] == "unit"

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def ends(self) -> tuple[Row, Row]:
        """The first and last rows below a heading, leaving out those of other units."""
        first = last = self
        while first.children:
            first = first.children[0]
        while last.children and last.row is None:
            last = next(child for child in reversed(last.children) if not child.is_unit)
        assert first.row and last.row
        return first.row, last.row

    def adopt(self, child: "Node") -> "Node":
        child.parent, child.depth = self, self.depth + 1
        self.children.append(child)
        return child


def build_tree(rows: Iterable[Row], choice: Choice) -> list[Node]:
    by_unit: dict[Unit, list[Row]] = {}
    for row in _chosen(rows, choice):
        by_unit.setdefault(row.unit, []).append(row)
    if choice.sort is not Sort.ORDER:
        passes = [row for rows in by_unit.values() for row in rows if row.kind is Kind.PASS]
        by_time = choice.sort is Sort.TIME
        passes.sort(key=lambda row: -(row.seconds or 0) if by_time else -row.size)
        return [Node(("row", row.id), row.unit, row=row) for row in passes]

    roots: list[Node] = []
    nodes: dict[Unit, Node] = {}
    for unit in unit_order(by_unit):
        node = nodes[unit] = Node(("unit", unit.id), unit, symbol_name(unit.name))
        if unit.parent in nodes:
            nodes[unit.parent].adopt(node)
        else:
            roots.append(node)
        _add_rows(node, by_unit[unit])
    for node in nodes.values():
        below = [child for child in node.children if child.is_unit]
        for child in below:
            child.starts_folded = len(below) > _MOST_OPEN_CHILDREN and not choice.is_narrowed
    return roots


def flatten(roots: list[Node], toggled: Collection[object]) -> list[Node]:
    """The nodes in sight. `toggled` has the keys of those folded or unfolded by hand."""
    nodes, pending = [], roots[::-1]
    while pending:
        node = pending.pop()
        nodes.append(node)
        if node.children and not is_folded(node, toggled):
            pending += reversed(node.children)
    return nodes


def is_folded(node: Node, toggled: Collection[object]) -> bool:
    return node.starts_folded != (node.key in toggled)


def _chosen(rows: Iterable[Row], choice: Choice) -> Iterator[Row]:
    words = [re.compile(re.escape(word), re.I).search for word in choice.words.split()]
    verdicts: dict[tuple[object, ...], bool] = {}

    def matches(row: Row) -> bool:
        key = row.name, row.scope, row.unit, row.pipeline
        if key not in verdicts:
            names = [row.name, row.scope or "", row.unit.name, *row.pipeline]
            text = " ".join([*names, scope_name(row), symbol_name(names[2])])
            verdicts[key] = all(word(text) for word in words)
        return verdicts[key]

    for row in rows:
        is_shown = (
            choice.no_ops or is_listed(row) or (row.kind is Kind.GROUP and row.status not in NO_OPS)
        )
        if row.id in choice.pinned or (
            (row.remarks if choice.remarks else is_shown)
            and (choice.internal or not row.unit.internal)
            and (choice.ids is None or row.id in choice.ids)
            and (not words or matches(row))
        ):
            yield row


def _add_rows(root: Node, rows: list[Row]) -> None:
    """A pipeline's own row comes after its contents, and becomes their heading."""
    stack = [root]
    path: list[str] = []
    for row in rows:
        pipeline = row.pipeline
        shared = 0
        while shared < min(len(path), len(pipeline)) and path[shared] == pipeline[shared]:
            shared += 1
        closes = shared == len(pipeline) < len(path) and path[shared] == row.name
        if closes and row.kind is not Kind.STEP:
            stack[shared + 1].row = row
        del stack[shared + 1 :], path[shared:]
        if closes and row.kind is not Kind.STEP:
            continue
        for name in pipeline[shared:]:
            heading = Node(
                ("pipeline", row.id, len(path)), row.unit, name.replace("_", " ").strip()
            )
            stack.append(stack[-1].adopt(heading))
            path.append(name)
        stack[-1].adopt(Node(("row", row.id), row.unit, row=row))
