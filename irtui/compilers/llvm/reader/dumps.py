"""The text under an LLVM banner: which part is IR, and of what."""

import re
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

from irtui.dialects.llvm import IDENTIFIER, LLVM
from irtui.diff import Document
from irtui.model import Snapshot

_SCOPE_LINE = re.compile(r"\n*(?: ?\((?:function|loop|scc): .*\)\n+)?")
_TOP_LEVEL = (
    r"[;}\n]|[@%!$^][^ \n]* = |[@%$]\".*\" = |define |declare |attributes #|target |module asm "
    r"|source_filename = |uselistorder"
)
_LABEL = rf"{IDENTIFIER}:(?: *;|\n)"
_FOREIGN_LINE = re.compile(rf"\n(?!  |{_TOP_LEVEL}|{_LABEL}|\Z)")
_IS_TOP_LEVEL = re.compile(_TOP_LEVEL).match
_IS_IN_FUNCTION = re.compile(rf"  +[%a-z#\]]|[;}}\n]|{_LABEL}").match
_IS_CARET_LINE = re.compile(r"[ ~]*\^[ ~]*\n").match
_MACHINE_START = "# Machine code for function "
_MACHINE_END = re.compile(r"\n# End machine code for function .*\.\n")
_FUNCTION_START = re.compile(r"(?:;(?! ModuleID).*\n)*(?:define|declare) ")
_LOOP_START = re.compile(rf"; (?:Preheader|Loop|<label>):|{_LABEL}")
# The last line of a block. That of a switch is "]", and that of an invoke starts with "to".
_TERMINATOR = re.compile(r" +(?:\w*br|\w*ret|unreachable|resume|\]|to|\S+ = catchswitch)\s")
_ALIAS_USE = re.compile(r"[ {(]([!#]\d+)\b")


class Form(Enum):
    MODULE = auto()
    FUNCTIONS = auto()
    LOOP = auto()  # some blocks of a function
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
            return {text[len(_MACHINE_START) : text.index("\n")].rpartition(": ")[0]: text}
        return {
            name.strip('"'): body
            for name, body in self.document.functions.items()
            if self.form is Form.FUNCTIONS or "\n}\n" in body
        }

    @property
    def function(self) -> str:
        """The name of the first function."""
        return next(iter(self.functions), "")

    @cached_property
    def outside_functions(self) -> str:
        """A module's globals, declarations, attributes and metadata."""
        sections = self.document.sections
        return "".join(
            text for name, _, _, text in sections if name.strip('"') not in self.functions
        )

    @property
    def module_name(self) -> str | None:
        found = re.match(r"; ModuleID = '(.*)'", self.snapshot.text)
        return found[1] if found else None

    def lacks_its_exit(self) -> bool:
        """Whether a loop stops short of a whole exit block. It has no closing line to tell by."""
        exits = self.snapshot.text.partition("\n; Exit blocks\n")[2]
        return not _TERMINATOR.match(exits.rstrip("\n").rpartition("\n")[2] + "\n")

    def lacks_its_tables(self) -> bool:
        """Whether a module uses a `!N` or `#N` that it does not define: a sign that it was cut."""
        text = self.snapshot.text
        defined = set(re.findall(r"\n(?:attributes )?([!#]\d+) = ", text))
        return self.form is Form.MODULE and not defined.issuperset(
            _ALIAS_USE.findall(re.sub(r'"[^"]*"', "", text))
        )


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
    if is_one_function and _FUNCTION_START.match(text):
        stop = text.find("\n}\n") + 3
    else:
        stop = text.find("\n; ModuleID = ") + 1
    if 2 < stop < len(text):
        dump, other = split_body(text[:stop])
        return dump, other + text[stop:]

    other = ""
    if _FOREIGN_LINE.search(text) or not _IS_TOP_LEVEL(text):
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
    found = re.search(r"\*\*\* IR Dump At Start \*\*\*\n(.*?\n)\*\*\* IR ", log, re.S)
    dump = split_body(found[1])[0] if found else None
    return dump.snapshot if dump else None


def _is_unfinished(text: str) -> bool:
    if text.endswith("\n}\n"):
        return False
    tail = "\n" + text[text.rfind("\n}\n") + 1 :]
    last_line = tail[tail.rfind("\n", 0, -1) :]
    return "\ndefine " in tail or last_line.startswith(("\n\n", "\n; Function Attrs:"))


def _separate(text: str) -> tuple[str, str]:
    """Sort lines into IR and other output. Most often, all the other output is at the end."""
    first_foreign = _FOREIGN_LINE.search("\n" + text)
    clean = text.rfind("\n}\n", 0, first_foreign.start() if first_foreign else 0)
    start = clean + 3 if clean >= 0 else 0
    ir = [text[:start]]
    other: list[str] = []
    in_function = bool(_LOOP_START.match(text))
    for line, next_line in pairwise([*re.findall(r".*\n|.+", text[start:]), ""]):
        if _IS_CARET_LINE(next_line):  # old clangs quote the source bare, where it can pass for IR
            is_ir = False
        elif in_function:
            is_ir = bool(_IS_IN_FUNCTION(line))
            in_function = line != "}\n"
        else:
            is_ir = bool(_IS_TOP_LEVEL(line)) and line != "}\n"
            in_function = line.startswith("define ")
        (ir if is_ir else other).append(line)
    return "".join(ir), "".join(other)
