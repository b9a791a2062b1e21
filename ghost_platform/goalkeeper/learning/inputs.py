"""From feature rows to the matrix that the learners read, and its mirror image."""

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.rows.features import FEATURES
from ghost_platform.goalkeeper.rows.formation import PLAYER_COLUMNS
from ghost_platform.goalkeeper.rows.history import CLOSENESS_RANGE_M, LAG_FEATURES
from ghost_platform.tracking.geometry import GOAL_Y_M

# The clock and the score identify a match more than they place a keeper: they raise the held-out error.
_UNUSED = ("time_seconds", "period_id", "score_diff", "ball_in_own_half")
_DEEPEST_PLAYERS = ("defender1_", "defender2_", "attacker1_", "attacker2_")
MODEL_FEATURES = tuple(
    name
    for name in FEATURES
    if name not in _UNUSED and (name not in PLAYER_COLUMNS or name.startswith(_DEEPEST_PLAYERS))
)
COLUMN = {name: index for index, name in enumerate(MODEL_FEATURES)}

# A network cannot tell a missing value from an average one, so one feature of each kind gets a flag.
_FLAGGED = [
    COLUMN[name]
    for name in (
        *("ball_x", "ball_vx", "defending_centroid_vx", "phase", "ball_2000ms_ago_x"),
        *("ball_trend_1s_x", "defending_trend_1s_x"),
    )
]
_LAGS = slice(COLUMN[LAG_FEATURES[0]], COLUMN[LAG_FEATURES[-1]] + 1)
_IS_SIGNED = np.array(
    [name.endswith(("_y", "_vy", "_angle")) and "spread" not in name for name in MODEL_FEATURES]
)
_IS_Y_POSITION = _IS_SIGNED & [name.endswith("_y") and "trend" not in name for name in MODEL_FEATURES]
_CENTRE = np.where(_IS_Y_POSITION, GOAL_Y_M, 0).astype(np.float32)
_N_SIGNED_EXTRAS, _N_PLAIN_EXTRAS = 3, 4 + len(_FLAGGED)

# Multiplying inputs, or (x, y) from the middle of the goal, by these gives the mirrored scene.
MIRROR_INPUTS = np.where([*_IS_SIGNED, *[True] * _N_SIGNED_EXTRAS, *[False] * _N_PLAIN_EXTRAS], -1, 1).astype(
    "f4"
)
MIRROR_POINT = np.array([1, -1], np.float32)
GOAL_CENTRE = np.array([0, GOAL_Y_M], np.float32)


def feature_matrix(rows: pd.DataFrame, names: tuple[str, ...] = MODEL_FEATURES) -> np.ndarray:
    """(n, len(names)) float32: the named columns, with NaN for nulls."""
    columns = rows.columns.tolist()
    place = {name: index for index, name in enumerate(columns)}
    if missing := [name for name in names if name not in place]:
        listed = ", ".join(missing[:5]) + (f" and {len(missing) - 5} more" if len(missing) > 5 else "")
        raise InputError(f"The rows lack features: {listed}. `keeper_features` gives all of them.")
    if len(place) < len(columns) and (twice := [name for name in names if columns.count(name) > 1]):
        raise InputError(f"The rows have two columns called {twice[0]}.")
    try:
        values = rows.take([place[name] for name in names], axis=1).to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Features must be numbers or null: {error}.") from error
    if np.isinf(values).any():
        raise InputError(f"The feature {names[np.isinf(values).any(axis=0).argmax()]} is infinite.")
    return values


def model_inputs(features: np.ndarray) -> np.ndarray:
    """Measure y from the middle of the goal and the ball's past from the ball; add the ball-to-goal line."""
    inputs = np.empty((len(features), len(MIRROR_INPUTS)), np.float32)
    np.subtract(features, _CENTRE, out=inputs[:, : len(MODEL_FEATURES)])
    x, y = inputs[:, COLUMN["ball_x"]], inputs[:, COLUMN["ball_y"]]
    inputs[:, _LAGS][:, 0::2] -= x[:, None]
    inputs[:, _LAGS][:, 1::2] -= y[:, None]
    distance = np.maximum(np.hypot(x, y), 0.5)
    sine, closeness = y / distance, np.exp(-distance / CLOSENESS_RANGE_M)
    signed = sine, sine * closeness, sine * inputs[:, COLUMN["deepest_defender_x"]]
    plain = x / distance, np.log(distance + 3), np.abs(y), closeness, np.isnan(features[:, _FLAGGED])
    inputs[:, len(MODEL_FEATURES) :] = np.column_stack([*signed, *plain])
    return inputs
