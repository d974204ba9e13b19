"""The sorts of whole numbers against numpy's slower ones."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gpucrowd.sorting import distinct, stable_order, starts


@given(st.lists(st.integers(-3, 3) | st.sampled_from([-(2**31), 2**31 - 1])))
def test_the_order_is_stable_and_each_key_is_found_once(values):
    keys = np.array(values, np.int64)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
    assert distinct(keys).tolist() == sorted(set(values))


@given(st.lists(st.integers(0, 6)))
def test_each_key_starts_after_the_lesser_ones(values):
    expected = [sum(value < key for value in values) for key in range(8)]
    assert starts(np.array(values, np.int64), 7).tolist() == expected
