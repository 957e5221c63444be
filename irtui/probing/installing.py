"""Installs each compiler's probe as soon as the script imports that compiler."""

from __future__ import annotations

import os
import sys
from functools import partial
from importlib import import_module
from types import ModuleType

from . import spool
from .events import Imported
from .imports import after_import

PACKAGE = __name__.partition(".")[0]  # "irtui", or "_irtui" in a script's process

_installed: set[str] = set()


def install() -> None:
    for compiler, library, trigger, probe in spool.settings.get("probes", ()):
        after_import(trigger, partial(_install_one, compiler, library, probe))


def _install_one(compiler: str, library: str, probe: str, module: ModuleType) -> None:
    with spool.guard(f"nothing that {library} compiled was recorded"):
        version = getattr(sys.modules[module.__name__.partition(".")[0]], "__version__", None)
        folder = None
        with spool.ignoring_failure():  # it may have been deleted
            folder = os.getcwd()
        spool.emit(Imported(compiler, library, version and str(version), sys.executable, folder))
        if probe not in _installed:
            _installed.add(probe)
            import_module(f"{PACKAGE}.{probe}").install(module)
