"""Velocities from positions, where the provider gave none."""

from itertools import pairwise, starmap

import numpy as np
from numba import njit

from ghost_platform.parallel import map_threads
from ghost_platform.tracking.clock import longest_step
from ghost_platform.tracking.rows import Rows

WINDOW_S = 0.7
# Anything faster is the tracker jumping to another object, so the velocity is unknown.
FASTEST_PLAYER_MS = 14.0
FASTEST_BALL_MS = 50.0


def fill_velocities(rows: Rows, starts: np.ndarray) -> None:
    """Fill missing velocities with the displacement over a centred window, cut short at gaps and periods."""
    missing = ~(np.isfinite(rows.vx) & np.isfinite(rows.vy))
    if not missing.any():
        return
    ball = len(rows.players)
    rows.vx, rows.vy, rows.x, rows.y = (
        np.require(values, requirements=["C", "O", "W"]) for values in (rows.vx, rows.vy, rows.x, rows.y)
    )
    max_step = longest_step(rows.time[starts[:-1]])

    def fill(own: slice) -> None:
        who = np.where(rows.is_ball[own], ball, rows.player[own])
        tracks, bounds = np.argsort(who, kind="stable"), np.bincount(who + 1, minlength=ball + 2).cumsum()
        vx, vy = rows.vx[own], rows.vy[own]
        vx[missing[own]] = vy[missing[own]] = np.nan
        _differentiate(tracks, bounds, rows.time[own], rows.x[own], rows.y[own], max_step, vx, vy)

    kick_offs = starts[np.unique(rows.period[starts[:-1]], return_index=True)[1]]
    map_threads(fill, starmap(slice, pairwise([*kick_offs, starts[-1]])))


@njit(cache=True, nogil=True)
def _differentiate(
    tracks: np.ndarray,
    bounds: np.ndarray,
    time: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    max_step: float,
    vx: np.ndarray,
    vy: np.ndarray,
) -> None:
    """`tracks[bounds[k]:bounds[k + 1]]` are object k's rows of one period, in order. The ball is last."""
    reach = WINDOW_S / 2 + 1e-6
    for who in range(len(bounds) - 1):
        fastest = FASTEST_BALL_MS if who == len(bounds) - 2 else FASTEST_PLAYER_MS
        early = late = bounds[who]
        for here in range(bounds[who], bounds[who + 1]):
            row = tracks[here]
            if late < here:  # the window could not reach this row, so a new run starts
                early = late = here
            # The next and the previous sighting always count, so that slow feeds get velocities too.
            while late + 1 < bounds[who + 1]:
                last, following = tracks[late], tracks[late + 1]
                if time[following] - time[last] > max_step:
                    break
                if late > here and time[following] - time[row] > reach:
                    break
                late += 1
            while early < here - 1 and time[row] - time[tracks[early]] > reach:
                early += 1
            first, last = tracks[early], tracks[late]
            seconds = time[last] - time[first]
            if np.isnan(vx[row]) and seconds > 0:
                dx, dy = x[last] - x[first], y[last] - y[first]
                if dx * dx + dy * dy <= (fastest * seconds) ** 2:
                    vx[row], vy[row] = dx / seconds, dy / seconds
