"""How real keepers scatter about the ghost's point: a network gives the size, and an RFCDE the shape."""

from dataclasses import dataclass

import numpy as np

from ghost_platform.density.lattice import LatticeForest
from ghost_platform.density.network import Network, log_scale_loss
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.learning.inputs import GOAL_CENTRE, MIRROR_POINT
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.storage.artifact import Parts

HIDDEN_UNITS = (48, 24)
SCALE_LIMITS_M = (0.1, 15.0)
# Residuals are mostly noise, which a longer fit would learn.
EPOCHS_SHARE = 1 / 6
# A model that learned from snapshots alone has never seen a ball in flight, and errs more on continuous
# tracking. The factor and the added error restore coverage on the first half of a real broadcast match.
UNFAMILIAR_FACTOR, UNFAMILIAR_ERROR_M = 1.4, 0.55


@dataclass(frozen=True, eq=False)
class ScatterModel:
    scale: Network
    forest: LatticeForest
    limits_m: np.ndarray
    widening: np.ndarray  # a factor, and an added error in metres

    @classmethod
    def fit(
        cls, inputs: np.ndarray, points: np.ndarray, targets: np.ndarray, settings: GhostGkSettings
    ) -> "ScatterModel":
        """`points` come from models that never saw the row's match."""
        known, residuals = _with_points(inputs, points), (targets - points).astype(np.float32)
        epochs = max(round(settings.network_epochs * EPOCHS_SHARE), 3)
        scale = Network.fit(known, residuals, log_scale_loss, HIDDEN_UNITS, epochs, settings.seed)
        limits_m = np.array(SCALE_LIMITS_M)
        scales = np.vstack(
            [_scales(scale, known[start : start + 4096], limits_m) for start in range(0, len(known), 4096)]
        )
        forest = LatticeForest.fit(
            known,
            residuals / scales,
            settings.n_trees,
            settings.min_samples_leaf,
            settings.n_basis,
            settings.seed,
        )
        return cls(scale, forest, limits_m, np.array([UNFAMILIAR_FACTOR, UNFAMILIAR_ERROR_M]))

    def to_parts(self) -> Parts:
        sizes = {"limits_m": self.limits_m, "widening": self.widening}
        return {"scale": self.scale.to_arrays(), "forest": self.forest.to_arrays(), "scatter": sizes}

    @classmethod
    def from_parts(cls, parts: Parts) -> "ScatterModel":
        return cls(
            Network.from_arrays(parts["scale"]),
            LatticeForest.from_arrays(parts["forest"]),
            **parts["scatter"],
        )

    def fill(
        self,
        cells: np.ndarray,
        inputs: np.ndarray,
        signs: np.ndarray,
        points: np.ndarray,
        grid: Grid,
        is_unfamiliar: np.ndarray,
    ) -> None:
        """Write the probabilities into `cells` (n, nx, ny), from the scene and its mirror image alike."""
        views = np.vstack([_with_points(inputs, points), _with_points(inputs * signs, points * MIRROR_POINT)])
        scales = _scales(self.scale, views, self.limits_m).reshape(2, -1, 2).mean(axis=0)
        factor, error_m = self.widening.tolist()
        scales[is_unfamiliar] = np.hypot(factor * scales[is_unfamiliar], error_m)
        seen, mirrored = np.split(self.forest.predict(views), 2)
        centres = (points + GOAL_CENTRE - [0, grid.y_min]) / grid.cell_m
        self.forest.spread((seen + mirrored[:, :, ::-1]) / 2, centres, scales / grid.cell_m, cells)


def _with_points(inputs: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.hstack([inputs, points], dtype=np.float32)


def _scales(network: Network, known: np.ndarray, limits_m: np.ndarray) -> np.ndarray:
    return np.exp(network.predict(known).clip(*np.log(limits_m))).astype(np.float32)
