"""The text under an LLVM banner: which part is IR, and of what."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

from irtui.dialects.llvm import DEMANGLED_LABEL, IDENTIFIER, LLVM
from irtui.dialects.llvm_loops import HEADINGS
from irtui.diff import Document
from irtui.model import Snapshot

# " (function: main)", which -print-module-scope puts above the module
_SCOPE_LINE = re.compile(r"\n*(?: ?\((?:function|loop|scc): .*\)\n+)?")
# How a line of IR can start, outside a function.
_TOP_LEVEL = "|".join(
    [
        r"[;}\n]",  # a comment, the end of a function, or a blank line
        r"[@%!$^][^ \n]* = ",  # a global, a type, metadata, a comdat or a summary
        r'%".*" = |[@$]\S.* = ',  # one whose name is quoted, or has been demangled
        r"\S.* = comdat \w+\n",  # c++filt drops its $
        r"define |declare |attributes #|target |module asm |source_filename = |uselistorder",
    ]
)
_LABEL = rf"(?:{IDENTIFIER}:(?: *;|\n)|{DEMANGLED_LABEL})"  # "for.body:    ; preds = %entry"
_INSTRUCTION = r"  +[%a-z#\]]"
_NO_RESULT = r"(?:br|ret|store|switch|fence|(?:\w*tail )?call|invoke) |unreachable|  #dbg_"
_FOREIGN_LINE = re.compile(rf"\n(?!  |{_TOP_LEVEL}|{_LABEL}|\Z)")
_TOP_LEVEL_LINE = re.compile(_TOP_LEVEL)
_FUNCTION_LINE = re.compile(rf"{_INSTRUCTION}|[;}}\n]|{_LABEL}")
_CARET_LINE = re.compile(r"[ ~]*\^[ ~]*\n")
_LINE = re.compile(r".*\n|.+")
_FUNCTION_END = "\n}\n"
_MODULE_ID = re.compile(r"; ModuleID = '(?P<name>.*)'")
_START_DUMP = re.compile(r"\*\*\* IR Dump At Start \*\*\*\n(?P<body>.*?\n)\*\*\* IR ", re.S)
_MACHINE_START = "# Machine code for function "
_MACHINE_END = re.compile(r"\n# End machine code for function .*\.\n")
_FUNCTION_START = re.compile(r"(?:;(?! ModuleID).*\n)*(?:define|declare) ")
# A region may start with its function's first block, which has no label unless it is named.
_LOOP_START = re.compile(rf"; (?:Preheader|Loop|<label>):|{_LABEL}|  (?:%\S+ = |{_NO_RESULT})")
# The last line of a block. That of a switch is "]", and that of an invoke starts with "to".
_TERMINATOR = re.compile(r" +(?:\w*br|\w*ret|unreachable|resume|\]|to|\S+ = catchswitch)\s")
_ALIAS_USE = re.compile(r"[ {(]([!#]\d+)\b")
_STRING = re.compile(r'"[^"]*"')
_LOOP_HEADINGS = tuple(f"{heading}\n" for heading in HEADINGS)


class Form(Enum):
    MODULE = auto()
    FUNCTIONS = auto()
    LOOP = auto()  # some blocks of a function: a loop, or a region
    MACHINE = auto()


class Dump:
    def __init__(self, form: Form, text: str) -> None:
        self.form = form
        self.snapshot = Snapshot("mir" if form is Form.MACHINE else "llvm", text)

    @cached_property
    def document(self) -> Document:
        return Document(self.snapshot.text, LLVM)

    @cached_property
    def functions(self) -> dict[str, str]:
        """The text of each function, by name. In a module, only those that it defines."""
        text = self.snapshot.text
        if self.form is Form.MACHINE:
            name_and_properties = text[len(_MACHINE_START) : text.index("\n")]
            return {name_and_properties.rpartition(": ")[0]: text}
        return {
            name: body
            for name, body in self.document.functions.items()
            if self.form is Form.FUNCTIONS or _FUNCTION_END in body
        }

    @property
    def namesakes(self) -> set[str]:
        """The names that more than one function has."""
        seen = Counter(section.name for section in self.document.sections if section.name)
        return {name for name, count in seen.items() if count > 1}

    @property
    def function(self) -> str:
        """The name of the first function."""
        return next(iter(self.functions), "")

    @cached_property
    def outside_functions(self) -> str:
        """A module's globals, declarations, attributes and metadata."""
        sections = self.document.sections
        return "".join(text for name, _, _, text in sections if name not in self.functions)

    @cached_property
    def tables(self) -> str:
        """A module's attributes and metadata."""
        return "".join(section.text for section in self.document.sections if section.is_trailer)

    @property
    def module_name(self) -> str | None:
        found = _MODULE_ID.match(self.snapshot.text)
        return found["name"] if found else None

    @property
    def is_region(self) -> bool:
        """Unlike loops, several regions can start with one block."""
        return not any(heading in self.snapshot.text for heading in _LOOP_HEADINGS)

    @property
    def loop_header(self) -> str:
        """The label of a loop's first block, which tells it from its function's other loops."""
        first_line = self.snapshot.text.rpartition("; Loop:\n")[2].partition("\n")[0]
        return first_line.partition(" ; preds")[0]

    def loop_blocks(self) -> Iterator[str]:
        """Each block of a loop, as a dump of its whole function would show it."""
        for piece in self.snapshot.text.split("\n\n"):
            block = piece.strip("\n")
            for heading in _LOOP_HEADINGS:
                block = block.removeprefix(heading)
            yield block + "\n"

    def lacks_its_exit(self) -> bool:
        """Whether a loop stops short of a whole exit block. It has no closing line to tell by."""
        exits = self.snapshot.text.partition("\n; Exit blocks\n")[2]
        blocks = self.snapshot.text if self.is_region else exits
        last_line = blocks.rstrip("\n").rpartition("\n")[2]
        return not _TERMINATOR.match(last_line + "\n")

    def lacks_its_tables(self) -> bool:
        """Whether a module uses a `!N` or `#N` that it does not define: a sign that it was cut."""
        if self.form is not Form.MODULE:
            return False
        used = _ALIAS_USE.findall(_STRING.sub("", self.snapshot.text))
        return not self.document.aliases.keys() >= set(used)


def split_body(body: str, is_one_function: bool = False) -> tuple[Dump | None, str]:
    """The dump, if there is a whole one, and the other output that was mixed in with it."""
    scope_line = _SCOPE_LINE.match(body)
    text = body[scope_line.end() :] if scope_line else body
    if not text:
        return None, ""
    if text.startswith(_MACHINE_START):
        end = _MACHINE_END.search(text)
        if not end:
            return None, ""
        return Dump(Form.MACHINE, text[: end.end()]), text[end.end() :].lstrip("\n")

    # The user's own `print` pass writes more IR straight after the dump.
    stop = _end_of_first_dump(text, is_one_function)
    if stop < len(text):
        dump, other = split_body(text[:stop])
        return dump, other + text[stop:]

    other = ""
    if _FOREIGN_LINE.search(text) or not _TOP_LEVEL_LINE.match(text):
        text, other = _separate(text)
    if not text.endswith("\n"):
        return None, other
    text = text.strip("\n") + "\n"
    if _LOOP_START.match(text):
        return Dump(Form.LOOP, text), other
    if _is_unfinished(text):
        return None, other
    return Dump(Form.FUNCTIONS if _FUNCTION_START.match(text) else Form.MODULE, text), other


def first_module(log: str) -> Snapshot | None:
    """The input of the pipeline in a -print-changed log."""
    found = _START_DUMP.search(log)
    dump = split_body(found["body"])[0] if found else None
    return dump.snapshot if dump else None


def _end_of_first_dump(text: str, is_one_function: bool) -> int:
    if is_one_function and _FUNCTION_START.match(text):
        end = text.find(_FUNCTION_END)
        return end + len(_FUNCTION_END) if end >= 0 else len(text)
    next_module = text.find("\n; ModuleID = ")
    has_dump_above = next_module > 1
    return next_module + 1 if has_dump_above else len(text)


def _is_unfinished(text: str) -> bool:
    """Whether it stops inside a function, or just above one."""
    if text.endswith(_FUNCTION_END):
        return False
    tail = "\n" + text[text.rfind(_FUNCTION_END) + 1 :]
    last_line = tail[tail.rfind("\n", 0, -1) :]
    return "\ndefine " in tail or last_line.startswith(("\n\n", "\n; Function Attrs:"))


def _separate(text: str) -> tuple[str, str]:
    """Sort lines into IR and other output. Most often, all the other output is at the end."""
    first_foreign = _FOREIGN_LINE.search("\n" + text)
    # The functions that end above it need not be read line by line.
    last_end = text.rfind(_FUNCTION_END, 0, first_foreign.start() if first_foreign else 0)
    start = last_end + len(_FUNCTION_END) if last_end >= 0 else 0
    ir = [text[:start]]
    other: list[str] = []
    in_function = bool(_LOOP_START.match(text))
    for line, next_line in pairwise([*_LINE.findall(text, start), ""]):
        if _CARET_LINE.match(
            next_line
        ):  # old clangs quote the source bare, where it can pass for IR
            is_ir = False
        elif in_function:
            is_ir = bool(_FUNCTION_LINE.match(line))
            in_function = line != "}\n"
        else:
            is_ir = bool(_TOP_LEVEL_LINE.match(line)) and line != "}\n"
            in_function = line.startswith("define ")
        if is_ir:
            ir.append(line)
        else:
            other.append(line)
    return "".join(ir), "".join(other)
