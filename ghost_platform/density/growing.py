"""Grows a random forest whose splits minimise the CDE loss on a cosine basis."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from ghost_platform.density.arguments import checked_count, checked_max_features, checked_responses
from ghost_platform.density.lanes import WIDTH, aligned_zeros, padded
from ghost_platform.density.splitting import MISSING_CODE, SCRATCH_ROWS, grow_tree
from ghost_platform.density.trees import Trees
from ghost_platform.errors import InputError
from ghost_platform.parallel import map_threads

# Bin edges come from at most about this many rows.
_BINNING_ROWS = 100_000
# Drawn without replacement: a bootstrap's repeats add noise to the splits, and raise the held-out loss.
_DRAWN_SHARE = 0.75
_FEW_EDGES = 32
_TAIL = 0.005


@dataclass(frozen=True)
class Bags:
    """The trees' samples. Each is drawn again from the seed when asked for, so none is stored."""

    n_rows: int
    n_seen: int
    n_draws: int
    seed: int

    def seen(self, tree: int) -> np.ndarray:
        """The rows that fill the tree's leaves."""
        is_all = self.n_seen == self.n_rows
        return np.arange(self.n_rows) if is_all else _sample(self.n_rows, self.n_seen, self.seed + tree)[0]

    def drawn(self, tree: int) -> np.ndarray:
        """(n_rows,) True for those of them that it was grown on."""
        return _sample(self.n_rows, self.n_draws, self.seed + tree)[1]


@njit(nogil=True, cache=True)
def _sample(n_rows: int, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Distinct rows, and their mask. A larger sample starts with a smaller one of the same seed."""
    np.random.seed(seed)
    rows, is_drawn = np.arange(n_rows, dtype=np.int32), np.zeros(n_rows, np.bool_)
    for place in range(size):
        other = place + int(np.random.random() * (n_rows - place))
        rows[place], rows[other] = rows[other], rows[place]
        is_drawn[rows[place]] = True
    return rows[:size], is_drawn


@dataclass(frozen=True, eq=False)
class Forest:
    trees: Trees
    importances: np.ndarray  # (n_features,) each feature's share of the fall in CDE loss
    bags: Bags


def grow_forest(
    X: ArrayLike,
    y: ArrayLike,
    *,
    n_trees: int,
    max_features: int | float | str | None = "sqrt",
    min_samples_leaf: int = 5,
    n_basis: int = 15,
    max_samples: int | None = None,
    max_rows: int | None = None,
    random_state: int | np.random.RandomState | np.random.Generator | None = None,
) -> Forest:
    """Grow trees on features X (n, p), which may hold NaN, and a response y of shape (n,), (n, 1) or (n, 2).

    Each tree sees up to `max_rows`, and draws three quarters of those, or `max_samples` if that is fewer. A
    leaf holds at least `min_samples_leaf` of them. The basis spans each axis of y, less wild outliers.
    """
    features = np.asarray(X, np.float32)
    if features.ndim != 2 or features.size == 0:
        raise InputError(f"X must be a table with rows and columns, got shape {features.shape}.")
    n_rows, n_features = features.shape
    responses = checked_responses(y, n_rows)
    n_trees = checked_count("n_trees", n_trees)
    n_tried = checked_max_features(max_features, n_features)
    min_leaf = checked_count("min_samples_leaf", min_samples_leaf)
    n_basis = checked_count("n_basis", n_basis, least=2)
    n_seen = n_rows if max_rows is None else min(n_rows, checked_count("max_rows", max_rows))
    n_draws = math.ceil(_DRAWN_SHARE * n_seen)
    if max_samples is not None:
        n_draws = min(n_draws, checked_count("max_samples", max_samples))

    random = np.random.default_rng(random_state)
    bags = Bags(n_rows, n_seen, n_draws, int(random.integers(2**31)))
    seeds = random.integers(2**32, size=n_trees)
    codes, edges = _bin(features)
    outer, inner = _basis_factors(responses, n_basis)
    gains = np.zeros((n_trees, n_features))

    def grow(tree: int) -> tuple:
        rows = np.flatnonzero(bags.drawn(tree))
        return grow_tree(
            codes.take(rows, axis=1),
            edges,
            outer.take(rows, axis=0),
            inner.take(rows, axis=0, out=aligned_zeros(len(rows), inner.shape[1]), mode="clip"),
            n_tried,
            min_leaf,
            seeds[tree],
            aligned_zeros(SCRATCH_ROWS, outer.shape[1], inner.shape[1]),
            gains[tree],
        )

    trees = Trees.join(map_threads(grow, range(n_trees)), n_features)
    return Forest(trees, gains.sum(axis=0) / (gains.sum() or 1), bags)


def _bin(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes (n_features, n) and edges, such that `code <= k` exactly where `x <= edges[feature, k]`."""
    n_rows, n_features = features.shape
    codes = np.full((n_features, n_rows), MISSING_CODE, np.uint16)
    edges = np.full((n_features, MISSING_CODE - 1), np.inf, np.float32)
    # A random sample, because a stride could fall in step with the order of the rows.
    sample = np.random.default_rng(0).permutation(n_rows)[:_BINNING_ROWS]

    def bin_feature(feature: int) -> None:
        column = np.ascontiguousarray(features[:, feature])
        values = np.unique(column[sample])
        values = values[np.isfinite(values)]
        middles = values[:-1] / 2 + values[1:] / 2
        middles = middles[:: len(middles) // edges.shape[1] + 1]
        edges[feature, : len(middles)] = middles
        # Among many edges, searching for values in order is several times quicker.
        known = np.flatnonzero(~np.isnan(column))
        order = known[column[known].argsort()] if len(middles) > _FEW_EDGES else known
        codes[feature, order] = np.searchsorted(middles, column[order])

    map_threads(bin_feature, range(n_features))
    return codes, edges


def _basis_factors(response: np.ndarray, n_basis: int) -> tuple[np.ndarray, np.ndarray]:
    """The orthonormal cosine basis as `outer` (n, 1 or n_basis) times `inner` (n, whole lanes)."""
    # One wild value would squeeze all the others into a sliver that no cosine resolves.
    low = np.quantile(response, _TAIL, axis=0, method="higher")
    high = np.quantile(response, 1 - _TAIL, axis=0, method="lower")
    margin = np.where(high > low, high - low, np.inf)
    response = np.clip(response, low - margin, high + margin)
    span = np.ptp(response, axis=0)
    unit = (response - response.min(axis=0)) / np.where(span > 0, span, 1)
    cosines = np.cos(unit.T.astype(np.float32)[:, :, None] * (np.pi * np.arange(n_basis, dtype=np.float32)))
    cosines[:, :, 1:] *= np.sqrt(2)
    outer, inner = np.ones((len(response), 1), np.float32), cosines[-1]
    if len(cosines) == 2 and n_basis > WIDTH // 2:
        outer = cosines[0]
    elif len(cosines) == 2:
        # So few cosines would leave most lanes empty, so their products are written out.
        inner = (cosines[0][:, :, None] * inner[:, None]).reshape(len(response), -1)
    return outer, np.pad(inner, [(0, 0), (0, padded(inner.shape[1]) - inner.shape[1])])
