"""Leave-one-week-out work: scores and play values from forests that never saw the week, and feature sets."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import Fold, make_folds
from ghost_platform.evaluation.means import group_means, pooled_means
from ghost_platform.nfl.expected_points import Utility
from ghost_platform.nfl.features import feature_names
from ghost_platform.nfl.models import CatchModel, GhostModel, YacModel
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.valuation import value_catches

MIN_TRAINING_CATCHES = 100
# The same forest with one leaf: the density of all catches, whatever their features.
FOREST, BASELINE = "forest", "unconditional"
SCORES = ["log_loss", "cde_loss", "cover_50", "cover_90", "mean_error_yd", "mode_error_yd"]
SCORES += ["mean_square_yd2", "mode_square_yd2"]
_YAC_SETS = [(), ("def1",), ("def1", "def2"), ("def1", "off1"), ("def1", "def2", "off1", "off2")]
_GHOST_SETS = [(), ("def2",), ("def2", "off1")]


@dataclass(frozen=True)
class ValuedWeek:
    values: pd.DataFrame  # NflPlayValues
    surfaces: pd.DataFrame  # NflPlaySurfaces
    scores: pd.DataFrame  # NflCvScores
    valuation_seconds: float


def season_folds(catches: pd.DataFrame) -> list[Fold]:
    """A fold for each week, or in a single week for each game. Too few catches are an InputError."""
    games = catches["game_id"].nunique()
    folds = make_folds(catches, by=("week", "game_id")) if games > 1 else []
    fewest = min((int((~fold.holds_out(catches)).sum()) for fold in folds), default=0)
    if fewest < MIN_TRAINING_CATCHES:
        unit = "week" if catches["week"].nunique() > 1 else "game"
        raise InputError(
            f"Too few catches to fit the models: {len(catches):,} in {games} game(s). A play is valued by "
            f"forests that never saw its {unit}, which need {MIN_TRAINING_CATCHES} catches from other "
            f"{unit}s; holding out the largest leaves {fewest}. Add more weeks."
        )
    return folds


def value_week(
    catches: pd.DataFrame, week: int, settings: NflSettings, utility: Utility | None = None
) -> ValuedWeek:
    """Fit both forests without the week, once, and use them both to score and to value its catches."""
    values, surfaces, scores, seconds = [], [], [], 0.0
    for fold in season_folds(catches):
        held_out = fold.holds_out(catches)
        training, unseen = catches[~held_out], catches[held_out & (catches["week"] == week)]
        if unseen.empty:
            continue
        yac, ghost = YacModel(settings).fit(training), GhostModel(settings).fit(training)
        one_leaf = settings.model_copy(update={"n_trees": 1, "min_samples_leaf": len(training)})
        for model in (yac, ghost):
            for method, fitted in ((FOREST, model), (BASELINE, type(model)(one_leaf).fit(training))):
                scores.append(game_scores(fitted, unseen).assign(model=model.name, method=method))
        start = time.perf_counter()
        valuation = value_catches(unseen, yac, ghost, settings, utility)
        seconds += time.perf_counter() - start
        values.append(valuation.values.assign(held_out=fold.column))
        surfaces.append(valuation.surfaces)
    return ValuedWeek(pd.concat(values), pd.concat(surfaces), pd.concat(scores, ignore_index=True), seconds)


def compare_features(catches: pd.DataFrame, fold: Fold, settings: NflSettings) -> pd.DataFrame:
    """One fold's scores, by game, of every feature set in the paper's Figures S1 and S2."""
    held_out = fold.holds_out(catches)
    trials: list[tuple[type[CatchModel], str, tuple[str, ...]]] = [(YacModel, "yac", s) for s in _YAC_SETS]
    trials += [(GhostModel, target, roles) for target in ("offset", "absolute") for roles in _GHOST_SETS]
    scores = []
    for kind, target, roles in trials:
        changes = {"n_trees": settings.comparison_trees} | (
            {"ghost_target": target} if kind is GhostModel else {}
        )
        model = kind(settings.model_copy(update=changes), feature_names(*roles)).fit(catches[~held_out])
        labels = {"model": model.name, "target": target, "features": " + ".join(["rec", "qb", *roles])}
        scores.append(game_scores(model, catches[held_out]).assign(**labels))
    return pd.concat(scores, ignore_index=True)


def game_scores(model: CatchModel, catches: pd.DataFrame) -> pd.DataFrame:
    """The mean of each of SCORES in each game."""
    scores = model.score(catches).assign(
        week=catches["week"].to_numpy(),
        game_id=catches["game_id"].to_numpy(),
        mean_square_yd2=lambda rows: rows["mean_error_yd"] ** 2,
        mode_square_yd2=lambda rows: rows["mode_error_yd"] ** 2,
    )
    return group_means(scores, ["week", "game_id"], SCORES)


def summarise(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Games' scores pooled within `by`, with standard errors over weeks, or over games in a single week."""
    unit = "week" if scores["week"].nunique() > 1 else "game_id"
    summary = pd.DataFrame(
        dict(zip(by, labels, strict=True)) | pooled_means(group, SCORES, unit)
        for labels, group in scores.groupby(by, sort=False)
    )
    for point in ("mean", "mode"):
        rmse = np.sqrt(summary.pop(f"{point}_square_yd2"))
        summary[f"{point}_rmse_yd"] = rmse
        summary[f"{point}_rmse_yd_se"] = summary.pop(f"{point}_square_yd2_se") / (2 * rmse)
    return summary
