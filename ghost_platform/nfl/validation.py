"""The folds of a season, and the comparison of feature sets on them."""

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import Fold, make_folds
from ghost_platform.evaluation.means import group_means, pooled_means
from ghost_platform.nfl.features import POSITION_FEATURE, feature_names
from ghost_platform.nfl.models import CatchModel, GhostModel, YacModel
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.tables import SCORING

MIN_TRAINING_CATCHES = 100
# Each week is still scored once, by forests that never saw it.
COMPARISON_FOLDS = 4
_UNITS = ("week", "game_id")
_POSITION = ("position group",)
# For each target, what is tried on top of the receiver and the quarterback.
_FEATURE_SETS: dict[str, list[tuple[str, ...]]] = {
    "yac": [(), ("def1",), ("def1", "def2"), ("def1", "off1"), ("def1", "def2", "off1", "off2")],
    "offset": [(), ("def2",), ("def2", "off1"), _POSITION],
    "absolute": [(), ("def2",), ("def2", "off1")],
}


def season_folds(catches: pd.DataFrame) -> list[Fold]:
    """A fold for each week, of all seasons, or in a single week for each game. Raises an InputError."""
    games = catches["game_id"].nunique()
    folds = make_folds(catches, by=_UNITS) if games > 1 else []
    fewest = min((int((~fold.holds_out(catches)).sum()) for fold in folds), default=0)
    if fewest < MIN_TRAINING_CATCHES:
        unit = "week" if catches["week"].nunique() > 1 else "game"
        raise InputError(
            f"Too few catches to fit the models: {len(catches):,} in {games} game(s). A play is valued by "
            f"forests that never saw its {unit}, which need {MIN_TRAINING_CATCHES} catches from other "
            f"{unit}s; holding out the largest leaves {fewest}. Add more weeks."
        )
    return folds


def comparison_folds(catches: pd.DataFrame) -> dict[str, Fold]:
    return {fold.name: fold for fold in make_folds(catches, COMPARISON_FOLDS, _UNITS)}


def compare_features(catches: pd.DataFrame, fold: Fold, settings: NflSettings) -> pd.DataFrame:
    """One fold's scores, by game, of the feature sets of the paper's Figures S1 and S2, and of position."""
    held_out = fold.holds_out(catches)
    scores = []
    for target, roles in ((target, roles) for target, sets in _FEATURE_SETS.items() for roles in sets):
        kind, changes = (YacModel, {}) if target == "yac" else (GhostModel, {"ghost_target": target})
        features = [*feature_names(), POSITION_FEATURE] if roles == _POSITION else feature_names(*roles)
        small = settings.model_copy(update=changes | {"n_trees": settings.comparison_trees})
        model = kind(small, features).fit(catches[~held_out])
        labels = {"model": model.name, "target": target, "features": " + ".join(["rec", "qb", *roles])}
        games = catches.loc[held_out, ["week", "game_id"]].reset_index(drop=True)
        by_row = row_scores(model, catches[held_out]).join(games)
        scores.append(group_means(by_row, list(games), list(SCORING.metrics)).assign(**labels))
    return pd.concat(scores, ignore_index=True)


def row_scores(model: CatchModel, catches: pd.DataFrame) -> pd.DataFrame:
    scores = model.score(catches)
    return scores.assign(
        mean_square_yd2=scores["mean_error_yd"] ** 2, mode_square_yd2=scores["mode_error_yd"] ** 2
    )


def summarise(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Games' scores pooled within `by`, with standard errors over weeks, or over games in a single week."""
    unit = "week" if scores["week"].nunique() > 1 else "game_id"
    summary = pd.DataFrame(
        dict(zip(by, labels, strict=True)) | pooled_means(group, list(SCORING.metrics), unit)
        for labels, group in scores.groupby(by, sort=False)
    )
    for point in ("mean", "mode"):
        rmse = np.sqrt(summary.pop(f"{point}_square_yd2"))
        summary[f"{point}_rmse_yd"] = rmse
        summary[f"{point}_rmse_yd_se"] = summary.pop(f"{point}_square_yd2_se") / (2 * rmse)
    return summary
