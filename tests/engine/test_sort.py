"""The CPU's sort, in any number of pieces, against numpy's stable sort."""

import ctypes

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

from gpucrowd.engine.cpu.compiling import address_of
from gpucrowd.engine.schedule import FIND_PLACES
from tests.engine.scenes import plan, start

PEOPLE = 700


def test_pieces_in_any_order_sort_stably_and_drop_the_leavers():
    scene = plan(box(0, 0, 30, 20), [(0, 2), (0, 1)], crowds=[{"count": PEOPLE}])
    stepper = start(scene, "cpu")._engine._stepper
    sorting, world = stepper.worlds[0].sorting, stepper._structs[0].ctypes.data
    find_places = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(address_of(FIND_PLACES))

    @settings(max_examples=150)
    @given(
        slots=st.integers(0, PEOPLE),
        pieces=st.integers(1, 9),
        seed=st.integers(0, 999),
        strays=st.sampled_from([0, 0.02, 1]),
        leavers=st.sampled_from([0, 0.1, 1]),
    )
    def check(slots, pieces, seed, strays, leavers):
        random, bins = np.random.default_rng(seed), int(sorting.bins)
        key = np.sort(random.integers(0, random.choice([3, bins]), slots))
        key = np.where(random.random(slots) < strays, random.integers(0, bins, slots), key)
        key[random.random(slots) < leavers] = bins
        # The sort must overwrite the junk in `start`, whose last entry is the old number of slots.
        sorting.key[:slots], sorting.start[:], sorting.start[-1] = key, 12345, slots
        for piece in random.permutation(pieces):
            find_places(world, 0, piece, pieces)
        order = np.argsort(key, kind="stable")
        np.testing.assert_array_equal(sorting.origin[:slots], order)
        np.testing.assert_array_equal(sorting.place[order], np.arange(slots))
        np.testing.assert_array_equal(sorting.start, np.searchsorted(key[order], range(bins + 2)))
        assert sorting.slots[0] == (key < bins).sum()

    check()
