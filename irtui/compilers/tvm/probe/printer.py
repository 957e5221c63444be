"""Prints an IRModule one function at a time, and only the functions that may have changed."""

from __future__ import annotations

import hashlib
import math
import re
from types import ModuleType
from typing import Any, NamedTuple

from .events import Functions

# A pass often rebuilds a function from the same parts. If these are the same objects, so is it.
_FIELDS = (
    "params",
    "body",
    "attrs",
    "ret_type",
    "ret_ty",
    "ret_struct_info",
    "is_pure",
    "buffer_map",
)
# What the printers write around a function: "# from tvm.script import relax as R" or
# '#[version = "0.0.5"]' above it, and a remark on the metadata that they left out below it.
_PREAMBLE = r"\A(?:(?:# (?:from|import) .*|#\[version .*)?\n)+"
_CLOSING_REMARK = r"\n(?:# Metadata omitted|/\* For debugging purposes)[\s\S]*"
_BOILERPLATE = re.compile(f"{_PREAMBLE}|{_CLOSING_REMARK}")
# A tensor of up to this many elements is cheap enough to hash whenever it is new.
_ALWAYS_HASHED = 250_000
# metadata["relax.expr.Constant"][0], or in Relay meta[relay.Constant][0]
_UNPRINTED_CONSTANT = re.compile(r'meta(?:data)?\["?(?:ir|relax|relay)\.[\w.]*Const')
# VDevice(0x55d0c8a4), which differs from run to run
_ADDRESS = re.compile(r"\(0x[0-9a-f]+\)")


class _Printed(NamedTuple):
    function: Any  # held, so that TVM must copy it before writing to it
    text: str
    constants: list[_Constant]


class _Constant:
    """A tensor whose value is not printed. Its label tells it from those with other values."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor
        self.label = ""
        self.kind = f"{tensor.dtype}{list(tensor.shape)}"
        self._digest: bytes | None = None

    def digest(self) -> bytes:
        if self._digest is None:
            self._digest = hashlib.sha256(self.tensor.numpy().tobytes()).digest()
        return self._digest


class Printer:
    def __init__(self, tvm: ModuleType) -> None:
        self._tvm = tvm
        self._printed: dict[str, _Printed] = {}
        self._attributes = ""
        self._constants: dict[int, _Constant] = {}  # by the tensor's hash, which is its address
        self._unhashed_count = 0

    def describe(self, module: Any) -> Functions:
        """The names of the module's functions, and the texts that differ from the last ones sent.

        Passes edit modules in place, so the identity of the module itself proves nothing.
        """
        names, texts = [], {}
        for variable, function in module.functions.items():
            name = str(variable.name_hint)
            names.append(name)
            old = self._printed.get(name)
            if old is None or not self._is_same_function(old.function, function):
                new = self._printed[name] = self._print(name, function, old)
                if old is None or new.text != old.text:
                    texts[name] = new.text
        if attributes := _attributes_of(module):
            names.append("")
            if attributes != self._attributes:
                texts[""] = self._attributes = attributes
        if texts and self._constants:  # let go of the tensors that no function holds any more
            live = (c for printed in self._printed.values() for c in printed.constants)
            self._constants = {hash(constant.tensor): constant for constant in live}
        is_relay = any(_is_relay(self._printed[name].function) for name in names if name)
        return Functions(names, texts, "relay" if is_relay else "tvmscript")

    def _is_same_function(self, old: Any, new: Any) -> bool:
        if self._is_same_object(old, new):
            return True
        if type(old) is not type(new) or not hasattr(new, "body"):
            return False
        return all(
            self._is_same_object(getattr(old, field, None), getattr(new, field, None))
            for field in _FIELDS
        )

    def _is_same_object(self, a: Any, b: Any) -> bool:
        if not hasattr(a, "same_as"):  # None, or a plain Python value
            return a is b
        # Not `a.same_as(b)`, since Type.same_as recurses for ever in some versions.
        return bool(self._tvm.runtime.Object.same_as(a, b))

    def _print(self, name: str, function: Any, old: _Printed | None) -> _Printed:
        text = _text_of(name, function)
        constants = []
        if _UNPRINTED_CONSTANT.search(text):
            constants = self._identify(self._tensors(function), old.constants if old else [])
            text += "".join(f"# constant {c.label}: {c.kind}\n" for c in constants)
        return _Printed(function, text, constants)

    def _tensors(self, function: Any) -> list[Any]:
        tensors = []

        def visit(node: Any) -> None:
            if "Const" in type(node).__name__:
                value = getattr(node, "data", getattr(node, "value", None))
                if getattr(value, "shape", None):
                    tensors.append(value)

        language = self._tvm.relay if _is_relay(function) else self._tvm.relax
        language.analysis.post_order_visit(function, visit)
        return tensors

    def _identify(self, tensors: list[Any], earlier: list[_Constant]) -> list[_Constant]:
        """A tensor that was seen before keeps its label. `earlier` are the function's last ones."""
        present = set(map(hash, tensors))
        replaced = [constant for constant in earlier if hash(constant.tensor) not in present]
        for tensor in tensors:
            if hash(tensor) not in self._constants:
                new = self._constants[hash(tensor)] = _Constant(tensor)
                new.label = self._label(new, replaced)
        return [self._constants[hash(tensor)] for tensor in tensors]

    def _label(self, new: _Constant, replaced: list[_Constant]) -> str:
        """A large tensor is hashed only if it may be a copy of one that has just been replaced."""
        if math.prod(new.tensor.shape) <= _ALWAYS_HASHED:
            return new.digest().hex()[:12]
        for old in replaced:
            if old.kind == new.kind and old.digest() == new.digest():
                return old.label
        self._unhashed_count += 1
        return f"{self._unhashed_count} (not hashed)"


def _is_relay(function: Any) -> bool:
    return "relay" in type(function).__module__


def _text_of(name: str, function: Any) -> str:
    """A function by itself, under the name that its module gives it."""
    if _is_relay(function):
        text = _without_boilerplate(function.astext(show_meta_data=False))
        return f"def @{name}{text.removeprefix('fn ')}" if text.startswith("fn ") else text
    text = _without_boilerplate(function.script(name=name if name.isidentifier() else None))
    is_extern = "def " not in text  # then it is printed as a bare expression
    return f"{name} = {text}" if is_extern else text


def _without_boilerplate(text: str) -> str:
    return _BOILERPLATE.sub("", text).rstrip("\n") + "\n"


def _attributes_of(module: Any) -> str:
    tables = {"attrs": module.attrs, "global_infos": getattr(module, "global_infos", None)}
    lines = []
    for table, entries in tables.items():
        if entries:
            by_key = {str(key): value for key, value in entries.items()}
            for key in sorted(by_key):
                lines.append(f"# module {table}: {key} = {_summary(by_key[key])}\n")
    return "".join(lines)


def _summary(value: Any) -> str:
    """An attribute on one line. It may hold weights, which are never printed."""
    if hasattr(value, "numpy"):
        return f"{value.dtype}{list(value.shape)}"
    if hasattr(value, "items"):
        return "{" + ", ".join(sorted(f"{k}: {_summary(v)}" for k, v in value.items())) + "}"
    if type(value).__name__ in ("Array", "list", "tuple"):
        return "[" + ", ".join(map(_summary, value)) + "]"
    return _ADDRESS.sub("", " ".join(str(value).split()))
