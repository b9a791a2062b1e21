"""The keeper ghost's scores: what they are, and their values for a batch of densities."""

import numpy as np
import pandas as pd

from ghost_platform.evaluation.scores import REGION_PERCENTS, score_densities
from ghost_platform.goalkeeper.densities import GhostGkDensities
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.training.scoring import COVER_90, Metric, Scoring

BALL_RANGES = {
    "danger": "opponents' ball, under 35 m from goal",
    "near": "own or loose ball, under 35 m",
    "middle": "35 to 70 m",
    "far": "over 70 m",
}
SCORING = Scoring(
    methods={
        "ghost": "ghost",
        "fixed_gaussian": "its point with one fixed Gaussian",
        "geometric": "ball-to-goal rule",
        "shared_leaves": "silly-kicks' method",
        "unconditional": "no features",
    },
    metrics={
        "log_loss": Metric(
            "Minus the log of the density per m2 at the keeper, in nats.", "log loss", "{:.2f}"
        ),
        "error_m": Metric("Distance from the point prediction to the keeper.", "point error, m", "{:.2f}"),
        "error_x_m": Metric("Absolute point error off the goal line."),
        "error_y_m": Metric("Absolute point error across the goal."),
        "mode_error_m": Metric("Distance from the likeliest cell to the keeper."),
        "cde_loss": Metric("Integral of the squared density, minus twice the density at the keeper."),
        **{f"cover_{p}": Metric(f"Share of keepers inside the {p}% region.") for p in REGION_PERCENTS},
        **{f"area_{p}_m2": Metric(f"Area of the {p}% highest-density region.") for p in REGION_PERCENTS},
    }
    | {
        "cover_50": Metric("Share of keepers inside the 50% region.", "50% region covers", "{:.1%}", ""),
        "cover_90": COVER_90,
        "area_90_m2": Metric("Area of the 90% highest-density region.", "90% region, m²", "{:.1f}"),
    },
    blocks=("game_id", "period_id"),
    breakdowns={"ball_range": BALL_RANGES, "provider": {}, "feed": {}},
)


def ball_ranges(rows: pd.DataFrame) -> np.ndarray:
    """Each feature row's key in BALL_RANGES; empty without a ball."""
    distance = rows["ball_distance_to_goal"]
    danger = (distance < 35) & (rows["team_in_possession"] == 0)
    codes = np.select([danger, distance < 35, distance < 70, distance >= 70], range(len(BALL_RANGES)), -1)
    return np.array([*BALL_RANGES, ""], object)[codes]


def score_model(model: KeeperModel, rows: pd.DataFrame) -> pd.DataFrame:
    """`score_rows` of the model's own densities, for usable rows."""
    parts = (score_rows(densities, rows.iloc[batch]) for batch, densities in model.iter_densities(rows))
    return pd.concat(parts, ignore_index=True)


def score_rows(densities: GhostGkDensities, rows: pd.DataFrame) -> pd.DataFrame:
    """The metrics of each row, and its ball range."""
    grid, truth = densities.grid, rows[["gk_x", "gk_y"]].to_numpy(float)
    scores = score_densities(densities.probabilities, grid.cells(*truth.T), grid.cell_m**2)
    ix, iy = np.unravel_index(scores.pop("mode_cell"), grid.shape)
    miss_x, miss_y = np.abs(densities.points - truth).T
    return scores.assign(
        ball_range=ball_ranges(rows),
        error_m=np.hypot(miss_x, miss_y),
        error_x_m=miss_x,
        error_y_m=miss_y,
        mode_error_m=np.hypot(grid.x[ix] - truth[:, 0], grid.y[iy] - truth[:, 1]),
    )
