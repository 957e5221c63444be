"""The compilers that irtui knows as commands. None is run to find out what it is."""

import mmap
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from irtui.recording.job import Options
from irtui.recording.tools import clang, llvm, mlir, rustc
from irtui.recording.tools.plan import Plan


class Tool(NamedTuple):
    name: str  # a pattern for the name of its file, without a version
    mark: bytes  # a pattern for something in that file, since anybody can choose a name
    plan: Callable[[Plan, Sequence[str], Options], None]
    limit_flags: Callable[[int], list[str]] = lambda limit: []  # to stop optimising early


_NATIVE = rb"\A(?!#!)"
_TOOLS = (
    Tool("opt", _NATIVE + rb".*?LLVM", llvm.plan_opt, llvm.limit_flags),
    Tool("llc", _NATIVE + rb".*?LLVM", llvm.plan_llc, llvm.limit_flags),
    Tool(r"(?:.*-)?clang(?:\+\+|-cl)?", _NATIVE + rb".*?clang", clang.plan, clang.limit_flags),
    Tool("rustc", _NATIVE + rb".*?rustc", rustc.plan, rustc.limit_flags),
    Tool(r".*[-_]opt|iree-compile", _NATIVE + rb".*?(?:libMLIR|libIREE|mlir-print-ir)", mlir.plan),
    # The entry points that pip writes.
    Tool("iree-(?:compile|opt)", rb"\nfrom iree\.compiler\.tools\.scripts\.", mlir.plan),
)


def recognise(program: str) -> Tool | None:
    found = shutil.which(program)
    named = _named_like(program)
    return next((tool for tool in named if found and _holds(found, tool.mark)), None)


def is_named_like_a_compiler(program: str) -> bool:
    return bool(_named_like(program))


def _named_like(program: str) -> list[Tool]:
    paths = Path(program), Path(shutil.which(program) or program).resolve()
    names = [re.sub(r"-\d+(?:\.\d+)*$", "", path.name) for path in paths]
    return [tool for name in names for tool in _TOOLS if re.fullmatch(tool.name, name)]


def _holds(path: str, mark: bytes) -> bool:
    with (
        suppress(OSError, ValueError),
        Path(path).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return re.compile(mark, re.S).search(content) is not None
    return False
