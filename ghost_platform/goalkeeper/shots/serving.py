"""Answers requests to a served goal model. Registered models name `load`: keep it here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from ghost_platform.goalkeeper.serving import check_rows
from ghost_platform.goalkeeper.shots.model import GoalModel

COLUMN = "goal_chance"


def load(folder: Path) -> Callable[..., pd.DataFrame]:
    return partial(answer, GoalModel.load(folder))


def answer(model: GoalModel, rows: pd.DataFrame) -> pd.DataFrame:
    """The chance of a goal for each row of features, with the keeper at its `gk_x`, `gk_y`."""
    check_rows(rows, "ball", "gk")
    return pd.DataFrame({COLUMN: model.predict(rows)})
