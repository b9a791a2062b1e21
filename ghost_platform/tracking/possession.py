"""Who has the ball in each frame: the provider's word where there is one, else inferred.

The inferred team never depends on where a keeper stands, since it is a feature of his ghost.
"""

import numpy as np
from numba import njit

from ghost_platform.tracking.geometry import PENALTY_AREA_DEPTH_M, PENALTY_AREA_HALF_WIDTH_M
from ghost_platform.tracking.rows import Rows

# A player controls a ball that is near him, within his reach, and not flying past.
_CONTROL_M = 1.5
_REACH_M = 2.5
_PASSING_BY_MS = 6.0
# A slow ball in a penalty area with no outfield player near can only be the defending side's.
_UNCONTESTED_M = 5.0
_SLOW_MS = 3.0
# Possession outlasts a pass, but not a long break in the data.
_MEMORY_S = 10.0


def fill_possession(rows: Rows, starts: np.ndarray, far: np.ndarray, length: float, width: float) -> None:
    """Give every row of a frame that frame's possession, carrier and ball state."""
    team, carrier, state = (
        np.maximum.reduceat(codes, starts[:-1]) for codes in (rows.possession, rows.carrier, rows.state)
    )
    if (team < 0).any() or (carrier < 0).any():
        motion = tuple(
            np.require(v, requirements=["C", "W"]) for v in (rows.x, rows.y, rows.z, rows.vx, rows.vy)
        )
        roles = (rows.team, rows.is_ball, rows.keeper, rows.player.astype(np.int32))
        far_team = far[rows.period[starts[:-1]], 1].astype(np.int8)
        carrier = carrier.astype(np.int32)
        _infer(starts, motion, roles, far_team, float(length), float(width), team, carrier)
        team = _carry_forward(team, rows.period[starts[:-1]], rows.time[starts[:-1]])
        team[team >= len(rows.teams)] = -1
    sizes = np.diff(starts)
    rows.possession, rows.state = np.repeat(team, sizes), np.repeat(state, sizes)
    rows.carrier = np.repeat(carrier.astype(rows.player.dtype), sizes)


def _carry_forward(team: np.ndarray, period: np.ndarray, time: np.ndarray) -> np.ndarray:
    fresh = team >= 0
    fresh[1:] |= (period[1:] != period[:-1]) | (np.diff(time) > _MEMORY_S)
    return team[np.maximum.accumulate(np.where(fresh, np.arange(len(team)), 0))]


@njit(cache=True, nogil=True)
def _infer(
    starts: np.ndarray,
    motion: tuple[np.ndarray, ...],
    roles: tuple[np.ndarray, ...],
    far_team: np.ndarray,
    length: float,
    width: float,
    possession: np.ndarray,
    carrier: np.ndarray,
) -> None:
    """Fill each frame's missing possession and carrier where that frame shows them.

    Comparisons are written so that an unknown height or speed rules nothing out.
    """
    x, y, z, vx, vy = motion
    team, is_ball, keeper, player = roles
    for frame in range(len(starts) - 1):
        ball = -1
        for row in range(starts[frame], starts[frame + 1]):
            if is_ball[row]:
                ball = row
            elif possession[frame] < 0 and carrier[frame] >= 0 and player[row] == carrier[frame]:
                possession[frame] = team[row]
        if ball < 0 or z[ball] > _REACH_M:
            continue

        holder = outfield_holder = -1
        holder_m = outfield_holder_m = _CONTROL_M
        nearest_outfield_m = np.inf
        for row in range(starts[frame], starts[frame + 1]):
            if row == ball:
                continue
            metres = np.sqrt((x[row] - x[ball]) ** 2 + (y[row] - y[ball]) ** 2)
            if keeper[row] != 1 and metres < nearest_outfield_m:
                nearest_outfield_m = metres
            if (vx[row] - vx[ball]) ** 2 + (vy[row] - vy[ball]) ** 2 > _PASSING_BY_MS**2:
                continue
            if metres < holder_m:
                holder, holder_m = row, metres
            if keeper[row] != 1 and metres < outfield_holder_m:
                outfield_holder, outfield_holder_m = row, metres

        if carrier[frame] < 0 and holder >= 0:
            carrier[frame] = player[holder]
        if possession[frame] >= 0:
            continue
        if outfield_holder >= 0:
            possession[frame] = team[outfield_holder]
        elif (
            _UNCONTESTED_M < nearest_outfield_m < np.inf
            and vx[ball] ** 2 + vy[ball] ** 2 < _SLOW_MS**2
            and length / 2 - PENALTY_AREA_DEPTH_M <= abs(x[ball] - length / 2) <= length / 2
            and abs(y[ball] - width / 2) <= PENALTY_AREA_HALF_WIDTH_M
        ):
            possession[frame] = far_team[frame] if x[ball] > length / 2 else 1 - far_team[frame]
