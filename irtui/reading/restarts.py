"""One log may hold several compilations, with nothing to mark where the next one begins."""

import re
from collections import Counter

_WORD = re.compile(r"(?<![%\w.])[A-Za-z_][\w.]*")
# The share of their words in which two texts must differ to be two programs.
_UNLIKE = 0.4


def is_new_input(now: str, first: str, latest: str) -> bool:
    """The first pass is running again. Is that on a new input, or later in the same pipeline?

    It is new if it is much more like the first dump than the latest, or quite unlike the latest. A
    wrong yes only makes one row unknown, where a wrong no would diff two programs.
    """
    if now == latest:
        return False
    words, at_first, at_latest = (Counter(_WORD.findall(text)) for text in (now, first, latest))
    to_first, to_latest = (((words - o) + (o - words)).total() for o in (at_first, at_latest))
    return 2 * to_first < to_latest or to_latest > _UNLIKE * (words.total() + at_latest.total())
