"""Colours. None carries a meaning alone: a changed line has a sign, and a changed word is bold."""

from dataclasses import dataclass
from functools import cache

from pygments.token import Comment, Keyword, Name, Number, String, _TokenType
from rich.style import Style

_ROLES = {
    Comment: "dim",
    Keyword: "keyword",
    Keyword.Type: "type",
    Keyword.Declaration: "function",
    Name.Attribute: "dim",
    Name.Builtin: "type",
    Name.Decorator: "function",
    Name.Function: "function",
    Name.Label: "function",
    Name.Variable.Global: "function",
    Number: "literal",
    String: "literal",
}


@dataclass(frozen=True, eq=False)
class Palette:
    name: str
    styles: dict[str, str]  # by role

    def on_terminal(self) -> "Palette":
        """For printing among other output: the text and its background are the terminal's own."""
        return Palette(self.name, self.styles | {"text": "none"})

    def __call__(self, *roles: str) -> Style:
        """The style of some roles, with later ones on top."""
        return _style(self, roles)


@cache
def _style(palette: Palette, roles: tuple[str, ...]) -> Style:
    return Style.chain(
        *(Style.parse(palette.styles.get(role, "none")) for role in ("text", *roles))
    )


@cache
def role_of(token: _TokenType | None) -> str:
    """A kind of token that has no role of its own takes that of the more general kind."""
    if token is None:
        return ""
    return _ROLES.get(token) or role_of(token.parent)


DARK = Palette(
    "dark",
    {
        "text": "#d0d7e2 on #11151c",
        "dim": "#7f8a9c",
        "rule": "#343c4b",
        "bold": "bold",
        "accent": "#7ab7ff",
        "warning": "#f2c063",
        "bar": "on #1c222d",
        "fold": "#7f8a9c on #171d27",
        "cursor": "bold on #2a4468",
        "resting": "on #252d3b",
        "match": "#11151c on #f2c063",
        "keyword": "#ffab70",
        "type": "#6fd3c7",
        "function": "#c9a3ff",
        "literal": "#8ec5ff",
        "+": "#63d68a",
        "-": "#ff8086",
        "~": "#7ab7ff",
        "+line": "on #14301f",
        "-line": "on #3a1a20",
        "~line": "on #172842",
        "+word": "bold on #1f5f36",
        "-word": "bold on #7a2a33",
    },
)

LIGHT = Palette(
    "light",
    DARK.styles
    | {
        "text": "#20252d on #ffffff",
        "dim": "#66707f",
        "rule": "#cdd3dc",
        "accent": "#0a5dc2",
        "warning": "#925f00",
        "bar": "on #eceff4",
        "fold": "#66707f on #f3f5f9",
        "cursor": "bold on #c5dcfa",
        "resting": "on #e2e7ee",
        "match": "#20252d on #ffdf70",
        "keyword": "#b1450a",
        "type": "#0a7468",
        "function": "#7437c9",
        "literal": "#0a5dc2",
        "+": "#147a37",
        "-": "#c3232f",
        "~": "#0a5dc2",
        "+line": "on #e1f8e6",
        "-line": "on #ffe9e9",
        "~line": "on #e4efff",
        "+word": "bold on #a5e8b6",
        "-word": "bold on #ffbbbb",
    },
)

# With 256 colours, the tints above would all round to grey.
DARK_256 = Palette(
    "dark",
    DARK.styles
    | {"text": "#d0d0d0 on #121212", "bar": "on #262626", "fold": "#8a8a8a on #1c1c1c"}
    | {"cursor": "bold on #005f87", "resting": "on #3a3a3a", "rule": "#444444", "dim": "#9e9e9e"}
    | {"+line": "on #005f00", "-line": "on #5f0000", "~line": "on #00005f"}
    | {"+word": "bold on #008700", "-word": "bold on #af0000"},
)

# The terminal's own sixteen colours and background. It also serves when there are no colours.
ANSI = Palette(
    "ansi",
    {
        "text": "default on default",
        "dim": "dim",
        "rule": "dim",
        "fold": "dim",
        "bold": "bold",
        "accent": "cyan",
        "warning": "yellow",
        "cursor": "reverse default not dim",
        "resting": "bold underline",
        "match": "reverse yellow",
        "keyword": "yellow",
        "type": "cyan",
        "function": "magenta",
        "+": "green",
        "-": "red",
        "~": "cyan",
        "+line": "green",
        "-line": "red",
        "~line": "cyan",
        "+word": "bold underline",
        "-word": "bold underline",
    },
)


def palette_for(color_system: str | None, *, light: bool = False) -> Palette:
    """`color_system` is Rich's name for what the terminal can show."""
    if color_system not in ("truecolor", "256"):
        return ANSI
    if light:
        return LIGHT
    return DARK if color_system == "truecolor" else DARK_256
