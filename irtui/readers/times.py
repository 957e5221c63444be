"""Times from runs that printed no IR: LLVM's traces and reports, MLIR's reports, XLA's log."""

import json
import re
from collections.abc import Iterator

_UNITS = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
# The last pair of columns is wall time.
_REPORT_ROW = r"^(?: *([\d.]+) \( *[\d.]+%\))+ +(?:\d+ +)?"


def read_trace(data: bytes) -> list[tuple[str, float]]:
    """Each run in a -time-trace file, in the order in which they ended."""
    events = [event for event in json.loads(data)["traceEvents"] if event.get("ph") == "X"]
    return [
        (
            event["args"]["detail"] if event["name"] == "RunPass" else event["name"],
            event["dur"] / 1e6,
        )
        for event in events
    ]


def read_llvm_report(text: str) -> list[tuple[str, float]]:
    """Each run in a -time-passes-per-run report, in order within each pass."""
    passes = text.partition("Analysis execution timing report")[0]
    rows = re.findall(_REPORT_ROW + r"(.+) #(\d+)$", passes, re.M)
    return [(name, float(wall)) for wall, name, _ in sorted(rows, key=lambda row: int(row[2]))]


def read_mlir_report(text: str) -> Iterator[tuple[str, float]]:
    """The total of each pass, from --mlir-timing-display=list."""
    for wall, name in re.findall(_REPORT_ROW + r"(\w+)$", text, re.M):
        if name not in ("root", "Total", "Rest", "Parser", "Output"):
            yield name, float(wall)


def read_xla_log(text: str) -> list[tuple[str, float]]:
    """Each run in the log that TF_CPP_VMODULE=hlo_pass_pipeline=1 turns on."""
    found = re.findall(r"HLO pass: (.+?) time: ([\d.]+) (us|ms|s|min|h)\b", text)
    return [(name.replace(" ", "_"), float(value) * _UNITS[unit]) for name, value, unit in found]


def read_xla_stages(text: str) -> list[tuple[str, float]]:
    """What irtui's own replay adds to that log."""
    return [
        (stage, float(seconds)) for seconds, stage in re.findall(r"irtui stage: (\S+) (.+)", text)
    ]
