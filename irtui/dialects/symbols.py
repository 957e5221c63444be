"""Names as a person would say them. The capture keeps the compiler's own spelling."""

import re
from functools import lru_cache

_SYMBOL = re.compile(r"\b_[RZ][\w$.]{3,2000}")
_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)|\[abi:[^\]]*\]")
_RUST_ESCAPES = {"$LT$": "<", "$GT$": ">", "$u20$": " ", "$u7b$": "{", "$u7d$": "}", "..": "::"}
# Each back-reference can double a demangled name, so a symbol with more than this stays mangled.
_MOST_REFERENCES = 36


@lru_cache(maxsize=4096)
def symbol_name(name: str) -> str:
    """A function or a unit, with its symbols demangled and stripped of their types."""
    name = re.sub(r"^a_inference_(\w+?)_\d+_+Xla.*", r"\1", name)  # TensorFlow's modules
    return _SYMBOL.sub(_demangle, name)


def _demangle(symbol: re.Match[str]) -> str:
    if len(re.findall(r"[SBT][0-9A-Za-z]{0,2}_", symbol[0])) > _MOST_REFERENCES:
        return symbol[0]
    from pydemumble import demangle  # not at the top: most captures have no mangled name

    name = re.sub(r"::h[0-9a-f]{16}\b", "", demangle(symbol[0]) or symbol[0])
    for escape, text in _RUST_ESCAPES.items():
        name = name.replace(escape, text)
    name = re.sub(r"^_?<(.*?)(?: as .*)?>(?=::)", r"\1", name)  # Rust's <Type as Trait>::method
    for _ in range(16):
        name = _BRACKETS.sub("", name) or name
    name = re.sub(r"^(?:\S+ )+(?=\S+::|\w+$)|( const| &+)+$", "", name.strip())  # the return type
    return name.removeprefix("__main__::")
