"""Steadies the ghost over time."""

import math

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.grading.grades import offsets
from ghost_platform.tracking.clock import longest_step


def smooth_grades(grades: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """A copy whose ghost is its mean over a centred window of `seconds`, with the offsets measured from it.

    A window never crosses a gap, a period or a change of keeper. The spread, level and deterrent value
    describe one frame's density, and stay as they are.
    """
    if not 0 <= seconds < math.inf:
        raise InputError(f"The smoothing window must be 0 seconds or more, got {seconds}.")
    columns = ["ghost_gk_x", "ghost_gk_y"]
    points, times = grades[columns].to_numpy(copy=True), grades["time_seconds"].to_numpy()
    tracks = grades.groupby(["game_id", "period_id", "team_id", "player_id"], dropna=False)
    for track in tracks.indices.values():
        track = track[np.argsort(times[track])]
        longest = longest_step(times[track])
        track = track[~np.isnan(points[track, 0])]
        for run in np.split(track, np.flatnonzero(np.diff(times[track]) > longest) + 1):
            if len(run) > 2:
                points[run] = _centred_means(times[run], points[run], seconds)
    smoothed = grades.assign(**dict(zip(columns, points.T, strict=True)))
    return smoothed.assign(**offsets(smoothed))


def _centred_means(times: np.ndarray, points: np.ndarray, seconds: float) -> np.ndarray:
    # The window narrows at the ends of a run, because a one-sided mean would lag behind a moving ghost.
    reach = np.minimum(seconds / 2, np.minimum(times - times[0], times[-1] - times)) + 1e-6
    first, last = np.searchsorted(times, [times - reach, times + reach])
    sums = np.cumulative_sum(points, axis=0, dtype=np.float64, include_initial=True)
    return (sums[last] - sums[first]) / (last - first)[:, None]
