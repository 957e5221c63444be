"""Where bytes become text, and back. Bytes that are not UTF-8 survive the round trip."""

from __future__ import annotations

import codecs

_KEEP_BYTES = "surrogateescape"


def decode(data: bytes | bytearray) -> str:
    return data.decode(errors=_KEEP_BYTES)


def decode_file(data: bytes) -> str:
    """The start of a file may hold a byte order mark, which is no part of its text."""
    return decode(data.removeprefix(codecs.BOM_UTF8))


def encode(text: str) -> bytes:
    try:
        return text.encode(errors=_KEEP_BYTES)
    except UnicodeEncodeError:  # half a surrogate pair, which a Python string may hold
        return text.encode(errors="backslashreplace")


def legible(text: str) -> str:
    """For a name or a message, where such a byte is better spelled out, as in `caf\\xe9`."""
    return encode(text).decode(errors="backslashreplace")
