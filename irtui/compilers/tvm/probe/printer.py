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
# The imports that TVMScript suggests above a function, and its remark on metadata below.
_BOILERPLATE = re.compile(
    r"\A(?:(?:# (?:from|import) .*|#\[version .*)?\n)+"
    r"|\n(?:# Metadata omitted|/\* For debugging purposes)[\s\S]*"
)
_ALWAYS_HASHED = 250_000  # elements
_UNPRINTED_CONSTANT = re.compile(r'meta(?:data)?\["?(?:ir|relax|relay)\.[\w.]*Const')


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
        self._constants: dict[int, _Constant] = {}
        self._count = 0

    def describe(self, module: Any) -> Functions:
        """The names of the module's functions, and the texts that differ from the last ones sent.

        Passes edit modules in place, so the identity of the module itself proves nothing.
        """
        names, texts = [], {}
        for variable, function in module.functions.items():
            name = str(variable.name_hint)
            names.append(name)
            old = self._printed.get(name)
            if old is None or not self._is_same(old.function, function):
                new = self._printed[name] = self._print(name, function, old)
                if old is None or new.text != old.text:
                    texts[name] = new.text
        if attributes := self._print_attributes(module):
            names.append("")
            if attributes != self._attributes:
                texts[""] = self._attributes = attributes
        if texts and self._constants:
            live = (c for printed in self._printed.values() for c in printed.constants)
            self._constants = {hash(constant.tensor): constant for constant in live}
        is_relay = any("relay" in type(self._printed[n].function).__module__ for n in names if n)
        return Functions(names, texts, "relay" if is_relay else "tvmscript")

    def _is_same(self, old: Any, new: Any) -> bool:
        def same(a: Any, b: Any) -> bool:
            # Unbound, since Type.same_as recurses for ever in some versions.
            return bool(self._tvm.runtime.Object.same_as(a, b) if hasattr(a, "same_as") else a is b)

        if same(old, new):
            return True
        return (
            type(old) is type(new)
            and hasattr(new, "body")
            and all(same(getattr(old, f, None), getattr(new, f, None)) for f in _FIELDS)
        )

    def _print(self, name: str, function: Any, old: _Printed | None) -> _Printed:
        is_relay = "relay" in type(function).__module__
        if is_relay:
            text = function.astext(show_meta_data=False)
        else:
            text = function.script(name=name if name.isidentifier() else None)
        text = _BOILERPLATE.sub("", text).rstrip("\n") + "\n"
        if is_relay:
            text = re.sub(r"\Afn ", lambda _: f"def @{name}", text)
        elif "def " not in text:  # an extern function is printed as a bare expression
            text = f"{name} = {text}"
        constants = []
        if _UNPRINTED_CONSTANT.search(text):
            constants = self._identify(
                self._tensors(function, is_relay), old.constants if old else []
            )
            text += "".join(f"# constant {c.label}: {c.kind}\n" for c in constants)
        return _Printed(function, text, constants)

    def _print_attributes(self, module: Any) -> str:
        tables = {"attrs": module.attrs, "global_infos": getattr(module, "global_infos", None)}
        return "".join(
            f"# module {table}: {key} = {_summary(value)}\n"
            for table, entries in tables.items()
            for key, value in sorted((str(k), v) for k, v in (entries.items() if entries else ()))
        )

    def _tensors(self, function: Any, is_relay: bool) -> list[Any]:
        tensors = []

        def visit(node: Any) -> None:
            if "Const" in type(node).__name__:
                value = getattr(node, "data", getattr(node, "value", None))
                if getattr(value, "shape", None):
                    tensors.append(value)

        (self._tvm.relay if is_relay else self._tvm.relax).analysis.post_order_visit(
            function, visit
        )
        return tensors

    def _identify(self, tensors: list[Any], earlier: list[_Constant]) -> list[_Constant]:
        """Know a tensor by identity. Hash a large one only if it may be a copy of another."""
        present = set(map(hash, tensors))
        replaced = [constant for constant in earlier if hash(constant.tensor) not in present]
        for tensor in tensors:
            if hash(tensor) not in self._constants:
                new = self._constants[hash(tensor)] = _Constant(tensor)
                twins = (c for c in replaced if c.kind == new.kind and c.digest() == new.digest())
                if math.prod(tensor.shape) <= _ALWAYS_HASHED:
                    new.label = new.digest().hex()[:12]
                elif twin := next(twins, None):
                    new.label = twin.label
                else:
                    self._count += 1
                    new.label = f"{self._count} (not hashed)"
        return [self._constants[hash(tensor)] for tensor in tensors]


def _summary(value: Any) -> str:
    """An attribute on one line. It may hold weights, which are never printed."""
    if hasattr(value, "numpy"):
        return f"{value.dtype}{list(value.shape)}"
    if hasattr(value, "items"):
        return "{" + ", ".join(sorted(f"{k}: {_summary(v)}" for k, v in value.items())) + "}"
    if type(value).__name__ in ("Array", "list", "tuple"):
        return "[" + ", ".join(map(_summary, value)) + "]"
    return re.sub(r"\(0x[0-9a-f]+\)", "", " ".join(str(value).split()))
