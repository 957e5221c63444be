"""Times from a compile that dumped nothing."""

import re

from irtui.compilers.plan import PassTime

_SECONDS_IN = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
# HLO pass: algsimp time: 1.2 ms (1200 us) (cumulative: ...)
_PASS = re.compile(r"HLO pass: (?P<name>.+?) time: (?P<number>[\d.]+) (?P<unit>us|ms|s|min|h)\b")
# The replay's own lines.
_STAGE = re.compile(r"irtui stage: (?P<seconds>\S+) (?P<name>.+)")


def read_passes(log: str) -> list[PassTime]:
    """From the log that TF_CPP_VMODULE=hlo_pass_pipeline=1 turns on."""
    return [
        PassTime(run["name"].replace(" ", "_"), float(run["number"]) * _SECONDS_IN[run["unit"]])
        for run in _PASS.finditer(log)
    ]


def read_stages(log: str) -> list[PassTime]:
    return [PassTime(stage["name"], float(stage["seconds"])) for stage in _STAGE.finditer(log)]
