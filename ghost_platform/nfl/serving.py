"""Answers requests to the served NFL models. Registered models name `load`: keep it here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.nfl.models import GhostModel, YacModel, load_model
from ghost_platform.training.serving import GRID_OUTPUT, PACKED_OUTPUT, grid_column

# Each model's answer: its columns, with their numbers of dimensions.
OUTPUTS = {
    YacModel.name: {"expected_yac": 0, GRID_OUTPUT: 1, PACKED_OUTPUT: None},
    GhostModel.name: {"ghost_x_adj": 0, "ghost_y_adj": 0, GRID_OUTPUT: 2, PACKED_OUTPUT: None},
}
# A ghost's density is about 150 kB of JSON.
MAX_DENSITY_ROWS = 1_000
_LARGEST_VALUE = 1e6


def load(folder: Path) -> Callable[..., pd.DataFrame]:
    return partial(answer, load_model(folder))


def answer(
    model: YacModel | GhostModel, rows: pd.DataFrame, density: bool = False, packed: bool = False
) -> pd.DataFrame:
    """The mean for each row of features, and with `density` its grid. A null means unknown."""
    wrong = rows[model.features].abs() > _LARGEST_VALUE
    wrong["rec_x_adj"] = ~rows["rec_x_adj"].between(0, 120)
    wrong["rec_y_adj"] = ~rows["rec_y_adj"].between(-40, 40)
    if len(found := np.argwhere(wrong)):
        row, name = found[0][0], wrong.columns[found[0][1]]
        raise InputError(
            f"Row {row}: {name} is {rows[name].iloc[row]}, which no catch on the field can have."
        )
    if density and len(rows) > MAX_DENSITY_ROWS:
        raise InputError(f"Ask for at most {MAX_DENSITY_ROWS:,} densities at a time, not {len(rows):,}.")

    if isinstance(model, YacModel):
        grids = model.probabilities(rows)
        answers = pd.DataFrame({"expected_yac": grids @ model.grid["yards"]})
    else:
        whole_field = model.cells(rows, np.full(len(rows), np.inf)) if density else []
        grids = np.reshape(
            [cells.probability for cells in whole_field], (-1, len(model.grid["x"]), len(model.grid["y"]))
        )
        answers = pd.DataFrame(model.predict(rows), columns=["ghost_x_adj", "ghost_y_adj"])
    return answers.assign(**grid_column(grids, packed)) if density else answers
