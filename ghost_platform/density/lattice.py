"""An RFCDE for standardised 2D residuals whose leaves hold histograms instead of rows.

A row's histogram is the mean of its leaves' histograms, each of which sums to 1: the forest weights of the
paper's equation 1, summed by lattice node. A kernel on each node then gives the density of equation 2.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from ghost_platform.density.growing import grow_forest
from ghost_platform.density.trees import Trees
from ghost_platform.errors import ArtifactError

# Nodes are close together at the peak and far apart in the tails, so the bandwidth adapts to the data's mass.
NODES = 0.9 * np.sinh(np.linspace(-3.0, 3.0, 20))
# Leaves fill up with the corpus instead of multiplying, which bounds a model's size and its time per row.
# A tree draws an eighth of the rows, within these bounds.
DRAWN_ROWS = 12_000, 25_000
UNIFORM_SHARE = 1e-5
_ARRAYS = ("histograms", "nodes", "reach", "uniform_share")


@dataclass(frozen=True, eq=False)
class LatticeForest:
    trees: Trees
    histograms: np.ndarray  # (n_leaves, side * side) uint8, each scaled so that its peak is 255
    nodes: np.ndarray  # (side,) along either axis
    reach: np.ndarray  # (side,) of each node's kernel
    uniform_share: float

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        residuals: np.ndarray,
        n_trees: int,
        min_samples_leaf: int,
        n_basis: int,
        kernel_gaps: float,
        seed: int,
    ) -> LatticeForest:
        """`residuals` is (n, 2), of order 1. A kernel reaches `kernel_gaps` times as far as the next node."""
        drawn = int(np.clip(len(X) // 8, *DRAWN_ROWS))
        pool = slice(None, None, -(-len(X) // (4 * drawn)))
        ranks = residuals[pool].argsort(axis=0).argsort(axis=0)
        trees = grow_forest(
            X[pool],
            ranks,
            n_trees=n_trees,
            max_features=0.15,
            min_samples_leaf=min_samples_leaf,
            n_basis=n_basis,
            max_samples=drawn,
            random_state=seed,
        ).trees
        side = len(NODES)
        places = np.interp(residuals, NODES, np.arange(side)).clip(max=side - 1.001)
        counts = np.zeros((trees.n_leaves, side, side), np.float32)
        for start in range(0, len(X), 100_000):
            _count(trees.apply(X[start : start + 100_000]), places[start : start + 100_000], counts)
        counts *= 255 / counts.max(axis=(1, 2), keepdims=True)
        histograms = np.rint(counts).astype(np.uint8).reshape(trees.n_leaves, -1)
        return cls(trees, histograms, NODES, kernel_gaps * np.gradient(NODES), UNIFORM_SHARE)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """(n, side, side) float32: each row's weight on each node."""
        weights = np.zeros((len(X), self.histograms.shape[1]), np.float32)
        _average(self.trees.apply(X), self.histograms, self._shares, weights)
        return weights.reshape(-1, len(self.nodes), len(self.nodes))

    def spread(self, weights: np.ndarray, centres: np.ndarray, scales: np.ndarray, cells: np.ndarray) -> None:
        """Fill `cells` (n, nx, ny) with probabilities that sum to 1 for each row.

        Row r's lattice lies at `centres[r] + scales[r] * nodes`, measured in cells from the grid's corner.
        """
        # A row's cells are a product of three matrices, whose last node is the uniform share.
        side, n_cells = len(self.nodes), cells.shape[1] * cells.shape[2]
        along_x, along_y = (np.ones((len(cells), side + 1, size), np.float32) for size in cells.shape[1:])
        for axis, masses in enumerate((along_x, along_y)):
            _kernel_masses(centres[:, axis], scales[:, axis], self.nodes, self.reach, masses)
        # That share keeps every cell possible, and every row whole when its mass misses the grid.
        shares = np.zeros((len(cells), side + 1, side + 1), np.float32)
        shares[:, :side, :side], shares[:, side, side] = weights, self.uniform_share / n_cells
        x_sums, y_sums = (np.einsum("nij->ni", masses) for masses in (along_x, along_y))
        shares /= x_sums[:, None] @ shares @ y_sums[..., None]
        np.matmul(along_x.swapaxes(1, 2), shares @ along_y, out=cells)

    def to_arrays(self) -> dict[str, np.ndarray]:
        own = {name: np.asarray(getattr(self, name)) for name in _ARRAYS}
        return self.trees.to_arrays() | own

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> LatticeForest:
        trees, (histograms, nodes, reach, share) = Trees.from_arrays(arrays), (arrays[n] for n in _ARRAYS)
        if histograms.shape != (trees.n_leaves, len(nodes) ** 2) or reach.shape != nodes.shape:
            raise ArtifactError("The stored forest is damaged: its histograms do not fit its leaves.")
        return cls(trees, histograms, nodes, reach, float(share))

    @cached_property
    def _shares(self) -> np.ndarray:
        return (1 / self.histograms.sum(axis=1) / self.trees.n_trees).astype(np.float32)


@njit(nogil=True, cache=True)
def _count(leaves: np.ndarray, places: np.ndarray, counts: np.ndarray) -> None:
    """Share each row among the four nodes around it, in each of its leaves."""
    for tree in range(leaves.shape[1]):
        for row in range(len(leaves)):
            i, j = int(places[row, 0]), int(places[row, 1])
            u, v = places[row, 0] - i, places[row, 1] - j
            histogram = counts[leaves[row, tree]]
            histogram[i, j] += (1 - u) * (1 - v)
            histogram[i, j + 1] += (1 - u) * v
            histogram[i + 1, j] += u * (1 - v)
            histogram[i + 1, j + 1] += u * v


@njit(nogil=True, cache=True, fastmath=True)
def _average(leaves: np.ndarray, histograms: np.ndarray, shares: np.ndarray, weights: np.ndarray) -> None:
    for row in range(len(leaves)):
        total = weights[row]
        for leaf in leaves[row]:
            histogram, share = histograms[leaf], shares[leaf]
            for node in range(len(total)):
                total[node] += share * np.float32(histogram[node])


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _kernel_masses(
    centres: np.ndarray, scales: np.ndarray, nodes: np.ndarray, reach: np.ndarray, masses: np.ndarray
) -> None:
    """Each node's biweight kernel integrated over each cell, so that it may be narrower than a cell."""
    edges = np.arange(masses.shape[2], dtype=np.float32)
    for row in range(len(masses)):
        for node in range(len(nodes)):
            middle = np.float32(centres[row] + scales[row] * nodes[node])
            rate, own = np.float32(1 / (scales[row] * reach[node])), masses[row, node]
            for cell in range(len(own)):
                low = (edges[cell] - middle) * rate
                own[cell] = max(_biweight_below(low + rate) - _biweight_below(low), np.float32(0))


@njit(nogil=True, cache=True, fastmath=True, forceinline=True)
def _biweight_below(place: np.float32) -> np.float32:
    """The kernel's integral from its middle."""
    u = min(max(place, np.float32(-1)), np.float32(1))
    return u * (np.float32(15 / 16) + u * u * (np.float32(-5 / 8) + u * u * np.float32(3 / 16)))
