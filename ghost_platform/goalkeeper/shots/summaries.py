"""The goals that each keeper's positioning saved or cost, apart from those of his shot-stopping."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.habits import Components, Habits, fit_habits
from ghost_platform.goalkeeper.grading.grades import GRADED
from ghost_platform.goalkeeper.grading.summaries import DRIFT, SEASON_MATCHES, leagues
from ghost_platform.tracking.columns import as_table

SHOTS_KEY = "shots"
"""Where a model's habit components hold those of shots."""
HABITS = ("positioning_per_100_shots", "shot_stopping_per_100_shots", "depth_offset_m")
_NEEDED = ("status", "game_id", "player_id", "is_goal", "goal_chance", "positioning_goals", "depth_offset_m")


def summarise_shots(shots: pd.DataFrame, components: Mapping[str, Components] | None = None) -> pd.DataFrame:
    """One row for each keeper with a graded shot: what happened, then his habits with 90% intervals.

    A habit is shrunk, and is a difference from the league's other keepers. `components` are from
    `shot_components`, for what these shots are too few to show.
    """
    graded = _graded(shots)
    keepers = graded.groupby("player_id")
    totals = keepers[["ghost_goal_chance", "positioning_goals", "shot_stopping_goals"]].sum(min_count=1)
    table = pd.DataFrame(
        {"matches": keepers["game_id"].nunique(), "shots": keepers.size(), "goals": keepers["is_goal"].sum()}
    ).join(totals.rename(columns={"ghost_goal_chance": "ghost_goals"}))
    for name in HABITS:
        habits = _fit(graded, name, (components or {}).get(name)).players.reindex(table.index).astype(float)
        table[[name, f"{name}_low", f"{name}_high"]] = habits[["habit", "low", "high"]]
        if name == HABITS[0]:
            table["positioning_matches_needed"] = habits["matches_needed"]
    return table.reset_index()


def shot_components(shots: pd.DataFrame) -> dict[str, Components]:
    """The sizes of each habit's parts, from out-of-fold shots, ready for JSON."""
    graded = _graded(shots)
    fitted = {name: _fit(graded, name, None).components for name in HABITS}
    return {name: sizes for name, sizes in fitted.items() if sizes and graded["game_id"].nunique() > 1}


def _graded(shots: pd.DataFrame) -> pd.DataFrame:
    shots = as_table(shots, "shots")
    if missing := [name for name in _NEEDED if name not in shots]:
        raise InputError(f"A summary needs the rows of score_shots; these lack {', '.join(missing)}.")
    graded = shots[shots["status"] == GRADED].reset_index(drop=True)
    stopping = graded["is_goal"].astype(np.float64) - graded["goal_chance"]
    return graded.assign(
        league=leagues(graded),
        shot_stopping_goals=stopping,
        positioning_per_100_shots=100 * graded["positioning_goals"],
        shot_stopping_per_100_shots=100 * stopping,
    )


def _fit(graded: pd.DataFrame, name: str, prior: Components | None) -> Habits:
    return fit_habits(graded, name, league="league", prior=prior, matches_ahead=SEASON_MATCHES, drift=DRIFT)
