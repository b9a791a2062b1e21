"""Reads the coordinates of an mplsoccer pitch from its lines, since its axes do not record them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ghost_platform.tracking.geometry import GOAL_Y_M, PENALTY_AREA_DEPTH_M, PENALTY_AREA_HALF_WIDTH_M

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Placing = Callable[[ArrayLike, ArrayLike], tuple[np.ndarray, np.ndarray]]
"""Takes goal-relative metres to the coordinates of some axes."""

GOAL_AREA_DEPTH_M, GOAL_AREA_HALF_WIDTH_M = 5.5, 9.16
# mplsoccer draws the outline with the halfway line, both penalty areas, and then both goal areas.
_CORNERS = [7, 4, 4, 4, 4]
_BEYOND_M = 50.0


def pitch_placing(ax: Axes, length: float, width: float) -> Placing | None:
    """Puts the defended goal where event data has the attacked one: right, or top. None without a pitch.

    Providers stretch the pitch between its markings, so metres are stretched between the same ones.
    """
    lines = [np.asarray(line.get_xydata()) for line in ax.lines]
    corners = list(map(len, lines))
    first = next((at for at in range(len(lines)) if corners[at : at + len(_CORNERS)] == _CORNERS), None)
    if first is None:
        return None
    outline, *boxes = lines[first : first + len(_CORNERS)]
    is_vertical = outline[0, 1] == outline[1, 1]
    along, across = (
        np.unique(np.vstack([outline, *boxes])[:, axis]) for axis in ((1, 0) if is_vertical else (0, 1))
    )
    depths = np.array([0, GOAL_AREA_DEPTH_M, PENALTY_AREA_DEPTH_M])
    halves = np.array([GOAL_AREA_HALF_WIDTH_M, PENALTY_AREA_HALF_WIDTH_M, width / 2])
    x_m, y_m = np.r_[depths, length / 2, length - depths[::-1]], GOAL_Y_M + np.r_[-halves[::-1], halves]
    if (len(along), len(across)) != (len(x_m), len(y_m)):
        return None
    # The scene is turned and never mirrored, whichever way the axes run.
    is_mirrored = is_vertical ^ ax.xaxis_inverted() ^ ax.yaxis_inverted()

    def place(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        turned = _stretch(x, x_m, along[::-1]), _stretch(y, y_m, across if is_mirrored else across[::-1])
        return (turned[1], turned[0]) if is_vertical else turned

    return place


def _stretch(values: ArrayLike, marks_m: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Interpolates between the markings, and goes on past the outer ones."""
    beyond = _BEYOND_M * (marks[-1] - marks[0]) / (marks_m[-1] - marks_m[0])
    ends_m = np.r_[marks_m[0] - _BEYOND_M, marks_m, marks_m[-1] + _BEYOND_M]
    return np.interp(np.asarray(values, float), ends_m, np.r_[marks[0] - beyond, marks, marks[-1] + beyond])
