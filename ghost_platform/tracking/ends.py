"""Which goal each team defends, inferred for each period from the positions of the whole period."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ghost_platform.tracking.rows import MAX_PERIOD, Rows

# Without a keeper, a team stands goal-side of its opponents only on average.
_LEAST_SECONDS = 120.0
_LEAST_LEAD_M = 1.0


def infer_ends(rows: Rows, length: float) -> tuple[np.ndarray, list[str]]:
    """`far[period, team]`, true where the team defends the goal at x = length, and notes on thin evidence."""
    far = np.zeros((MAX_PERIOD + 1, 2), bool)
    notes = []
    bounds = np.searchsorted(rows.period, np.arange(MAX_PERIOD + 2, dtype=np.int8))
    for period in np.flatnonzero(np.diff(bounds)).tolist():
        part = slice(bounds[period], bounds[period + 1])
        x, team, keepers = rows.x[part], rows.team[part], np.flatnonzero(rows.keeper[part] == 1)
        seconds = rows.time[part][-1] - rows.time[part][0]
        if len(keepers):
            first, second = (_middle(x[keepers[team[keepers] == side]] - length / 2) for side in (0, 1))
            thin = first * second > 0
        else:
            first, second = (_mean(x[team == side] - length / 2) for side in (0, 1))
            thin = seconds < _LEAST_SECONDS or abs(first - second) < _LEAST_LEAD_M
        far[period] = first > second, first <= second
        if thin:
            notes.append(f"period {period}: the evidence for which end each team defends is thin")
    return far, notes


def _middle(values: np.ndarray) -> float:
    """The median, which a spell at the wrong end does not move."""
    return float(np.median(values[:: len(values) // 2000 + 1])) if len(values) else 0.0


def _mean(values: np.ndarray) -> float:
    return float(values.mean(dtype=np.float64)) if len(values) else 0.0


def ends_table(rows: Rows, far: np.ndarray) -> pd.DataFrame:
    periods = np.unique(rows.period[rows.frame_starts()[:-1]])
    return pd.DataFrame(
        {
            "period_id": np.repeat(periods, len(rows.teams)),
            "team_id": pd.array(rows.teams * len(periods), dtype="str"),
            "defends_far_goal": far[periods, : len(rows.teams)].ravel(),
        }
    )


def disagreements(ends: pd.DataFrame, declared: Mapping[tuple[int, str], bool]) -> list[str]:
    """A note for each period in which the provider's metadata contradicts the positions."""
    wrong = {
        period
        for period, team, far in zip(ends.period_id, ends.team_id, ends.defends_far_goal, strict=True)
        if declared.get((period, team), far) != far
    }
    return [
        f"period {period}: the metadata has the teams at the other ends; the positions were believed"
        for period in sorted(wrong)
    ]
