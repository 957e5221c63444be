"""Pieces a whole module together, where LLVM printed only a function."""

import re
from collections.abc import Container, Iterator

from irtui.compilers.llvm.reader.dumps import Dump, Form
from irtui.dialects.aliases import renumber
from irtui.dialects.llvm import ALIAS, IDENTIFIER, LLVM
from irtui.diff import Document
from irtui.diff.aliases import differs_only_in_numbering, partners_by_position
from irtui.model import NO_OPS, Row, Snapshot
from irtui.store import Capture

# ", !tbaa !5" or " #2". Strings match too, so that nothing inside them does.
_ATTACHMENT = re.compile(r'"[^"]*"|,? ![\w.]+ (?P<metadata>!\d+)| (?P<attributes>#\d+)')
# "@table = global ...", "declare i32 @puts(ptr)" or "define void @f() {"
_GLOBAL_LINE = re.compile(rf"^(?:(?:define|declare) [^@\n]*)?@(?P<name>{IDENTIFIER}).*", re.M)
_GLOBAL_USE = re.compile(rf"@({IDENTIFIER})")
_OWN_ATTRIBUTES = re.compile(r"^define .* (?P<alias>#\d+)", re.M)
_DEBUG_RECORD = re.compile(r"\n +#dbg_.*")


def module_before(capture: Capture, row: Row) -> str | None:
    """The last whole module, with its functions brought up to date. It may well not be exact."""
    before = capture.snapshot(row.before) if row.ir == "llvm" else None
    if before and _is_module(before):
        return before.text
    functions = _functions(before.text) if before else {}
    history = [r for r in capture.rows(unit=row.unit) if r.ir == "llvm" and r.status not in NO_OPS]
    for earlier in reversed([r for r in history if r.id < row.id]):
        after = capture.snapshot(earlier.after)
        if after and _is_module(after):
            later = (capture.snapshot(r.before) for r in history if r.id > row.id and not r.scope)
            return _completed(_update(after.text, functions), filter(None, later))
        if after:
            functions = _functions(after.text) | functions
    return None


def _completed(module: str, later_modules: Iterator[Snapshot]) -> str:
    """Add the globals and declarations that passes made, from the next whole module."""
    used = set(_GLOBAL_USE.findall(_ATTACHMENT.sub("", module)))
    undeclared = used.difference(_GLOBAL_LINE.findall(module))
    # opt declares intrinsics itself.
    missing = {name for name in undeclared if not name.startswith("llvm.")}
    if missing and (later := next(later_modules, None)):
        for line in _GLOBAL_LINE.finditer(later.text):
            if line["name"] in missing and not line[0].startswith("define"):
                missing.remove(line["name"])
                module += _without_attachments(line[0], keep=()) + "\n"
    return module


def _is_module(snapshot: Snapshot) -> bool:
    return snapshot.text.startswith(("; ModuleID", "source_filename", "target "))


def _functions(text: str) -> dict[str, str]:
    """Those that are defined, and not just declared."""
    return Dump(Form.MODULE, text).functions


def _update(module: str, functions: dict[str, str]) -> str:
    pieces = []
    for section in Document(module, LLVM).sections:
        newer = functions.get(section.name.strip('"'))
        pieces.append(_in_terms_of(section.text, newer) + "\n" if newer else section.text)
    return "".join(pieces)


def _in_terms_of(in_module: str, function: str) -> str:
    """Renumber a function's `!N` and `#N` as the module has them, and drop those that it lacks."""
    if differs_only_in_numbering(in_module.rstrip("\n"), function.rstrip("\n"), ALIAS):
        return in_module.rstrip("\n") + "\n"
    numbers = partners_by_position(in_module, function, ALIAS)
    own, modules = _OWN_ATTRIBUTES.search(function), _OWN_ATTRIBUTES.search(in_module)
    if own and modules:
        numbers.setdefault(own["alias"], modules["alias"])
    function = _without_attachments(_DEBUG_RECORD.sub("", function), keep=numbers)
    return renumber(function, ALIAS, numbers)


def _without_attachments(text: str, keep: Container[str]) -> str:
    def kept(found: re.Match[str]) -> str:
        alias = found["metadata"] or found["attributes"]
        is_string = alias is None
        return found[0] if is_string or alias in keep else ""

    return _ATTACHMENT.sub(kept, text)
