"""The sight of goal that a shot from the ball would have, and the outfield players in its way."""

import math

import numpy as np
from numba import njit

from ghost_platform.goalkeeper.rows.formation import describe_scenes
from ghost_platform.tracking.geometry import GOAL_HALF_WIDTH_M, GOAL_Y_M

SHOOTING_FEATURES = (
    *("unblocked_share", "unblocked_best", "unblocked_side", "unscreened_share"),
    *("defenders_in_cone", "defenders_in_lane", "defenders_near_goal"),
    *("pressure_close", "pressure_wide", "pressure_ahead", "pressure_side"),
    *("attackers_near_goal", "attackers_near_goal_side"),
)
# Lines from the ball, as shares of the way from the middle of the goal to a post.
_AIMS = (-0.8, -0.4, 0.0, 0.4, 0.8)
# A player blocks within about this much of a line, and more with the time that the ball takes to come.
_BLOCK_M, _BLOCK_PER_M, _BLOCKED_SHARE = 0.5, 0.03, 0.9
_LANE_M = 3.0
SHOOTING_RANGE_M = 50.0


def shooting_features(players: np.ndarray, ball: np.ndarray) -> np.ndarray:
    """(n, len(SHOOTING_FEATURES)) float32, as `shape_features` takes them. NaN with the ball out of range."""
    return describe_scenes(_describe, len(SHOOTING_FEATURES), players, ball)


@njit(nogil=True, cache=True)
def _describe(players: np.ndarray, ball: np.ndarray, features: np.ndarray) -> None:
    lines, free = np.empty((len(_AIMS), 2)), np.empty((2, len(_AIMS)))
    for sample in range(len(players)):
        out, ball_x, ball_y = features[sample], max(ball[sample, 0], 0.1), ball[sample, 1] - GOAL_Y_M
        distance = math.sqrt(ball_x**2 + ball_y**2)
        if not distance < SHOOTING_RANGE_M:
            continue
        for line, aim in enumerate(_AIMS):
            across = aim * GOAL_HALF_WIDTH_M - ball_y
            length = math.sqrt(ball_x**2 + across**2)
            lines[line, 0], lines[line, 1] = -ball_x / length, across / length
        out[:], free[:] = 0, 1
        shooter = _nearest(players[sample, 1], ball[sample])
        for side in range(2):
            for rank in range(players.shape[2]):
                x, y = players[sample, side, rank, 0], players[sample, side, rank, 1] - GOAL_Y_M
                if math.isnan(x) or (side == 1 and rank == shooter):
                    continue
                dx, dy, from_goal = x - ball_x, y - ball_y, math.sqrt(x * x + y * y)
                for line in range(len(_AIMS)):
                    ahead, aside = _along(lines[line], dx, dy)
                    gap = aside / (_BLOCK_M + _BLOCK_PER_M * abs(ahead))
                    if ahead > 0 and abs(gap) < 5:
                        free[side, line] *= 1 - _BLOCKED_SHARE * math.exp(-0.5 * gap * gap)
                if side == 1:
                    weight = math.exp(-from_goal / 6)
                    out[11] += weight
                    out[12] += weight * y
                    continue
                (ahead, aside), apart = _along(lines[len(_AIMS) // 2], dx, dy), math.sqrt(dx * dx + dy * dy)
                out[4] += dx < 0 and abs(ball_y - dy * ball_x / dx) < GOAL_HALF_WIDTH_M
                out[5] += (ahead > 0) * math.exp(-0.5 * (aside / _LANE_M) ** 2)
                out[6] += math.exp(-from_goal / 4)
                out[7] += math.exp(-apart / 1.5)
                out[8] += math.exp(-apart / 4)
                weight = math.exp(-apart / 2.5) / (apart + 0.1)
                out[9] += weight * ahead
                out[10] += weight * aside
        out[0], out[1], out[3] = free[0].mean(), free[0].max(), free[1].mean()
        for line, aim in enumerate(_AIMS):
            out[2] += aim * free[0, line]


@njit(nogil=True, cache=True, forceinline=True)
def _along(line: np.ndarray, dx: float, dy: float) -> tuple[float, float]:
    return dx * line[0] + dy * line[1], dx * line[1] - dy * line[0]


@njit(nogil=True, cache=True)
def _nearest(side: np.ndarray, ball: np.ndarray) -> int:
    nearest, least = -1, np.inf
    for rank in range(len(side)):
        square = (side[rank, 0] - ball[0]) ** 2 + (side[rank, 1] - ball[1]) ** 2
        if square < least:
            nearest, least = rank, square
    return nearest
