"""How the NFL's two forests are trained."""

from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ghost_platform.evaluation.folds import Fold
from ghost_platform.nfl import serving
from ghost_platform.nfl.models import KINDS, CatchModel, GhostModel, YacModel, load_model
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.tables import CATCHES, SCORING
from ghost_platform.nfl.validation import row_scores, season_folds
from ghost_platform.training.recipe import Recipe
from ghost_platform.training.serving import DENSITY_PARAMS, Serving

_LIMITS = """
## Limits

- It knows only completed passes with no penalty, caught outside the end zone.
- The forest holds each training catch's response, so the data's terms apply to sharing it.
- The method is that of Yurko, Nguyen and Pelechrinis, "NFL Ghosts".
"""


class NflRecipe(Recipe):
    name = "nfl"
    rows = CATCHES
    variants: ClassVar = {name: name for name in (GhostModel.name, YacModel.name)}
    scoring = SCORING
    watched = "mean_error_yd"
    asset_names: ClassVar = {"registry": "nfl_models"}

    def folds(self, rows: pd.DataFrame, settings: NflSettings) -> dict[str, list[Fold]]:
        return dict.fromkeys(self.variants, season_folds(rows))

    def fit_settings(self, settings: NflSettings) -> dict[str, Any]:
        return settings.of_forests()

    def fit(self, rows: pd.DataFrame, settings: NflSettings, variant: str) -> CatchModel:
        return KINDS[variant](settings).fit(rows)

    def load(self, folder: Path) -> CatchModel:
        return load_model(folder)

    def score(self, model: CatchModel, rows: pd.DataFrame) -> pd.DataFrame:
        return row_scores(model, rows)

    def baselines(
        self, model: CatchModel, training: pd.DataFrame, rows: pd.DataFrame
    ) -> dict[str, pd.DataFrame]:
        one_leaf = model.settings.model_copy(
            update={"n_trees": 1, "tree_catches": 0, "min_samples_leaf": len(training)}
        )
        return {"unconditional": row_scores(type(model)(one_leaf).fit(training), rows)}

    def serving(self, model: CatchModel) -> Serving:
        return Serving(
            f"{serving.__name__}:load", model.features, serving.OUTPUTS[model.name], DENSITY_PARAMS
        )

    def card(self, model: CatchModel, *arguments: Any, **keywords: Any) -> str:
        reads = f"\n## Inputs\n\n{', '.join(model.features)}.\n"
        return super().card(model, *arguments, **keywords) + reads + _LIMITS


FORESTS = NflRecipe()
