"""Keeps a second compile from writing anywhere but the spool, with Linux's Landlock.

Every output that irtui knows of is pointed at the spool. This covers those that it does not know,
such as a plugin's. On a system without Landlock it does nothing.
"""

import ctypes
import os
import struct
import sys
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_NO_NEW_PRIVILEGES = 38
_PATH_BENEATH = 1

_WRITE_FILE = 1 << 1
_REMOVE_OR_MAKE = 0b1_1111_1111 << 4
_MOVE = 1 << 13  # from version 2
_TRUNCATE = 1 << 14  # from version 3

_libc = ctypes.CDLL(None)


def confine_to(folder: Path) -> None:
    """From now on, this process and its children can write only there, and to /dev/null."""
    version = _libc.syscall(_CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    if version < 2:  # the first version forbids the renames with which compilers write
        return
    on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    everything = on_files | _REMOVE_OR_MAKE | _MOVE
    ruleset = _libc.syscall(_CREATE_RULESET, struct.pack("=Q", everything), 8, 0)
    for path, rights in ((folder, everything), (Path(os.devnull), on_files)):
        rule = struct.pack("=Qi", rights, os.open(path, os.O_PATH))
        _libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    _libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _libc.syscall(_RESTRICT_SELF, ruleset, 0)
