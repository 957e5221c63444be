from hypothesis import given
from hypothesis import strategies as st

from irtui.diff import align as module
from irtui.diff.align import align

sequences = st.lists(st.sampled_from("abcdefg"), max_size=30)


def longest_common(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for j, y in enumerate(b):
            row.append(above[j] + 1 if x == y else max(above[j + 1], row[j]))
    return row[-1]


def assert_valid(a, b, match):
    assert [a[i] for i in match.left] == [b[j] for j in match.right]
    assert all(side == sorted(set(side)) for side in match)


@given(sequences, sequences)
def test_it_finds_a_longest_common_subsequence(a, b):
    assert_valid(a, b, align(a, b))
    assert len(align(a, b).left) == longest_common(a, b)


@given(sequences, sequences)
def test_the_path_for_large_inputs_finds_as_long_a_one(monkeypatch, a, b):
    monkeypatch.setattr(module, "_SMALL", 0)
    assert_valid(a, b, align(a, b))
    assert len(align(a, b).left) == longest_common(a, b)


@given(sequences, sequences)
def test_cutting_huge_inputs_never_matches_unequal_items(monkeypatch, a, b):
    monkeypatch.setattr(module, "_HUGE", 16)
    assert_valid(a, b, align(a, b))
