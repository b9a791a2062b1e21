"""The goalkeeper ghost: fit it, ask it, save it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ghost_platform.density.formulas import Inputs
from ghost_platform.errors import GhostError
from ghost_platform.goalkeeper.densities import GhostGkDensities, Grid
from ghost_platform.goalkeeper.learning.inputs import GOAL_CENTRE, feature_matrix, ghost_inputs
from ghost_platform.goalkeeper.learning.point import PointModel
from ghost_platform.goalkeeper.learning.scatter import ScatterModel
from ghost_platform.goalkeeper.learning.training import choose_rows, describe_rows, fit_ghost
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.parallel import map_slices, one_blas_thread
from ghost_platform.storage.artifact import load_artifact, save_artifact
from ghost_platform.tracking.columns import as_table

KIND = "goalkeeper"
BUNDLED = Path(__file__).with_name("bundled")
# With fewer rows at a time, threads wait for the interpreter. A batch of densities takes 63 MB.
THREAD_ROWS, BATCH_ROWS = 512, 4096


class KeeperModel:
    """Where a league-average keeper would stand. Rows come from `keeper_features`; nulls mean unknown."""

    def __init__(self, settings: GhostGkSettings | None = None) -> None:
        self.settings = settings or GhostGkSettings()
        self.grid = Grid(self.settings.grid_depth_m)
        self.inputs = ghost_inputs()
        self.metadata: dict[str, Any] = {}
        self.source = "not saved"
        """Where it came from: "bundled", a folder, or a registered version's address."""
        self._fitted: tuple[PointModel, ScatterModel] | None = None

    @property
    def features(self) -> list[str]:
        """The columns that it reads to predict."""
        return list(self.inputs.features)

    def fit(self, rows: pd.DataFrame) -> Self:
        """Learn from the rows whose `excluded` is null. `outside_grid` is judged by this model's own grid."""
        rows = as_table(rows, "rows")
        chosen = choose_rows(rows, self.settings)
        self.inputs = ghost_inputs()
        with one_blas_thread():
            point, scatter, error_m = fit_ghost(rows, chosen, self.inputs, self.settings)
        # One feed, or several that are alike, cannot show how far off another will be.
        if self.settings.borrow_width:
            scatter = replace(scatter, new_widths=np.vstack([scatter.new_widths, _bundled_widths()]))
        self._fitted, self.source = (point, scatter), "not saved"

        self.metadata = {
            "settings": self.settings.model_dump(),
            "grid": self.grid.to_json(),
            "feature_names": self.features,
            "inputs": self.inputs.to_json(),
            **describe_rows(rows.select_dtypes(exclude="floating").iloc[chosen]),
            "residual_std_m": error_m.tolist(),
            "scores": {},
        }
        return self

    def is_new_feed(self, rows: pd.DataFrame) -> np.ndarray:
        """(n,) whether each row's `feed` is one that it never learned, on which its densities are wider.

        Rows that name no feed are taken to be of the model's own, if it has only one.
        """
        return self._feed_codes(as_table(rows, "rows")) < 0

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """(n, 2): the ghost's x and y in goal-relative metres."""
        return self._predict(as_table(rows, "rows"), None)

    def predict_density(self, rows: pd.DataFrame) -> GhostGkDensities:
        """A grid of probabilities for each row, at 15 kB a row. `iter_densities` holds fewer at a time."""
        rows = as_table(rows, "rows")
        cells = np.empty((len(rows), *self.grid.shape), np.float32)
        return GhostGkDensities(cells, self._predict(rows, cells), self.grid)

    def iter_densities(self, rows: pd.DataFrame) -> Iterator[tuple[slice, GhostGkDensities]]:
        """Consecutive slices of the rows, each with its densities."""
        rows = as_table(rows, "rows")
        for start in range(0, len(rows), BATCH_ROWS):
            batch = slice(start, min(start + BATCH_ROWS, len(rows)))
            yield batch, self.predict_density(rows.iloc[batch])

    def save(self, folder: str | PathLike, card: str | None = None) -> None:
        """Write the artifact folder, with `card` as its README."""
        point, scatter = self.parts
        save_artifact(Path(folder), KIND, {**point.to_parts(), **scatter.to_parts()}, self.metadata, card)

    @classmethod
    def load(cls, folder: str | PathLike) -> Self:
        """Read an artifact folder. A missing, altered, unlisted or newer file is an ArtifactError."""
        parts, metadata = load_artifact(Path(folder), KIND)
        model = cls(GhostGkSettings(**metadata["settings"]))
        model.source = str(Path(folder).absolute())
        model.metadata, model.grid = metadata, Grid.from_json(metadata["grid"])
        model.inputs = Inputs(metadata["feature_names"], **metadata["inputs"])
        model._fitted = PointModel.from_parts(parts), ScatterModel.from_parts(parts)
        return model

    @property
    def parts(self) -> tuple[PointModel, ScatterModel]:
        if self._fitted is None:
            raise GhostError('The model is not fitted: call `fit`, `load` or `from_variant("bundled")`.')
        return self._fitted

    @parts.setter
    def parts(self, parts: tuple[PointModel, ScatterModel]) -> None:
        self._fitted = parts

    def _feed_codes(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's place among the model's feeds, or -1."""
        if flag := self.metadata.get("new_feed_flag"):
            return np.where(feature_matrix(rows, [flag])[:, 0] == 1, -1, 0)
        feeds = self.metadata.get("feeds", [])
        if not feeds or "feed" not in rows:
            return np.full(len(rows), -1 if len(feeds) > 1 else 0)
        codes, named = pd.factorize(rows["feed"].array)
        return np.array([*(feeds.index(feed) if feed in feeds else -1 for feed in named), -1])[codes]

    def _predict(self, rows: pd.DataFrame, cells: np.ndarray | None) -> np.ndarray:
        """The points; also the probabilities, if there are `cells` to hold them."""
        (point, scatter), features = self.parts, feature_matrix(rows, self.features)
        points = np.empty((len(rows), 2))
        feed = np.zeros(0) if cells is None else self._feed_codes(rows)

        def predict(part: slice) -> None:
            inputs, signs = self.inputs(features[part]), self.inputs.signs
            points[part] = point.predict(inputs, signs)
            if cells is not None:
                scatter.fill(cells[part], inputs, signs, points[part], self.grid, feed[part])

        with one_blas_thread():
            map_slices(predict, len(rows), THREAD_ROWS // 4, BATCH_ROWS if cells is None else THREAD_ROWS)
        return points + GOAL_CENTRE


@cache
def _bundled_widths() -> np.ndarray:
    return load_artifact(BUNDLED, KIND)[0]["scatter"]["new_widths"]
