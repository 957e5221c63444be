"""The numbers of metadata on a side that is taken from a neighbouring dump."""

from hypothesis import given
from hypothesis import strategies as st

from irtui.dialects.aliases import aliases_in
from irtui.dialects.llvm import ALIAS
from irtui.diff.aliases import is_renumbering, numbered_like

NUMBERS = st.lists(st.integers(0, 5), max_size=6)


def function(numbers):
    return "".join(f"call void @f{i}(), !dbg !{number}\n" for i, number in enumerate(numbers))


@given(NUMBERS, NUMBERS)
def test_renumbering_invents_no_number_and_merges_no_two(old_numbers, new_numbers):
    old, new = function(old_numbers), function(new_numbers)
    result = numbered_like(new, old, ALIAS)
    assert set(aliases_in(result, ALIAS)) <= set(aliases_in(old + new, ALIAS))
    assert is_renumbering(old, result, ALIAS)


@given(NUMBERS, NUMBERS)
def test_a_renumbering_keeps_which_uses_are_of_one_alias(old, new):
    is_same = list(map(old.index, old)) == list(map(new.index, new))
    assert is_renumbering(function(old), function(new), ALIAS) == is_same
