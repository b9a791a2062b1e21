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
MOST_DRAWN_ROWS = 25_000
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
    ) -> "LatticeForest":
        """`residuals` is (n, 2), of order 1. A kernel reaches `kernel_gaps` times as far as the next node."""
        ranks = residuals.argsort(axis=0).argsort(axis=0)
        trees = grow_forest(
            X,
            ranks,
            n_trees=n_trees,
            max_features=0.15,
            min_samples_leaf=min_samples_leaf,
            n_basis=n_basis,
            max_samples=MOST_DRAWN_ROWS,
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
        _spread(weights, centres, scales, self.nodes, self.reach, self.uniform_share, cells)

    def to_arrays(self) -> dict[str, np.ndarray]:
        own = {name: np.asarray(getattr(self, name)) for name in _ARRAYS}
        return self.trees.to_arrays() | own

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "LatticeForest":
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


@njit(nogil=True, cache=True, fastmath=True)
def _spread(
    weights: np.ndarray,
    centres: np.ndarray,
    scales: np.ndarray,
    nodes: np.ndarray,
    reach: np.ndarray,
    uniform: float,
    cells: np.ndarray,
) -> None:
    (_, nx, ny), side = cells.shape, len(nodes)
    along_x, along_y = np.empty((side, nx), np.float32), np.empty((side, ny), np.float32)
    strips, below = np.empty((side, ny), np.float32), np.empty(max(nx, ny) + 1, np.float32)
    for row in range(len(cells)):
        _kernel_masses(centres[row, 0], scales[row, 0], nodes, reach, below, along_x)
        _kernel_masses(centres[row, 1], scales[row, 1], nodes, reach, below, along_y)
        strips[:] = 0
        mass = np.float32(0)
        for i in range(side):
            for j in range(side):
                _add_scaled(strips[i], weights[row, i, j], along_y[j])
            mass += _total(strips[i]) * _total(along_x[i])
        # The uniform share keeps every cell possible, and every row whole when its mass misses the grid.
        cells[row] = uniform / (mass + uniform) / (nx * ny)
        normaliser = np.float32(1 / (mass + uniform))
        for i in range(side):
            for ix in range(nx):
                if along_x[i, ix] > 0:
                    _add_scaled(cells[row, ix], along_x[i, ix] * normaliser, strips[i])


@njit(nogil=True, cache=True, fastmath=True)
def _kernel_masses(
    centre: float, scale: float, nodes: np.ndarray, reach: np.ndarray, below: np.ndarray, masses: np.ndarray
) -> None:
    """Each node's biweight kernel integrated over each cell, so that it may be narrower than a cell."""
    one, n_cells = np.float32(1), masses.shape[1]
    for node in range(len(nodes)):
        middle, rate = np.float32(centre + scale * nodes[node]), np.float32(1 / (scale * reach[node]))
        for edge in range(n_cells + 1):
            u = min(max((np.float32(edge) - middle) * rate, -one), one)
            below[edge] = u * (
                np.float32(15 / 16) + u * u * (np.float32(-5 / 8) + u * u * np.float32(3 / 16))
            )
        for cell in range(n_cells):
            masses[node, cell] = max(below[cell + 1] - below[cell], np.float32(0))


@njit(nogil=True, cache=True, fastmath=True, forceinline=True)
def _add_scaled(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    for index in range(len(total)):
        total[index] += factor * values[index]


@njit(nogil=True, cache=True, fastmath=True, forceinline=True)
def _total(values: np.ndarray) -> np.float32:
    total = np.float32(0)
    for index in range(len(values)):
        total += values[index]
    return total
