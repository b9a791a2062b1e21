"""The default threat: a small physical model of the ways in which the attackers can beat a keeper.

Its constants are plausible figures, not fitted ones. docs/reports.md describes the model.
"""

import math
from functools import partial

import numpy as np
import pandas as pd
from numba import njit

from ghost_platform.goalkeeper.grading.deterrence import Threat
from ghost_platform.goalkeeper.rows.shooting import SHOOTING_RANGE_M
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.tracking.geometry import GOAL_HALF_WIDTH_M, GOAL_Y_M

AIM_POINTS_Y = (30.6, 32.3, 34.0, 35.7, 37.4)

REACTION_S = 0.25
REACH_M = 1.4
DIVE_MPS = 3.0
KEEPER_RUN_MPS = 5.0

SHOT_MPS = 27.0
SHOT_DRAG_M = 60.0  # Over this distance a shot's mean speed halves.
AIM_ERROR_RAD = 0.5

LOB_MPS = 18.0
LOB_CLIMB_S = 0.6
LOB_CONTROL_M = 10.0  # From this far, half of the lobs that are on line also drop under the bar.
LOB_SAVED_WITHIN_M = 2.0

PASS_BEHIND_M = 15.0
PASS_LANDS_FROM_M = 8.0
PASS_RANGE_M = 40.0
ATTACKER_RUN_MPS = 7.0
PASS_GOAL_CHANCE = 0.03


def threat_with(goal: GoalModel | None) -> Threat:
    """The default threat, with the goal model in place of its shot if there is one."""
    return partial(physical_threat, goal=goal)


def physical_threat(
    rows: pd.DataFrame, row: np.ndarray, x: np.ndarray, y: np.ndarray, goal: GoalModel | None = None
) -> np.ndarray:
    """The chance of a goal by a shot, a lob or a pass behind the line, with the keeper at each position.

    Position `i` belongs to the game state `rows.iloc[row[i]]`. The threat is NaN while the keeper's own team
    has the ball, when he stands to receive a pass, not to stop a shot.
    """
    ball_x, ball_y, line_x, runner_x, own_ball = (
        rows[name].to_numpy(np.float64, na_value=np.nan)
        for name in (
            "ball_x",
            "ball_y",
            "defensive_line_x",
            "nearest_attacker_to_goal_x",
            "team_in_possession",
        )
    )
    ball_x, across = np.maximum(ball_x, 0.1), ball_y - GOAL_Y_M
    distance = np.hypot(ball_x, across)
    goal_angle = np.arctan2(across + GOAL_HALF_WIDTH_M, ball_x) - np.arctan2(
        across - GOAL_HALF_WIDTH_M, ball_x
    )
    on_target = np.where(own_ball == 1, np.nan, np.tanh(goal_angle / AIM_ERROR_RAD))

    landing_x = np.maximum(line_x - PASS_BEHIND_M, PASS_LANDS_FROM_M)
    # The pass needs room behind the line and a ball that is not already there.
    room = np.clip((np.minimum(line_x, ball_x) - landing_x) / PASS_BEHIND_M, 0, 1)
    pass_chance = PASS_GOAL_CHANCE * room * np.exp(-np.abs(ball_x - line_x) / PASS_RANGE_M)
    runner_s = (np.fmax(runner_x, line_x) - landing_x) / ATTACKER_RUN_MPS
    passes = np.nan_to_num([pass_chance, landing_x, GOAL_Y_M + across / 2, runner_s])

    states = np.column_stack([ball_x, ball_y, distance, on_target, *passes])
    row, x, y = np.array(row, np.int64), np.array(x, np.float64), np.array(y, np.float64)
    shots = np.full(len(row), np.nan)
    if goal:
        asked = ((distance < SHOOTING_RANGE_M) & (own_ball != 1))[row]
        shots[asked] = goal.chance(rows, row[asked], x[asked], y[asked])
    starts = np.flatnonzero(np.diff(row, prepend=-1, append=-1))
    return _threats(states[row[starts[:-1]]], starts, x, y, shots)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "nsz"})
def _threats(
    states: np.ndarray, starts: np.ndarray, xs: np.ndarray, ys: np.ndarray, shots: np.ndarray
) -> np.ndarray:
    """State k has the positions from `starts[k]` on. They are the inner loops, which then run as vectors."""
    threats = np.zeros(len(xs))
    for state in range(len(states)):
        ball_x, ball_y, distance, on_target, pass_chance, landing_x, landing_y, runner_s = states[state]
        own = slice(starts[state], starts[state + 1])
        x, y, given, out = xs[own], ys[own], shots[own], threats[own]
        if math.isnan(on_target):
            out[:] = np.nan
            continue
        if np.isnan(given).any():
            for aim_y in AIM_POINTS_Y:
                _add_beaten(ball_x, ball_y, aim_y, x, y, out)
        retreat_m = KEEPER_RUN_MPS * (LOB_CLIMB_S + distance / LOB_MPS - REACTION_S)
        for i in range(len(out)):
            shot = on_target * out[i] / len(AIM_POINTS_Y) if math.isnan(given[i]) else given[i]

            short_m = _length(x[i], y[i] - GOAL_Y_M) - LOB_SAVED_WITHIN_M - retreat_m
            lob = on_target / (1 + distance / LOB_CONTROL_M) * _soft_step(short_m / 2.5)

            keeper_s = REACTION_S + _length(x[i] - landing_x, y[i] - landing_y) / KEEPER_RUN_MPS
            behind = pass_chance * _soft_step(keeper_s - runner_s)

            out[i] = 1 - (1 - shot) * (1 - lob) * (1 - behind)
    return threats


@njit(inline="always")
def _add_beaten(
    ball_x: float, ball_y: float, aim_y: float, x: np.ndarray, y: np.ndarray, out: np.ndarray
) -> None:
    """Add the chance that a shot at one point of the goal passes out of the keeper's reach."""
    flight_m = _length(ball_x, aim_y - ball_y)
    unit_x, unit_y = -ball_x / flight_m, (aim_y - ball_y) / flight_m
    for i in range(len(out)):
        nearest_m = min(max((x[i] - ball_x) * unit_x + (y[i] - ball_y) * unit_y, 0.0), flight_m)
        gap_m = _length(ball_x + nearest_m * unit_x - x[i], ball_y + nearest_m * unit_y - y[i])
        arrival_s = nearest_m / SHOT_MPS * (1 + nearest_m / SHOT_DRAG_M)
        reach_m = REACH_M + DIVE_MPS * max(arrival_s - REACTION_S, 0.0)
        out[i] += _soft_step((gap_m - reach_m) / 0.6)


@njit(inline="always")
def _soft_step(margin: float) -> float:
    """Rises from 0 to 1 as the margin goes from about -1 to 1."""
    return 0.5 + 0.5 * margin / math.sqrt(1 + margin * margin)


@njit(inline="always")
def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)  # Several times faster than math.hypot.
