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
# Scratch has a row for the buckets up to each cut, one for those past the last, and then these.
_MISSING, _ZERO, _MEAN, _RUNNING, SCRATCH_ROWS = range(BUCKETS + 1, BUCKETS + 6)
# The lines of `cuts`: each bucket's scratch row, and each cut's rows and last code on the left.
_SLOT, _ROWS, _CODE = range(3)
# Gains per row below this are float32 rounding in a node whose responses are all equal.
_LEAST_GAIN = 1e-6
# A cut's low 15 bits count its code down from this, so that the first of equal cuts is the greatest.
_LAST = 2**15 - 1


@njit(nogil=True, cache=True, error_model="numpy", forceinline=True)
def _find_cuts(
    codes: np.ndarray, rows: np.ndarray, min_leaf: int, buckets: np.ndarray, cuts: np.ndarray
) -> tuple[int, int]:
    """Fill `buckets` for each row, and `cuts`. Counts the cuts, -1 for a constant, and the missing values."""
    low, high, n_missing, n_rows = MISSING_CODE, 0, 0, len(rows)
    for index in range(n_rows):
        code = int64(codes[rows[uint64(index)]])
        low = min(low, code)
        high = max(high, code & (MISSING_CODE - 1))
        n_missing += code == MISSING_CODE
    if low == MISSING_CODE or (low == high and n_missing == 0):
        return -1, 0

    for bucket in range(BUCKETS + 1):
        cuts[_ROWS, bucket] = cuts[_CODE, bucket] = 0
    scale = ((_PLACES - 1) << 20) // max(high - low, 1)
    for index in range(n_rows):
        code = int64(codes[rows[uint64(index)]])
        own = uint64(BUCKETS if code == MISSING_CODE else _BUCKET_AT[uint64(((code - low) * scale) >> 20)])
        buckets[uint64(index)] = own
        cuts[_ROWS, own] += 1
        cuts[_CODE, own] = max(cuts[_CODE, own], code)

    # The buckets' tallies become the cuts', in place. A cut must be able to leave a leaf on each side.
    n_cuts, n_left = uint64(0), 0
    for bucket in range(BUCKETS):
        count = cuts[_ROWS, bucket]
        n_left += count
        cuts[_SLOT, bucket], cuts[_ROWS, n_cuts], cuts[_CODE, n_cuts] = n_cuts, n_left, cuts[_CODE, bucket]
        n_cuts += uint64((count > 0) & (n_left + n_missing >= min_leaf) & (n_rows - n_left >= min_leaf))
    cuts[_SLOT, BUCKETS] = _MISSING
    return int(int64(n_cuts)), n_missing


@njit(nogil=True, cache=True, error_model="numpy", forceinline=True)
def _best_cut(
    rows: np.ndarray,
    basis: tuple,
    shape: tuple[int, int],
    min_leaf: int,
    found: tuple,
    sums: np.ndarray,
    has_mean: bool,
) -> tuple[float, int, bool]:
    """The best (gain, last code on the left, missing go left) of the cuts that were `found`."""
    (outer, inner), (n_outer, n_inner), (n_cuts, n_missing, buckets, cuts) = basis, shape, found
    size, n_rows = n_outer * n_inner, len(rows)
    for index in range(n_rows):
        row, slot = rows[uint64(index)], int64(cuts[_SLOT, buckets[uint64(index)]])
        if has_mean and size > 1 and slot == n_cuts:
            continue
        for group in range(n_inner):
            values = load(inner, row * n_inner + group)
            for term in range(n_outer):
                at = slot * size + group * n_outer + term
                store(sums, at, load(sums, at) + splat(outer[row, term]) * values)
    for part in range(0 if has_mean else size):
        whole = load(sums, _MISSING * size + part)
        for slot in range(n_cuts + 1):
            whole = whole + load(sums, slot * size + part)
        store(sums, _MEAN * size + part, whole * splat(1 / n_rows))

    best = 0
    for side in range(min(n_missing, 1), -1, -1):
        before = _MISSING if side else _ZERO
        for slot in range(n_cuts):
            n_left = cuts[_ROWS, uint64(slot)] + side * n_missing
            squares, count = splat(0), splat(n_left)
            for part in range(size):
                running = load(sums, before * size + part) + load(sums, slot * size + part)
                store(sums, _RUNNING * size + part, running)
                excess = running - count * load(sums, _MEAN * size + part)
                squares = squares + excess * excess
                if side == 0:
                    store(sums, slot * size + part, splat(0))
            before = _RUNNING
            gain = total(squares) * np.float32(n_rows) / np.float32(n_left * (n_rows - n_left))
            # Packed into one number, the best is kept without a branch that the processor would mispredict.
            cut = int64(np.float32(gain).view(np.int32)) << 16 | side << 15 | _LAST - cuts[_CODE, slot]
            best = max(best, cut * (min(n_left, n_rows - n_left) >= min_leaf))
    for part in range(size):
        store(sums, _MISSING * size + part, splat(0))
        store(sums, n_cuts * size + part, splat(0))
    most = np.int32(best >> 16).view(np.float32)
    return float(most) if most > _LEAST_GAIN * n_rows else 0.0, _LAST - (best & _LAST), best >> 15 & 1 == 1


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
    cuts, buckets = np.zeros((3, BUCKETS + 1), np.int32), np.empty(n_rows, np.uint8)
    rows, candidates = np.empty(n_rows, np.uint32), np.empty(n_features, np.uint32)
    for index in range(n_rows):
        rows[index] = index
    for index in range(n_features):
        candidates[index] = index

    basis, shape = (outer, inner), (outer.shape[1], inner.shape[1] // WIDTH)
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
        has_mean = False
        for drawn in range(n_features):
            other = drawn + int(np.random.random() * (n_features - drawn))
            candidate = int64(candidates[other])
            candidates[other], candidates[drawn] = candidates[drawn], candidate
            n_cuts, n_missing = _find_cuts(codes[candidate], members, min_leaf, buckets, cuts)
            tried += n_cuts >= 0
            if n_cuts > 0:
                found = n_cuts, n_missing, buckets, cuts
                # The commonest shapes, as constants, let the compiler drop the loops over them.
                if shape == (1, 1):
                    gain, code, side = _best_cut(members, basis, (1, 1), min_leaf, found, sums, has_mean)
                elif shape == (1, 2):
                    gain, code, side = _best_cut(members, basis, (1, 2), min_leaf, found, sums, has_mean)
                else:
                    gain, code, side = _best_cut(members, basis, shape, min_leaf, found, sums, has_mean)
                has_mean = True
                if gain > best_gain:
                    best_gain, feature, last_code, missing_left = gain, candidate, code, side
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
