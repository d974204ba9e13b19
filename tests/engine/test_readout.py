"""Building a frame from the arrays that are read from a world."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gpucrowd.engine.readout import close_gaps, frame_of


@given(st.lists(st.integers(0, 2), max_size=12), st.integers(0, 3))
def test_closing_the_gaps_changes_only_the_order_of_a_frame(beyond, unused):
    """The arrays are laid out as `frame_arrays`. A `beyond` above 0 marks someone who has left."""
    person = np.arange(len(beyond) + unused)
    arrays = [np.array([len(beyond)]), np.array(beyond + [0] * unused, int)]
    arrays += [person + 100 * column for column in range(6)] + [np.zeros(0)] * 3
    expected = np.array(frame_of(arrays, [], 0)[:6])
    closed = np.array(frame_of(close_gaps(arrays), [], 0)[:6])
    np.testing.assert_array_equal(closed[:, np.argsort(closed[0])], expected)
    assert not arrays[1][: arrays[0][0]].any()
