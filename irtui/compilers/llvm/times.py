"""Times from runs that printed no IR: LLVM's traces and its reports."""

import json
import re

from irtui.compilers.plan import PassTime

# The columns of a timer's report, of which the last is wall time, and then perhaps a count:
#    0.0012 ( 10.0%)   0.0013 ( 11.2%)
REPORT_COLUMNS = r"^(?: *(?P<wall>[\d.]+) \( *[\d.]+%\))+ +(?:\d+ +)?"
_RUN = re.compile(REPORT_COLUMNS + r"(?P<name>.+) #(?P<nth>\d+)$", re.M)


def read_trace(data: bytes) -> list[PassTime]:
    """Each run in a -time-trace file, in the order in which they ended."""
    times = []
    for event in json.loads(data)["traceEvents"]:
        if event.get("ph") == "X":
            name = event["args"]["detail"] if event["name"] == "RunPass" else event["name"]
            times.append(PassTime(name, event["dur"] / 1e6))
    return times


def read_report(text: str) -> list[PassTime]:
    """Each run in a -time-passes-per-run report, in order within each pass or analysis."""
    runs = sorted(_RUN.finditer(text), key=lambda run: int(run["nth"]))
    return [PassTime(run["name"], float(run["wall"])) for run in runs]
