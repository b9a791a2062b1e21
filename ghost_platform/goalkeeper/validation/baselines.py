"""The four simple methods that a ghost has to beat. Each is fitted on the fold's training rows only."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numba import njit
from scipy import fft, ndimage, sparse, special
from threadpoolctl import threadpool_limits

from ghost_platform.density.boosted import BoostedTrees
from ghost_platform.goalkeeper.densities import GhostGkDensities, Grid
from ghost_platform.goalkeeper.rows.features import SILLY_KICKS_FEATURES
from ghost_platform.parallel import map_slices
from ghost_platform.tracking.geometry import GOAL_Y_M

if TYPE_CHECKING:
    from ghost_platform.goalkeeper.model import KeeperModel

LABELS = ["gk_x", "gk_y"]
_DISTANCE_KNOTS_M = np.array([0, 10, 20, 35, 50, 70, 100])
# silly-kicks allows 500 trees. This many give the same scores on real matches, and their count fits a byte.
_MOST_ROUNDS = 150
# Empty cells around the grid, so that a kernel's tail does not wrap round in the Fourier transform.
_PADDING = 16


@dataclass(frozen=True)
class Baselines:
    """Each method gives densities for `rows`. The ghost lends its grid, settings and point model."""

    training: pd.DataFrame
    ghost: KeeperModel

    def predict(self, rows: pd.DataFrame) -> dict[str, GhostGkDensities]:
        methods = (self.unconditional, self.geometric, self.fixed_gaussian, self.shared_leaves)
        return {method.__name__: method(rows) for method in methods}

    def unconditional(self, rows: pd.DataFrame) -> GhostGkDensities:
        """Where keepers stand, whatever the game: a kernel estimate with Scott's bandwidth."""
        grid, positions = self.ghost.grid, self.training[LABELS].to_numpy(float)
        counts = np.bincount(grid.cells(*positions.T), minlength=np.prod(grid.shape)).reshape(grid.shape)
        bandwidth = positions.std(axis=0) * len(positions) ** (-1 / 6) / grid.cell_m
        density = _normalised(ndimage.gaussian_filter(counts.astype(float), bandwidth)[None])
        points = np.tile(np.median(positions, axis=0), (len(rows), 1))
        return GhostGkDensities(density.repeat(len(rows), axis=0), points, grid)

    def geometric(self, rows: pd.DataFrame) -> GhostGkDensities:
        """Step from the middle of the goal toward the ball.

        Each axis's step, and the scatter around it, are fitted piecewise linear in the ball's distance.
        """
        hats, toward = _ball_geometry(self.training)
        offsets = self.training[LABELS].to_numpy(float) - (0, GOAL_Y_M)
        steps = np.column_stack([_fit_knots(hats * toward[:, [axis]], offsets[:, axis]) for axis in (0, 1)])
        squares = (offsets - hats @ steps * toward) ** 2
        # A knot that few rows reach takes the overall variance.
        variances = (hats.T @ squares + squares.mean(axis=0)) / (hats.sum(axis=0)[:, None] + 1)
        hats, toward = _ball_geometry(rows)
        return _gaussians(hats @ steps * toward + (0, GOAL_Y_M), np.sqrt(hats @ variances), self.ghost.grid)

    def fixed_gaussian(self, rows: pd.DataFrame) -> GhostGkDensities:
        """The ghost's own point, with one Gaussian as wide as its cross-fitted errors."""
        deviations = np.array([self.ghost.metadata["residual_std_m"]])
        return _gaussians(self.ghost.predict(rows), deviations, self.ghost.grid)

    def shared_leaves(self, rows: pd.DataFrame) -> GhostGkDensities:
        """silly-kicks' method: a training row weighs as many boosted x-trees as share its leaf."""
        from sklearn.ensemble import HistGradientBoostingRegressor

        grid, settings = self.ghost.grid, self.ghost.settings
        known, asked = (
            table[list(SILLY_KICKS_FEATURES)].to_numpy(np.float32) for table in (self.training, rows)
        )
        # scikit-learn cannot bin a feature that is never known.
        seen = ~np.isnan(known).all(axis=0)
        known, asked = known[:, seen], asked[:, seen]
        positions = self.training[LABELS].to_numpy(float)
        booster = HistGradientBoostingRegressor(
            max_iter=min(settings.boosting_rounds, _MOST_ROUNDS),
            max_depth=8,
            early_stopping=False,
            random_state=settings.seed,
        )
        # OpenMP's threads spin while they wait, which stalls whatever shares their cores.
        with threadpool_limits(1, "openmp"):
            x_trees, y_trees = (BoostedTrees.from_sklearn(booster.fit(known, axis)) for axis in positions.T)

        # A tree's 31 leaves are numbered consecutively, so their low bytes tell them apart.
        known_leaves, asked_leaves = (x_trees.trees.apply(table).astype(np.uint8) for table in (known, asked))
        by_tree = np.ascontiguousarray(known_leaves.T)

        def densities(part: slice) -> np.ndarray:
            return _weighted_kde(_count_shared(asked_leaves[part], by_tree), positions, grid)

        grids = np.concatenate(map_slices(densities, len(rows), min_rows=64, max_rows=64))
        return GhostGkDensities(
            grids, np.column_stack([x_trees.predict(asked), y_trees.predict(asked)]), grid
        )


def _ball_geometry(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weights on the distance knots, and the unit vector from the goal to the ball."""
    distance, angle = rows[["ball_distance_to_goal", "ball_to_goal_angle"]].to_numpy(float).T
    hats = [np.interp(distance, _DISTANCE_KNOTS_M, knot) for knot in np.eye(len(_DISTANCE_KNOTS_M))]
    return np.column_stack(hats), np.column_stack([np.cos(angle), np.sin(angle)])


def _fit_knots(design: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Least squares, with a light pull between neighbours so that a knot without rows follows the next."""
    pull = 0.1 * np.diff(np.eye(design.shape[1]), axis=0)
    return np.linalg.lstsq(np.vstack([design, pull]), np.append(target, np.zeros(len(pull))))[0]


def _gaussians(points: np.ndarray, deviations: np.ndarray, grid: Grid) -> GhostGkDensities:
    def masses(axis: int, centres: np.ndarray) -> np.ndarray:
        edges = np.append(centres - grid.cell_m / 2, centres[-1] + grid.cell_m / 2)
        scale = np.maximum(deviations[:, [axis]], 0.01)
        # The floor keeps products clear of subnormal numbers, which are slow.
        own = np.diff(special.ndtr((edges - points[:, [axis]]) / scale)).clip(1e-15)
        return (own / own.sum(axis=1, keepdims=True)).astype(np.float32)

    return GhostGkDensities(masses(0, grid.x)[:, :, None] * masses(1, grid.y)[:, None], points, grid)


def _weighted_kde(counts: np.ndarray, positions: np.ndarray, grid: Grid) -> np.ndarray:
    """For each row of weights, a binned Gaussian kernel estimate with Scott's full-covariance bandwidth."""
    weights = counts.astype(np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    x, y = ((positions - positions.mean(axis=0)) / grid.cell_m).astype(np.float32).T
    mean_x, mean_y, xx, xy, yy = np.stack([x, y, x * x, x * y, y * y]) @ weights.T
    scott = np.einsum("ij,ij->i", weights, weights) ** (1 / 3)
    xx, xy, yy = (scott * [xx - mean_x**2, xy - mean_x * mean_y, yy - mean_y**2])[..., None, None]

    (nx, ny), count = grid.shape, len(positions)
    binning = sparse.csr_array(
        (np.ones(count, np.float32), (grid.cells(*positions.T), range(count))), (nx * ny, count)
    )
    shape = [fft.next_fast_len(size + _PADDING, real=True) for size in (nx, ny)]
    u, v = fft.fftfreq(shape[0]).astype(np.float32)[:, None], fft.rfftfreq(shape[1]).astype(np.float32)
    exponent = -2 * np.pi**2 * (xx * u**2 + xy * (2 * u * v) + yy * v**2)
    # Cut off before the numbers turn subnormal, which is slow.
    spectrum = fft.rfft2((binning @ weights.T).T.reshape(-1, nx, ny), shape) * np.exp(exponent.clip(-30, 0))
    return _normalised(fft.irfft2(spectrum, shape)[:, :nx, :ny])


def _normalised(grids: np.ndarray) -> np.ndarray:
    grids = np.maximum(grids, 1e-20, dtype=np.float32)
    grids /= np.einsum("nij->n", grids)[:, None, None]
    return grids


@njit(cache=True, nogil=True)
def _count_shared(asked: np.ndarray, known: np.ndarray) -> np.ndarray:
    """In how many trees each of `asked` (n, trees) has the leaf of each of `known` (trees, m)."""
    counts = np.zeros((len(asked), known.shape[1]), np.uint8)
    for row in range(len(asked)):
        for tree in range(len(known)):
            leaf, leaves, shared = asked[row, tree], known[tree], counts[row]
            for other in range(len(leaves)):
                shared[other] += leaves[other] == leaf
    return counts
