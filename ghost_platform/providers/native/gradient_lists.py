"""In the extra time of some Gradient matches, each team's list holds the other team's positions."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ghost_platform.providers.native.feeds import Sightings

_ENOUGH_CARRIERS = 5
_CLEARLY_WRONG = 0.7


def swapped_periods(
    frames: pd.DataFrame,
    parts: Sequence[Sightings],
    teams: Sequence[str],
    declared_ends: Mapping[tuple[int, str], bool],
) -> list[int]:
    """The periods in which the player at the measured ball is not in the list of the tagged carrier's team.

    Args:
        parts: The home list, the away list and the ball.
    """
    carrier, period = frames["ball_carrier_id"].array.codes, frames["period_id"].to_numpy()
    is_tagged = (carrier >= 0) & (np.diff(carrier, prepend=-1) != 0) & frames["possession_team_id"].notna()
    ball = np.full(len(frames) + 1, np.nan, np.complex64)
    ball[parts[2].frame] = parts[2].x + 1j * parts[2].y
    nearest, reach = np.full((2, len(frames)), np.inf), []
    for side, part in enumerate(parts[:2]):
        rows = np.append(is_tagged, False)[part.frame]
        frame, x = part.frame[rows], part.x[rows]
        np.fmin.at(nearest[side], frame, np.abs(x + 1j * part.y[rows] - ball[frame]))
        # The player farthest from the half-way line is the keeper, or stands in front of him.
        reach.append(pd.Series(x).groupby(period[frame]).agg(lambda xs: xs.max() + xs.min()))

    tagged = np.flatnonzero(np.isfinite(nearest).all(axis=0))
    is_wrong = nearest[:, tagged].argmin(axis=0) != frames["possession_team_id"].array.codes[tagged]
    votes = pd.Series(is_wrong).groupby(period[tagged]).agg(["size", "sum"])
    clear = votes[(votes["size"] >= _ENOUGH_CARRIERS) & (votes["sum"] >= _CLEARLY_WRONG * votes["size"])]
    # A clip has few carriers. There the direction flag, which is right in such matches, must agree.
    home_is_far = (reach[0] - reach[1]).dropna() > 0
    against_flag = [p for p, far in home_is_far.items() if declared_ends.get((p, teams[0]), far) != far]
    doubtful = votes[(votes["size"] < _ENOUGH_CARRIERS) & votes.index.isin(against_flag)]
    return sorted(
        [*clear.index, *(doubtful.index if 2 * doubtful["sum"].sum() > doubtful["size"].sum() else ())]
    )
