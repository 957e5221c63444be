"""Finds and rewrites the aliases in some text, such as `!5`, `#2` and `#map1`.

`token` is always a dialect's `alias` pattern. It also matches strings, so that text inside them is
never taken for an alias. Splitting by it gives plain text at even indices and matches at odd ones.
"""

import re
from collections.abc import Mapping
from itertools import filterfalse


def renumber(text: str, token: re.Pattern[str], numbers: Mapping[str, str]) -> str:
    """Replace each alias that is a key of `numbers`."""
    parts = token.split(text)
    aliases = parts[1::2]
    parts[1::2] = map(numbers.get, aliases, aliases)
    return "".join(parts)


def aliases_in(text: str, token: re.Pattern[str]) -> tuple[str, ...]:
    return tuple(filterfalse(is_string, token.findall(text)))


def without_numbers(text: str, token: re.Pattern[str]) -> str:
    """Each alias is left as its first character and a 0."""
    parts = token.split(text)
    if len(parts) == 1:
        return text
    parts[1::2] = [match if is_string(match) else f"{match[0]}0" for match in parts[1::2]]
    return "".join(parts)


def is_string(match: str) -> bool:
    return match[0] == '"'
