"""The compiled loops that grow one tree by the CDE loss.

On an orthonormal basis, the CDE loss of a node is minus its size times the squared norm of its mean basis
vector. So a split gains |left sum - n_left * mean|^2 * n / (n_left * n_right).
A row's basis vector is the product of `outer` (n, A) and `inner` (n, lanes), and is never stored.
"""

import numpy as np
from numba import int64, njit, uint64

from ghost_platform.density.lanes import WIDTH, load, splat, store, total
from ghost_platform.density.trees import LEAF

MISSING_CODE = 4096
# A node cuts its own range of codes into buckets, so thresholds get finer with depth, unsorted. They are
# finest at both ends: a useless feature then shaves off a few rows instead of halving the node, and with
# even buckets the held-out loss is measurably worse than with exact splits.
_PLACES = 4096
_SHARES = (np.arange(_PLACES) + 0.5) / _PLACES
_WARP = 4 * np.log(_SHARES / (1 - _SHARES)) + 24 * _SHARES
_BUCKET_AT = np.unique(np.floor(_WARP), return_inverse=True)[1].astype(np.uint8)
BUCKETS = int(_BUCKET_AT[-1]) + 1
# Scratch rows after the buckets.
_MISSING, _MEAN, _RUNNING = BUCKETS, BUCKETS + 1, BUCKETS + 2
SCRATCH_ROWS = BUCKETS + 3
# Gains per row below this are float32 rounding in a node whose responses are all equal.
_LEAST_GAIN = 1e-6


@njit(nogil=True, cache=True, error_model="numpy", forceinline=True)
def _best_cut(
    codes: np.ndarray,
    rows: np.ndarray,
    outer: np.ndarray,
    inner: np.ndarray,
    min_leaf: int,
    sums: np.ndarray,
    tallies: np.ndarray,
    filled: np.ndarray,
    has_mean: bool,
) -> tuple[float, int, bool]:
    """One feature's best (gain, last code on the left, missing go left). The gain is -1 if it is constant."""
    low, high, n_missing = MISSING_CODE, 0, 0
    for row in rows:
        code = int64(codes[row])
        low = min(low, code)
        high = max(high, code % MISSING_CODE)
        n_missing += code // MISSING_CODE
    if low == MISSING_CODE or (low == high and n_missing == 0):
        return -1.0, 0, False

    n_outer, n_inner = outer.shape[1], inner.shape[1] // WIDTH
    size = n_outer * n_inner
    scale = ((_PLACES - 1) << 20) // max(high - low, 1)
    for row in rows:
        code = int64(codes[row])
        bucket = _MISSING if code == MISSING_CODE else int64(_BUCKET_AT[uint64(((code - low) * scale) >> 20)])
        tallies[uint64(bucket), 0] += 1
        tallies[uint64(bucket), 1] = max(tallies[uint64(bucket), 1], code)
        for group in range(n_inner):
            values = load(inner, row * n_inner + group)
            for term in range(n_outer):
                at = bucket * size + group * n_outer + term
                store(sums, at, load(sums, at) + splat(outer[row, term]) * values)

    n_rows, n_filled = len(rows), 0
    for bucket in range(BUCKETS):
        filled[uint64(n_filled)] = bucket
        n_filled += tallies[bucket, 0] > 0
    for part in range(0 if has_mean else size):
        whole = load(sums, _MISSING * size + part)
        for index in range(n_filled):
            bucket = filled[index]
            whole = whole + load(sums, bucket * size + part)
        store(sums, _MEAN * size + part, whole * splat(1 / n_rows))

    best_gain, last_code, best_side = 0.0, 0, 0
    for side in range(min(n_missing, 1), -1, -1):
        n_left = side * n_missing
        for part in range(size):
            store(sums, _RUNNING * size + part, splat(side) * load(sums, _MISSING * size + part))
        for index in range(n_filled):
            bucket = filled[index]
            n_left += tallies[bucket, 0]
            is_allowed = (n_left >= min_leaf) & (n_rows - n_left >= min_leaf)
            squares, count = splat(0), splat(n_left)
            for part in range(size):
                running = load(sums, _RUNNING * size + part) + load(sums, bucket * size + part)
                store(sums, _RUNNING * size + part, running)
                excess = running - count * load(sums, _MEAN * size + part)
                squares = squares + excess * excess
                if side == 0:
                    store(sums, bucket * size + part, splat(0))
            gain = total(squares) * np.float32(n_rows) / np.float32(n_left * (n_rows - n_left))
            if is_allowed & (gain > best_gain):
                best_gain, last_code, best_side = gain, tallies[bucket, 1], side
    for part in range(size):
        store(sums, _MISSING * size + part, splat(0))
    for index in range(n_filled):
        tallies[filled[index], 0] = tallies[filled[index], 1] = 0
    tallies[_MISSING] = 0
    return best_gain if best_gain > _LEAST_GAIN * n_rows else 0.0, last_code, best_side == 1


@njit(nogil=True, cache=True, error_model="numpy")
def grow_tree(
    codes: np.ndarray,
    edges: np.ndarray,
    outer: np.ndarray,
    inner: np.ndarray,
    max_features: int,
    min_leaf: int,
    seed: int,
    sums: np.ndarray,
    gains: np.ndarray,
) -> tuple:
    """Grow a tree for `Trees.join` on binned `codes` (n_features, n), and add each feature's `gains`.

    `sums` is zeroed scratch of `SCRATCH_ROWS` basis vectors.
    """
    np.random.seed(seed)
    n_features, n_rows = codes.shape
    capacity = 2 * (n_rows // min_leaf) + 1
    # A node's feature, left child, whether missing values go left, depth, first row and end row.
    nodes = np.zeros((capacity, 6), np.int32)
    threshold = np.zeros(capacity, np.float32)
    # A bucket's rows and highest code.
    tallies, filled = np.zeros((BUCKETS + 1, 2), np.int64), np.empty(BUCKETS, np.int64)
    rows, candidates = np.empty(n_rows, np.uint32), np.empty(n_features, np.uint32)
    for index in range(n_rows):
        rows[index] = index
    for index in range(n_features):
        candidates[index] = index

    nodes[0, 5] = n_rows
    n_nodes = 1
    for node in range(capacity):
        if node == n_nodes:
            break
        nodes[node, 0] = LEAF
        start, stop = nodes[node, 4], nodes[node, 5]
        if stop - start < 2 * min_leaf:
            continue
        members = rows[start:stop]
        best_gain, feature, last_code, missing_left, tried = 0.0, 0, 0, False, 0
        for drawn in range(n_features):
            other = drawn + int(np.random.random() * (n_features - drawn))
            candidate = int64(candidates[other])
            candidates[other], candidates[drawn] = candidates[drawn], candidate
            gain, code, side = _best_cut(
                codes[candidate], members, outer, inner, min_leaf, sums, tallies, filled, tried > 0
            )
            if gain > best_gain:
                best_gain, feature, last_code, missing_left = gain, candidate, code, side
            tried += gain >= 0
            if tried >= max_features and best_gain > 0:
                break
        if best_gain == 0:
            continue

        n_left, n_missing, below, above = 0, 0, 0, MISSING_CODE
        for index in range(len(members)):
            row = members[index]
            code = int64(codes[feature, row])
            goes_left = code <= last_code
            below = max(below, code if goes_left else 0)
            above = min(above, MISSING_CODE if goes_left else code)
            n_missing += code == MISSING_CODE
            members[index], members[uint64(n_left)] = members[uint64(n_left)], row
            n_left += goes_left | (missing_left & (code == MISSING_CODE))

        gains[feature] += best_gain
        threshold[node] = np.inf if above == MISSING_CODE else edges[feature, (below + above - 1) // 2]
        nodes[node, 0], nodes[node, 1] = feature, n_nodes
        # Where training saw no missing value, one follows the majority.
        nodes[node, 2] = missing_left if n_missing else 2 * n_left >= len(members)
        nodes[n_nodes, 3] = nodes[n_nodes + 1, 3] = nodes[node, 3] + 1
        nodes[n_nodes, 4], nodes[n_nodes + 1, 5] = start, stop
        nodes[n_nodes, 5] = nodes[n_nodes + 1, 4] = start + n_left
        n_nodes += 2
    nodes = nodes[:n_nodes]
    return nodes[:, 0], threshold[:n_nodes], nodes[:, 2], nodes[:, 1], nodes[-1, 3]
