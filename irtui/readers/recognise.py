"""Tells what a file holds from how it starts. Its name plays no part, and it is never run."""

import re

from irtui.readers import pass_log
from irtui.readers.tvm import log as tvm_log

BANNER = re.compile(f"{pass_log.MARKER.pattern}|{tvm_log.MARKER.pattern}")
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_MLIR_BYTECODE = b"ML\xefR"
_COMMENTS = re.compile(r"(?:[ \t]*(?:(?:;|//|#(?:!| |$)).*)?\r?\n)*+", re.M)
_STARTS = {
    "hlo": r"HloModule ",
    "llvm": r"source_filename = |target (?:triple|datalayout)|(?:define|declare) "
    r"|[%@$][^ ]+ = (?!\w+\.)",
    "mlir": r"[#!][\w.]+ = |module[ {]"
    r'|"?[a-z_]\w*\.\w+"?(?: +(?:\w+ )*@|\(\)| +(?:attributes )?\{)',
    "tvmscript": r'(?:"""[^"]*"""\s+)?'
    r"(?:(?:from|import) .*\s+)*@(?:I|T|R|tvm\.script)\.(?:ir_module|prim_func|function)",
}


def ir_of(head: bytes) -> str | None:
    """The IR of a file that holds one module, or None for anything else, such as a log."""
    if head.startswith(_BITCODE):
        return "llvm"
    if head.startswith(_MLIR_BYTECODE):
        return "mlir"
    text = head.decode("utf-8-sig", errors="replace")
    if BANNER.search(text):
        return None
    comments = _COMMENTS.match(text)
    start = text[comments.end() if comments else 0 :].lstrip()
    return next((ir for ir, pattern in _STARTS.items() if re.match(pattern, start)), None)
