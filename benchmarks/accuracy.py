"""Held-out scores on full, frozen and broadcast copies of real matches.

Reads frames-table matches, one for each week, from GHOST_MATCHES (default: ../shared/data/aleague).
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import print_table
from ghost_platform import GhostGkModel, Match, keeper_features, load_match
from ghost_platform.evaluation.scores import score_densities
from ghost_platform.tracking.assembly import build_match

MATCHES = Path(os.environ.get("GHOST_MATCHES", "../shared/data/aleague"))
SCORES = ["error_m", "log_loss", "cover_50", "cover_90", "area_90_m2"]
CAMERA_RANGE_M = 28.0


def frozen(match: Match) -> Match:
    """Each frame that has players, alone in time, with no velocities, height or events."""
    frames = match.frames[match.frames["frame_id"].isin(match.frames.query("is_goalkeeper")["frame_id"])]
    apart = frames.groupby("period_id")["frame_id"].rank(method="dense") * 25.0 - 25.0
    return build_match(match.info, frames.drop(columns=["vx", "vy", "z"]).assign(time_seconds=apart))


def broadcast(match: Match) -> Match:
    """Only the outfield players near the ball."""
    frames = match.frames
    ball = frames[["x", "y"]].where(frames["is_ball"]).groupby([frames["period_id"], frames["frame_id"]])
    distance = np.hypot(*(frames[["x", "y"]] - ball.transform("max")).to_numpy().T)
    return build_match(
        match.info, frames[(distance < CAMERA_RANGE_M) | frames["is_goalkeeper"]], match.events
    )


def score(model: GhostGkModel, match: Match) -> pd.DataFrame:
    rows = keeper_features(match).query("excluded.isna()")
    densities = model.predict_density(rows)
    cells = model.grid.cells(rows["gk_x"], rows["gk_y"])
    return score_densities(densities.probabilities, cells, model.grid.cell_m**2).assign(
        error_m=np.hypot(*(densities.points - rows[["gk_x", "gk_y"]].to_numpy()).T),
        danger=((rows["ball_distance_to_goal"] < 35) & (rows["team_in_possession"] == 0)).to_numpy(),
    )


def main() -> None:
    matches = [load_match(path.parent) for path in sorted(MATCHES.glob("*/match.json"))]
    rows = pd.concat(map(keeper_features, matches), ignore_index=True)
    views = {"as tracked": lambda match: match, "freeze frames": frozen, "broadcast": broadcast}
    parts = []
    for match in matches:
        model = GhostGkModel().fit(rows[rows["game_id"] != match.info.match_id])
        parts += [score(model, view(match)).assign(view=name) for name, view in views.items()]

    table = []
    for view, scores in pd.concat(parts).groupby("view", sort=False):
        for name, chosen in {"all": scores, "danger": scores[scores["danger"]]}.items():
            table.append([view, name, len(chosen), *chosen[SCORES].astype(float).mean()])
    print_table(["view", "rows", "count", *SCORES], table)


if __name__ == "__main__":
    main()
