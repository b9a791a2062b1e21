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
    The other keeper's uncertainty adds to it, or every newcomer would look like every average keeper.
    """
    rows = summaries[summaries["situation"].isin(PROFILE)].set_index(["player_id", "situation"])
    habit, low, high = (
        rows[[f"{name}_{part}" for name in OFFSETS]].unstack("situation") for part in ("habit", "low", "high")
    )
    means, variances = (
        habit.to_numpy(float),
        ((high.to_numpy(float) - low.to_numpy(float)) / _INTERVAL_SDS) ** 2,
    )
    is_known = ~np.isnan(means)
    spread = np.nansum(means**2 + variances, axis=0) / np.maximum(is_known.sum(axis=0), 1) + 1e-12
    means, variances = np.nan_to_num(means / np.sqrt(spread)), np.nan_to_num(variances / spread, nan=1)
    squares = (means**2).sum(axis=1)[:, None] - 2 * means @ means.T + is_known @ (means**2 + variances).T
    counts = np.where(is_known.any(axis=1), is_known.sum(axis=1), np.nan)
    distances = np.sqrt(squares / counts[:, None])
    distances[:, np.isnan(counts)] = np.nan
    np.fill_diagonal(distances, np.nan)
    return pd.DataFrame(distances, habit.index, habit.index)
