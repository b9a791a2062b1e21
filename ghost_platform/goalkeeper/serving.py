"""Answers requests to a served goalkeeper ghost. Registered models name `load`: keep it here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.tracking.geometry import GOAL_Y_M
from ghost_platform.training.serving import grid_column

COLUMNS = ["ghost_gk_x", "ghost_gk_y", "ghost_gk_density_spread"]
# A density is about 90 kB of JSON.
MAX_DENSITY_ROWS = 1_000
# No pitch puts anything this far from the goal, and no feature is this large.
_FARTHEST_M, _LARGEST_VALUE = 150, 1e6


def load(folder: Path) -> Callable[..., pd.DataFrame]:
    return partial(answer, KeeperModel.load(folder))


def answer(
    model: KeeperModel, rows: pd.DataFrame, density: bool = False, feed: str = "", packed: bool = False
) -> pd.DataFrame:
    """Point and spread for each row of features, and with `density` its grid. A null means unknown.

    `feed` names the rows' tracking system, for a model that has learned several or another.
    """
    check_rows(rows, "ball")
    if density and len(rows) > MAX_DENSITY_ROWS:
        raise InputError(f"Ask for at most {MAX_DENSITY_ROWS:,} densities at a time, not {len(rows):,}.")

    numbers, grids = np.empty((len(rows), len(COLUMNS))), []
    for batch, densities in model.iter_densities(rows.assign(feed=feed) if feed else rows):
        numbers[batch] = np.column_stack([densities.points, densities.spread])
        if density:
            grids += list(densities.probabilities)
    answers = pd.DataFrame(numbers, columns=COLUMNS)
    return answers.assign(**grid_column(grids, packed)) if density else answers


def check_rows(rows: pd.DataFrame, *placed: str) -> None:
    """Refuse a request with an impossible value, or without the x and y of each of `placed`."""
    places = rows[[f"{name}_{axis}" for name in placed for axis in "xy"]]
    _refuse(places.isna(), "is null, and there is no answer without it")
    _refuse(rows.abs() > _LARGEST_VALUE, "is infinite or far too large")
    is_far = (places - np.tile([0, GOAL_Y_M], len(placed))).abs() > _FARTHEST_M
    _refuse(is_far, "is far off the pitch; features are in goal-relative metres")


def _refuse(wrong: pd.DataFrame, cause: str) -> None:
    if len(found := np.argwhere(wrong)):
        row, column = found[0]
        raise InputError(f"Row {row}: {wrong.columns[column]} {cause}.")
