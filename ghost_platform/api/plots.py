"""`plot_ghost` and `plot_shot`: one frame with its ghost, for notebooks."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ghost_platform.api.model import resolve_goal_model, resolve_model
from ghost_platform.api.scoring import shot_features
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.grading.grades import GRADED
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import add_features
from ghost_platform.goalkeeper.rows.samples import WITHOUT_GHOST, keeper_samples
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.goalkeeper.shots.values import value_shots
from ghost_platform.providers.loading import load_match
from ghost_platform.reports.goalkeeper.frame_plot import draw_frame
from ghost_platform.tracking.match import Match

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_ghost(
    match: Match | str | Path,
    frame_id: int,
    *,
    team_id: str | int | None = None,
    period_id: int | None = None,
    model: KeeperModel | str | Path = "bundled",
    ax: Axes | None = None,
) -> Axes:
    """Draw the players, the ball, one keeper and his ghost's 50% and 90% regions.

    Args:
        team_id: Whose keeper; by default the one whose goal is nearer the ball.
        period_id: Needed only where frame ids start again in each period.
        ax: Where to draw; by default a new figure. An mplsoccer pitch on it is kept, with its coordinates.
    """
    model, match = resolve_model(model), load_match(match)
    samples = keeper_samples(match, grid=model.grid)
    samples = samples[samples["frame_id"] == frame_id]
    if period_id is not None:
        samples = samples[samples["period_id"] == period_id]
    if team_id is not None:
        samples = samples[samples["team_id"] == str(team_id)]
    where = f"frame {frame_id} of match {match.info.match_id}"
    if samples.empty:
        raise InputError(f"There is no such keeper in {where}. keeper_features lists the frames and teams.")
    if samples["period_id"].nunique() > 1:
        raise InputError(f"Several periods have a {where}: give period_id.")
    rows = add_features(match, samples).sort_values("ball_distance_to_goal").head(1)
    row = rows.iloc[0]
    if row["excluded"] in WITHOUT_GHOST:
        raise InputError(f"There is no ghost in {where}: {row['excluded']}.")
    return draw_frame(match, row, model.predict_density(rows), ax)


def plot_shot(
    match: Match | str | Path,
    shot: int | pd.Series,
    *,
    model: KeeperModel | str | Path = "bundled",
    goal_model: GoalModel | str | Path | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a shot as `plot_ghost` draws a frame; with a goal model, also its cost and the safest place.

    Args:
        shot: A row of `score_shots` or `keeper_shots`, or its number in `score_shots(match)`, from 0.
    """
    goal = resolve_goal_model(goal_model, model)
    model, match = resolve_model(model), load_match(match)
    shots = shot_features(match)
    if isinstance(shot, pd.Series):
        keys = ["game_id", "period_id", "time_seconds", "team_id"]
        rows = shots[(shots[keys] == shot[keys].tolist()).all(axis=1)].head(1)
    else:
        rows = shots[shots.index == shot]
    if rows.empty:
        raise InputError(f"That is not one of the {len(shots)} shots of match {match.info.match_id}.")
    valued = value_shots(rows, model, goal).iloc[0]
    if valued["status"] != GRADED:
        raise InputError(f"That shot of match {match.info.match_id} is not graded: {valued['status']}.")
    return draw_frame(match, rows.iloc[0], model.predict_density(rows), ax, valued)
