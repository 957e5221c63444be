"""Wraps a compiler's functions, which behave as before whenever nothing is being recorded."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from . import spool

FOLDER = os.path.dirname(__file__)


def wrap(owner: Any, name: str, wrapper: Callable[..., Any], *, always: bool = False) -> None:
    """Make `owner.name(...)` call `wrapper(original, ...)`: while recording, or `always`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        try:
            if always or spool.is_recording():
                return wrapper(original, *args, **kwargs)
            return original(*args, **kwargs)
        except BaseException as error:
            hide_probes_from(error)
            raise

    setattr(owner, name, wrapped)


def hide_probes_from(error: BaseException) -> None:
    """Make a traceback read as it would without irtui."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_code.co_filename.startswith(FOLDER):
        entry = entry.tb_next
    error.__traceback__ = entry
