"""Cross-validation of the goalkeeper ghost, as saved and reloaded, beside its baselines."""

from pathlib import Path

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import Fold, make_folds
from ghost_platform.evaluation.means import group_means
from ghost_platform.evaluation.scores import score_densities
from ghost_platform.goalkeeper.densities import GhostGkDensities
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.samples import is_usable
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.goalkeeper.validation.baselines import LABELS, Baselines
from ghost_platform.goalkeeper.validation.cv_tables import GHOST, KEYS, METRICS, ball_zones

# Baselines learn from and are scored on samples, so that their cost does not grow with the corpus.
BASELINE_TRAINING_ROWS = 12_000
BASELINE_SCORED_ROWS = 2_500


def keeper_folds(rows: pd.DataFrame, max_folds: int | None = None) -> list[Fold]:
    """Folds that hold out weeks; with one week, matches; with one match, its periods."""
    units = ["match_week", "game_id", "period_id"]
    return make_folds(rows.loc[rows["excluded"].isna(), units], max_folds, units)


def latest_fold(rows: pd.DataFrame) -> Fold:
    return keeper_folds(rows)[-1]


def validate_fold(
    rows: pd.DataFrame, fold: Fold, settings: GhostGkSettings, folder: Path, variant: str = "default"
) -> pd.DataFrame:
    """Fit without the fold's rows, save to `folder`, reload, and return CvScores on those rows."""
    held_out = fold.holds_out(rows)
    KeeperModel(settings).fit(rows[~held_out]).save(folder)
    model = KeeperModel.load(folder)

    usable = is_usable(rows, model.grid)
    scored = rows[held_out & usable]
    if scored.empty:
        raise InputError(f"Fold {fold.name} has no usable row inside the grid of {model.grid.depth_m:g} m.")
    random = np.random.default_rng(settings.seed)
    training = random.permutation(np.flatnonzero(~held_out & usable))[:BASELINE_TRAINING_ROWS]
    sample = random.permutation(len(scored)) < BASELINE_SCORED_ROWS

    parts = [score_model(model, scored).assign(method=GHOST, baseline_sample=sample)]
    for method, densities in Baselines(rows.iloc[training], model).predict(scored[sample]).items():
        parts.append(_score(densities, scored[sample]).assign(method=method, baseline_sample=True))
    scores = pd.concat(parts).assign(variant=variant, fold=fold.name, held_out=fold.column)
    return group_means(scores, KEYS, list(METRICS))


def score_model(model: KeeperModel, rows: pd.DataFrame) -> pd.DataFrame:
    """METRICS for each of the (usable) rows, with its week, match, period, provider and ball zone."""
    parts = (_score(densities, rows.iloc[batch]) for batch, densities in model.iter_densities(rows))
    return pd.concat(parts, ignore_index=True)


def _score(densities: GhostGkDensities, rows: pd.DataFrame) -> pd.DataFrame:
    grid, truth = densities.grid, rows[LABELS].to_numpy(float)
    scores = score_densities(densities.probabilities, grid.cells(*truth.T), grid.cell_m**2)
    ix, iy = np.unravel_index(scores.pop("mode_cell"), grid.shape)
    miss_x, miss_y = np.abs(densities.points - truth).T
    groups = rows[["match_week", "game_id", "provider"]].astype(str).reset_index(drop=True)
    return pd.concat([groups, scores], axis=1).assign(
        period_id=rows["period_id"].to_numpy(np.int64),
        ball_zone=ball_zones(rows),
        error_m=np.hypot(miss_x, miss_y),
        error_x_m=miss_x,
        error_y_m=miss_y,
        mode_error_m=np.hypot(grid.x[ix] - truth[:, 0], grid.y[iy] - truth[:, 1]),
    )
