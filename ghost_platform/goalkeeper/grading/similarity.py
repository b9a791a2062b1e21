"""Which keepers position most alike, judged by their shrunk habits."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.grades import OFFSETS
from ghost_platform.goalkeeper.grading.situations import ATTACKS, BUILD_UP, SWEEPING

PROFILE = (*ATTACKS, SWEEPING, BUILD_UP)
_INTERVAL_SDS = 2 * NormalDist().inv_cdf(0.95)


def profile_distances(summaries: pd.DataFrame) -> pd.DataFrame:
    """How far each keeper's (row's) profile is likely to be from each other keeper's (column's).

    A profile is the habits of depth and near post in the situations of `PROFILE`. The distance is their
    root mean square difference, in standard deviations between keepers: about 1.4 for two taken at random.
    A situation counts as far as keepers can be told apart in it. The other keeper's uncertainty adds to the
    distance, or every newcomer would look like every average keeper.
    """
    rows = summaries[summaries["situation"].isin(PROFILE)].set_index(["player_id", "situation"])
    players = rows.index.unique("player_id")
    squares, weights = np.zeros((len(players), len(players))), np.zeros((len(players), 1))
    is_known = np.zeros(len(players), bool)
    for _, own in rows.groupby("situation"):
        own = own.droplevel("situation").reindex(players)
        habits, low, high = (
            own[[f"{name}_{part}" for name in OFFSETS]].to_numpy(float) for part in ("habit", "low", "high")
        )
        doubt = (((high - low) / _INTERVAL_SDS) ** 2).sum(axis=1)
        if not (has := doubt > 0).any():
            continue
        told_apart = np.mean((habits[has] ** 2).sum(axis=1))
        spread, habits = told_apart + doubt[has].mean(), np.nan_to_num(habits)
        gaps = ((habits[:, None] - habits) ** 2).sum(axis=2) + np.where(has, doubt, spread)
        weight = has[:, None] * told_apart / spread
        squares, weights, is_known = squares + weight * gaps / spread, weights + weight, is_known | has
    distances = np.sqrt(squares / np.where(weights > 0, weights, np.nan))
    distances[:, ~is_known] = np.nan
    np.fill_diagonal(distances, np.nan)
    return pd.DataFrame(distances, players, players)
