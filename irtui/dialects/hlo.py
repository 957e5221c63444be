"""XLA's HLO, with or without `%` before names."""

import re
from collections.abc import Iterator

from pygments.lexer import RegexLexer, bygroups
from pygments.token import Comment, Keyword, Name, Number, String, Text

from irtui.dialects.base import NUMBER, STRING, Dialect, Names, line_start
from irtui.dialects.locations import DEEPEST_STACK
from irtui.model import Location

_NAME = r"%?[A-Za-z_][\w.\-]*"
_PARAMETER_NAME = re.compile(r"(?<=[( /])[\w.\-]+: ")


class HloLexer(RegexLexer):
    name = "HLO"
    tokens = {
        "root": [
            (r"\s+", Text),
            (r"/\*.*?\*/|//.*", Comment),
            (rf'metadata=\{{(?:{STRING}|[^"}}])*\}}?', Comment),
            (STRING, String),
            (r"(?:HloModule|ENTRY|ROOT)\b", Keyword.Declaration),
            (rf"(?:^|(?<=^ENTRY )){_NAME}(?= \(| \{{)", Name.Function),
            (r"(\w+\[[^\]]*\])(\{[^}]*\})?", bygroups(Keyword.Type, Comment)),
            (rf"(?<==)%{_NAME}", Name.Function),
            (rf"%{_NAME}|{_NAME}(?= = )", Name.Variable),
            (r"[a-z][\w\-]*(?=\()", Keyword),
            (r"[\w\-]+(?==)", Name.Attribute),
            (NUMBER, Number),
            (r"[\w.\-]+|.", Text),
        ]
    }


class HloLocator:
    REFERENCE = re.compile(r'stack_frame_id=\d+|source_file=".*?" source_line=\d+')

    def __init__(self, text: str) -> None:
        tables = text[: text.find("\n}\n")]
        files = dict(re.findall(r'\n(\d+) "(.*)"', tables.partition("\nFunctionNames\n")[0]))
        places = re.findall(r"\n(\d+) \{file_name_id=(\d+) \S+ line=(\d+)", tables)
        self._places = {key: Location(files.get(file, ""), int(line)) for key, file, line in places}
        frames = re.findall(r"\n(\d+) \{file_location_id=(\d+) parent_frame_id=(\d+)", tables)
        # XLA prints each parent's id plus one.
        self._frames = {int(key): (place, int(parent) - 1) for key, place, parent in frames}

    def frames(self, line: str) -> Iterator[Location]:
        if found := re.search(r"stack_frame_id=(\d+)", line):
            frame = int(found[1])
            for _ in range(DEEPEST_STACK):
                if frame not in self._frames:
                    break
                place, frame = self._frames[frame]
                yield self._places.get(place, Location("", 0))
        elif found := re.search(r'source_file="(.*?)" source_line=(\d+)', line):
            yield Location(found[1], int(found[2]))


def _tidy(line: str) -> str:
    """A computation's header repeats the names of its parameter instructions."""
    return _PARAMETER_NAME.sub("", line) if line.endswith(" {") and line[0] != " " else line


HLO = Dialect(
    name="hlo",
    title="HLO",
    start=re.compile("HloModule "),
    callee=re.compile(r"(?:calls|to_apply)=%?([\w.\-]+)"),
    lost_value=re.compile(r"constant\(\{\.\.\.\}\)"),
    suffix=".hlo",
    lexer=HloLexer,
    section=line_start(r"(?:ENTRY )?%?([\w.\-]+) .*\{\n"),
    op=re.compile(r" +(?:ROOT )?\S+ = .*? ([a-z][\w\-]*)\("),
    names=Names(
        token=re.compile(
            rf"({STRING}|_computations=\{{[^}}]*\}}|(?<=[ (/{{]){_NAME}(?=[,)}}]| = ))"
        ),
        definition=re.compile(rf"^ +(?:ROOT )?({_NAME}) = "),
        elided="{...}",
    ),
    tidy=_tidy,
    metadata=re.compile(rf'({STRING})|, metadata=\{{(?:[^"{{}}]+|{STRING}|\{{[^{{}}]*\}})*+\}}'),
    metadata_line=line_start(r'\d+ ["{]|(?:FileNames|FunctionNames|FileLocations|StackFrames)\n'),
    tensor=re.compile(r" = \(?(?P<dtype>\w+)\[(?P<dims>[\d,]+)\]"),
    locator=HloLocator,
)
