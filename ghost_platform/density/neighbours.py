"""The training rows in each leaf, and the weights that a forest gives them for a new row."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numba import njit, uint64
from scipy.sparse import csr_array

from ghost_platform.density.parallel import map_slices
from ghost_platform.density.trees import Trees

Result = TypeVar("Result")

# Numbers of scratch space for one batch of rows.
_BATCH_VALUES = 2**23


class Neighbours:
    """Leaf l holds the training rows `members[starts[l]:starts[l + 1]]`, drawn by its tree or not."""

    def __init__(self, trees: Trees, starts: np.ndarray, members: np.ndarray) -> None:
        sizes = np.diff(starts)
        if not np.all(sizes > 0):
            raise ValueError("a leaf has no rows")
        n_train = len(members) // trees.n_trees
        self.trees = trees
        self.leaf_weights = csr_array(
            (np.repeat(1 / sizes, sizes), members, starts), (trees.n_leaves, n_train)
        )
        self.leaf_weights.check_format()
        self._most_per_row = min(n_train, int(np.maximum.reduceat(sizes, trees.leaf_starts[:-1]).sum()))

    @classmethod
    def from_leaves(cls, trees: Trees, leaves: np.ndarray) -> "Neighbours":
        """From the training rows' leaves (n_train, n_trees)."""
        starts = np.arange(
            0, leaves.size + 1, trees.n_trees, dtype=np.int32 if leaves.size < 2**31 else np.int64
        )
        by_row = csr_array(
            (np.ones(leaves.size, bool), leaves.ravel(), starts), (len(leaves), trees.n_leaves)
        )
        by_leaf = by_row.tocsc()
        return cls(trees, by_leaf.indptr, by_leaf.indices)

    def weights(self, features: np.ndarray) -> csr_array:
        """Sparse (n, n_train): the mean over trees of one over the leaf's size, for the rows in the leaf."""
        leaves = self.trees.apply(features)
        size = len(leaves) * self._most_per_row + 1
        starts, members = self.leaf_weights.indptr, self.leaf_weights.indices
        ends, rows = np.zeros(len(leaves) + 1, members.dtype), np.empty(size, members.dtype)
        weights, n_train = np.empty(size), self.leaf_weights.shape[1]
        _add_leaves(
            starts.take(leaves), starts[1:].take(leaves), members, np.zeros(n_train), ends, rows, weights
        )
        return csr_array((weights[: ends[-1]], rows[: ends[-1]], ends), (len(leaves), n_train))

    def map_weights(self, work: Callable[[slice, csr_array], Result], features: np.ndarray) -> list[Result]:
        """Hand `work` the weights of bounded batches of rows, on every core."""
        batch = max(1, _BATCH_VALUES // (self._most_per_row + self.trees.n_trees))
        return map_slices(lambda part: work(part, self.weights(features[part])), len(features), 128, batch)


@njit(nogil=True, cache=True, error_model="numpy")
def _add_leaves(
    firsts: np.ndarray,
    stops: np.ndarray,
    members: np.ndarray,
    sums: np.ndarray,
    ends: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fill the CSR arrays (ends, rows, weights) from each leaf's range of members. `sums` starts at 0."""
    n_queries, n_trees = firsts.shape
    leading = np.empty(n_trees, members.dtype)
    end = 0
    for query in range(n_queries):
        # Leaves lie far apart in memory. A loop without branches fetches them all at once.
        for tree in range(n_trees):
            leading[tree] = members[uint64(firsts[query, tree])]
        for tree in range(n_trees):
            first, stop = firsts[query, tree], stops[query, tree]
            share = 1 / ((stop - first) * n_trees)
            for index in range(first, stop):
                member = uint64(leading[tree] if index == first else members[uint64(index)])
                rows[uint64(end)] = member
                end += sums[member] == 0
                sums[member] += share
        for entry in range(ends[query], end):
            member = uint64(rows[uint64(entry)])
            weights[uint64(entry)], sums[member] = sums[member], 0
        ends[query + 1] = end
