"""What any served model takes and gives."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

GRID_OUTPUT, PACKED_OUTPUT = "probabilities", "probabilities_base64"
DENSITY_PARAMS = {"density": False, "packed": False}


@dataclass(frozen=True)
class Serving:
    """How a model answers requests.

    `loader` is "module:function". The function takes the artifact folder and returns
    `answer(rows, **params) -> DataFrame`, which raises InputError for a bad request. `outputs` gives each
    column's array dimensions: 0 for a number, and None for text. Only numbers must be in every answer.
    """

    loader: str
    inputs: Sequence[str]
    outputs: Mapping[str, int | None]
    params: Mapping[str, bool | float | str] = field(default_factory=dict)


def grid_column(grids: Sequence[np.ndarray] | np.ndarray, packed: bool) -> dict[str, list]:
    """Each row's probabilities as lists, or as the base64 of their float32, which is far quicker to send."""
    if packed:
        return {PACKED_OUTPUT: [base64.b64encode(grid.astype("<f4").tobytes()).decode() for grid in grids]}
    return {GRID_OUTPUT: [grid.tolist() for grid in grids]}
