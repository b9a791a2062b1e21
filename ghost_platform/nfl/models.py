"""The paper's two forests: the density of yards after the catch, and of where the nearest defender is."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from ghost_platform.density.rfcde import RFCDE
from ghost_platform.density.smoothing import smooth_at_points, smooth_on_grid
from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import make_folds
from ghost_platform.evaluation.scores import UNIFORM_SHARE, score_densities
from ghost_platform.nfl.features import GHOST_FEATURES, POSITION_FEATURE, YAC_FEATURES
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.trajectories import DONOR_COLUMNS
from ghost_platform.storage.artifact import load_artifact, save_artifact

YAC_YARDS = np.arange(-10.0, 113)
GOAL_PADDING = 2
FIELD_X, FIELD_Y = np.arange(-10.0, 111), np.arange(-28.0, 29)
OFFSETS = np.arange(-30.0, 31)
# Added to densities, so that a grid on which every kernel has died out is uniform and not empty.
FLOOR = 1e-20
_WIDENINGS = 1.25 ** np.arange(7)
_MOST_TRIAL_ROWS, _MOST_TRIAL_TREES = 1000, 64
_ARTIFACT_KIND = "nfl"


class CatchModel:
    """A forest on some features of the catches table."""

    name: ClassVar[str]

    def __init__(self, settings: NflSettings | None = None, features: Sequence[str] | None = None) -> None:
        self.settings = settings or NflSettings()
        self.features = list(features or self._default_features())
        self.metadata: dict[str, Any] = {}
        self.grid = self._new_grid()

    def fit(self, catches: pd.DataFrame) -> Self:
        self._grow(catches, self.settings.n_trees)
        self.metadata = {
            "training_weeks": sorted(catches["match_week"].unique().tolist()),
            "training_catches": len(catches),
            "simulated": bool(catches["simulated"].any()),
        }
        return self

    def _grow(self, catches: pd.DataFrame, n_trees: int) -> None:
        settings = self.settings
        self.forest = RFCDE(
            n_trees,
            min_samples_leaf=settings.min_samples_leaf,
            n_basis=settings.n_basis,
            max_rows=settings.tree_catches or None,
            random_state=settings.seed,
        ).fit(self.inputs(catches), self.response(catches))

    def _default_features(self) -> list[str]:
        raise NotImplementedError

    def inputs(self, catches: pd.DataFrame) -> np.ndarray:
        if missing := [name for name in self.features if name not in catches]:
            raise InputError(f"The rows lack features that {self.name} reads: {', '.join(missing)}.")
        return catches[self.features].to_numpy(np.float32, na_value=np.nan)

    def save(self, folder: str | Path, card: str | None = None) -> None:
        described = {"model": self.name, "features": self.features, "settings": self.settings.of_forests()}
        save_artifact(Path(folder), _ARTIFACT_KIND, self._parts(), self.metadata | described, card)

    def _parts(self) -> dict[str, dict[str, np.ndarray]]:
        return {"forest": self.forest.to_arrays(), "grid": self.grid}

    def _new_grid(self) -> dict[str, np.ndarray]:
        """The axes that densities are given on, and their floor. They are stored with the model."""
        raise NotImplementedError

    def response(self, catches: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def score(self, catches: pd.DataFrame) -> pd.DataFrame:
        """A row of losses and errors for each catch."""
        raise NotImplementedError


class YacModel(CatchModel):
    """The density of yards after the catch, given the receiver, the quarterback and the nearest defender."""

    name = "nfl-yac"

    def _default_features(self) -> list[str]:
        return YAC_FEATURES

    def response(self, catches: pd.DataFrame) -> np.ndarray:
        return catches["yac"].to_numpy()

    def _new_grid(self) -> dict[str, np.ndarray]:
        return {"yards": YAC_YARDS, "goal_padding": np.asarray(GOAL_PADDING), "floor": np.asarray(FLOOR)}

    def on_grid(self, catches: pd.DataFrame) -> np.ndarray:
        """(n, yards) whether each gain is on the catch's grid."""
        return catches[["rec_x_adj"]].to_numpy(float) + self.grid["goal_padding"] >= self.grid["yards"]

    def probabilities(self, catches: pd.DataFrame) -> np.ndarray:
        """(n, yards) summing to 1, and 0 past the goal line's padding."""
        densities = self.forest.predict_density(self.inputs(catches), self.grid["yards"])
        densities = (densities + self.grid["floor"]) * self.on_grid(catches)
        return densities / densities.sum(axis=1, keepdims=True)

    def score(self, catches: pd.DataFrame) -> pd.DataFrame:
        probabilities, yac, yards = self.probabilities(catches), self.response(catches), self.grid["yards"]
        cells = np.minimum(_nearest_cells(yac, yards), self.on_grid(catches).sum(axis=1) - 1)
        scores = score_densities(probabilities, cells, 1.0, "yd")
        return scores.assign(
            mean_error_yd=abs(probabilities @ yards - yac),
            mode_error_yd=abs(yards[scores["mode_cell"]] - yac),
        )


class Cells(NamedTuple):
    """Some cells of the field's 1-yard grid, with probabilities that sum to 1."""

    x_adj: np.ndarray
    y_adj: np.ndarray
    probability: np.ndarray


class GhostModel(CatchModel):
    """The density of the nearest defender's position, given only the receiver and the quarterback."""

    name = "nfl-ghost"

    def _default_features(self) -> list[str]:
        return GHOST_FEATURES + [POSITION_FEATURE] * self.settings.ghost_position

    def fit(self, catches: pd.DataFrame) -> Self:
        self.donors, widening = catches[DONOR_COLUMNS], self._best_widening(catches)
        super().fit(catches)
        self.forest.bandwidth_ = widening * self.forest.bandwidth_
        self.metadata["widening"] = widening
        return self

    def _best_widening(self, catches: pd.DataFrame) -> float:
        """The multiple of its bandwidth at which a smaller forest best predicts weeks that it has not seen.

        A forest picks its bandwidth by CDE loss, which heeds the peak and can leave holes in long tails.
        """
        if catches["game_id"].nunique() < 2:
            return 1.0
        held_out = make_folds(catches, 4, by=("week", "game_id"))[0].holds_out(catches)
        self._grow(catches[~held_out], min(-(-self.settings.n_trees // 4), _MOST_TRIAL_TREES))
        unseen, forest = catches[held_out][:: -(-held_out.sum() // _MOST_TRIAL_ROWS)], self.forest
        weights, truth = forest.weights(self.inputs(unseen), sparse=True), self.response(unseen)
        densities = smooth_at_points(weights, forest.responses_, forest.bandwidth_, truth, _WIDENINGS)
        return float(_WIDENINGS[np.log(densities + UNIFORM_SHARE / len(OFFSETS) ** 2).mean(axis=1).argmax()])

    def _parts(self) -> dict[str, dict[str, np.ndarray]]:
        return super()._parts() | {"donors": {name: self.donors[name].to_numpy() for name in DONOR_COLUMNS}}

    def _new_grid(self) -> dict[str, np.ndarray]:
        return {"x": FIELD_X, "y": FIELD_Y, "offsets": OFFSETS, "floor": np.asarray(FLOOR)}

    def origins(self, catches: pd.DataFrame) -> np.ndarray:
        """(n, 2) the points that the response is measured from."""
        receivers = catches[["rec_x_adj", "rec_y_adj"]].to_numpy(float)
        return receivers if self.settings.ghost_target == "offset" else np.zeros_like(receivers)

    def response(self, catches: pd.DataFrame) -> np.ndarray:
        return catches[["def1_x_adj", "def1_y_adj"]].to_numpy() - self.origins(catches)

    def predict(self, catches: pd.DataFrame) -> np.ndarray:
        """(n, 2) the mean x_adj and y_adj."""
        return self.forest.predict(self.inputs(catches)) + self.origins(catches)

    def cells(self, catches: pd.DataFrame, radii: np.ndarray) -> Iterator[Cells]:
        """Each catch's ghost on the cells within its radius of the receiver, or on the nearest if none is."""
        forest, field_x, field_y = self.forest, self.grid["x"], self.grid["y"]
        weights = forest.weights(self.inputs(catches), sparse=True)
        receivers = catches[["rec_x_adj", "rec_y_adj"]].to_numpy(float)
        for row, ((x, y), origin) in enumerate(zip(receivers, self.origins(catches), strict=True)):
            radius = max(radii[row], np.hypot(abs(field_x - x).min(), abs(field_y - y).min()))
            xs, ys = field_x[abs(field_x - x) <= radius], field_y[abs(field_y - y) <= radius]
            density = np.empty((1, len(xs), len(ys)))
            axes = [xs - origin[0], ys - origin[1]]
            smooth_on_grid(weights[row : row + 1], forest.responses_, forest.bandwidth_, axes, density)
            along, across = np.nonzero(np.hypot(xs[:, None] - x, ys - y) <= radius)
            mass = density[0, along, across] + self.grid["floor"]
            yield Cells(xs[along], ys[across], mass / mass.sum())

    def score(self, catches: pd.DataFrame) -> pd.DataFrame:
        """Either target is scored on 1-yard cells, with no cut at the second defender."""
        axes = ("offsets", "offsets") if self.settings.ghost_target == "offset" else ("x", "y")
        xs, ys = (self.grid[axis] for axis in axes)
        probabilities = self.forest.predict_density(self.inputs(catches), (xs, ys))
        probabilities = np.add(probabilities, self.grid["floor"], dtype=np.float32)
        probabilities /= np.einsum("nij->n", probabilities)[:, None, None]
        x, y = self.response(catches).T
        cells = _nearest_cells(x, xs) * len(ys) + _nearest_cells(y, ys)
        scores = score_densities(probabilities, cells, 1.0, "yd2")
        along, across = np.einsum("nij->ni", probabilities), np.einsum("nij->nj", probabilities)
        mode_x, mode_y = np.divmod(scores["mode_cell"], len(ys))
        return scores.assign(
            mean_error_yd=np.hypot(along @ xs - x, across @ ys - y),
            mode_error_yd=np.hypot(xs[mode_x] - x, ys[mode_y] - y),
        )


KINDS: dict[str, type[YacModel | GhostModel]] = {YacModel.name: YacModel, GhostModel.name: GhostModel}


def load_model(folder: str | Path) -> YacModel | GhostModel:
    """Whichever model was saved in `folder`."""
    parts, metadata = load_artifact(Path(folder), _ARTIFACT_KIND)
    model = KINDS[metadata["model"]](NflSettings(**metadata["settings"]), metadata["features"])
    model.forest, model.grid, model.metadata = (
        RFCDE.from_arrays(parts["forest"]),
        dict(parts["grid"]),
        metadata,
    )
    if isinstance(model, GhostModel):
        model.donors = pd.DataFrame(parts["donors"])
    return model


def _nearest_cells(values: np.ndarray, axis: np.ndarray) -> np.ndarray:
    return np.rint(values - axis[0]).clip(0, len(axis) - 1).astype(int)
