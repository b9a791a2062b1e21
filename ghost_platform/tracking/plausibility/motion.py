"""Players move at human speeds, and given velocities agree with how the positions change."""

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.kinematics import FASTEST_BALL_MS, FASTEST_PLAYER_MS
from ghost_platform.tracking.plausibility.scenes import Review, Scenes, frame_rows, points
from ghost_platform.tracking.rows import Rows

_SHORTEST_S, _LONGEST_S = 0.4, 3.0
_MOST_SCENES = 200
_LEAST_PAIRS = 20
# Half the time a player moves at under 2 m/s.
_MOST_USUAL_MS = 7.0
_AGREES = (0.7, 1.3)
_FACTORS = {3.6: "in km/h", 2.237: "in mph", 100: "in cm/s", -1: "reversed"}
_HIGHEST_BALL_M = 40.0


def check_heights(review: Review) -> None:
    rows = review.rows
    impossible = np.flatnonzero(rows.z > _HIGHEST_BALL_M)
    if not len(impossible):
        return
    # Where many finite heights are impossible, the rest are in the same wrong unit.
    if np.isfinite(rows.z[impossible]).sum() > np.isfinite(rows.z).sum() / 50:
        impossible = np.flatnonzero(~np.isnan(rows.z))
    rows.z = rows.z.copy()
    rows.z[impossible] = np.nan
    review.notes.append(f"{len(impossible):,} heights cannot be metres, and were left unknown")


def check_motion(review: Review) -> None:
    """Refuse a clock on which everyone sprints. Convert velocities of a known unit; drop other wrong ones."""
    rows, scenes = review.rows, review.scenes
    before, after = _pairs(rows, scenes)
    moved = (points(rows, after) - points(rows, before)) / (rows.time[after] - rows.time[before])
    speeds = np.abs(moved[~rows.is_ball[before]])
    if len(speeds) >= 10 * _LEAST_PAIRS and (usual := np.median(speeds)) > _MOST_USUAL_MS:
        raise InputError(
            f"the players usually move at {usual:.0f} m/s, which nobody can; time_seconds may be in "
            "minutes, or counted at the wrong frame rate"
        )
    if np.isnan(rows.vx[scenes.row]).all():
        return
    # Between frames that lie seconds apart the ball is kicked, so there it goes by the players.
    is_continuous = len(before) > 0 and bool(np.median(rows.time[after] - rows.time[before]) < 0.55)
    for period in np.unique(scenes.period).tolist():
        for is_ball, whose in ((False, "the players'"), (True, "the ball's")):
            pairs = (rows.period[before] == period) & (rows.is_ball[before] == (is_ball and is_continuous))
            ratios = [
                _ratio((values[before[pairs]] + values[after[pairs]]) / 2, change[pairs])
                for values, change in ((rows.vx, moved.real), (rows.vy, moved.imag))
            ]
            if any(ratio < _AGREES[0] or ratio > _AGREES[1] for ratio in ratios):
                how = _correct(rows, (rows.period == period) & (rows.is_ball == is_ball), ratios)
                review.notes.append(f"period {period}: {whose} velocities {how}")
    _forget_impossible(review)


def _pairs(rows: Rows, scenes: Scenes) -> tuple[np.ndarray, np.ndarray]:
    """Rows of some scenes, and those of the same objects a moment later."""
    clock = np.append(scenes.peopled_clock, np.inf)
    following = np.searchsorted(clock, scenes.clock + _SHORTEST_S - 1e-6)
    seconds = clock[following] - scenes.clock
    # The shorter the step, the straighter the run.
    chosen = np.flatnonzero(seconds <= (1.05 if (seconds <= 1.05).sum() >= 2 * _LEAST_PAIRS else _LONGEST_S))
    chosen = chosen[:: len(chosen) // _MOST_SCENES + 1]
    now, then = scenes.row[chosen], frame_rows(rows.frame_starts(), scenes.peopled[following[chosen]])
    first, second = (np.where(rows.is_ball[row], -2, rows.player[row]) for row in (now, then))
    same = first[:, :, None] == second[:, None, :]
    is_new = np.diff(now, axis=1, prepend=-1) > 0
    scene, place = np.nonzero(same.any(axis=2) & (first != -1) & is_new)
    return now[scene, place], then[scene, same.argmax(axis=2)[scene, place]]


def _ratio(given: np.ndarray, moved: np.ndarray) -> float:
    telling = np.isfinite(given) & (np.abs(moved) > 1)
    return float(np.median(given[telling] / moved[telling])) if telling.sum() >= _LEAST_PAIRS else np.nan


def _correct(rows: Rows, part: np.ndarray, ratios: list[float]) -> str:
    factor = next((f for f in _FACTORS if all(abs(ratio / f - 1) < 0.15 for ratio in ratios)), np.nan)
    rows.vx, rows.vy = (np.where(part, values / np.float32(factor), values) for values in (rows.vx, rows.vy))
    if factor in _FACTORS:
        return f"were {_FACTORS[factor]}, and have been converted"
    return "did not fit the positions, and were left out; they are derived where frames are close enough"


def _forget_impossible(review: Review) -> None:
    rows = review.rows
    with np.errstate(over="ignore"):
        fast = np.flatnonzero(rows.vx * rows.vx + rows.vy * rows.vy > FASTEST_PLAYER_MS**2)
    fast = fast[~rows.is_ball[fast] | (np.hypot(rows.vx[fast], rows.vy[fast]) > FASTEST_BALL_MS)]
    if not len(fast):
        return
    if len(fast) > max(1, np.isfinite(rows.vx).sum() / 20):
        raise InputError(
            "vx and vy must be metres a second, but many players outrun a sprinter; are they km/h?"
        )
    rows.vx, rows.vy = rows.vx.copy(), rows.vy.copy()
    rows.vx[fast] = rows.vy[fast] = np.nan
    review.notes.append(f"{len(fast):,} velocities are impossible, and were derived again or left unknown")
