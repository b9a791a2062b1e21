"""What happened before a frame. A keeper is still reacting to it, so it says much about where he stands."""

import numpy as np
from numba import njit

from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.tracking.clock import PERIOD_SPAN_S
from ghost_platform.tracking.geometry import GOAL_Y_M

LAGS_MS = (500, 1000, 2000, 4000, 8000)
LAG_FEATURES = tuple(f"ball_{lag}ms_ago_{axis}" for lag in LAGS_MS for axis in "xy")

# A trend is a quantity now, minus its exponentially weighted mean with this memory.
MEMORIES_S = (1, 4, 15)
BALL_TRENDS = tuple(
    f"ball_trend_{memory}s_{measure}"
    for memory in MEMORIES_S
    for measure in ("x", "y", "angle", "speed", "closeness")
)
TEAM_TRENDS = tuple(f"defending_trend_{memory}s_{axis}" for memory in MEMORIES_S for axis in "xy")
HISTORY_FEATURES = (*LAG_FEATURES, *BALL_TRENDS, *TEAM_TRENDS)

# Tracking at 1 Hz still counts as continuous.
CONTINUOUS_GAP_S = 1.05
# Some feeds show the players only when the ball is received.
LONGEST_TEAM_GAP_S = 20.0
# With fewer, the centroid moves more with the camera than with the team.
FEWEST_FOR_TEAM_TREND = 9
CLOSENESS_RANGE_M = 15.0


def history_features(timeline: Timeline, frame: np.ndarray, team: np.ndarray) -> np.ndarray:
    """(len(HISTORY_FEATURES), n) float32, with NaN where the past is unknown."""
    has_ball = np.flatnonzero(timeline.ball_row >= 0)
    features = np.empty((len(HISTORY_FEATURES), len(frame)), np.float32)
    x, y, vx, vy = (column[timeline.ball_row[has_ball]] for column in timeline.motion)
    speed, ball_clock = np.fmin(np.sqrt(np.fmax(vx * vx + vy * vy, 0)), 30), timeline.clock[has_ball]
    for code in range(len(timeline.teams)):
        own = np.flatnonzero(team == code)
        ball = np.array(timeline.turn(x, y, timeline.defends_far_goal(has_ball, code)), np.float32)
        (has_team, centroid), now = _centroids(timeline, code), timeline.clock[frame[own]]
        features[:, own] = np.hstack(
            [
                _positions_before(now, ball_clock, ball.T),
                _trends(now, ball_clock, _ball_measures(ball, speed), CONTINUOUS_GAP_S),
                _trends(now, timeline.clock[has_team], centroid, LONGEST_TEAM_GAP_S),
            ]
        ).T
    return features


def _positions_before(now: np.ndarray, clock: np.ndarray, positions: np.ndarray) -> np.ndarray:
    # The sentinels give every moment a sighting before and after it, too far away to be used.
    clock, positions = np.concatenate([[-1e12], clock, [1e12]]), np.pad(positions, [(1, 1), (0, 0)])
    then = now[:, None] - np.array(LAGS_MS) / 1000
    before = np.searchsorted(clock, then + 1e-6) - 1
    after = np.where(then - clock[before] < 1e-6, before, before + 1)
    gap = clock[after] - clock[before]
    share = np.where(gap <= CONTINUOUS_GAP_S, (then - clock[before]) / np.maximum(gap, 1e-3), np.nan)
    start = positions[before]
    return (start + share[..., None] * (positions[after] - start)).reshape(len(now), len(LAG_FEATURES))


def _ball_measures(ball: np.ndarray, speed: np.ndarray) -> np.ndarray:
    x, y = ball
    across = y - GOAL_Y_M
    distance = np.maximum(np.sqrt(x * x + across * across), 1)
    # The sine of the angle, which does not jump when the ball crosses the goal line.
    return np.array([x, y, across / distance, speed, np.exp(-distance / CLOSENESS_RANGE_M)])


def _centroids(timeline: Timeline, team: int) -> tuple[np.ndarray, np.ndarray]:
    """The frames that show nearly all of a team, and its goal-relative centroid (2, n) in them."""
    counts = timeline.outfield_counts[team]
    frames = np.flatnonzero((counts >= FEWEST_FOR_TEAM_TREND) & (not timeline.match.info.snapshots))
    x, y = timeline.outfield_sums[team][:, frames] / counts[frames]
    return frames, np.array(timeline.turn(x, y, timeline.defends_far_goal(frames, team)), np.float32)


def _trends(now: np.ndarray, clock: np.ndarray, values: np.ndarray, longest_gap_s: float) -> np.ndarray:
    """(len(now), memories x measures), for `values` (measures, len(clock))."""
    index = np.searchsorted(clock, now)
    index[np.append(clock, np.nan)[index] != now] = len(clock)
    wanted, which = np.unique(index, return_inverse=True)
    trends = np.full((len(wanted), len(MEMORIES_S), len(values)), np.nan, np.float32)
    _follow(clock, np.ascontiguousarray(values), longest_gap_s, wanted, trends)
    return trends[which].reshape(len(now), len(MEMORIES_S) * len(values))


@njit(nogil=True, cache=True, error_model="numpy")
def _follow(
    clock: np.ndarray, values: np.ndarray, longest_gap_s: float, wanted: np.ndarray, trends: np.ndarray
) -> None:
    """Exact for values that move in a straight line between sightings, so the frame rate does not matter."""
    state, kept, gains = np.zeros(trends.shape[1:]), np.zeros(len(MEMORIES_S)), np.zeros(len(MEMORIES_S))
    turn, usual = int(len(wanted) > 0 and wanted[0] == 0), -1.0
    for now in range(1, len(clock)):
        gap = max(clock[now] - clock[now - 1], 1e-6)
        if abs(gap - usual) > 1e-9:
            usual = gap
            for index, memory in enumerate(MEMORIES_S):
                kept[index] = np.exp(-gap / memory)
                gains[index] = memory * (1 - kept[index]) / gap if gap < PERIOD_SPAN_S / 2 else 0
        for measure in range(len(values)):
            change = np.float64(values[measure, now]) - values[measure, now - 1]
            for index in range(len(MEMORIES_S)):
                state[index, measure] = kept[index] * state[index, measure] + gains[index] * change
        if turn < len(wanted) and wanted[turn] == now:
            for index in range(len(MEMORIES_S) if gap <= longest_gap_s else 0):
                for measure in range(len(values)):
                    trends[turn, index, measure] = state[index, measure]
            turn += 1
