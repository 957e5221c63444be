"""An export is made to be sent, and the arguments of a script may hold a secret."""

import shlex

from irtui.recording.tools import is_named_like_a_compiler
from irtui.store import Capture


def shareable_title(capture: Capture) -> str:
    """A compiler's flags are kept, since a bug report needs them."""
    try:
        words = shlex.split(capture.title)
    except ValueError:  # the name of a log, and not a command
        return capture.title
    if capture.ending == "imported" or not words:
        return capture.title
    if words[0] == "-m":
        return shlex.join(words[:2])
    is_compiler = words[0].startswith("-") or is_named_like_a_compiler(words[0])
    return capture.title if is_compiler else shlex.quote(words[0])
