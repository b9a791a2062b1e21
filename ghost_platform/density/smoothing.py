"""Weighted Gaussian kernel density estimates, on a grid and at single points."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from ghost_platform.density.lanes import WIDTH, aligned_zeros, load, padded, splat, store

# Bandwidths at which the kernel is cut off. It has fallen to 2e-11 of its peak by then.
REACH = 7.0


def kernel_peak(bandwidth: np.ndarray) -> float:
    """The height of the product kernel at its centre."""
    return float(1 / np.prod(np.sqrt(2 * np.pi) * bandwidth))


def smooth_on_grid(
    weights: csr_array,
    responses: np.ndarray,
    bandwidth: np.ndarray,
    axes: Sequence[np.ndarray],
    out: np.ndarray,
) -> None:
    """Fill `out` (n, *axis lengths) from `weights` (n, m) on `responses` (m, d). The axes ascend."""
    used = np.zeros(len(responses), bool)
    used[weights.indices] = True
    centres = responses[used]
    inner = _bands(centres[:, -1], axes[-1], bandwidth[-1], WIDTH)
    if len(axes) == 2:
        outer = _bands(centres[:, 0], axes[0], bandwidth[0], 1)
    else:
        outer = _bands(np.zeros(len(centres)), np.zeros(1), 1.0, 1)
    out = out.reshape(len(out), -1, len(axes[-1]))
    _accumulate(
        weights.indptr.astype(np.int64),
        (np.cumsum(used, dtype=np.uint32) - 1).take(weights.indices),
        weights.data,
        *outer,
        *inner,
        kernel_peak(bandwidth),
        aligned_zeros(out.shape[1], padded(out.shape[2])),
        out,
    )


def smooth_at_points(
    weights: csr_array, responses: np.ndarray, bandwidth: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """(n,) each row's density at its own point (n, d)."""
    offsets = responses[weights.indices] - np.repeat(points, np.diff(weights.indptr), axis=0)
    terms = weights.data * np.exp(-0.5 * np.square(offsets) @ bandwidth**-2)
    return kernel_peak(bandwidth) * np.add.reduceat(terms, weights.indptr[:-1])


def _bands(
    centres: np.ndarray, axis: np.ndarray, bandwidth: float, group: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each centre's (first, count) groups of grid points in reach, and the kernel's values on them."""
    first = np.searchsorted(axis, centres - REACH * bandwidth) // group
    count = -(-np.searchsorted(axis, centres + REACH * bandwidth, side="right") // group) - first
    values = aligned_zeros(len(centres), max(count.max(), 1) * group)
    _fill_exponents(centres / bandwidth, axis / bandwidth, first * group, values)
    return np.column_stack([first, count]).astype(np.int32), np.exp(values, out=values)


@njit(nogil=True, cache=True)
def _fill_exponents(centres: np.ndarray, axis: np.ndarray, first: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(centres)):
        centre, points, exponents = centres[row], axis[first[row] :], out[row]
        for index in range(min(len(exponents), len(points))):
            distance = points[index] - centre
            exponents[index] = -0.5 * distance * distance if abs(distance) <= REACH else -np.inf


@njit(nogil=True, cache=True)
def _accumulate(
    starts: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    outer_spans: np.ndarray,
    outer: np.ndarray,
    inner_spans: np.ndarray,
    inner: np.ndarray,
    peak: float,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each member's kernel, which is the outer product of its two bands."""
    stride, n_inner = sums.shape[1] // WIDTH, inner.shape[1] // WIDTH
    for row in range(len(out)):
        for entry in range(starts[row], starts[row + 1]):
            member = members[entry]
            corner = outer_spans[member, 0] * stride + inner_spans[member, 0]
            for group in range(inner_spans[member, 1]):
                values = splat(weights[entry]) * load(inner, member * n_inner + group)
                for line in range(outer_spans[member, 1]):
                    at = corner + line * stride + group
                    store(sums, at, load(sums, at) + splat(outer[member, line]) * values)
        for line in range(out.shape[1]):
            for column in range(out.shape[2]):
                out[row, line, column] = peak * sums[line, column]
        sums[:] = 0
