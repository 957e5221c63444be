"""How a Python process is started with the probes in it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from irtui import probes
from irtui.probes.spool import VARIABLE
from irtui.recording.job import Options


def probe_settings(folder: Path, options: Options) -> dict[str, Any]:
    names = ("only", "deep", "time", "llvm_limit", "xla_disabled", "xla_level", "tvm_skipped")
    return {"folder": str(folder), "reader": os.getpid(), **{n: getattr(options, n) for n in names}}


def probe_environment(settings: Mapping[str, Any]) -> dict[str, str]:
    """An environment in which every Python process loads the probes."""
    site = str(Path(probes.__file__).with_name("site"))
    path = os.pathsep.join(filter(None, [site, os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path, VARIABLE: json.dumps(settings)}


def driver_command(driver: str, request: Mapping[str, object], python: str) -> list[str]:
    """Run one of the probes' own programs, with the current folder kept off its import path."""
    start = "import sys; sys.path[:] = filter(None, sys.path); "
    start += "from _irtui_probes.drivers import run; run()"
    return [python, "-c", start, driver, json.dumps(request)]
