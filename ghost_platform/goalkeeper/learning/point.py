"""The ghost's point: a blend of boosted trees for x and for y with a small network."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ghost_platform.density.boosted import BoostedTrees
from ghost_platform.density.network import Network, distance_loss
from ghost_platform.density.parallel import map_threads
from ghost_platform.goalkeeper.learning.inputs import MIRROR_POINT
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.storage.artifact import Parts

TREES_SHARE = 0.3
HIDDEN_UNITS = (96, 64, 48)
# The network works in units of order 1.
NETWORK_ORIGIN_M, NETWORK_UNIT_M = np.array([12, 0], np.float32), 4
# scikit-learn copies its input as float64.
MOST_BOOSTED_ROWS = 400_000


@dataclass(frozen=True, eq=False)
class PointModel:
    """Predicts metres from the middle of the goal."""

    trees_x: BoostedTrees
    trees_y: BoostedTrees
    network: Network
    trees_share: float
    origin_m: np.ndarray
    unit_m: float

    def predict(self, inputs: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """(n, 2): the mean of the scene's point and its mirror image's, mirrored back."""
        views = np.vstack([inputs, inputs * signs])
        trees = np.column_stack([self.trees_x.predict(views), self.trees_y.predict(views)])
        network = self.origin_m + self.unit_m * self.network.predict(views)
        seen, mirrored = np.split(self.trees_share * trees + (1 - self.trees_share) * network, 2)
        return (seen + mirrored * MIRROR_POINT) / 2

    def to_parts(self) -> Parts:
        learners = {name: getattr(self, name).to_arrays() for name in ("trees_x", "trees_y", "network")}
        blend = {name: np.asarray(getattr(self, name)) for name in ("trees_share", "origin_m", "unit_m")}
        return learners | {"point": blend}

    @classmethod
    def from_parts(cls, parts: Parts) -> "PointModel":
        trees_x, trees_y = (BoostedTrees.from_arrays(parts[name]) for name in ("trees_x", "trees_y"))
        network, blend = Network.from_arrays(parts["network"]), parts["point"]
        share, unit_m = float(blend["trees_share"]), float(blend["unit_m"])
        return cls(trees_x, trees_y, network, share, blend["origin_m"], unit_m)


def fit_points(
    inputs: np.ndarray, targets: np.ndarray, subsets: list[np.ndarray | slice], settings: GhostGkSettings
) -> list[PointModel]:
    """One model for each subset of the rows. The learners run side by side, each on one core."""
    learners = partial(_fit_trees, axis=0), partial(_fit_trees, axis=1), _fit_network

    def fit(task: tuple) -> object:
        subset, learner = task
        # OpenMP's threads spin while they wait, which stalls a fit that shares its cores with another run.
        with threadpool_limits(1, "openmp"):
            return learner(inputs[subset], targets[subset], settings)

    import sklearn.ensemble  # noqa: F401  (threadpoolctl limits only libraries that are already loaded)

    fitted: list = map_threads(fit, [(subset, learner) for subset in subsets for learner in learners])
    return [
        PointModel(trees_x, trees_y, network, TREES_SHARE, NETWORK_ORIGIN_M, NETWORK_UNIT_M)
        for trees_x, trees_y, network in zip(fitted[::3], fitted[1::3], fitted[2::3], strict=True)
    ]


def _fit_trees(inputs: np.ndarray, targets: np.ndarray, settings: GhostGkSettings, axis: int) -> BoostedTrees:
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
    inputs, targets = inputs[:MOST_BOOSTED_ROWS].astype(np.float64), targets[:MOST_BOOSTED_ROWS, axis]
    inputs[:, np.isnan(inputs).all(axis=0)] = 0  # scikit-learn cannot bin a column with no values.
    return BoostedTrees.from_sklearn(model.fit(inputs, targets))


def _fit_network(inputs: np.ndarray, targets: np.ndarray, settings: GhostGkSettings) -> Network:
    scaled = (targets - NETWORK_ORIGIN_M) / NETWORK_UNIT_M
    return Network.fit(inputs, scaled, distance_loss, HIDDEN_UNITS, settings.network_epochs, settings.seed)
