"""How the goal model is validated and registered."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import Fold
from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings
from ghost_platform.goalkeeper.shots import serving
from ghost_platform.goalkeeper.shots.model import NAME, GoalModel, shortage
from ghost_platform.goalkeeper.shots.tables import SHOT_FEATURES
from ghost_platform.goalkeeper.validation.card import credit_line
from ghost_platform.training.card import score_section
from ghost_platform.training.recipe import Recipe
from ghost_platform.training.scoring import Metric, Scoring
from ghost_platform.training.serving import Serving

_BAND_STARTS = np.array([0, 2, 4, 7, 12, 20, 35, 55])
_BANDS = {
    f"from_{low:02d}": f"{low} to {high}%"
    for low, high in zip(_BAND_STARTS, [*_BAND_STARTS[1:], 100], strict=True)
}
SCORING = Scoring(
    methods={"goal": "goal model", "keeper_blind": "the same without the keeper"},
    metrics={
        "log_loss": Metric(
            "Minus the log of the chance given to what happened, in nats.", "log loss", "{:.4f}"
        ),
        "brier": Metric("The squared error of the chance.", "Brier score", "{:.4f}"),
        "chance": Metric("The chance of a goal that it gave.", "goals expected", "{:.1%}", ""),
        "happened": Metric("The share of shots that scored.", "goals scored", "{:.1%}", ""),
    },
    breakdowns={"chance_band": _BANDS},
)
_ABOUT = """\
The chance that a shot scores, given the ball, the outfield players, how the shot came about and where the
keeper stands. It is smooth in his position, and reads nothing else of him and nothing that came after the
strike. The files hold a small network's weights: no pickle, and no shot of the training data."""
_LIMITS = """\
- It is an association. A keeper is also out of place because a chance is good, in ways that it cannot see.
- It has seen keepers only where they really stood. Far from such places it is a guess.
- It knows no penalties, and nothing of who shot or who kept goal.
- The terms of the data may forbid passing these weights on, as StatsBomb's do."""


class GoalRecipe(Recipe):
    name = "goal"
    rows = SHOT_FEATURES
    variants: ClassVar = {"goal": NAME}
    scoring = SCORING
    is_optional = True

    def folds(self, rows: pd.DataFrame, settings: KeeperSettings) -> dict[str, list[Fold]]:
        if lack := shortage(rows):
            named = f"Shots are valued with {settings.goal_model}." if settings.goal_model else ""
            otherwise = "Shots are graded in metres only, until `--goal-model` names one."
            raise InputError(f"{lack} {named or otherwise}")
        folds = super().folds(rows[rows["excluded"].isna()], settings)
        if any(shortage(rows[~fold.holds_out(rows)], is_fold=True) for fold in folds["goal"]):
            raise InputError("Nearly all the shots are of one week, so no goal model can be validated.")
        return folds

    def fit_settings(self, settings: KeeperSettings) -> dict[str, Any]:
        return settings.model_dump(include={"seed", "max_folds"})

    def fit(self, rows: pd.DataFrame, settings: KeeperSettings, variant: str) -> GoalModel:
        return GoalModel(settings.seed).fit(rows, is_fold=True)

    def load(self, folder: Path) -> GoalModel:
        return GoalModel.load(folder)

    def usable(self, model: GoalModel, rows: pd.DataFrame) -> np.ndarray:
        return rows["excluded"].isna().to_numpy()

    def score(self, model: GoalModel, rows: pd.DataFrame) -> pd.DataFrame:
        chance, happened = model.predict(rows), rows["is_goal"].to_numpy(float)
        return pd.DataFrame(
            {
                "log_loss": -np.log(np.where(happened, chance, 1 - chance).clip(1e-6)),
                "brier": (chance - happened) ** 2,
                "chance": chance,
                "happened": happened,
                "chance_band": np.array(list(_BANDS), object)[np.digitize(100 * chance, _BAND_STARTS[1:])],
            }
        )

    def baselines(
        self, model: GoalModel, training: pd.DataFrame, rows: pd.DataFrame
    ) -> dict[str, pd.DataFrame]:
        return {
            "keeper_blind": self.score(
                GoalModel(model.seed, sees_keeper=False).fit(training, is_fold=True), rows
            )
        }

    def serving(self, model: GoalModel) -> Serving:
        return Serving(f"{serving.__name__}:load", model.features, {serving.COLUMN: 0})

    def card(
        self,
        model: GoalModel,
        variant: str,
        rows: pd.DataFrame,
        scores: pd.DataFrame,
        settings: KeeperSettings,
    ) -> str:
        facts = model.metadata
        data = (
            f"It learned {facts['training_rows']:,} {'SIMULATED' if facts['simulated'] else 'real'} shots, "
            f"of which {facts['training_goals']:,} scored, in {len(facts['training_matches']):,} matches."
        )
        blocks = [f"# {NAME}", _ABOUT, "## Data", data, credit_line(settings.credit)]
        return "\n\n".join([*blocks, *score_section(SCORING, scores), "## Limits", _LIMITS]) + "\n"


GOAL = GoalRecipe()
