"""What differs between two runs of one program: where its file was, and addresses in memory."""

import re

_HEX_ADDRESS = r"0x[0-9a-f]{8,}"
_DECIMAL_ADDRESS = r"\d{12,}"
# What comes before each incidental, and the incidental itself.
_PARTS = (
    (r"^; ModuleID = |^source_filename = ", r".*"),
    (r'file "', r'[^"]*(?=", line)'),  # <code object f, file "a.py", line 3>
    (r' at |[_(]|!\{!"', _HEX_ADDRESS),  # <function f at 0x7f3a5c>, gufunc_0x7f3a5c
    (r"numba\.dynamic\.globals\.", r"[0-9a-f]+"),
    (r"inttoptr \(i64 |[a-z]\.", _DECIMAL_ADDRESS),  # @.const.pickledata.139872341
    (r'_config ?= ?"', _DECIMAL_ADDRESS),  # the address of a Python callback
)
_INCIDENTAL = re.compile("|".join(f"({before}){what}" for before, what in _PARTS), re.M)


def without_incidentals(text: str) -> str:
    return _INCIDENTAL.sub(_what_comes_before, text)


def _what_comes_before(found: re.Match[str]) -> str:
    """Each alternative has one group, so the last group that matched is the only one."""
    assert found.lastindex
    return found[found.lastindex]
