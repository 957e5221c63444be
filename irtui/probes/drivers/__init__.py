"""Small programs that run a compiler on one input, in the user's Python and under the probes."""

from __future__ import annotations

import json
import sys
from importlib import import_module

from .. import spool

_PACKAGES = {"llvmlite": "llvmlite", "jaxlib": "jaxlib", "tvm": "apache-tvm"}


class Refusal(Exception):
    """The input or the request is at fault. The message is for the user."""


def run() -> None:
    _, driver, request = sys.argv
    try:
        import_module(f".{driver}", __name__).main(**json.loads(request))
    except ModuleNotFoundError as error:
        package = _PACKAGES.get((error.name or "").partition(".")[0])
        if package is None:
            raise
        install = f"{sys.executable} -m pip install {package}"
        spool.emit("error", text=f"this needs {package}. Install it with: {install}")
    except Refusal as refusal:
        spool.emit("error", text=str(refusal))


def read_input(path: str) -> str | bytes:
    """Text, or the bytes of LLVM bitcode or MLIR bytecode."""
    with open(path, "rb") as file:
        data = file.read()
    return (
        data if b"\0" in data else data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    )


def suggest(name: str, known: list[str]) -> str:
    import difflib

    near = difflib.get_close_matches(name, known, 4, 0.5) or [k for k in known if name in k][:4]
    return f" Did you mean {' or '.join(near)}?" if near else ""
