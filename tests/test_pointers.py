"""Records that reach compiled code by their address."""

from typing import NamedTuple

import numba
import numpy as np
import pytest
from numpy.typing import NDArray

from gpucrowd.pointers import ByAddress


class Pair(NamedTuple):
    scale: np.float32
    values: NDArray[np.int32]


def test_compiled_code_reads_and_writes_the_records_own_arrays():
    @numba.njit
    def scale_first(pair):
        pair.values[1] = np.int32(pair.values[0] * pair.scale)

    values = np.array([4, 0], np.int32)
    scale_first(ByAddress(Pair(np.float32(2.5), values)))
    assert values.tolist() == [4, 10]


@pytest.mark.parametrize("values", [np.zeros(4, np.int64), np.zeros(4, np.int32)[::2]])
def test_an_array_that_a_bare_pointer_would_misread_is_refused(values):
    with pytest.raises(TypeError, match=r"Pair\.values must be contiguous int32"):
        ByAddress(Pair(np.float32(1), values))
