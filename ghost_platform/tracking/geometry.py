"""Pitch constants, and the one turn between pitch coordinates and goal-relative ones.

Pitch coordinates are metres from a corner, with y running up when x runs right. Goal-relative ones
put the centre of the defended goal at (0, 34) whatever the pitch's size, with x growing upfield.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ghost_platform.errors import InputError

PITCH_LENGTH_M = 105.0
PITCH_WIDTH_M = 68.0
GOAL_Y_M = 34.0
GOAL_HALF_WIDTH_M = 3.66
PENALTY_AREA_DEPTH_M = 16.5
PENALTY_AREA_HALF_WIDTH_M = 20.16


def turn(
    x: ArrayLike,
    y: ArrayLike,
    far: ArrayLike,
    length: ArrayLike = PITCH_LENGTH_M,
    width: ArrayLike = PITCH_WIDTH_M,
    *,
    to: Literal["goal", "pitch"] = "goal",
    vector: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Turn points, or vectors such as velocities, to goal-relative coordinates or back.

    `far` is true where the defended goal is the one at x = `length`; the scene then turns by 180 degrees.
    Nothing is stretched or clipped. Arguments broadcast. Take angles from the turned vectors.
    """
    x, y, sign = np.asarray(x), np.asarray(y), np.where(far, -1.0, 1.0)
    if vector:
        return sign * x, sign * y
    middle = np.asarray(width) / 2
    source, target = (middle, GOAL_Y_M) if to == "goal" else (GOAL_Y_M, middle)
    return np.where(far, length, 0.0) + sign * x, target + sign * (y - np.float64(source))


def in_penalty_area(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Whether goal-relative points lie in the defended penalty area, lines included."""
    x, y = np.asarray(x), np.asarray(y)
    return (x >= 0) & (x <= PENALTY_AREA_DEPTH_M) & (np.abs(y - GOAL_Y_M) <= PENALTY_AREA_HALF_WIDTH_M)


def check_pitch(length: float, width: float) -> None:
    """Refuse a size that the Laws of the Game do not allow."""
    if not (90 <= length <= 120 and 45 <= width <= 90):
        swapped = 90 <= width <= 120 and 45 <= length <= 90
        cause = "length and width look swapped" if swapped else "expected 90-120 by 45-90, in metres"
        raise InputError(f"a pitch of {length:g} x {width:g} m is impossible: {cause}")
