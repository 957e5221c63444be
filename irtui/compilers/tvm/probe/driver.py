"""TVM's default pipeline, or some of its passes, on one TVMScript module."""

from __future__ import annotations

import re
import runpy
from importlib import import_module
from typing import Any

from ....probing import spool
from ....probing.driving import Refusal, read_input, suggest

_NAMESPACES = (
    "tirx.transform",
    "s_tir.transform",
    "tir.transform",
    "relax.transform",
    "relax.backend",
)


def main(path: str, name: str, passes: str) -> None:
    import tvm

    chosen = [] if passes == "default" else [_make_pass(word.strip()) for word in passes.split(",")]
    module = _load(tvm, path, name)
    if not chosen:
        (getattr(tvm, "compile", None) or tvm.build)(module, target="llvm")
    with tvm.target.Target("llvm", host="llvm"):
        for chosen_pass in chosen:
            module = chosen_pass(module)


def _load(tvm: Any, path: str, name: str) -> Any:
    source = str(read_input(path))
    try:
        if re.search(r"^(from|import) ", source, re.M):
            found = list(runpy.run_path(path).values())
        else:  # as TVM prints it, with its imports in comments
            found = [import_module("tvm.script").from_source(source)]
    except Exception as error:
        raise Refusal(f"TVM cannot read {name}: {spool.describe(error)[-400:]}") from None
    modules = [value for value in found if isinstance(value, tvm.IRModule)]
    modules = modules or [
        tvm.IRModule.from_expr(v) for v in found if isinstance(v, tvm.ir.BaseFunc)
    ]
    if not modules:
        raise Refusal(f"{name} defines no IRModule. Without --passes it would run as a script.")
    return modules[-1]


def _make_pass(name: str) -> Any:
    prefix, _, last = name.rpartition(".")
    known: dict[str, Any] = {}
    for namespace in sorted(_NAMESPACES, key=lambda space: not space.startswith(prefix or "relax")):
        try:
            members = vars(import_module(f"tvm.{namespace}"))
        except ImportError:
            continue
        known = {**{key: value for key, value in members.items() if key[0].isupper()}, **known}
    if last not in known:
        raise Refusal(f"TVM has no pass {name}.{suggest(last, list(known))}")
    try:
        return known[last]()
    except TypeError:
        raise Refusal(f"{name} takes arguments, so only a script can run it.") from None
