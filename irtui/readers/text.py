"""Text as people save it: with CRLF, a BOM, colour codes, padding, or a logger's prefixes."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

from irtui.errors import IrtuiError

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CHUNK = 1 << 20
# What a banner may start with. Whatever precedes that on its line is a prefix.
_BANNER_START = (
    r"(?:[;#] |// )?\*\*\* |// -----//|(?:Before|After) Running Pass|Print IR |HloModule "
)
_LONGEST_PREFIX = 300


def read_text(path: Path) -> str:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    _refuse_utf16(text[:100], path.name)
    return without_colour(text)


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def read_log(stream: io.BufferedIOBase, name: str, marker: re.Pattern[str]) -> Iterator[str]:
    """Clean text, in chunks that end with whole lines. `marker` finds the lines of banners."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")  # type: ignore[type-var]
    prefix: re.Pattern[str] | None = None
    is_first, has_banner, is_padded = True, False, False
    while chunk := text.read(_CHUNK):
        if is_first:
            _refuse_utf16(chunk[:100], name)
            is_first = False
        chunk += text.readline(64 * _CHUNK)
        chunk = without_colour(chunk).replace("\xa0", " ")  # as a web page or a mail has it
        if not has_banner and (found := marker.search(chunk)):
            has_banner, prefix = True, _learn_prefix(chunk, found)
            # A copy from a terminal may fill every line with spaces.
            is_padded = chunk[found.start() :].partition("\n")[0].endswith(" ")
        if prefix:
            chunk = prefix.sub("\n", "\n" + chunk)[1:]
        yield "\n".join(line.rstrip(" ") for line in chunk.split("\n")) if is_padded else chunk


def _learn_prefix(chunk: str, banner: re.Match[str]) -> re.Pattern[str] | None:
    """CI, glog, Ray and the like vary only the digits of their prefix, and their padding."""
    start = chunk.rfind("\n", 0, banner.start()) + 1
    line = chunk[start : banner.end() + _LONGEST_PREFIX]
    found = re.match(rf"(.{{1,{_LONGEST_PREFIX}}}?)(?={_BANNER_START})", line)
    if not found or re.match(_BANNER_START, line):
        return None
    words = re.findall(r"\d+|[ \t]+|.", found[1].rstrip())
    pattern = "".join(
        r"\d+" if word.isdigit() else r"[ \t]+" if word.isspace() else re.escape(word)
        for word in words
    )
    padding = re.escape(found[1][len(found[1].rstrip()) :])
    # An editor may have stripped the padding from lines that are otherwise empty.
    return re.compile(rf"\n{pattern}(?:{padding}|[ \t]*(?=\n))")


def _refuse_utf16(start: str, name: str) -> None:
    if start.startswith(codecs.BOM_UTF16_LE.decode(errors="replace")) and "\0" in start:
        raise IrtuiError(
            f"{name} is UTF-16, as PowerShell's > writes it. Save it as UTF-8, or convert it: "
            "iconv -f UTF-16 -t UTF-8"
        )
