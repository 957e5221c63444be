"""An LLVM module as it would be without `-g`.

Debug info is more than the `!DI` nodes. It has plain tuples and module flags of its own, and the
node of each loop names the loop's place.
"""

import re
from itertools import filterfalse

from irtui.dialects.aliases import without_numbers
from irtui.dialects.llvm import ALIAS, ALIAS_LINE, LLVM

_DEBUG_NODE = re.compile(
    r"""^(?P<alias> !\d+ ) [ ]=[ ] (?:distinct[ ])?
        (?: !DI | !\{ i32[ ]\d+,[ ] !"(?:Dwarf[ ]Version|Debug[ ]Info[ ]Version|debug-info-) )""",
    re.VERBOSE | re.MULTILINE,
)
# Before LLVM 19: declare void @llvm.dbg.value(metadata, metadata, metadata) #2
_INTRINSIC = re.compile(r"(?:; Function Attrs: .*\n)?declare void @llvm\.dbg\..*\n\n?")
# Strings match too, so that nothing inside them does.
_MEMBER = re.compile(r'"[^"]*"|(?:, )?(?P<alias>!\d+)\b(?! = )')
_EMPTY_LIST = re.compile(r"!llvm\.[\w.]+ = !\{\}")


def without_debug_info(module: str) -> str:
    debug_nodes = set(_DEBUG_NODE.findall(module))

    def without_debug_nodes(line: str) -> str:
        line = _MEMBER.sub(lambda found: "" if found["alias"] in debug_nodes else found[0], line)
        return line.replace(" !{, ", " !{", 1)

    kept = filterfalse(LLVM.is_metadata, _INTRINSIC.sub("", module).split("\n"))
    lines = (
        without_debug_nodes(line) if line.startswith("!") else LLVM.without_metadata(line)
        for line in kept
    )
    code, definitions = [], {}
    for line in filterfalse(_EMPTY_LIST.fullmatch, lines):
        if found := ALIAS_LINE.match("\n" + line):
            definitions[found["alias"]] = line
        else:
            code.append(line)
    # Their order is that of their first uses, and debug info may have been the first.
    in_order = sorted(_in_use(definitions, code), key=lambda line: without_numbers(line, ALIAS))
    return "\n".join(["\n".join(code).rstrip("\n"), *in_order, ""])


def _in_use(definitions: dict[str, str], code: list[str]) -> list[str]:
    unused, pending = dict(definitions), list(code)
    while pending:
        pending += [unused.pop(alias) for alias in ALIAS.findall(pending.pop()) if alias in unused]
    return [line for alias, line in definitions.items() if alias not in unused]
