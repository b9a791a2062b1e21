"""Grades for every keeper and frame of a match, and for every shot, as a table or a file."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ghost_platform.api.model import resolve_goal_model, resolve_model
from ghost_platform.api.outputs import output_file
from ghost_platform.goalkeeper.grading.deterrence import Threat
from ghost_platform.goalkeeper.grading.grades import KEYS, grade_rows
from ghost_platform.goalkeeper.grading.smoothing import smooth_grades
from ghost_platform.goalkeeper.grading.threat import threat_with
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import keeper_features
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.goalkeeper.shots.rows import shot_rows
from ghost_platform.goalkeeper.shots.values import value_shots
from ghost_platform.providers.loading import load_match
from ghost_platform.reports.spreadsheet import defuse_formulas
from ghost_platform.tracking.geometry import turn
from ghost_platform.tracking.match import Match


def score_match(
    match: Match | str | Path,
    model: KeeperModel | str | Path = "bundled",
    *,
    smooth_seconds: float = 0,
    threat: Threat | None = None,
    goal_model: GoalModel | str | Path | None = None,
    warehouse: Path | None = None,
) -> pd.DataFrame:
    """One row per keeper and frame, seen or not: the ghost, a `status`, and grades where that is `graded`."""
    goal = None if threat else resolve_goal_model(goal_model, model, warehouse)
    model, match = resolve_model(model, warehouse), load_match(match)
    scores = grade_rows(model, keeper_features(match, grid=model.grid), threat or threat_with(goal))
    if smooth_seconds:
        scores = smooth_grades(scores, smooth_seconds)
    for kind, names in (("player", match.info.player_names), ("team", match.info.team_names)):
        scores.insert(len(KEYS), f"{kind}_name", scores[f"{kind}_id"].map(dict(names)).astype("str"))
    far = scores[["period_id", "team_id"]].merge(match.ends, how="left")["defends_far_goal"]
    size = match.info.pitch_length, match.info.pitch_width
    x, y = turn(scores["ghost_gk_x"], scores["ghost_gk_y"], far, *size, to="pitch")
    return scores.assign(
        ghost_gk_pitch_x=x.astype("float32"),
        ghost_gk_pitch_y=y.astype("float32"),
    ).pipe(_with_origin, match, model, goal)


def shot_features(match: Match | str | Path) -> pd.DataFrame:
    """One row per shot: its outcome, `excluded`, and the `keeper_features` of the keeper who faced it."""
    match = load_match(match)
    # Thinning keeps every shot's frame.
    return shot_rows(match, keeper_features(match, sample_hz=0.001))


def score_shots(
    match: Match | str | Path,
    model: KeeperModel | str | Path = "bundled",
    *,
    goal_model: GoalModel | str | Path | None = None,
    warehouse: Path | None = None,
) -> pd.DataFrame:
    """One row per shot, as in `keeper_shots`. Without a goal model, the columns in goals are null.

    A `model` from the registry, such as "champion", brings that registry's goal model.
    """
    goal = resolve_goal_model(goal_model, model, warehouse)
    model, match = resolve_model(model, warehouse), load_match(match)
    shots, names = value_shots(shot_features(match), model, goal), match.info.player_names
    return shots.assign(
        player_name=shots["player_id"].map(dict(names)).astype("str"),
        shooter_name=shots["shooter_id"].map(dict(names)).astype("str"),
    ).pipe(_with_origin, match, model, goal)


def _with_origin(
    table: pd.DataFrame, match: Match, model: KeeperModel, goal: GoalModel | None
) -> pd.DataFrame:
    return table.assign(
        model=model.source,
        goal_model=pd.Series(goal and goal.source, table.index, "str"),
        simulated=match.info.simulated or any(each.metadata["simulated"] for each in (model, goal) if each),
    )


def write_scores(
    source: Path,
    out: Path,
    model: str,
    *,
    goal_model: str | None,
    shots: bool,
    smooth_seconds: float,
    warehouse: Path | None,
) -> tuple[Match, pd.DataFrame, KeeperModel, GoalModel | None]:
    """Write `score_match`, or `score_shots`, as Parquet or CSV, by the suffix of `out`."""
    with output_file(out, (".parquet", ".csv"), source) as draft:
        goal = resolve_goal_model(goal_model, model, warehouse)
        ghost, match = resolve_model(model, warehouse), load_match(source)
        if shots:
            scores = score_shots(match, ghost, goal_model=goal)
        else:
            scores = score_match(match, ghost, goal_model=goal, smooth_seconds=smooth_seconds)
        if out.suffix.lower() == ".csv":
            # Many times faster than DataFrame.to_csv.
            pyarrow.csv.write_csv(pa.Table.from_pandas(defuse_formulas(scores), preserve_index=False), draft)
        else:
            scores.to_parquet(draft, index=False)
    return match, scores, ghost, goal
