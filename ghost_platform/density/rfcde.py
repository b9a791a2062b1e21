"""Random forests for conditional density estimation (Pospisil and Lee, 2018), as a scikit-learn estimator."""

import json
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ghost_platform.density.arguments import checked_axes, checked_bandwidth, checked_responses
from ghost_platform.density.bandwidth import choose_bandwidth
from ghost_platform.density.growing import grow_forest
from ghost_platform.density.neighbours import Neighbours
from ghost_platform.density.smoothing import cde_losses, predict_on_grid
from ghost_platform.density.trees import Trees
from ghost_platform.errors import ArtifactError, InputError

FORMAT_VERSION = 1


class RFCDE(BaseEstimator):
    """The density of a response of one or two dimensions, given features that may be missing.

    Parameters
    ----------
    n_trees : trees, each grown on three quarters of the rows.
    max_features : features tried at a split: "sqrt", a count, a share, or None for all.
    min_samples_leaf : the least number of distinct sampled rows in a leaf.
    n_basis : cosine basis functions for each axis of the response, the constant included.
    bandwidth : the Gaussian kernel's standard deviation, one or one per axis. None chooses it out of bag.
    max_samples : the most rows that a tree draws.
    max_rows : the most rows that a tree sees, in its leaves too. Past it, more rows cost little more.
    random_state : seed. The fit does not depend on the number of cores.

    Attributes
    ----------
    trees_ : the `Trees`.
    neighbours_ : the training rows in each leaf.
    responses_ : (n_train, d) training responses.
    leaf_weights_ : sparse (n_leaves, n_train), one over the leaf's size for each training row in it.
    bandwidth_ : (d,) in the response's units.
    feature_importances_ : (n_features,) each feature's share of the fall in CDE loss.
    """

    def __init__(
        self,
        n_trees: int = 500,
        *,
        max_features: int | float | str | None = "sqrt",
        min_samples_leaf: int = 5,
        n_basis: int = 15,
        bandwidth: ArrayLike | None = None,
        max_samples: int | None = None,
        max_rows: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_trees = n_trees
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.n_basis = n_basis
        self.bandwidth = bandwidth
        self.max_samples = max_samples
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from features (n, p) and a response (n,) or (n, 2)."""
        features = self._features(X, reset=True)
        responses = checked_responses(y, len(features))
        bandwidth = None if self.bandwidth is None else checked_bandwidth(self.bandwidth, responses.shape[1])
        settings = {name: value for name, value in self.get_params().items() if name != "bandwidth"}
        forest = grow_forest(features, responses, **settings)
        leaves = forest.trees.apply(features)
        neighbours = Neighbours.from_leaves(forest.trees, leaves, forest.bags.seen, responses)
        self._set_fitted(neighbours, forest.importances)
        if bandwidth is None:
            bandwidth = choose_bandwidth(features, leaves, neighbours, forest.bags)
        self.bandwidth_ = bandwidth
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The conditional mean: (n,) or (n, 2)."""
        features = self._features(X)
        sums = [self.trees_.sum_leaves(features, means) for means in self.neighbours_.leaf_means]
        return self._per_axis(np.column_stack(sums) / self.trees_.n_trees)

    predict_mean = predict

    def predict_density(self, X: ArrayLike, grid: Any) -> np.ndarray:
        """The density per unit of y, not renormalised over the grid.

        For a 1D response `grid` is an array of points, giving (n, len(grid)). For a 2D response it is a pair
        of axes, giving (n, len(grid[0]), len(grid[1])).
        """
        features = self._features(X)
        axes = checked_axes(grid, len(self.bandwidth_))
        ascending = [np.sort(axis) for axis in axes]
        densities = predict_on_grid(self.neighbours_, features, self.bandwidth_, ascending)
        for dimension, axis in enumerate(axes):
            if np.any(np.diff(axis) < 0):
                densities = densities.take(np.searchsorted(ascending[dimension], axis), axis=1 + dimension)
        return densities

    def predict_quantiles(self, X: ArrayLike, quantiles: ArrayLike) -> np.ndarray:
        """Quantiles of the weighted training responses, unsmoothed: (n, q), or (n, q, 2) for each axis."""
        features, levels = self._features(X), np.asarray(quantiles, np.float64)
        if not np.all((levels >= 0) & (levels <= 1)):
            raise InputError(f"Quantiles must lie between 0 and 1, got {quantiles!r}.")
        result = np.empty((len(features), *levels.shape, len(self.bandwidth_)))

        def fill(part: slice, weights: csr_array) -> None:
            members, shares = (np.split(a, weights.indptr[1:-1]) for a in (weights.indices, weights.data))
            result[part] = [
                np.quantile(self.responses_[rows], levels, axis=0, weights=share, method="inverted_cdf")
                for rows, share in zip(members, shares, strict=True)
            ]

        self.neighbours_.map_weights(fill, features)
        return self._per_axis(result)

    def weights(self, X: ArrayLike, sparse: bool = False) -> np.ndarray | csr_array:
        """(n, n_train) the mean over trees of one over the leaf's size, for the training rows in the leaf."""
        features = self._features(X)
        batches = self.neighbours_.map_weights(lambda part, weights: weights, features)
        weights = vstack(batches) if batches else csr_array((0, len(self.responses_)))
        return weights if sparse else weights.toarray()

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Minus the CDE loss, so that scikit-learn's searches pick the best density."""
        return -self.cde_loss(X, y)

    def cde_loss(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean over rows of the integral of the squared density, less twice the density at y."""
        features = self._features(X)
        observed = checked_responses(y, len(features))
        if observed.shape[1] != len(self.bandwidth_) or not len(observed):
            raise InputError(f"Expected rows of {len(self.bandwidth_)} response(s), got {observed.shape}.")
        losses = self.neighbours_.map_weights(
            lambda part, weights: cde_losses(weights, self.responses_, self.bandwidth_, observed[part]),
            features,
        )
        return float(np.concatenate(losses).mean())

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The fitted model, training responses included, for `numpy.savez`. No array needs pickle."""
        check_is_fitted(self)
        settings = self.get_params()
        if not isinstance(self.random_state, int | np.integer):
            settings["random_state"] = None
        return {
            **self.trees_.to_arrays(),
            "format_version": np.asarray(FORMAT_VERSION),
            "settings": np.asarray(json.dumps(settings, default=lambda value: value.tolist())),
            "feature_names": np.asarray(getattr(self, "feature_names_in_", []), str),
            "importances": self.feature_importances_,
            "responses": self.responses_,
            "bandwidth": self.bandwidth_,
            "member_starts": self.neighbours_.starts,
            "members": self.neighbours_.members.astype(np.min_scalar_type(len(self.responses_))),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        try:
            if (version := arrays["format_version"]) > FORMAT_VERSION:
                raise ArtifactError(
                    f"The stored forest has format {version}: upgrade ghost-platform to read it."
                )
            model = cls(**json.loads(arrays["settings"].item()))
            leaves = arrays["member_starts"], arrays["members"], arrays["responses"]
            neighbours = Neighbours(Trees.from_arrays(arrays), *leaves)
            model._set_fitted(neighbours, arrays["importances"])
            model.bandwidth_ = arrays["bandwidth"]
            if len(names := arrays["feature_names"]):
                model.feature_names_in_ = names.astype(object)
        except (KeyError, ValueError) as error:
            raise ArtifactError(f"The stored forest is incomplete or damaged: {error}.") from error
        model.n_features_in_ = model.trees_.n_features
        return model

    @property
    def leaf_weights_(self) -> csr_array:
        return self.neighbours_.leaf_weights

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _features(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        if not reset:
            check_is_fitted(self, "bandwidth_")
        try:
            return validate_data(
                self,
                X,
                reset=reset,
                dtype=np.float32,
                order="C",
                ensure_all_finite="allow-nan",
                ensure_min_samples=int(reset),
            )
        except ValueError as error:
            raise InputError(str(error)) from error

    def _set_fitted(self, neighbours: Neighbours, importances: np.ndarray) -> None:
        self.neighbours_, self.feature_importances_ = neighbours, importances
        self.trees_, self.responses_ = neighbours.trees, neighbours.responses

    def _per_axis(self, values: np.ndarray) -> np.ndarray:
        return values[..., 0] if len(self.bandwidth_) == 1 else values
