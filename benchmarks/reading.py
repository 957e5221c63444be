"""How many lines of the screen it takes to read every listed row of some captures.

python benchmarks/reading.py CAPTURE...
"""

import sys
from collections import Counter
from pathlib import Path

import irtui
from irtui.queries.listing import listed_rows
from irtui.render.layout import Layout, Mode
from irtui.render.palette import DARK
from irtui.ui.diff_rows import Look, RowPainter, Wrap
from irtui.ui.subject import Loaded, Subject, digest_of, load

# The diff pane, beside the list, in a terminal of 200 by 50.
LOOK = Look(
    DARK,
    width=150,
    wrap=Wrap.CHANGES,
    most_lines=Wrap.CHANGES.most_lines(height=44),
    x=0,
    search=None,
    origins=(),
)


def screen_lines(loaded: Loaded) -> int:
    """Hunks with their context, folds, and wrapped lines, as the viewer first shows them."""
    if loaded.diff is None:
        return 0
    abridged = (loaded.digest or digest_of(loaded, lambda: None)).abridged
    layout = Layout(loaded.diff, loaded.known_side or Mode.SPLIT, abridged=abridged)
    return sum(map(RowPainter(layout, LOOK).height, range(len(layout))))


def report(path: Path) -> str:
    """An input or a lowering is a whole text and no diff, so those are counted apart."""
    lines: Counter[str] = Counter()
    with irtui.open(path) as capture:
        rows = listed_rows(capture)
        for row in rows:
            loaded = load(capture, Subject(row), lambda: None)
            lines["texts" if loaded.is_text else "diffs"] += screen_lines(loaded)
    cells = (len(rows), lines["diffs"], lines["texts"], lines.total())
    return f"| {path.name} | {' | '.join(f'{cell:,}' for cell in cells)} |"


if __name__ == "__main__":
    print("| Capture | Rows | Lines of diffs | Of inputs and lowerings | In all |")
    print("|---|--:|--:|--:|--:|")
    for word in sys.argv[1:]:
        print(report(Path(word)), flush=True)
