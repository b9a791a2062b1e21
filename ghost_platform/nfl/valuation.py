"""The value of a catch with the real defender and with his ghost, and their difference (equations 3 to 6)."""

from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.nfl.catches import KEY
from ghost_platform.nfl.counterfactuals import ForestRatio
from ghost_platform.nfl.expected_points import Utility, load_utility
from ghost_platform.nfl.features import GHOST_FEATURES, YAC_FEATURES, bearing, distance, role_features
from ghost_platform.nfl.models import Cells, GhostModel, YacModel
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.trajectories import Trajectories
from ghost_platform.parallel import map_slices, one_blas_thread

_PLAY = [*KEY, "season", "week", "match_week"]
_CARRIED = [*_PLAY, "defense", "defender_id", "defender", "position", "yac"]
_BATCH = 64
# The ghosts of this many plays stay in a core's cache.
_TOGETHER = 8


class Valuation(NamedTuple):
    values: pd.DataFrame  # NflPlayValues
    surfaces: pd.DataFrame  # NflPlaySurfaces


def value_catches(
    catches: pd.DataFrame,
    yac: YacModel,
    ghost: GhostModel,
    settings: NflSettings,
    utility: Utility | None = None,
) -> Valuation:
    """Value catches that the models did not train on. `utility` takes the place of the settings' own."""
    if yac.features != YAC_FEATURES or not np.isfinite(yac.inputs(catches)).all():
        raise InputError(
            "Valuation needs a YAC model of the paper's 20 features, and catches that have them all."
        )
    forest, yards = yac.forest, yac.grid["yards"]
    trajectories = Trajectories(ghost.donors, settings.draws, settings.donors == "distance", settings.seed)
    utilities = _utilities(catches, yac, utility or load_utility(settings.utility))
    ratio = ForestRatio(forest)
    # Each response's kernel on the grid. Both sums of equation 4 are linear in these.
    kernels = np.exp(-0.5 * ((yards[:, None] - ratio.responses) / forest.bandwidth_) ** 2) + yac.grid["floor"]
    weights = np.stack([utilities, yac.on_grid(catches)], axis=2, dtype=np.float32)
    kernels = np.ascontiguousarray(kernels.T, np.float32)

    def value(part: slice) -> list[dict[str, np.ndarray]]:
        batch, terms = catches.iloc[part], kernels @ weights[part]
        ghosts = list(ghost.cells(batch, batch["def2_dist_to_rec"].fillna(np.inf).to_numpy()))
        plays = (
            list(map((catch | _ghost_features(catch, cells, trajectories)).__getitem__, YAC_FEATURES))
            for catch, cells in zip(batch[GHOST_FEATURES].to_dict("records"), ghosts, strict=True)
        )
        values = []
        for start in range(0, len(batch), _TOGETHER):
            values += ratio(list(islice(plays, _TOGETHER)), terms[start : start + _TOGETHER])
        return [
            {f"cell_{name}": array for name, array in cells._asdict().items()}
            | {"cell_epv": own.mean(axis=1)}
            for cells, own in zip(ghosts, values, strict=True)
        ]

    with one_blas_thread():
        surfaces = [surface for batch in map_slices(value, len(catches), 16, _BATCH) for surface in batch]
    probabilities = yac.probabilities(catches)
    values = catches[_CARRIED].assign(
        expected_yac=probabilities @ yards,
        epv=(probabilities * utilities).sum(axis=1),
        ghost_epv=[surface["cell_probability"] @ surface["cell_epv"] for surface in surfaces],
    )
    stored = pd.DataFrame(surfaces, catches.index).assign(yac_probability=list(probabilities))
    return Valuation(
        values.assign(delta=values["epv"] - values["ghost_epv"]),
        pd.concat([catches[_PLAY], stored.map(lambda array: array.astype(np.float32))], axis=1),
    )


def _ghost_features(
    catch: dict[str, float], cells: Cells, trajectories: Trajectories
) -> dict[str, np.ndarray]:
    """The def1 features of each cell (cells, 1), or of each cell and draw (cells, draws)."""
    receiver = {"x_adj": catch["rec_x_adj"], "y_adj": catch["rec_y_adj"]}
    ghost = {"x_adj": cells.x_adj[:, None], "y_adj": cells.y_adj[:, None]}
    speed, direction, orientation = trajectories.at(distance(ghost, receiver)[:, 0])
    toward = bearing(ghost, receiver).astype(np.float32)
    ghost |= {"s": speed, "dir": toward + direction, "o": toward + orientation}
    return role_features("def1", ghost, receiver)


def _utilities(catches: pd.DataFrame, yac: YacModel, utility: Utility) -> np.ndarray:
    """(n, yards) the value of each gain on a catch's grid, and 0 off it."""
    yards = yac.grid["yards"]
    catch, gain = np.nonzero(yac.on_grid(catches))
    ends = catches.iloc[catch].reset_index(drop=True)
    ends["end_yards_to_goal"] = ends["rec_x_adj"] - yards[gain]
    try:
        values = np.asarray(utility(ends), float)
    except Exception as error:
        raise InputError(f"The utility failed: {type(error).__name__}: {error}") from error
    if values.shape != gain.shape or not np.isfinite(values).all():
        raise InputError(
            f"The utility must give one finite number for each of the {len(ends):,} rows it is handed."
        )
    utilities = np.zeros((len(catches), len(yards)))
    utilities[catch, gain] = values
    return utilities
