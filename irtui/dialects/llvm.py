"""LLVM IR."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from irtui.dialects.base import Bookkeeping, Dialect, Names, line_start, verbose
from irtui.dialects.constants import elide_ir
from irtui.dialects.llvm_blocks import blocks_of_ir
from irtui.dialects.llvm_loops import is_loop, numbered_outside, out_of_view
from irtui.dialects.llvm_versions import respell
from irtui.dialects.locations import DEEPEST_STACK, CommentLocator, Locator, Stack, frames_in
from irtui.encoding import decode, encode
from irtui.model import Location

_STRING = r'"[^"]*"'  # LLVM escapes a quote as \22
IDENTIFIER = rf"(?:[\w.$\-]++|{_STRING})"
# !5 or #0, or a string
ALIAS = re.compile(rf"(?P<token>{_STRING}|[!#]\d+\b)")
ALIAS_LINE = line_start(r"(?:attributes )?(?P<alias>[!#]\d+) = (?P<definition>.*)")

_ESCAPE = re.compile(rb"\\(?:(?P<code>[0-9A-F]{2})|\\)")

# The first line of a file.
_START = r"""
      source_filename[ ]=[ ]
    | target[ ](?:triple|datalayout)
    | (?:define|declare)[ ]
    | [%@$][^ ]+ [ ]=[ ] (?! \w+\. )  # a type, a global or a comdat, but not `%0 = arith.constant`
"""

# After c++filt, a name holds brackets and spaces but has no quotes: `@S::size() const(ptr %0)`.
# It ends at the first list in brackets that no more of a name follows.
_BRACKETS = r"\( (?: [^()\n]++ | \( (?: [^()\n]++ | \( [^()\n]*+ \) )*+ \) )*+ \)"
_PARAMETERS = rf"{_BRACKETS} (?= \n | [ ] (?! const | volatile | [&\[] ) )"
_DEMANGLED = rf'[^"\n] (?: [^(\n]*+ \( )*? [^(\n]*+ (?<![ ]) (?={_PARAMETERS})'
_PLAIN = rf"{IDENTIFIER} (?= \( (?! .* (?: [)\]&] | const | volatile ) \( ) )"
# ; Function Attrs: nounwind
# define dso_local i32 @sum(ptr %0) #0 {
_FUNCTION = rf"""
    (?: ;[ ]Function[ ]Attrs: .* \n )?
    (?:define|declare)[ ] [^@\n]* @(?P<name> {_PLAIN} | {_DEMANGLED} | {IDENTIFIER} )
"""
# The attributes and the metadata below the functions, each after an empty line.
_TABLE = r"(?<= \n\n ) (?= attributes[ ]\# | ! )"
# Most lines are inside a function, and their first character rules them out quickly.
_SECTION = rf"\n (?! [ }}] ) (?: {_FUNCTION} | {_TABLE} )"

#   %5 = tail call i32 @twice(i32 %4)
_OP = rf"""
    [ ]+ (?: %{IDENTIFIER} [ ]=[ ] )?
    (?: (?:must|no)? tail[ ] )?
    (?! (?:to|catch|cleanup|filter)\b )  # these go on with an invoke or a landingpad
    (?P<op> [a-z]\w* )
    (?! \w | [ ]-?\d+,[ ]label )  # not a case of a switch, such as `i32 1, label %4`
"""
# The further lines of a switch, an invoke or a landingpad.
_CONTINUATION = re.compile(r"(?:\n  (?:  i\d|\]| {8}(?:to|catch|cleanup|filter)\b).*)++")

# "for.body:   ; preds = %entry", or before LLVM 9 "; <label>:7"
_LABEL = re.compile(rf"(?P<name>{IDENTIFIER}):(?: *;.*)?$|; <label>:(?P<number>\d+)")
# The inliner names a block after its callee, which c++filt makes "f(int) [clone .exit]: ; preds".
DEMANGLED_LABEL = r"[^\s;].*:(?= +; preds = )"
_DEMANGLED_LABEL = re.compile(DEMANGLED_LABEL)

# Types and values are both spelled %x, and may share a name. Only what stands around one tells
# them apart, as in `alloca %struct.a` and `%struct.a* %p`.
_BEFORE_A_TYPE = (
    *("alloca ", "load ", "volatile ", "atomic ", "landingpad ", "phi ", " to ", " type "),
    *("getelementptr ", "inbounds ", "nuw ", "nusw "),
    *(r"\(", r"\{ ", " x "),
)
# A lookbehind has one width, so each text needs its own. They follow the %, to run only at one.
_NOT_A_TYPE = "".join(rf"(?<!{text}%)" for text in _BEFORE_A_TYPE)
_ENDS_THE_OPERANDS = r"$|, !| +;"
_ORDERING = "unordered|monotonic|acq|release|seq_cst|syncscope"
_AFTER_A_VALUE = rf"[,():\]]|$| (?:= |to |unwind |[\[\]]| *;|{_ORDERING})"
# After a comma, a value needs no type of its own only in `add i32 %a, %b` and `[ %a, %block ]`.
_BARE_VALUE = rf"{IDENTIFIER}(?={_ENDS_THE_OPERANDS}| \])"
_TYPED_VALUE = rf"(?<!, %){IDENTIFIER}(?={_AFTER_A_VALUE})"
_VALUE = rf"%{_NOT_A_TYPE}(?:{_TYPED_VALUE}|{_BARE_VALUE})"
_TOKEN = re.compile(rf"(?P<token>{_VALUE}|{_STRING})")
# The one way to name a block from outside its function.
_BLOCK_ADDRESS = rf"blockaddress\(@(?P<function>{IDENTIFIER}), (?P<name>%{IDENTIFIER})(?=\))"
_DEFINITION = rf"""
    %{IDENTIFIER}
    (?= [ ]=[ ] (?!type[ ])  # a result
      | :$                   # a label, as `_tidy` spells it
    )
"""

_NODE = r"!\d+"
# , !dbg !12
_DEBUG_ATTACHMENT = rf",? !(?:dbg|DIAssignID) {_NODE}"
#  ; sum.h:3:5 @[ main.c:9:1 ], from -print-inst-debug-locs. It follows a node's number.
PLACE_COMMENT = r" ; (?<=\d ; ).*"
# !dbg !12, !tbaa !5 ; sum.h:3:5. A call of gc.relocate has a comment of its own first: ; (%a, %b)
_PLACE = re.compile(rf"!dbg (?P<node>{_NODE})(?:.*? ; (?!\(%)(?P<places>.*))?")
_DEBUG_LINE = rf"""
      [ ]+ \#dbg_                                      # a record, since LLVM 19
    | [ ]+ (?:tail[ ])? call[ ]void[ ]@llvm\.dbg\.     # an intrinsic, before that
    | {_NODE} [ ]=[ ] (?:distinct[ ])? !DI             # a node
"""
# Which accesses may alias, going by their types: an attachment, or a whole node.
_TBAA = rf"""
      ,[ ]!tbaa (?:\.struct)? [ ]{_NODE}
    | ^{_NODE} [ ]=[ ] !\{{
      (?: {_NODE},[ ]{_NODE} (?: ,[ ]i64[ ]\d+ )+                 # an access: !{{!7, !7, i64 0}}
        | !{_STRING} (?: ,[ ]{_NODE},[ ]i64[ ]\d+ )+              # a type: !{{!"int", !8, i64 0}}
        | (?: (?:,[ ])? i64[ ]\d+,[ ]i64[ ]\d+,[ ]{_NODE} )+      # the fields of a copy
        | !" [^"]* (?:TBAA|tbaa) "                                # the root
      ) \}}$
"""
# !12 = !DILocation(line: 3, column: 5, scope: !7), and the scopes and files that it leads to
_PLACE_NODE = re.compile(r"\n(?P<id>!\d+) = (?:distinct )?!DI(?:Loc|Sub|Lex|File)(?P<fields>.*)")
_FIELD = re.compile(rf"(?P<key>\w+): (?P<value>{_STRING}|[^,)]+)")
_LINE_NUMBER = re.compile(r"\d{1,18}")


class LlvmLocator(Locator):
    """Only a dump of the whole module has the tables that give `!dbg` its meaning.

    Any other has its places in comments, if LLVM was asked for those.
    """

    REFERENCE = re.compile(r"!dbg !\d+.*")

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._fields: dict[str, dict[str, str]] = {}  # of the nodes that have been read

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(_PLACE_NODE.findall(self.text))

    def sieve(self, number: int | None = None) -> re.Pattern[str] | None:
        return self.REFERENCE if self._has_tables else CommentLocator("").sieve(number)

    def detached(self) -> dict[int, Stack]:
        return self.of_long_instructions(self.text)

    def of_long_instructions(self, code: str) -> dict[int, Stack]:
        """By the index of each of their lines, of which only the last has the `!dbg`."""
        stacks: dict[int, Stack] = {}
        first = position = 0
        for rest in _CONTINUATION.finditer(code):
            first, position = first + code.count("\n", position, rest.start()), rest.start()
            lines = rest[0].split("\n")
            stacks.update(dict.fromkeys(range(first, first + len(lines)), self.of(lines[-1])))
        return stacks

    @cached_property
    def _has_tables(self) -> bool:
        return " !DIFile(" in self.text

    def frames(self, line: str) -> Iterator[Location]:
        found = _PLACE.search(line)
        node, comment = found.groups("") if found else ("", "")
        if node not in self._nodes:
            yield from frames_in(comment)
        for _ in range(DEEPEST_STACK):
            number = self._field(node, "line")
            if not _LINE_NUMBER.fullmatch(number):
                break
            file = self._field(node, "file") or self._field(self._field(node, "scope"), "file")
            folder = _unquoted(self._field(file, "directory"))
            name = _unquoted(self._field(file, "filename"))
            yield Location(posixpath.join(folder, name), int(number))
            node = self._field(node, "inlinedAt")

    def _field(self, node: str, key: str) -> str:
        if node not in self._fields:
            self._fields[node] = dict(_FIELD.findall(self._nodes.get(node, "")))
        return self._fields[node].get(key, "")


def _unquoted(name: str) -> str:
    """`"caf\\C3\\A9"` is `café`, which is also how a banner spells it."""
    if not name.startswith('"'):
        return name
    return decode(_ESCAPE.sub(_escaped_byte, encode(name[1:-1])))


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape["code"], 16)]) if escape["code"] else b"\\"


def mentions(text: str, function: str) -> bool:
    """Whether some IR may refer to a function. A name that is escaped there is taken for found."""
    is_escaped = not (function.isascii() and function.isprintable()) or '"' in function
    return is_escaped or function in text


def _tidy(line: str) -> str:
    """Spell a label as its uses do, without the comment that lists its predecessors."""
    if " = va_arg " in line:  # its last operand is a type, and would pass for a value
        return line.replace(", %", ", type %")
    label = _LABEL.match(line)
    if label:
        return f"%{label['name'] or label['number']}:"
    demangled = _DEMANGLED_LABEL.match(line)
    return demangled[0] if demangled else line


def _defined_unseen(lines: Sequence[str]) -> list[str]:
    return _entry_block(lines) or numbered_outside(lines)


def _entry_block(lines: Sequence[str]) -> list[str]:
    """An unnamed entry block has no label. It takes the number after the last argument's."""
    # The header is the first line, or the second if a comment lists its attributes.
    for line, following in pairwise(lines[:3]):
        if line.startswith("define ") and following.startswith(" "):
            unnamed = [name for name in _TOKEN.findall(line) if name[1:].isdigit()]
            return [f"%{len(unnamed)}"]
    return []


LLVM = Dialect(
    name="llvm",
    title="LLVM IR",
    stage="LLVM",
    goes_by_function=True,
    start=verbose(_START),
    magic=(b"BC\xc0\xde", b"\xde\xc0\x17\x0b"),  # bitcode, bare and in Apple's wrapper
    elide=elide_ir,
    suffix=".ll",
    lexer="llvm",
    section=verbose(_SECTION),
    function_name=_unquoted,
    op=verbose(_OP),
    names=Names(
        token=_TOKEN,
        definition=verbose(_DEFINITION),
        header="define ",
        implicit=_defined_unseen,
        from_outside=re.compile(_BLOCK_ADDRESS),
    ),
    tidy=_tidy,
    metadata=re.compile(rf"(?P<string>{_STRING})|{_DEBUG_ATTACHMENT}|{PLACE_COMMENT}"),
    metadata_line=line_start(_DEBUG_LINE, re.VERBOSE),
    bookkeeping=(
        Bookkeeping("predecessors", re.compile(r"(?<=:) +; preds = .*")),
        Bookkeeping("TBAA", verbose(_TBAA)),
        Bookkeeping("header", re.compile(r"^(?:; ModuleID|source_filename) = .*")),
    ),
    attribute=re.compile(rf"{_STRING}|, (?P<name>align|![a-z][\w.]*) !?\d+"),
    blocks=blocks_of_ir,
    has_all_code_in_functions=True,
    heading=re.compile(rf"target (?:triple|datalayout) |%{IDENTIFIER} = type "),
    alias=ALIAS,
    # "!5 = !{i32 1}", or "attributes #0 = { nounwind }"
    alias_line=ALIAS_LINE,
    omits_definitions=True,
    out_of_view=out_of_view,
    is_fragment=is_loop,
    respell=respell,
    locator=LlvmLocator,
)
