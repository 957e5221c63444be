"""Which HLO instruction each kernel computes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from irtui.compilers.interface import OpLink
from irtui.compilers.xla.reader.kernels import PUBLIC_FUNCTION
from irtui.model import Snapshot, Unit

#   ROOT %fusion.3 = f32[8] fusion(...)
_INSTRUCTION = re.compile(r" +(?:ROOT )?%?(?P<name>[\w.\-]+) = ")


def link_kernels(hlo: Snapshot, kernel: Unit, first: Snapshot) -> Iterator[OpLink]:
    """A kernel's function is named after its instruction. On a GPU, one module holds them all."""
    if hlo.ir != "hlo" or first.ir == "hlo":
        return
    functions = {kernel.name: 0}
    line = position = 0
    for found in PUBLIC_FUNCTION.finditer(first.text):
        line += first.text.count("\n", position, found.start())
        position, functions[found[1]] = found.start(), line
    instructions = _instructions(hlo)
    for function, lower_line in functions.items():
        spellings = (function, function.removesuffix("_kernel"))
        if instruction := next(filter(None, map(instructions.get, spellings)), None):
            yield OpLink(*instruction, function, lower_line)


@lru_cache(maxsize=1)  # the kernels of a module come one after another
def _instructions(hlo: Snapshot) -> dict[str, tuple[str, int]]:
    """The name and line of each, by that name and by how a GPU's symbol spells it."""
    exact = {}
    for line, text in enumerate(hlo.text.split("\n")):
        if found := _INSTRUCTION.match(text):
            exact[found["name"]] = found["name"], line
    return {re.sub(r"[.\-]", "_", name): place for name, place in exact.items()} | exact
