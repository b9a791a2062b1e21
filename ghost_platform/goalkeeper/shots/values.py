"""What a keeper's position cost: the chance of a goal with him, minus its mean over the ghost's density."""

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.densities import GhostGkDensities
from ghost_platform.goalkeeper.grading.grades import GHOST, GRADED, UNUSUAL_LEVEL, Grading
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.goalkeeper.shots.rows import WITHOUT_SCENE

CARRIED = [
    *("competition", "feed", "game_id", "match_week", "period_id", "frame_id", "time_seconds"),
    *("team_id", "player_id", "shooter_id", "shot_type", "body_part", "outcome", "is_goal"),
    *("ball_x", "ball_y", "gk_x", "gk_y"),
]
METRES = [*GHOST, "density_level", "depth_offset_m", "near_post_offset_m"]
SAFEST = ["safest_x", "safest_y", "safest_goal_chance"]
GOALS = ["goal_chance", "ghost_goal_chance", "positioning_goals", *SAFEST]


def value_shots(shots: pd.DataFrame, ghost: KeeperModel, goal: GoalModel | None = None) -> pd.DataFrame:
    """The rows of `keeper_shots` for those of `shot_rows`, in their order. Without `goal`, metres only."""
    index, shots = shots.index, shots.reset_index(drop=True)
    scenes = shots[~shots["excluded"].isin(WITHOUT_SCENE)]
    # Grading would value a keeper off the grid, where no goal model has been. `status` keeps the true cause.
    scenes = scenes.assign(excluded=scenes["excluded"].replace("outside_grid", "not_visible"))
    grading = Grading(ghost, scenes, goal.chance if goal else None)
    safest = np.full((len(scenes), len(SAFEST)), np.nan)
    for batch, densities in grading.batches:
        if goal:
            safest[batch] = _safest_places(scenes.iloc[batch], densities, goal)
    grades = grading.table()

    goals = pd.DataFrame(safest, scenes.index, SAFEST).assign(
        goal_chance=goal.predict(scenes) if goal else np.nan,
        positioning_goals=grades["deterrent_value"].astype(float),
    )
    goals["ghost_goal_chance"] = goals["goal_chance"] - goals["positioning_goals"]
    seen = [game for model in (ghost, goal) if model for game in model.metadata["training_matches"]]
    table = shots.filter(CARRIED).assign(
        is_rebound=shots["shot_rebound"] == 1,
        status=shots["excluded"].fillna(grades["status"]),
        in_sample=shots["game_id"].isin(seen),
    )
    return table.join([grades[METRES], goals.loc[grades["status"] == GRADED, GOALS]]).set_axis(index)


def _safest_places(shots: pd.DataFrame, densities: GhostGkDensities, goal: GoalModel) -> np.ndarray:
    """(n, 3) the cell of each ghost's 90% region with the least chance of a goal, and that chance."""
    row, ix, iy = np.nonzero(densities.regions(UNUSUAL_LEVEL))
    x, y = densities.grid.x[ix], densities.grid.y[iy]
    chances = goal.chance(shots, row, x, y)
    least = pd.Series(chances).groupby(row).idxmin().to_numpy()
    return np.column_stack([x[least], y[least], chances[least]])
