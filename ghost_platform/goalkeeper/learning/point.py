"""The ghost's point: the mean of three small networks."""

from dataclasses import dataclass, replace

import numpy as np

from ghost_platform.density.boosted import BoostedTrees
from ghost_platform.density.descent import Loss
from ghost_platform.density.network import Network, training_steps
from ghost_platform.goalkeeper.learning.inputs import MIRROR_POINT
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.parallel import map_threads
from ghost_platform.storage.artifact import Parts

# On real tracking and real shots, one of these erred as little as a network of twice the size.
HIDDEN_UNITS, MEMBERS = (64, 32, 32), 3
# The network works in units of order 1.
NETWORK_ORIGIN_M, NETWORK_UNIT_M = np.array([12, 0], np.float32), 4
# A stand-in only has to err as much as the model would, which a network does after part of its steps.
STAND_IN_SHARE = 1 / 3
CORRECTION_RIDGE = 50.0
_TREES = ("trees_x", "trees_y")


@dataclass(frozen=True, eq=False)
class PointModel:
    """Predicts metres from the middle of the goal. Models of format 1 blend boosted `trees` in."""

    network: Network
    origin_m: np.ndarray
    unit_m: float
    trees: tuple[BoostedTrees, ...] = ()
    trees_share: float = 0.0
    correction: np.ndarray | None = None

    def predict(self, inputs: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """(n, 2): the mean of the scene's point and its mirror image's, mirrored back."""
        examples = np.vstack([inputs, inputs * signs])
        network = self.origin_m + self.unit_m * self.network.predict(examples)
        points = (1 - self.trees_share) * network
        if self.trees:
            points = points + self.trees_share * np.column_stack(
                [own.predict(examples) for own in self.trees]
            )
        if self.correction is not None:
            points += self._first_layer(examples) @ self.correction
        seen, mirrored = np.split(points, 2)
        return (seen + mirrored * MIRROR_POINT) / 2

    def corrected(
        self, inputs: np.ndarray, signs: np.ndarray, residuals: np.ndarray, n_independent: float
    ) -> PointModel:
        """With a correction that is linear in the network's first layer, and shrunk where data is scarce.

        Training the network further, or reading a deeper layer, learned the few keepers more than their feed.
        """
        seen, mirrored = (self._first_layer(example).astype(float) for example in (inputs, inputs * signs))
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
        trees = {name: own.to_arrays() for name, own in zip(_TREES, self.trees, strict=False)}
        return trees | {"network": self.network.to_arrays(), "point": blend}

    @classmethod
    def from_parts(cls, parts: Parts) -> PointModel:
        trees = tuple(BoostedTrees.from_arrays(parts[name]) for name in _TREES if name in parts)
        network, blend = Network.from_arrays(parts["network"]), parts["point"]
        unit_m, share = float(blend["unit_m"]), float(blend["trees_share"])
        return cls(network, blend["origin_m"], unit_m, trees, share, blend.get("correction"))

    def _first_layer(self, examples: np.ndarray) -> np.ndarray:
        return np.column_stack([self.network.first_layer(examples), np.ones(len(examples), np.float32)])


def fit_points(
    inputs: np.ndarray, targets: np.ndarray, subsets: list[np.ndarray], settings: GhostGkSettings
) -> list[PointModel]:
    """The model of all the rows, then a stand-in for each subset. The networks train side by side."""

    def fit(task: tuple[np.ndarray | slice, float, int]) -> Network:
        rows, share, member = task
        scaled = (targets[rows] - NETWORK_ORIGIN_M) / NETWORK_UNIT_M
        steps = training_steps(len(scaled), settings.network_epochs)
        steps, seed = max(round(share * steps), min(steps, 1200)), MEMBERS * settings.seed + member
        return Network.fit(inputs[rows], scaled, Loss.DISTANCE, HIDDEN_UNITS, steps, seed)

    tasks: list = [(slice(None), 1, member) for member in range(MEMBERS)]
    networks = map_threads(fit, tasks + [(subset, STAND_IN_SHARE, 0) for subset in subsets])
    networks[:MEMBERS] = [Network.mean_of(networks[:MEMBERS])]
    return [PointModel(network, NETWORK_ORIGIN_M, NETWORK_UNIT_M) for network in networks]
