"""Both sides of a few real passes, and the screen that shows a diff."""

from irtui.diff import diff_snapshots
from irtui.model import Snapshot
from irtui.render.abridging import abridge
from irtui.render.layout import Layout, Mode
from irtui.render.palette import DARK
from irtui.ui.diff_rows import Look, RowPainter, Wrap
from tests.support import DATA

PASSES = DATA / "diffs"
NAMES = sorted({path.name.partition(".")[0] for path in PASSES.glob("*.before.*")})


def sides(name):
    paths = (next(PASSES.glob(f"{name}.{side}.*")) for side in ("before", "after"))
    return [Snapshot(path.suffix[1:], path.read_text()) for path in paths]


def laid_out(before, after, mode=Mode.SPLIT, unfolded=(), **options):
    diff = diff_snapshots(before, after, **options)
    return Layout(diff, mode, unfolded=unfolded, abridged=abridge(diff))


def screen(layout, width=140, wrap=Wrap.CHANGES):
    painter = RowPainter(layout, Look(DARK, width, wrap, wrap.most_lines(40), 0, None, ()))
    strips = (strip for row in range(len(layout)) for strip in painter.draw(row, None))
    return "".join(f"{strip.text.rstrip()}\n" for strip in strips)
