"""Names for the game states that grades are split by. None depends on where the keeper stood."""

import numpy as np
import pandas as pd

from ghost_platform.tracking.geometry import (
    GOAL_Y_M,
    PENALTY_AREA_HALF_WIDTH_M,
    PITCH_LENGTH_M,
    in_penalty_area,
)

THIRD_M = PITCH_LENGTH_M / 3
OWN_THIRD_ZONES = ("box", "outside_box", "wide")
ZONES = (*OWN_THIRD_ZONES, "middle_third", "far_third")
POSSESSIONS = ("opponents", "own_team")
PHASES = ("open_play", "set_piece", "goal_kick")


def situations(grades: pd.DataFrame) -> pd.DataFrame:
    """Each row's `ball_zone`, `possession` and `phase`, as categories; null where the data does not say."""
    x, y = grades["ball_x"].to_numpy(), grades["ball_y"].to_numpy()
    is_wide = np.abs(y - GOAL_Y_M) > PENALTY_AREA_HALF_WIDTH_M
    zones = [
        in_penalty_area(x, y),
        (x <= THIRD_M) & ~is_wide,
        x <= THIRD_M,
        x <= 2 * THIRD_M,
        x > 2 * THIRD_M,
    ]
    codes = {
        "ball_zone": (np.select(zones, list(range(len(ZONES))), -1), ZONES),
        "possession": (grades["team_in_possession"].fillna(-1), POSSESSIONS),
        "phase": (grades["phase"].fillna(-1), PHASES),
    }
    return pd.DataFrame(
        {split: pd.Categorical.from_codes(code.astype(int), names) for split, (code, names) in codes.items()},
        grades.index,
    )
