"""What LLVM writes between dumps: which pass is running, remarks, and reports of a crash."""

import re
from collections import deque

from irtui.compilers.llvm.reader.banners import split_scope

_RUNNING = re.compile(r"^ Running pass \d+ (.*)\n", re.M)
_INCLUDES = r"(?:In file included from .*\n)*"
_EXCERPT = r"(?: *\d* \|.*\n|.*\n[ ~]*\^[ ~]*\n)*"
# The vectoriser names the dependence that stopped it on a second line.
_SECOND_LINE = r"(?:\n[A-Z][a-z ]+ dependence\b.*)?"
_REMARK = re.compile(rf"^{_INCLUDES}((?:.*: )?remark: .*{_SECOND_LINE})\n{_EXCERPT}", re.M)
# clang adds this to a remark on code that has no line.
_NO_LOCATION = ": note: could not determine the original source location"
_REMARK_NOTE = re.compile(rf"^{_INCLUDES}.*{_NO_LOCATION}.*\n{_EXCERPT}", re.M)
_BISECT = re.compile(r"^BISECT: (NOT )?running pass \((\d+)\).*\n", re.M)
_CRASHED_IN = re.compile(r"""Running pass ["'](.+?)["'] on (\w+) ["']@?(.*?)["']""")
_BROKE = re.compile(r'LLVM ERROR: Broken \w+ found after pass "(.+)"')
_LINES_KEPT = 60
_LINES_IN_REPORT = 12


class Messages:
    def __init__(self) -> None:
        self.running: tuple[str, str | None] | None = None  # name and scope, until it ends
        self._remarks: list[str] = []
        self._bisect_number: int | None = None
        self._recent: deque[str] = deque(maxlen=_LINES_KEPT)

    def read(self, text: str) -> None:
        if " Running pass " in text:
            *pieces, rest = _RUNNING.split(text)
            if pieces:
                self.running = split_scope(pieces[-1])
                text = "".join([*pieces[::2], rest])
        if "BISECT: " in text:
            numbers = [int(number) for skipped, number in _BISECT.findall(text) if not skipped]
            self._bisect_number = numbers[-1] if numbers else self._bisect_number
            text = _BISECT.sub("", text)
        if "remark: " in text:
            self._remarks += _REMARK.findall(text)
            text = _REMARK.sub("", text)
        if _NO_LOCATION in text:
            text = _REMARK_NOTE.sub("", text)
        if text.strip() and len(self._recent) < _LINES_KEPT:
            self._recent += text.splitlines()[: _LINES_KEPT - len(self._recent)]

    def end_run(self) -> tuple[tuple[str, ...], int | None]:
        """The remarks made since the last run ended, and this run's number for a bisection."""
        facts = tuple(self._remarks), self._bisect_number
        self._bisect_number = None
        self.running = None
        self._remarks.clear()
        self._recent.clear()
        return facts

    def crashed_in(self) -> tuple[str, str | None] | None:
        """The innermost pass, and its scope, in a stack dump."""
        found = _CRASHED_IN.findall("\n".join(self._recent))
        if not found:
            return None
        name, kind, scope = found[-1]
        return name, "[module]" if kind == "module" else scope

    def verifier_blames(self) -> str | None:
        found = _BROKE.search("\n".join(self._recent))
        return found[1] if found else None

    def report(self) -> str:
        """What was printed after the last run, up to the backtrace."""
        text = "\n".join(self._recent).partition("PLEASE submit")[0].partition("Stack dump")[0]
        return "\n".join(text.strip().splitlines()[:_LINES_IN_REPORT])
