"""Textual's own widgets, in the colours of a palette."""

from textual.theme import BUILTIN_THEMES, Theme

from irtui.render.palette import ANSI, LIGHT, Palette


def theme_for(palette: Palette) -> Theme:
    if palette is ANSI:
        return BUILTIN_THEMES["ansi-dark"]
    text, accent, bar = palette(), palette("accent"), palette("bar")
    assert text.color and text.bgcolor and accent.color and bar.bgcolor
    return Theme(
        name=f"irtui-{palette.name}",
        primary=accent.color.name,
        foreground=text.color.name,
        background=text.bgcolor.name,
        surface=bar.bgcolor.name,
        panel=bar.bgcolor.name,
        dark=palette is not LIGHT,
    )
