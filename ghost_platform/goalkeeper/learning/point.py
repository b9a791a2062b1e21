"""The ghost's point: a small network, blended with boosted trees for x and for y."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ghost_platform.density.boosted import BoostedTrees
from ghost_platform.density.network import Network, distance_loss, training_steps
from ghost_platform.density.parallel import map_threads
from ghost_platform.goalkeeper.learning.inputs import MIRROR_POINT
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.storage.artifact import Parts

TREES_SHARE = 0.3
HIDDEN_UNITS = (96, 64, 48)
# The network works in units of order 1.
NETWORK_ORIGIN_M, NETWORK_UNIT_M = np.array([12, 0], np.float32), 4
MOST_BOOSTED_ROWS = 40_000
# A stand-in only has to err as much as the model would, which a network does after part of its steps.
STAND_IN_SHARE = 1 / 3
CORRECTION_RIDGE = 50.0
_TREES = ("trees_x", "trees_y")


@dataclass(frozen=True, eq=False)
class PointModel:
    """Predicts metres from the middle of the goal."""

    network: Network
    origin_m: np.ndarray
    unit_m: float
    trees: tuple[BoostedTrees, ...] = ()
    trees_share: float = 0.0
    correction: np.ndarray | None = None

    def predict(self, inputs: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """(n, 2): the mean of the scene's point and its mirror image's, mirrored back."""
        views = np.vstack([inputs, inputs * signs])
        network = self.origin_m + self.unit_m * self.network.predict(views)
        points = (1 - self.trees_share) * network
        if self.trees:
            points = points + self.trees_share * np.column_stack([own.predict(views) for own in self.trees])
        if self.correction is not None:
            points += self._first_layer(views) @ self.correction
        seen, mirrored = np.split(points, 2)
        return (seen + mirrored * MIRROR_POINT) / 2

    def corrected(
        self, inputs: np.ndarray, signs: np.ndarray, residuals: np.ndarray, n_independent: float
    ) -> "PointModel":
        """With a correction that is linear in the network's first layer, and shrunk where data is scarce.

        Training the network further, or reading a deeper layer, learned the few keepers more than their feed.
        """
        seen, mirrored = (self._first_layer(view).astype(float) for view in (inputs, inputs * signs))
        designs, correction = ((seen + mirrored) / 2, (seen - mirrored) / 2), np.zeros((seen.shape[1], 2))
        penalty, misses = np.diag([*[CORRECTION_RIDGE] * (len(correction) - 1), 1]), residuals.copy()
        # Least squares, weighted again and again until it minimises the distance.
        for _ in range(6):
            weights = 1 / np.sqrt(np.square(misses).sum(axis=1) + 0.25)
            weights *= n_independent / weights.sum()
            for axis, design in enumerate(designs):
                weighted = design.T * weights
                correction[:, axis] = np.linalg.solve(
                    weighted @ design + penalty, weighted @ residuals[:, axis]
                )
                misses[:, axis] = residuals[:, axis] - design @ correction[:, axis]
        earlier = 0 if self.correction is None else self.correction
        return replace(self, correction=(earlier + correction).astype(np.float32))

    def to_parts(self) -> Parts:
        blend = {name: np.asarray(getattr(self, name)) for name in ("trees_share", "origin_m", "unit_m")}
        if self.correction is not None:
            blend["correction"] = self.correction
        trees = {name: own.to_arrays() for name, own in zip(_TREES, self.trees, strict=True)}
        return trees | {"network": self.network.to_arrays(), "point": blend}

    @classmethod
    def from_parts(cls, parts: Parts) -> "PointModel":
        trees = tuple(BoostedTrees.from_arrays(parts[name]) for name in _TREES)
        network, blend = Network.from_arrays(parts["network"]), parts["point"]
        unit_m, share = float(blend["unit_m"]), float(blend["trees_share"])
        return cls(network, blend["origin_m"], unit_m, trees, share, blend.get("correction"))

    def _first_layer(self, views: np.ndarray) -> np.ndarray:
        return np.column_stack([self.network.first_layer(views), np.ones(len(views), np.float32)])


def fit_points(
    inputs: np.ndarray, targets: np.ndarray, subsets: list[np.ndarray], settings: GhostGkSettings
) -> list[PointModel]:
    """The model of all the rows, then a stand-in for each subset. The learners run side by side."""
    import sklearn.ensemble  # noqa: F401  (threadpoolctl limits only libraries that are already loaded)

    def fit_network(rows: np.ndarray | slice, share: float) -> PointModel:
        scaled = (targets[rows] - NETWORK_ORIGIN_M) / NETWORK_UNIT_M
        steps = training_steps(len(scaled), settings.network_epochs)
        steps = max(round(share * steps), min(steps, 1200))
        network = Network.fit(inputs[rows], scaled, distance_loss, HIDDEN_UNITS, steps, settings.seed)
        return PointModel(network, NETWORK_ORIGIN_M, NETWORK_UNIT_M)

    tasks: list = [
        partial(fit_network, slice(None), 1),
        *(partial(_fit_trees, inputs, targets[:, axis], settings) for axis in (0, 1)),
        *(partial(fit_network, subset, STAND_IN_SHARE) for subset in subsets),
    ]
    whole, trees_x, trees_y, *stand_ins = map_threads(lambda task: task(), tasks)
    return [replace(whole, trees=(trees_x, trees_y), trees_share=TREES_SHARE), *stand_ins]


def _fit_trees(inputs: np.ndarray, targets: np.ndarray, settings: GhostGkSettings) -> BoostedTrees:
    from sklearn.ensemble import HistGradientBoostingRegressor

    model = HistGradientBoostingRegressor(
        max_iter=settings.boosting_rounds,
        learning_rate=min(12 / settings.boosting_rounds, 0.5),
        max_depth=8,
        min_samples_leaf=40,
        max_features=0.3,
        max_bins=63,
        early_stopping=False,  # It would validate on the neighbours of training frames.
        random_state=settings.seed,
    )
    inputs = inputs[:MOST_BOOSTED_ROWS].astype(np.float64)
    inputs[:, np.isnan(inputs).all(axis=0)] = 0  # scikit-learn cannot bin a column with no values.
    # OpenMP's threads spin while they wait, which stalls a fit that shares its cores with another run.
    with threadpool_limits(1, "openmp"):
        return BoostedTrees.from_sklearn(model.fit(inputs, targets[:MOST_BOOSTED_ROWS]))
