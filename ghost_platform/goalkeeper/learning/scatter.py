"""How real keepers scatter about the ghost's point: a network gives the size, and an RFCDE the shape."""

from dataclasses import dataclass

import numpy as np

from ghost_platform.density.descent import Loss
from ghost_platform.density.lattice import LatticeForest
from ghost_platform.density.network import Network, training_steps
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.learning.inputs import GOAL_CENTRE, MIRROR_POINT
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.storage.artifact import Parts

HIDDEN_UNITS = (48, 24)
SCALE_LIMITS_M = (0.1, 15.0)
# Residuals are mostly noise, which a longer fit would learn.
EPOCHS_SHARE = 1 / 6
# The residuals are those of stand-ins, which erred 3% more than the model on real tracking and real shots.
OWN_WIDTH = ((0.97, 0.97), (0.0, 0.0))


@dataclass(frozen=True, eq=False)
class ScaleModel:
    """The mean size of the residuals in x and y."""

    network: Network
    limits_m: np.ndarray

    @classmethod
    def fit(cls, known: np.ndarray, residuals: np.ndarray, settings: GhostGkSettings) -> ScaleModel:
        steps = training_steps(len(known), max(round(settings.network_epochs * EPOCHS_SHARE), 3))
        network = Network.fit(known, residuals, Loss.LOG_SCALE, HIDDEN_UNITS, steps, settings.seed)
        return cls(network, np.array(SCALE_LIMITS_M))

    def predict(self, known: np.ndarray) -> np.ndarray:
        logs = np.vstack(
            [self.network.predict(part) for part in np.array_split(known, len(known) // 4096 + 1)]
        )
        return np.exp(logs.clip(*np.log(self.limits_m))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ScatterModel:
    """A *width* is a factor and an added error in metres, each for x and y: see `widen`."""

    scale: ScaleModel
    forest: LatticeForest
    own_widths: np.ndarray  # (feeds, 2, 2) on each feed that it learned
    new_widths: np.ndarray  # (k, 2, 2) on any other, where the widest of them counts

    @classmethod
    def fit(
        cls, known: np.ndarray, residuals: np.ndarray, n_matches: int, settings: GhostGkSettings
    ) -> ScatterModel:
        """`known` is `with_points`, whose points come from models that never saw the row's match."""
        scale = ScaleModel.fit(known, residuals, settings)
        # Scott's rule, by matches, since the rows of one match are much alike.
        kernel_gaps = np.clip(1.7 * (8 / n_matches) ** (1 / 6), 1.2, 1.7)
        forest = LatticeForest.fit(
            known,
            residuals / scale.predict(known),
            settings.n_trees,
            settings.min_samples_leaf,
            settings.n_basis,
            kernel_gaps,
            settings.seed,
        )
        return cls(scale, forest, np.array([OWN_WIDTH]), np.array([OWN_WIDTH]))

    def scales(self, inputs: np.ndarray, signs: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(n, 2) before any width."""
        return self._scales(_with_mirror_images(inputs, signs, points))

    def fill(
        self,
        cells: np.ndarray,
        inputs: np.ndarray,
        signs: np.ndarray,
        points: np.ndarray,
        grid: Grid,
        feed: np.ndarray,
    ) -> None:
        """Write the probabilities into `cells` (n, nx, ny), from the scene and its mirror image alike.

        `feed` is each row's place in `own_widths`, or -1 for a new one.
        """
        examples = _with_mirror_images(inputs, signs, points)
        scales = self._scales(examples)
        widest = np.max([widen(scales, width) for width in self.new_widths], axis=0)
        own = widen(scales, self.own_widths[feed].swapaxes(0, 1))
        scales = np.where(feed[:, None] < 0, widest, own).astype(np.float32)
        seen, mirrored = np.split(self.forest.predict(examples), 2)
        centres = (points + GOAL_CENTRE - [0, grid.y_min]) / grid.cell_m
        self.forest.spread((seen + mirrored[:, :, ::-1]) / 2, centres, scales / grid.cell_m, cells)

    def to_parts(self) -> Parts:
        sizes = {
            "limits_m": self.scale.limits_m,
            "own_widths": self.own_widths,
            "new_widths": self.new_widths,
        }
        return {"scale": self.scale.network.to_arrays(), "forest": self.forest.to_arrays(), "scatter": sizes}

    @classmethod
    def from_parts(cls, parts: Parts) -> ScatterModel:
        sizes = parts["scatter"]
        scale = ScaleModel(Network.from_arrays(parts["scale"]), sizes["limits_m"])
        return cls(
            scale, LatticeForest.from_arrays(parts["forest"]), sizes["own_widths"], sizes["new_widths"]
        )

    def _scales(self, examples: np.ndarray) -> np.ndarray:
        return self.scale.predict(examples).reshape(2, -1, 2).mean(axis=0)


def with_points(inputs: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.hstack([inputs, points], dtype=np.float32)


def widen(scales: np.ndarray, width: np.ndarray) -> np.ndarray:
    factor, error_m = width
    return np.hypot(factor * scales, error_m)


def fit_width(residuals: np.ndarray, scales: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The width under which the (n, 2) residuals are likeliest, by the scales' own loss."""
    from scipy.optimize import minimize

    def loss(width: np.ndarray) -> float:
        wider = widen(scales, width.reshape(2, 2))
        ratios = np.abs(residuals) / wider
        # As in the scales' own loss, a wild residual pulls no harder than one of eight times the scale.
        capped = np.minimum(ratios, 8) + 8 * np.log(np.maximum(ratios / 8, 1))
        return float(np.average((capped + np.log(wider)).sum(axis=1), weights=weights))

    return minimize(loss, [1, 1, 0.3, 0.3], bounds=[(0.3, 10)] * 2 + [(0, 10)] * 2).x.reshape(2, 2)


def _with_mirror_images(inputs: np.ndarray, signs: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.vstack([with_points(inputs, points), with_points(inputs * signs, points * MIRROR_POINT)])
