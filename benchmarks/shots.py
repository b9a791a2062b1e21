"""The values in `keeper_shots` of the warehouse GHOST_WAREHOUSE: their accuracy, and how well they repeat."""

import os

import numpy as np
import pandas as pd

from benchmarks.timing import print_table
from ghost_platform.goalkeeper.shots.tables import SHOTS
from ghost_platform.storage.warehouse import Warehouse

REGULAR_SHOTS, CLUB_MATE_SHOTS = 200, 60
MEASURES = ["positioning_goals", "depth_offset_m", "goals_minus_expected"]


def log_loss(shots: pd.DataFrame, chance: str) -> float:
    return -np.log(np.where(shots["is_goal"], shots[chance], 1 - shots[chance])).mean()


def halves(shots: pd.DataFrame, keys: list[str], fewest: int) -> pd.DataFrame:
    """The means over every other match, and over the rest, of each keeper with enough shots."""
    shots = shots[shots.groupby(keys)["game_id"].transform("size") >= fewest]
    half = shots.groupby(keys)["game_id"].rank(method="dense") % 2
    return shots.groupby([*keys, half])[MEASURES].mean().unstack().dropna()


def repeats(name: str, means: pd.DataFrame) -> list:
    return [name, len(means), *(means[measure].corr().iloc[0, 1] for measure in MEASURES)]


def main() -> None:
    seen = Warehouse.existing(os.environ.get("GHOST_WAREHOUSE", "warehouse")).read(SHOTS)
    seen = seen[(seen["shot_type"] == "open_play") & seen["gk_x"].notna()]
    shots = seen[seen["status"] == "graded"].copy()
    shots["goals_minus_expected"] = shots["is_goal"] - shots["ghost_goal_chance"]
    value = shots["positioning_goals"]
    figures = {
        "graded": len(shots) / len(seen),
        "error_m": np.hypot(shots["depth_offset_m"], shots["gk_y"] - shots["ghost_gk_y"]).mean(),
        "cover_50": (shots["density_level"] <= 0.5).mean(),
        "cover_90": (shots["density_level"] <= 0.9).mean(),
        "goal log loss": log_loss(shots, "goal_chance"),
        "over the ghost": log_loss(shots, "ghost_goal_chance"),
        "slope": value.cov(shots["goals_minus_expected"]) / value.var(),
        "mean value": value.mean(),
    }
    print_table(
        ["figure", "value"], [("shots", len(shots)), *((name, f"{x:.4f}") for name, x in figures.items())]
    )

    shots[MEASURES] -= shots.groupby("competition", dropna=False)[MEASURES].transform("mean")
    clubs = halves(shots, ["team_id", "player_id"], CLUB_MATE_SHOTS)
    clubs = clubs[clubs.groupby("team_id").transform("size") > 1]
    table = [
        repeats("keepers, within leagues", halves(shots, ["player_id"], REGULAR_SHOTS)),
        repeats("club-mates, within leagues", clubs),
        repeats("club-mates, within clubs", clubs - clubs.groupby("team_id").transform("mean")),
    ]
    print_table(["repeats", "keepers", *MEASURES], table)


if __name__ == "__main__":
    main()
