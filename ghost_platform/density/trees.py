"""An ensemble of binary trees as flat arrays, and the one traversal that every model here shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numba import njit, uint64
from numpy.typing import ArrayLike

from ghost_platform.errors import ArtifactError, InputError
from ghost_platform.parallel import map_slices

LEAF = -1
# Rows that walk one tree before the next tree is fetched into the cache.
_BLOCK = 256
_STEP = np.dtype([("column", np.uint32), ("threshold", np.float32), ("left", np.uint32), ("leaf", np.int32)])


@dataclass(frozen=True, eq=False)
class Trees:
    """Nodes are numbered over the whole ensemble, tree after tree, with parents before their children.

    A row goes to node `left` if `x[feature] <= threshold`, or if that value is NaN and `missing_left`;
    otherwise to `left + 1`. Leaves have `feature == LEAF` and are numbered in node order.
    """

    feature: np.ndarray  # (n_nodes,) int32
    threshold: np.ndarray  # (n_nodes,) float32
    missing_left: np.ndarray  # (n_nodes,) bool
    left: np.ndarray  # (n_nodes,) int32, 0 at a leaf
    roots: np.ndarray  # (n_trees,) int32
    depths: np.ndarray  # (n_trees,) int32, splits on the longest path
    n_features: int

    @classmethod
    def join(cls, trees: Sequence[tuple], n_features: int) -> Trees:
        """Join (feature, threshold, missing_left, left, depth) tuples whose nodes each count from 0."""
        features, thresholds, missing_left, lefts, depths = zip(*trees, strict=True)
        sizes = np.array([len(feature) for feature in features])
        roots = np.cumsum(sizes) - sizes
        feature = np.concatenate(features, dtype=np.int32)
        left = np.where(feature == LEAF, 0, np.concatenate(lefts) + np.repeat(roots, sizes))
        return cls(
            feature,
            np.concatenate(thresholds, dtype=np.float32),
            np.concatenate(missing_left).astype(bool),
            left.astype(np.int32),
            roots.astype(np.int32),
            np.array(depths, np.int32),
            n_features,
        )

    @property
    def n_trees(self) -> int:
        return len(self.roots)

    @property
    def n_leaves(self) -> int:
        return (len(self.feature) + self.n_trees) // 2

    @property
    def leaf_starts(self) -> np.ndarray:
        """(n_trees + 1,) tree t owns the leaf ids from `leaf_starts[t]` up to `leaf_starts[t + 1]`."""
        return (np.append(self.roots, len(self.feature)) + np.arange(self.n_trees + 1)) // 2

    def apply(self, X: ArrayLike) -> np.ndarray:
        """(n, n_trees) int32: the leaf that each row reaches in each tree."""
        rows = self._checked(X)
        leaves = np.empty((len(rows), self.n_trees), np.int32)
        steps, nothing = self._steps, np.empty(0)
        map_slices(
            lambda part: _walk(rows[part], steps, self.roots, self.depths, leaves[part], nothing, nothing),
            len(rows),
        )
        return leaves

    def sum_leaves(self, X: ArrayLike, values: np.ndarray) -> np.ndarray:
        """(n,) float64: `values[self.apply(X)].sum(axis=1)`, without holding the leaf ids."""
        rows, values = self._checked(X), np.ascontiguousarray(values, np.float64)
        if values.shape != (self.n_leaves,):
            raise InputError(f"Expected one value for each of {self.n_leaves} leaves, got {values.shape}.")
        sums = np.zeros(len(rows))
        steps, nothing = self._steps, np.empty((0, 0), np.int32)
        map_slices(
            lambda part: _walk(rows[part], steps, self.roots, self.depths, nothing, values, sums[part]),
            len(rows),
        )
        return sums

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Trees:
        """Rebuild the trees, refusing arrays that would send the unchecked traversal out of bounds."""
        try:
            stored: dict = {field.name: arrays[field.name] for field in fields(cls)}
        except KeyError as error:
            raise ArtifactError(f"The stored trees lack an array: {error}.") from error
        trees = cls(**{**stored, "n_features": int(stored["n_features"])})
        if not trees._is_sound():
            raise ArtifactError("The stored trees are damaged: their arrays do not fit together.")
        return trees

    def _is_sound(self) -> bool:
        n_nodes = len(self.feature)
        splits = np.flatnonzero(self.feature != LEAF)
        return bool(
            len(self.threshold) == len(self.missing_left) == len(self.left) == n_nodes
            and len(self.depths) == self.n_trees == n_nodes - 2 * len(splits)
            and np.all((self.roots >= 0) & (self.roots < n_nodes))
            and np.all((self.feature >= LEAF) & (self.feature < self.n_features))
            and np.all((self.left[splits] > splits) & (self.left[splits] < n_nodes - 1))
        )

    def _checked(self, X: ArrayLike) -> np.ndarray:
        rows = np.require(X, np.float32, ["C", "W", "E"])
        if rows.ndim != 2 or rows.shape[1] != self.n_features:
            raise InputError(f"Expected rows of {self.n_features} features, got shape {rows.shape}.")
        return rows

    @cached_property
    def _steps(self) -> np.ndarray:
        """The nodes as `_walk` reads them. A leaf leads to itself, so a step needs no branch."""
        steps = np.empty(len(self.feature), _STEP)
        leaves = np.flatnonzero(self.feature == LEAF)
        steps["column"] = (2 * self.feature + self.missing_left) * _BLOCK
        steps["threshold"], steps["left"] = self.threshold, self.left
        steps["column"][leaves], steps["threshold"][leaves] = _BLOCK, np.inf
        steps["left"][leaves], steps["leaf"][leaves] = leaves, np.arange(len(leaves))
        return steps


@njit(nogil=True, cache=True, forceinline=True)
def _step(steps: np.ndarray, node: int, table: np.ndarray, row: int) -> int:
    step = steps[node]
    return uint64(step.left) + uint64(not table[uint64(step.column) + uint64(row)] <= step.threshold)


@njit(nogil=True, cache=True)
def _walk(
    X: np.ndarray,
    steps: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    leaves: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Write each row's `leaves`, or add their `values` to its `sums`, whichever output is not empty."""
    # Each feature has two columns. NaN fails every comparison and goes right; as -inf it goes left.
    table = np.zeros(2 * X.shape[1] * _BLOCK, np.float32)
    reached = np.zeros(_BLOCK, np.uint64)
    for start in range(0, len(X), _BLOCK):
        size = min(_BLOCK, len(X) - start)
        for row in range(size):
            for feature in range(X.shape[1]):
                value = X[start + row, feature]
                table[2 * feature * _BLOCK + row] = value
                table[(2 * feature + 1) * _BLOCK + row] = value if value == value else -np.inf
        for tree in range(len(roots)):
            # Reading a tree in order fetches it far sooner than the jumps of a descent. The sum is unused.
            if size >= _BLOCK // 4:
                for node in range(roots[tree], roots[tree + 1] if tree + 1 < len(roots) else len(steps), 4):
                    reached[0] += steps[uint64(node)].left
            # Eight rows descend together in registers, which hides the latency of each one's loads.
            for row in range(0, size, 8):
                a = b = c = d = e = f = g = h = before = uint64(roots[tree])
                for level in range(depths[tree]):
                    a, b = _step(steps, a, table, row), _step(steps, b, table, row + 1)
                    c, d = _step(steps, c, table, row + 2), _step(steps, d, table, row + 3)
                    e, f = _step(steps, e, table, row + 4), _step(steps, f, table, row + 5)
                    g, h = _step(steps, g, table, row + 6), _step(steps, h, table, row + 7)
                    # Stopping early costs a mispredicted branch, which only deep trees repay.
                    if level >= 8:
                        after = a + b + c + d + e + f + g + h
                        if after == before:
                            break
                        before = after
                reached[row], reached[row + 1], reached[row + 2], reached[row + 3] = a, b, c, d
                reached[row + 4], reached[row + 5], reached[row + 6], reached[row + 7] = e, f, g, h
            if len(sums):
                for row in range(size):
                    sums[uint64(start + row)] += values[uint64(steps[reached[row]].leaf)]
            else:
                for row in range(size):
                    leaves[uint64(start + row), tree] = steps[reached[row]].leaf
