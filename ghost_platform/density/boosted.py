"""Copies a fitted HistGradientBoostingRegressor into flat trees, so that predicting needs only numba."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ghost_platform.density.trees import LEAF, Trees
from ghost_platform.errors import InputError

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingRegressor

_LOSSES_WITHOUT_LINK = ("squared_error", "absolute_error", "quantile")


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A prediction is the baseline plus the value of one leaf from each tree."""

    trees: Trees
    values: np.ndarray  # (n_leaves,) float64
    baseline: float

    @classmethod
    def from_sklearn(cls, model: HistGradientBoostingRegressor) -> BoostedTrees:
        if model.loss not in _LOSSES_WITHOUT_LINK:
            raise InputError(f"Cannot export the loss {model.loss!r}: use one of {_LOSSES_WITHOUT_LINK}.")
        if model.is_categorical_ is not None:
            raise InputError("Cannot export a model with categorical features.")
        # scikit-learn has no public view of these trees. The tests hold the export to its predictions.
        trees, values = zip(*(_export(predictor.nodes) for (predictor,) in model._predictors), strict=True)
        baseline = model._baseline_prediction.item()
        return cls(Trees.join(trees, model.n_features_in_), np.concatenate(values), baseline)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(n,) float64 predictions for (n, n_features) rows, which are read as float32 and may hold NaN."""
        return self.baseline + self.trees.sum_leaves(X, self.values)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {**self.trees.to_arrays(), "values": self.values, "baseline": np.asarray(self.baseline)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> BoostedTrees:
        return cls(Trees.from_arrays(arrays), arrays["values"], float(arrays["baseline"]))


def _export(nodes: np.ndarray) -> tuple[tuple, np.ndarray]:
    """One tree for `Trees.join`, reordered so that siblings are adjacent, and its leaves' values."""
    splits = nodes[nodes["is_leaf"] == 0]
    order = np.append(0, np.column_stack([splits["left"], splits["right"]]))
    nodes = nodes[order]
    is_leaf = nodes["is_leaf"] == 1
    # Rounding down keeps `x <= threshold` the same for every float32 x.
    threshold = nodes["num_threshold"].astype(np.float32)
    np.nextafter(threshold, np.float32(-np.inf), out=threshold, where=threshold > nodes["num_threshold"])
    feature = np.where(is_leaf, LEAF, nodes["feature_idx"])
    left = np.argsort(order)[nodes["left"]]
    tree = feature, threshold, nodes["missing_go_to_left"], left, nodes["depth"].max()
    return tree, nodes["value"][is_leaf]
