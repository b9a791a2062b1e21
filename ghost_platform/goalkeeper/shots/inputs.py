"""What the goal model reads: the scene, and apart from it the keeper's place, in smooth functions."""

from ghost_platform.density.formulas import Inputs
from ghost_platform.goalkeeper.rows.shooting import SHOOTING_FEATURES
from ghost_platform.goalkeeper.rows.strikes import SHOT_DETAILS
from ghost_platform.tracking.geometry import GOAL_HALF_WIDTH_M, GOAL_Y_M

_LAGS_MS = (500, 1000, 2000)
_PATH = tuple(f"ball_{lag}ms_ago_{axis}" for lag in _LAGS_MS for axis in "xy")
# What a feed may not tell. The ball's velocity is not read at all: at the strike it is the shot's own flight.
OPTIONAL_GROUPS = (SHOT_DETAILS, _PATH)
_BALL_TERMS = {"x": "maximum(ball_x, 0.1)", "y": f"ball_y - {GOAL_Y_M:g}", "distance": "sqrt(x * x + y * y)"}
# Lines from the ball to these points of the goal line, in metres from its middle.
_AIMS_M = {"far_left": -2.9, "left": -1.5, "middle": 0, "right": 1.5, "far_right": 2.9}


def scene_inputs() -> Inputs:
    post = GOAL_HALF_WIDTH_M
    terms = _BALL_TERMS | {
        "opening": f"arctan2(y + {post}, x) - arctan2(y - {post}, x)",
        "closeness": "exp(-distance / 15)",
    }
    as_they_are = [name for name in (*SHOOTING_FEATURES, *SHOT_DETAILS) if not name.endswith(("_x", "_y"))]
    plain = [
        *("x", "abs(y)", "distance", "log(distance + 3)", "closeness", "x / distance"),
        *("opening", "log(opening + 0.02)", "log(minimum(ball_to_nearest_defender_dist, 15) + 0.3)"),
        *("shot_foot_side * y / distance", "log(shot_delivery_seconds + 0.5)"),
        *("isnan(shot_header)", "isnan(shot_delivery_x)", f"isnan({_PATH[0]})"),
        *(name for name in as_they_are if not name.endswith(("_side", "_seconds"))),
    ]
    signed = ["y", "y / distance", "y / distance * closeness"]
    signed += [name for name in as_they_are if name.endswith("_side")]
    # How far the ball has just come, and how far round the goal: what a keeper has had to follow.
    for then in ("shot_delivery", *(f"ball_{lag}ms_ago" for lag in _LAGS_MS)):
        swing = f"arctan2({then}_y - {GOAL_Y_M:g}, maximum({then}_x, 0.1)) - arctan2(y, x)"
        plain += [f"tanh(({then}_x - x) / 10)", f"tanh(hypot({then}_x - x, {then}_y - ball_y) / 10)"]
        plain.append(f"abs({swing})")
        signed.append(swing)
    features = (
        "ball_x",
        "ball_y",
        "ball_to_nearest_defender_dist",
        *SHOOTING_FEATURES,
        *SHOT_DETAILS,
        *_PATH,
    )
    return Inputs(features, terms, dict.fromkeys(plain, 1) | dict.fromkeys(signed, -1))


def keeper_inputs() -> Inputs:
    """His place along and across the line to the ball, and how near he is to each line of a shot."""
    terms = _BALL_TERMS | {
        "place": f"gk_y - {GOAL_Y_M:g}",
        "along": "(gk_x * x + place * y) / distance",
        "across": "(place * x - gk_x * y) / distance",
        "dx": "gk_x - x",
        "dy": "place - y",
        "apart": "sqrt(dx * dx + dy * dy + 0.25)",
        "reach": "1 + 0.08 * apart",
    }
    for name, aim in _AIMS_M.items():
        aside, ahead = f"{name}_aside", f"{name}_ahead"
        terms[aside] = f"{aim} - y"
        terms[ahead] = f"maximum(dy * {aside} - dx * x, 0) / sqrt(x * x + {aside} * {aside})"
        terms[name] = f"tanh(reach - sqrt(apart * apart - {ahead} * {ahead}))"
    plain = [
        *("tanh(gk_x / 8)", "tanh(along / 8)", "tanh(along / distance)", "log(apart)"),
        *("tanh(sqrt(across * across + 0.1) / 3)", "middle", "left + right", "far_left + far_right"),
    ]
    signed = ["tanh(place / 5)", "tanh(across / 3)", "far_left - far_right"]
    features = ("ball_x", "ball_y", "gk_x", "gk_y")
    return Inputs(features, terms, dict.fromkeys(plain, 1) | dict.fromkeys(signed, -1))
