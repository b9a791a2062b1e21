import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numba import njit

from ghost_platform.density.lanes import (
    WIDTH,
    aligned_zeros,
    at_most,
    load,
    padded,
    splat,
    store,
    total,
    where,
)

NUMBERS = st.floats(-100, 100, width=32)


@njit
def every_operation(values, number, mask, out):
    first, second = load(values, 0), load(values, 1)
    store(out, 0, first + second)
    store(out, 1, first - second)
    store(out, 2, first * splat(number))
    store(out, 3, where(mask, first, second))
    return total(second), at_most(first, second)


@given(arrays("float32", (2, WIDTH), elements=NUMBERS | st.just(np.nan)), NUMBERS, st.integers(0, 2**20))
def test_each_operation_is_numpys(values, number, mask):
    (first, second), out, bits = values, aligned_zeros(5, WIDTH), 1 << np.arange(WIDTH)
    summed, compared = every_operation(values, np.float32(number), np.uint64(mask), out)
    untouched = np.zeros(WIDTH)
    expected = (
        first + second,
        first - second,
        first * np.float32(number),
        np.where(mask & bits, first, second),
    )
    np.testing.assert_array_equal(out, [*expected, untouched])
    np.testing.assert_allclose(summed, second.sum(dtype=float), atol=1e-3)
    assert compared == bits[first <= second].sum()


@given(st.integers(1, 100))
def test_scratch_is_whole_lanes_on_a_cache_line(size):
    assert padded(size) == next(n for n in range(0, 200, WIDTH) if n >= size)
    assert aligned_zeros(size).ctypes.data % 64 == 0
