"""How the goalkeeper ghost is trained, in its two variants."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ghost_platform.evaluation.folds import Fold, make_folds
from ghost_platform.evaluation.means import merge_groups
from ghost_platform.goalkeeper import serving
from ghost_platform.goalkeeper.grading.grades import grade_rows
from ghost_platform.goalkeeper.grading.summaries import COMPONENTS_KEY, HabitComponents, habit_components
from ghost_platform.goalkeeper.learning.training import choose_rows, feeds_to_leave_out
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings
from ghost_platform.goalkeeper.rows.samples import is_usable
from ghost_platform.goalkeeper.rows.tables import FEATURES
from ghost_platform.goalkeeper.settings import VARIANTS
from ghost_platform.goalkeeper.shots.summaries import SHOTS_KEY, shot_components
from ghost_platform.goalkeeper.shots.tables import SHOTS
from ghost_platform.goalkeeper.validation.baselines import Baselines
from ghost_platform.goalkeeper.validation.card import model_card, model_name
from ghost_platform.goalkeeper.validation.scoring import SCORING, score_model, score_rows
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.fit_set import FitSet
from ghost_platform.training.recipe import Recipe
from ghost_platform.training.serving import DENSITY_PARAMS, GRID_OUTPUT, PACKED_OUTPUT, Serving

NEW_FEED = "new_feed"
FEWEST_LATEST_ROWS = 1000
# With ten times the rows that a fit may take, it loses none when more weeks are held out at once.
AMPLE_CAPS, AMPLE_FOLDS = 10, 4
# Habits are sized from means over half a minute, which a few rows give as well as all.
HABIT_ROWS_A_MATCH = 1500


class KeeperRecipe(Recipe):
    name = "goalkeeper"
    rows = FEATURES
    variants: ClassVar = {variant: model_name(variant) for variant in VARIANTS}
    scoring = SCORING
    outline = (
        *("match_week", "game_id", "period_id", "player_id", "provider", "feed", "excluded"),
        *("gk_x", "gk_y", "is_shot", "ball_distance_to_goal", "team_in_possession"),
    )
    watched = "error_m"
    annotated_from: ClassVar = [SHOTS]
    baseline_rows = 12_000, 2_500
    asset_names: ClassVar = {
        "cv_scores": "cv_scores",
        "cv_summary": "cv_summary",
        "drift": "champion_drift",
        "fits": "ghost_gk_fits",
        "registry": "ghost_gk_registry",
    }

    def folds(self, rows: pd.DataFrame, settings: KeeperSettings) -> dict[str, list[Fold]]:
        """Within the cap on rows the variants are one fit. Past it, `full` is scored on the latest weeks.

        With several feeds, `default` is also scored on whole feeds that it was fitted without.
        """
        units = [SCORING.week, *SCORING.blocks]
        usable = rows.loc[rows["excluded"].isna(), units]
        is_ample = 0 < AMPLE_CAPS * settings.max_rows <= len(usable)
        most = min(settings.max_folds, AMPLE_FOLDS) if is_ample else settings.max_folds
        folds = {"default": make_folds(usable, most, units)}
        if len(feeds := feeds_to_leave_out(rows["feed"][usable.index])):
            folds[NEW_FEED] = [Fold("feed", (feed,)) for feed in feeds]
        return folds | ({"full": [_latest(usable, units)]} if 0 < settings.max_rows < len(usable) else {})

    def fit_settings(self, settings: KeeperSettings) -> dict[str, Any]:
        return settings.model_dump(mode="json", exclude={"credit", "goal_model"})

    def choose(self, rows: pd.DataFrame, settings: KeeperSettings, variant: str) -> np.ndarray:
        return choose_rows(rows, settings.for_model(variant))

    def fit(self, rows: pd.DataFrame, settings: KeeperSettings, variant: str) -> KeeperModel:
        return KeeperModel(settings.for_model(variant)).fit(rows)

    def load(self, folder: Path) -> KeeperModel:
        return KeeperModel.load(folder)

    def usable(self, model: KeeperModel, rows: pd.DataFrame) -> np.ndarray:
        return is_usable(rows, model.grid)

    def score(self, model: KeeperModel, rows: pd.DataFrame) -> pd.DataFrame:
        return score_model(model, rows)

    def baselines(
        self, model: KeeperModel, training: pd.DataFrame, rows: pd.DataFrame
    ) -> dict[str, pd.DataFrame]:
        return {
            name: score_rows(found, rows) for name, found in Baselines(training, model).predict(rows).items()
        }

    def serving(self, model: KeeperModel) -> Serving:
        outputs = {**dict.fromkeys(serving.COLUMNS, 0), GRID_OUTPUT: 2, PACKED_OUTPUT: None}
        return Serving(f"{serving.__name__}:load", model.features, outputs, {**DENSITY_PARAMS, "feed": ""})

    def annotate(self, model: KeeperModel, fit_set: FitSet) -> None:
        root, shots = fit_set.warehouse.root, fit_set.warehouse.header(SHOTS)
        model.metadata[COMPONENTS_KEY] = _components(root, fit_set.key, shots and shots.key)
        if NEW_FEED in fit_set.facts.folds:
            scores = fit_set.scores(NEW_FEED)
            means = merge_groups(scores[scores["method"] == SCORING.own], ["feed"], list(SCORING.shown))
            model.metadata["new_feed_scores"] = means.to_dict("index")

    def support(self, model: KeeperModel) -> str:
        return f"a grid {model.grid.depth_m:g} m deep"

    def card(
        self,
        model: KeeperModel,
        variant: str,
        rows: pd.DataFrame,
        scores: pd.DataFrame,
        settings: KeeperSettings,
    ) -> str:
        return model_card(model, variant, rows, scores, settings.credit, settings)


@lru_cache(maxsize=1)
def _components(root: Path, key: str, _shots_key: str | None) -> HabitComponents:
    """From out-of-fold grades of a fit set's rows, thinned within each match. Both variants get the same."""
    fit_set = FitSet(Warehouse(root), GHOST, key)
    model_of, matches = cache(fit_set.fold_model), fit_set.stored.outline.groupby("game_id")["game_id"]
    # An odd step, since the two keepers' rows alternate.
    kept = np.flatnonzero(matches.cumcount() % (matches.transform("size") // HABIT_ROWS_A_MATCH | 1) == 0)
    grades = [
        grade_rows(model_of(label), rows, threat=None)
        for batch in fit_set.stored.batches(kept)
        for label, rows in batch.groupby(fit_set.fold_of(batch))
    ]
    return habit_components(pd.concat(grades)) | {SHOTS_KEY: shot_components(fit_set.warehouse.read(SHOTS))}


def _latest(usable: pd.DataFrame, units: list[str]) -> Fold:
    """The latest week, with as many before it as make enough rows: a last week can be one match's shots."""
    *earlier, fold = make_folds(usable, by=units)
    while len(earlier) > 1 and fold.holds_out(usable).sum() < min(FEWEST_LATEST_ROWS, len(usable) / 5):
        fold = Fold(fold.column, earlier.pop().held_out + fold.held_out)
    return fold


GHOST = KeeperRecipe()
