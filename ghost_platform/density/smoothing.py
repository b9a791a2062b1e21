"""Weighted Gaussian kernel density estimates, on a grid and at single points, and their CDE loss."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numba import njit, uint64
from scipy.sparse import csr_array

from ghost_platform.density.lanes import WIDTH, aligned_zeros, load, padded, splat, store
from ghost_platform.density.neighbours import Neighbours
from ghost_platform.errors import InputError
from ghost_platform.parallel import map_slices, thread_count

# Bandwidths at which the kernel is cut off. It has fallen to 2e-11 of its peak by then.
REACH = 7.0
_MAX_CELLS = 2**24
# On a longer grid, the densities of one tree's leaves no longer fit in the cache.
_MAX_SHARED_POINTS = 512


def kernel_peak(bandwidth: np.ndarray) -> float:
    """The height of the product kernel at its centre."""
    return float(1 / np.prod(np.sqrt(2 * np.pi) * bandwidth))


def predict_on_grid(
    neighbours: Neighbours,
    features: np.ndarray,
    bandwidth: np.ndarray,
    axes: Sequence[np.ndarray],
) -> np.ndarray:
    """(n, *axis lengths) a forest's densities. The axes ascend."""
    out, responses = np.empty((len(features), *map(len, axes))), neighbours.responses
    # Trees that never split give every row the same density.
    if neighbours.trees.n_leaves == neighbours.trees.n_trees and len(features) > 1:
        out[:] = predict_on_grid(neighbours, features[:1], bandwidth, axes)
        return out
    least_rows = max(len(responses) // 16, 64)
    if len(axes) == 2 or len(axes[0]) > _MAX_SHARED_POINTS or len(features) < least_rows:
        neighbours.map_weights(
            lambda part, weights: smooth_on_grid(weights, responses, bandwidth, axes, out[part]), features
        )
        return out

    # So many rows share each leaf that it pays to smooth the leaves, and add those up.
    first, kernels = _bands(responses[:, 0], axes[0], bandwidth[0], WIDTH)
    trees, width = neighbours.trees, padded(len(axes[0]))

    def fill(part: slice) -> None:
        leaves = trees.apply(features[part])
        table = aligned_zeros(np.diff(trees.leaf_starts).max(), width)
        sums = aligned_zeros(len(leaves), width)
        _add_leaf_densities(
            leaves, trees.leaf_starts, neighbours.starts, neighbours.members, first, kernels, table, sums
        )
        out[part] = sums[:, : out.shape[1]] * np.float64(kernel_peak(bandwidth) / trees.n_trees)

    rows_per_core = -(-len(features) // thread_count())
    map_slices(fill, len(features), max(least_rows, rows_per_core), max(least_rows, 4096))
    return out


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
    weights: csr_array,
    responses: np.ndarray,
    bandwidth: np.ndarray,
    points: np.ndarray,
    widenings: Sequence[float] | np.ndarray = (1,),
) -> np.ndarray:
    """(widenings, n) each row's density at its own point (n, d), with each multiple of the bandwidth."""
    densities = np.empty((len(widenings), len(points)))
    scales = np.array(widenings, float)[:, None]
    rates, shares = (-0.5 / scales**2).astype(np.float32), weights.data.astype(np.float32)
    for row, (start, stop) in enumerate(pairwise(weights.indptr)):
        offsets = responses.take(weights.indices[start:stop], axis=0) - points[row]
        squares = (np.square(offsets) @ bandwidth**-2).astype(np.float32)
        # Clipped short of subnormal numbers, which are slow.
        densities[:, row] = np.exp(np.maximum(rates * squares, -60)) @ shares[start:stop]
    return densities * kernel_peak(bandwidth) / scales ** len(bandwidth)


def cde_losses(
    weights: csr_array, responses: np.ndarray, bandwidth: np.ndarray, observed: np.ndarray
) -> np.ndarray:
    """(n,) the integral of each row's squared density, less twice its density at the `observed` point."""
    # Points one bandwidth apart integrate a squared Gaussian to 1e-4. Empty stretches are left out.
    axes = [
        np.unique(np.unique(np.rint(axis / width))[:, None] + np.arange(-4, 5)) * width
        for axis, width in zip(responses.T, bandwidth, strict=True)
    ]
    shape = [len(axis) for axis in axes]
    batch = _MAX_CELLS // int(np.prod(shape))
    if not batch:
        raise InputError(f"The bandwidth {bandwidth} is too narrow to integrate: it needs a grid of {shape}.")
    squares = []
    for start in range(0, len(observed), batch):
        part = weights[start : start + batch]
        densities = np.empty((part.shape[0], *shape))
        smooth_on_grid(part, responses, bandwidth, axes, densities)
        squares += [np.vdot(density, density) for density in densities]
    return (
        np.array(squares) * bandwidth.prod()
        - 2 * smooth_at_points(weights, responses, bandwidth, observed)[0]
    )


def _bands(
    centres: np.ndarray, axis: np.ndarray, bandwidth: float, group: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each centre's first group of grid points in reach, and the kernel's values from there on."""
    first = np.searchsorted(axis, centres - REACH * bandwidth) // group
    count = -(-np.searchsorted(axis, centres + REACH * bandwidth, side="right") // group) - first
    longest = max(count.max(), 1)
    # Bands of one length run faster than ragged ones, whose loop exits the processor cannot predict.
    first = np.minimum(first, -(-len(axis) // group) - longest)
    values = aligned_zeros(len(centres), longest * group)
    _fill_exponents(centres / bandwidth, axis / bandwidth, first * group, values)
    return first.astype(np.int32), np.exp(values, out=values)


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
    outer_first: np.ndarray,
    outer: np.ndarray,
    inner_first: np.ndarray,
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
            corner = outer_first[member] * stride + inner_first[member]
            for group in range(n_inner):
                values = splat(weights[entry]) * load(inner, member * n_inner + group)
                for line in range(outer.shape[1]):
                    at = corner + line * stride + group
                    store(sums, at, load(sums, at) + splat(outer[member, line]) * values)
        for line in range(out.shape[1]):
            for column in range(out.shape[2]):
                out[row, line, column] = peak * sums[line, column]
        sums[:] = 0


@njit(nogil=True, cache=True, error_model="numpy")
def _add_leaf_densities(
    leaves: np.ndarray,
    leaf_starts: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    first: np.ndarray,
    kernels: np.ndarray,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Tree by tree, fill `table` with each leaf's mean kernel and add each row's own to its `sums`."""
    stride, band = sums.shape[1] // WIDTH, kernels.shape[1] // WIDTH
    for tree in range(leaves.shape[1]):
        base = leaf_starts[tree]
        for at in range((leaf_starts[tree + 1] - base) * stride):
            store(table, at, splat(0))
        for leaf in range(base, leaf_starts[tree + 1]):
            share = splat(1 / (starts[leaf + 1] - starts[leaf]))
            for index in range(starts[leaf], starts[leaf + 1]):
                member = np.uint32(members[uint64(index)])
                for group in range(band):
                    at = (leaf - base) * stride + first[member] + group
                    store(table, at, load(table, at) + share * load(kernels, member * band + group))
        for row in range(len(leaves)):
            source = (leaves[row, tree] - base) * stride
            for group in range(stride):
                at = row * stride + group
                store(sums, at, load(sums, at) + load(table, source + group))
