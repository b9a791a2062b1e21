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
ZONES = ("box", "outside_box", "wide", "middle_third", "far_third")
POSSESSIONS = ("opponents", "own_team")
PHASES = ("open_play", "set_piece", "goal_kick")
# The opponents' ball near his goal; theirs farther away; his own team's.
TASKS = DEFENDING, SWEEPING, BUILD_UP = ("defending", "sweeping", "build_up")
ATTACKS = ("attack_in_box", "attack_in_front", "attack_wide")
SPLITS = {"task": TASKS, "attack": ATTACKS, "ball_zone": ZONES, "possession": POSSESSIONS, "phase": PHASES}
# Far enough to take in a cross from the corner flag.
NEAR_GOAL_M = 35.0


def situations(grades: pd.DataFrame) -> pd.DataFrame:
    """Each row's label in each of `SPLITS`, as categories; null where the data does not say."""
    x, y = grades["ball_x"].to_numpy(), grades["ball_y"].to_numpy()
    is_wide = np.abs(y - GOAL_Y_M) > PENALTY_AREA_HALF_WIDTH_M
    zones = [
        in_penalty_area(x, y),
        (x <= THIRD_M) & ~is_wide,
        x <= THIRD_M,
        x <= 2 * THIRD_M,
        x > 2 * THIRD_M,
    ]
    zone, possession = np.select(zones, list(range(len(ZONES))), -1), grades["team_in_possession"].fillna(-1)
    distance = np.hypot(x, y - GOAL_Y_M)
    tasks = [
        (possession == 0) & (distance < NEAR_GOAL_M),
        (possession == 0) & (distance >= NEAR_GOAL_M),
        possession == 1,
    ]
    codes = {
        "task": np.select(tasks, list(range(len(TASKS))), -1),
        "attack": np.where(tasks[0], zone, -1),
        "ball_zone": zone,
        "possession": possession,
        "phase": grades["phase"].fillna(-1),
    }
    return pd.DataFrame(
        {
            split: pd.Categorical.from_codes(codes[split].astype(int), names)
            for split, names in SPLITS.items()
        },
        grades.index,
    )
