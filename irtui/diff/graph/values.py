"""Numbers what each instruction computes, so that the same work has one number on both sides.

A call is seen through: its parameters are its operands, and its result is its body's root. So an
op keeps its number when it is fused, inlined or outlined.
"""

from collections.abc import Container, Hashable, Mapping
from typing import NamedTuple

from irtui.dialects.graph import Instruction, Role
from irtui.diff.graph.computations import Computation, Module

_DEEPEST_CALL = 32
# Calls within calls can multiply. They are seen through for this many ops per line of the modules.
_OPS_PER_LINE = 8

Values = dict[str, int]  # by the name of an instruction
_Operands = tuple[int | None, ...]  # None for one that damage has left undefined
# Looking these up for each op is slow.
_PARAMETER, _CALL, _TUPLE, _ELEMENT = Role.PARAMETER, Role.CALL, Role.TUPLE, Role.ELEMENT


class Body(NamedTuple):
    """One call of a function that was seen through, at any depth."""

    function: str
    graph: Computation
    call: str  # the name of the outermost
    numbers: Values  # of its ops


class Evaluation:
    """Of one computation."""

    def __init__(self) -> None:
        self.values: Values = {}  # what each instruction gives, which it may only hand on
        self.numbers: Values = {}  # what each does by itself. A call that is seen through has none
        self.bodies: list[Body] = []


class _Callees(NamedTuple):
    module: Module
    names: tuple[str, ...]

    def texts(self) -> tuple[str | None, ...]:
        return tuple(map(self.module.text_of, self.names))

    def gists(self) -> tuple[str | None, ...]:
        return tuple(map(self.module.gist_of, self.names))


class Numbering:
    def __init__(self, old: Module, new: Module) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._elements: dict[int | None, _Operands] = {}  # of each tuple
        self._first_callees: dict[Hashable, _Callees] = {}  # by form and operands
        lines = sum(each.length for module in (old, new) for each in module.sections.values())
        self._ops_left = _OPS_PER_LINE * lines

    def evaluate(
        self, module: Module, graph: Computation, known: Mapping[str, int], opaque: Container[str]
    ) -> Evaluation:
        """`known` gives the values of some instructions. The `opaque` calls stay whole."""
        result = Evaluation()
        values = result.values
        for instruction in graph.in_order:
            name = instruction.name
            operands = tuple(map(values.get, instruction.operands))
            if instruction.parts:
                operands = tuple(map(self._part_of, operands, instruction.parts))
            value = None
            if instruction.role is _CALL and name not in opaque:
                value = self._call(module, instruction, operands, result, name, depth=0)
            if value is None:
                result.numbers[name], value = self._apply(module, instruction, operands)
                value = known.get(name, value)
            values[name] = value
        return result

    def _call(
        self,
        module: Module,
        call: Instruction,
        arguments: _Operands,
        result: Evaluation,
        outermost: str,
        depth: int,
    ) -> int | None:
        body = module.computation(call.callees[0]) if len(call.callees) == 1 else None
        if body is None or depth == _DEEPEST_CALL or self._ops_left < len(body.by_name):
            return None
        self._ops_left -= len(body.by_name)
        numbers: Values = {}
        result.bodies.append(Body(call.callees[0], body, outermost, numbers))
        values: dict[str, int | None] = {}
        for instruction in body.in_order:
            name, role, value = instruction.name, instruction.role, None
            operands = tuple(map(values.get, instruction.operands))
            if instruction.parts:
                operands = tuple(map(self._part_of, operands, instruction.parts))
            if role is _PARAMETER and instruction.position < len(arguments):
                value = arguments[instruction.position]
            elif role is _CALL:
                value = self._call(module, instruction, operands, result, outermost, depth + 1)
            if value is None:
                numbers[name], value = self._apply(module, instruction, operands)
            values[name] = value
        return values[body.root.name]

    def _apply(self, module: Module, op: Instruction, operands: _Operands) -> tuple[int, int]:
        """The number of the work, and the value that it gives."""
        key: Hashable = op.form, operands
        if op.callees:
            key = key, self._called_work(key, _Callees(module, op.callees))
        number = self._numbers.setdefault(key, len(self._numbers))
        if op.role is _TUPLE:
            self._elements[number] = operands
        elif op.role is _ELEMENT and operands:
            elements = self._elements.get(operands[0], ())
            if op.position < len(elements) and (element := elements[op.position]) is not None:
                return number, element
        return number, number

    def _called_work(self, key: Hashable, callees: _Callees) -> Hashable:
        """None for that of the first op with this key. Most have no rival, so no callee is read."""
        first = self._first_callees.setdefault(key, callees)
        if callees.texts() == first.texts() or callees.gists() == first.gists():
            return None
        return callees.gists()

    def _part_of(self, value: int | None, positions: tuple[int, ...]) -> int | None:
        for position in positions:
            elements = self._elements.get(value, ())
            if position < len(elements):
                value = elements[position]
            else:
                value = self._numbers.setdefault((value, position), len(self._numbers))
        return value
