"""Grades for every keeper and frame of a match, as a table or a file."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ghost_platform.api.model import resolve_model
from ghost_platform.api.outputs import output_file
from ghost_platform.goalkeeper.grading.deterrence import Threat
from ghost_platform.goalkeeper.grading.grades import KEYS, grade_rows
from ghost_platform.goalkeeper.grading.smoothing import smooth_grades
from ghost_platform.goalkeeper.grading.threat import physical_threat
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import keeper_features
from ghost_platform.providers.loading import load_match
from ghost_platform.reports.spreadsheet import defuse_formulas
from ghost_platform.tracking.geometry import turn
from ghost_platform.tracking.match import Match


def score_match(
    match: Match | str | Path,
    model: KeeperModel | str | Path = "default",
    *,
    smooth_seconds: float = 0,
    threat: Threat = physical_threat,
    warehouse: Path | None = None,
) -> pd.DataFrame:
    """One row per keeper and frame, seen or not: the ghost, a `status`, and grades where that is `graded`."""
    model, match = resolve_model(model, warehouse), load_match(match)
    scores = grade_rows(model, keeper_features(match, grid=model.grid), threat)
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
        feed=match.info.feed,
        competition=pd.Series(match.info.competition, scores.index, "str"),
        simulated=match.info.simulated or model.metadata["simulated"],
    )


def write_scores(
    source: Path, out: Path, model: str, *, smooth_seconds: float, warehouse: Path | None
) -> tuple[Match, pd.DataFrame]:
    """Write `score_match` as Parquet or CSV, by the suffix of `out`."""
    with output_file(out, (".parquet", ".csv"), source) as draft:
        ghost, match = resolve_model(model, warehouse), load_match(source)
        scores = score_match(match, ghost, smooth_seconds=smooth_seconds)
        if out.suffix.lower() == ".csv":
            # Many times faster than DataFrame.to_csv.
            pyarrow.csv.write_csv(pa.Table.from_pandas(defuse_formulas(scores), preserve_index=False), draft)
        else:
            scores.to_parquet(draft, index=False)
    return match, scores
