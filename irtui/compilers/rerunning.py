"""For a compiler that has no tool of its own with which to run one pass."""

_IRTUI = '"${IRTUI:-irtui}"'


def record_again(arguments: str) -> str:
    """Shell commands that record an IR file and list its rows. `arguments` must be quoted."""
    return f"{_IRTUI} record --force -o rerun.irtui {arguments}\n{_IRTUI} list rerun.irtui"
