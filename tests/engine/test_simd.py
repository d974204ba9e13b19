"""Each SIMD operation, and each gather, against numpy."""

import operator

import numba
import numpy as np
import pytest

from gpucrowd.engine.cpu import gathers, simd
from gpucrowd.engine.cpu.simd import WIDTH, load, select, store


@numba.extending.intrinsic
def pointer(_, array):
    def emit(context, builder, signature, values):
        return context.make_array(array)(context, builder, values[0]).data

    return numba.types.CPointer(array.dtype)(array), emit


def on_lanes(function):
    """Turns a function of two Vec into one of two arrays, which it takes WIDTH values at a time."""
    function = numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)

    @numba.njit
    def apply(a, b):
        out = np.empty(len(a), np.float32)
        for at in range(0, len(a), WIDTH):
            store(pointer(out), at, function(load(pointer(a), at), load(pointer(b), at)))
        return out

    return apply


@pytest.fixture
def pair():
    """Two arrays that are not aligned in memory, and are equal in some lanes."""
    a, b = np.random.default_rng(0).normal(0, 3, (2, 4 * WIDTH + 1)).astype(np.float32)[:, 1:]
    b[::5] = a[::5]
    return a, b


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv"])
def test_arithmetic_matches_numpy_with_a_vector_or_a_number_on_either_side(pair, name):
    op, in_place = getattr(operator, name), getattr(operator, "i" + name)

    def formula(a, b):
        return in_place(op(op(1.5, a), op(-b, 3)), b)

    np.testing.assert_allclose(on_lanes(formula)(*pair), formula(*pair), rtol=1e-6)


def test_comparisons_and_the_logic_of_masks_match_numpy(pair):
    def flags(where):
        return lambda a, b: (
            where(a < b, 1, 0)
            + where(a <= b, 2, 0)
            + where(a > b, 4, 0)
            + where(a >= b, 8, 0)
            + where(a != b, 16, 0)
            + where(a == b, 128, 0)
            + where((a > 0) & ~(b > 1), 32, 0)
            + where((a > 2) | (b < -1), 64, 0)
        )

    np.testing.assert_array_equal(on_lanes(flags(select))(*pair), flags(np.where)(*pair))


def test_functions_match_numpy_on_vectors_and_on_numbers(pair):
    def formula(use):
        fmin, fmax, fabs, sqrt = use.fmin, use.fmax, use.fabs, use.sqrt
        return lambda a, b: sqrt(fabs(fmin(a, b))) - fmax(a, 0.5)

    expected = formula(np)(*pair)
    np.testing.assert_array_equal(on_lanes(formula(simd))(*pair), expected)
    np.testing.assert_array_equal(list(map(numba.njit(formula(simd)), *pair)), expected)


def test_exp2_keeps_its_stated_error_and_range():
    x = np.linspace(-60, 50, 2**16, dtype=np.float32)
    found = on_lanes(lambda a, _: simd.exp2(a))(x, x)
    np.testing.assert_allclose(found, np.exp2(np.clip(x, -40, 30).astype(float)), rtol=3e-6)
    one = numba.njit(lambda a: simd.exp2(a))
    np.testing.assert_array_equal(list(map(one, x[::999])), found[::999])


def test_select_leaves_no_trace_of_a_nan_in_the_other_lane(pair):
    a, b = pair
    found = on_lanes(lambda a, b: select(a > 0, simd.sqrt(a), b))(a, b)
    np.testing.assert_array_equal(found, np.where(a > 0, np.sqrt(np.abs(a)), b))


def test_whole_numbers_are_converted_on_loading():
    whole = np.arange(-3, WIDTH - 3, dtype=np.int32) * 1000
    found = on_lanes(lambda a, _: a + simd.broadcast(0.5))(whole, whole)
    np.testing.assert_array_equal(found, whole + 0.5)


def test_first_marks_that_many_lanes():
    @numba.njit
    def marks(count):
        out = np.empty(WIDTH, np.float32)
        store(pointer(out), 0, select(simd.first(count), 1, 0))
        return out, simd.any_of(simd.first(count))

    for count in range(-1, WIDTH + 3):
        np.testing.assert_equal(marks(count), (np.arange(WIDTH) < count, count > 0))


def test_bits_and_append_give_the_lanes_that_a_mask_has_set():
    @numba.njit
    def listed(values):
        mask, out = load(pointer(values), 0) > 0, np.full(WIDTH + 4, -1, np.int32)
        return simd.bits(mask), gathers.append(pointer(out), 2, mask, 100), out

    for chosen in [np.zeros(WIDTH), np.ones(WIDTH), *np.random.default_rng(0).random((40, WIDTH))]:
        (set_lanes,) = np.nonzero(chosen > 0.5)
        bits, count, out = listed(np.float32(chosen > 0.5))
        assert bits == sum(1 << set_lanes) and count == len(set_lanes)
        np.testing.assert_array_equal(out[2 : 2 + count], 100 + set_lanes)
        assert {*out[2 + count : -2]} <= {100, -1} and {*out[:2], *out[-2:]} == {-1}


def test_gathers_and_row_loads_read_what_numpy_indexing_does():
    @numba.njit
    def fetch(table, numbers, order):
        out, copy = np.empty((2, WIDTH), np.float32), np.zeros((WIDTH + 2, 8), np.float32)
        indices = gathers.column(pointer(order), 1, 3)
        store(pointer(out), 0, gathers.gather(pointer(table), indices))
        twice = gathers.gather(pointer(numbers), indices)
        store(pointer(out), WIDTH, gathers.load_rows(pointer(table), twice, 0)[2])
        gathers.store_rows(pointer(copy), 1, 0, gathers.load_rows(pointer(table), indices, 4))
        return out, copy

    random = np.random.default_rng(0)
    table = random.random((50, gathers.ROW), np.float32)
    numbers, order = random.integers(0, 50, (2, 50), np.int32)
    (single, third), copy = fetch(table, numbers, order)
    indices = order[1::3][:WIDTH]
    np.testing.assert_array_equal(single, table.ravel()[indices])
    np.testing.assert_array_equal(third, table[numbers[indices], 2])
    np.testing.assert_array_equal(copy, np.pad(table[indices, 4:], ((1, 1), (0, 4))))
