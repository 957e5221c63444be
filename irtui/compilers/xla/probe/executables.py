"""An executable remembers the options that it was compiled with, and irtui's must not be saved."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from ....probing.patching import wrap


class _Dumped(NamedTuple):
    executable: Any
    compile_plainly: Callable[[], Any]


_dumped: dict[int, _Dumped] = {}
_lock = threading.Lock()
_wrapped: set[type] = set()


def remember(executable: Any, compile_plainly: Callable[[], Any]) -> None:
    """If the script serialises this executable, it gets one that is compiled without dumps."""
    with _lock:
        _dumped[id(executable)] = _Dumped(executable, compile_plainly)
        if type(executable) not in _wrapped:
            _wrapped.add(type(executable))
            if hasattr(executable, "client"):  # not so if compiled for a device that is absent
                wrap(type(executable.client), "serialize_executable", _through_client, always=True)
            if hasattr(executable, "serialize"):
                wrap(type(executable), "serialize", _directly, always=True)


def release_unused() -> None:
    """Executables cannot be referenced weakly, so drop those that nothing else holds."""
    with _lock:
        for key, entry in list(_dumped.items()):
            if sys.getrefcount(entry.executable) <= 2:  # the entry's, and the argument's
                del _dumped[key]


def _through_client(real: Callable[..., Any], client: Any, executable: Any, /) -> Any:
    return real(client, _plain(executable))


def _directly(real: Callable[..., Any], executable: Any, /) -> Any:
    return real(_plain(executable))


def _plain(executable: Any) -> Any:
    entry = _dumped.get(id(executable))
    return entry.compile_plainly() if entry else executable
