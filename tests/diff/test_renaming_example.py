"""The worked example under "Renaming" in docs/architecture.md, step by step."""

from irtui.dialects.llvm import LLVM
from irtui.diff import diff_snapshots, renames
from irtui.diff.align import align
from irtui.model import Snapshot

BEFORE = """\
define i32 @f(i32 %x) {
  %1 = add i32 %x, 0
  %2 = mul i32 %x, 3
  %3 = sub i32 %2, %1
  ret i32 %3
}
"""
AFTER = """\
define i32 @f(i32 %x) {
  %1 = mul i32 %x, 3
  %2 = sub i32 %1, %x
  ret i32 %2
}
"""


def diff(**options):
    return diff_snapshots(Snapshot("llvm", BEFORE), Snapshot("llvm", AFTER), **options)


def test_the_masks_align_and_their_names_vote():
    old, new = (renames.Body(text.splitlines(), LLVM.names) for text in (BEFORE, AFTER))
    match = align(old.masks, new.masks)
    assert match.left == [0, 2, 3, 4, 5]
    assert renames._count_votes(old, new, match) == {
        ("%x", "%x"): 2,
        ("%2", "%1"): 2,
        ("%3", "%2"): 2,
        ("%1", "%x"): 1,
    }
    assert renames.find_renames(old, new).renames == {"%x": "%x", "%2": "%1", "%3": "%2"}


def test_only_the_deletion_and_the_replaced_operand_show():
    assert (diff().removed(), diff().added()) == ([1, 3], [2])
    assert diff(raw=True).counts == (3, 4, 0)
