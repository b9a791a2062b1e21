"""From feature rows to the matrix that the learners read, and its mirror image."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ghost_platform.density.formulas import Inputs
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.rows.features import FEATURES
from ghost_platform.goalkeeper.rows.formation import PLAYER_COLUMNS
from ghost_platform.goalkeeper.rows.history import BALL_TRENDS, CLOSENESS_RANGE_M, LAG_FEATURES
from ghost_platform.goalkeeper.rows.shooting import SHOOTING_FEATURES
from ghost_platform.tracking.geometry import GOAL_Y_M

# These identify a match or a feed more than they place a keeper: they raise the held-out error.
_UNUSED = (
    "time_seconds",
    "period_id",
    "score_diff",
    "ball_in_own_half",
    "continuous_tracking",
    *SHOOTING_FEATURES,
)
_DEEPEST_PLAYERS = ("defender1_", "defender2_", "attacker1_", "attacker2_")
MODEL_FEATURES = tuple(
    name
    for name in FEATURES
    if name not in _UNUSED and (name not in PLAYER_COLUMNS or name.startswith(_DEEPEST_PLAYERS))
)
_FROM_BALL = (*LAG_FEATURES, "shot_delivery_x", "shot_delivery_y")
# A network cannot tell a missing value from an average one, so one feature of each kind gets a flag.
_FLAGGED = (
    *("ball_x", "ball_vx", "defending_centroid_vx", "phase", "ball_2000ms_ago_x"),
    *("ball_trend_1s_x", "defending_trend_1s_x", "shot_delivery_x"),
)

# Multiplying (x, y) from the middle of the goal by this gives its mirror image.
MIRROR_POINT = np.array([1, -1], np.float32)
GOAL_CENTRE = np.array([0, GOAL_Y_M], np.float32)


def feature_matrix(rows: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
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


def ghost_inputs() -> Inputs:
    """Measure y from the middle of the goal and the ball's past from the ball; add the ball-to-goal line."""
    terms = {
        # At a shot the ball's velocity is the shot's own flight, so the half second before stands in for it.
        "from_past": "fmax(is_shot, isnan(ball_vx))",
        **{
            f"ball_v{axis}": f"where(from_past, 2 * (ball_{axis} - ball_500ms_ago_{axis}), ball_v{axis})"
            for axis in "xy"
        },
        "ball_speed": "hypot(ball_vx, ball_vy)",
        **{name: f"where(from_past, 0, {name})" for name in BALL_TRENDS if name.endswith("speed")},
        "x": "ball_x",
        "y": f"ball_y - {GOAL_Y_M:g}",
        "distance": "maximum(hypot(x, y), 0.5)",
        "sine": "y / distance",
        "closeness": f"exp(-distance / {CLOSENESS_RANGE_M:g})",
    }
    signed = ["sine", "sine * closeness", "sine * deepest_defender_x"]
    plain = ["x / distance", "log(distance + 3)", "abs(y)", "closeness", *(f"isnan({n})" for n in _FLAGGED)]
    mirrored = dict(map(_centred, MODEL_FEATURES)) | dict.fromkeys(signed, -1) | dict.fromkeys(plain, 1)
    return Inputs(MODEL_FEATURES, terms, mirrored)


def _centred(name: str) -> tuple[str, int]:
    is_signed = name.endswith(("_y", "_vy", "_angle", "_side")) and "spread" not in name
    formula = f"{name} - {GOAL_Y_M:g}" if is_signed and name.endswith("_y") and "trend" not in name else name
    return f"{formula} - {name[-1]}" if name in _FROM_BALL else formula, -1 if is_signed else 1
