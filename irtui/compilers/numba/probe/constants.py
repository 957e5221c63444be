"""Numba's IR as text, without the large values that it froze from globals and closures."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

from ....probing.elision import MOST_BYTES, MOST_ELEMENTS, elided

_HOLD_A_VALUE = ("Const", "Global", "FreeVar")
# Labels by the id of their value, which is held so that the id is not reused.
_labels: dict[int, tuple[Any, str | None]] = {}
_labelled: Any = None  # the function whose values those are


def dump(function_ir: Any) -> str:
    global _labelled
    if _labelled is not function_ir.func_id:  # the script may have changed an array since
        _labelled = function_ir.func_id
        _labels.clear()
    file = io.StringIO()
    function_ir.dump(file=file)
    text = file.getvalue()
    for holder in _holders(function_ir):
        value = holder.value
        if id(value) not in _labels:
            _labels[id(value)] = value, _label(value)
        if label := _labels[id(value)][1]:
            printed = str(holder)
            start = printed.removesuffix(f"{value!s})")
            text = text.replace(printed, f"{start}{label})")
    return text


def _holders(function_ir: Any) -> Iterator[Any]:
    for block in function_ir.blocks.values():
        for statement in block.body:
            holder = getattr(statement, "value", None)
            if type(holder).__name__ in _HOLD_A_VALUE:
                yield holder


def _label(value: Any) -> str | None:
    if isinstance(value, (str, bytes)):
        data = _content(value)
        return elided(f"{len(data)} bytes", data) if len(data) > MOST_BYTES else None
    if _is_array(value):
        is_large = value.size > MOST_ELEMENTS or value.size * value.itemsize > 16 * MOST_ELEMENTS
        return elided(f"{value.dtype}{list(value.shape)}", _content(value)) if is_large else None
    if isinstance(value, (tuple, list)) and (len(value) > MOST_ELEMENTS or any(map(_label, value))):
        return elided(f"{len(value)} items", _content(value))
    return None


def _content(value: Any) -> bytes:
    if isinstance(value, (tuple, list)):
        return b",".join(map(_content, value))
    if _is_array(value):
        data: bytes = value.tobytes()
        return data
    return value if isinstance(value, bytes) else str(value).encode(errors="surrogatepass")


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "__array_interface__")
