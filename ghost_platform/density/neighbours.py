"""The training rows in each leaf, and the weights that a forest gives them for a new row."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numba import njit, uint64
from scipy.sparse import csr_array

from ghost_platform.density.trees import Trees
from ghost_platform.parallel import map_slices, map_threads

# Numbers of scratch space for one batch of rows.
_BATCH_VALUES = 2**23


class Neighbours:
    """Leaf l holds the training rows `members[starts[l]:starts[l + 1]]`, drawn by its tree or not."""

    def __init__(self, trees: Trees, starts: np.ndarray, members: np.ndarray, responses: np.ndarray) -> None:
        sizes, n_train = np.diff(starts), len(responses)
        if len(sizes) != trees.n_leaves or sizes.min() < 1 or (starts[0], starts[-1]) != (0, len(members)):
            raise ValueError("its rows do not fit its leaves")
        if members.min() < 0 or members.max() >= n_train:
            raise ValueError("a leaf holds a row that there is not")
        self.trees, self.starts, self.responses = trees, starts, responses
        self.members = members.astype(starts.dtype, copy=False)
        self._most_per_row = min(n_train, int(np.maximum.reduceat(sizes, trees.leaf_starts[:-1]).sum()))

    @cached_property
    def leaf_weights(self) -> csr_array:
        sizes, shape = np.diff(self.starts), (self.trees.n_leaves, len(self.responses))
        return csr_array((np.repeat(1 / sizes, sizes), self.members, self.starts), shape)

    @cached_property
    def leaf_means(self) -> list[np.ndarray]:
        """Each leaf's mean, for each axis of the response."""
        return [self.leaf_weights @ axis for axis in self.responses.T]

    @classmethod
    def from_leaves(
        cls, trees: Trees, leaves: np.ndarray, seen: Callable[[int], np.ndarray], responses: np.ndarray
    ) -> Neighbours:
        """From the training rows' leaves (n_train, n_trees), and the rows that each tree has `seen`."""
        by_tree, firsts = np.ascontiguousarray(leaves.T), trees.leaf_starts
        sizes = np.zeros(trees.n_leaves, np.int64)

        def gather(tree: int) -> np.ndarray:
            return _by_leaf(by_tree[tree], seen(tree), firsts[tree], sizes[firsts[tree] : firsts[tree + 1]])

        members = np.concatenate(map_threads(gather, range(trees.n_trees)))
        starts = np.append(0, sizes.cumsum()).astype(np.int32 if len(members) < 2**31 else np.int64)
        return cls(trees, starts, members, responses)

    def weights(self, features: np.ndarray) -> csr_array:
        """Sparse (n, n_train): the mean over trees of one over the leaf's size, for the rows in the leaf."""
        leaves = self.trees.apply(features)
        size = len(leaves) * self._most_per_row + 1
        starts, members = self.starts, self.members
        ends, rows = np.zeros(len(leaves) + 1, members.dtype), np.empty(size, members.dtype)
        weights, n_train = np.empty(size), len(self.responses)
        _add_leaves(
            starts.take(leaves), starts[1:].take(leaves), members, np.zeros(n_train), ends, rows, weights
        )
        return csr_array((weights[: ends[-1]], rows[: ends[-1]], ends), (len(leaves), n_train))

    def map_weights[Result](
        self, work: Callable[[slice, csr_array], Result], features: np.ndarray
    ) -> list[Result]:
        """Hand `work` the weights of bounded batches of rows, on every core."""
        batch = max(1, _BATCH_VALUES // (self._most_per_row + self.trees.n_trees))
        return map_slices(lambda part: work(part, self.weights(features[part])), len(features), 128, batch)


@njit(nogil=True, cache=True)
def _by_leaf(leaves: np.ndarray, rows: np.ndarray, first: int, sizes: np.ndarray) -> np.ndarray:
    """The rows in order of their leaves, which count from `first`. Fills each leaf's size."""
    for row in rows:
        sizes[leaves[row] - first] += 1
    places, members = sizes.cumsum() - sizes, np.empty(len(rows), np.int32)
    for row in rows:
        members[places[leaves[row] - first]] = row
        places[leaves[row] - first] += 1
    return members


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
