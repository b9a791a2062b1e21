"""The two teams' outfield players as one keeper sees them, and the features of their shape."""

from collections.abc import Callable

import numpy as np
from numba import njit

from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.parallel import map_slices
from ghost_platform.tracking.geometry import GOAL_Y_M, PENALTY_AREA_DEPTH_M, PENALTY_AREA_HALF_WIDTH_M

OUTFIELD = 10
BACK_LINE = 4
PLAYER_COLUMNS = tuple(
    f"{side}{rank}_{axis}"
    for side in ("defender", "attacker")
    for rank in range(1, OUTFIELD + 1)
    for axis in ("x", "y", "vx", "vy")
)
SHAPE_FEATURES = (
    *(
        f"{side}_{measure}"
        for side in ("defending", "attacker")
        for measure in (
            "centroid_x",
            "centroid_y",
            "centroid_vx",
            "centroid_vy",
            "spread_x",
            "spread_y",
            "count",
        )
    ),
    "defensive_line_x",
    "defensive_line_y",
    "defensive_line_depth",
    "defensive_line_speed",
    "defensive_line_width",
    "deepest_defender_x",
    "defending_team_compactness",
    "defenders_behind_ball",
    "nearest_attacker_to_goal_x",
    "attackers_in_box",
    "ball_to_nearest_attacker_dist",
    "ball_to_nearest_defender_dist",
)


def outfield_players(timeline: Timeline, frame: np.ndarray, team: np.ndarray, far: np.ndarray) -> np.ndarray:
    """(n, 2, 10, 4): his team-mates, then his opponents; deepest first; x, y, vx, vy; NaN if absent."""
    rows = np.full((len(frame), 2, OUTFIELD), -1)
    x = np.array(timeline.motion[0])
    _rank_by_depth(
        timeline.starts[frame], timeline.starts[frame + 1], timeline.outfield_team, x, team, far, rows
    )
    players = np.empty((*rows.shape, 4), np.float32)

    def place(part: slice) -> None:
        players[part] = timeline.goal_relative(rows[part], far[part, None, None])

    map_slices(place, len(rows), min_rows=4096, max_rows=4096)
    return players


@njit(nogil=True, cache=True)
def _rank_by_depth(
    starts: np.ndarray,
    stops: np.ndarray,
    outfield_team: np.ndarray,
    x: np.ndarray,
    team: np.ndarray,
    far: np.ndarray,
    ranked: np.ndarray,
) -> None:
    for sample in range(len(starts)):
        sign = -1.0 if far[sample] else 1.0
        for row in range(starts[sample], stops[sample]):
            if outfield_team[row] < 0:
                continue
            slots = ranked[sample, 0 if outfield_team[row] == team[sample] else 1]
            carried = row
            for rank in range(OUTFIELD):
                if slots[rank] < 0 or sign * x[carried] < sign * x[slots[rank]]:
                    slots[rank], carried = carried, slots[rank]
                    if carried < 0:
                        break


def shape_features(players: np.ndarray, ball: np.ndarray) -> np.ndarray:
    """(n, len(SHAPE_FEATURES)) float32, from `outfield_players` and the ball's (n, 2) position."""
    return describe_scenes(_describe, len(SHAPE_FEATURES), players, ball)


def describe_scenes(kernel: Callable, width: int, players: np.ndarray, ball: np.ndarray) -> np.ndarray:
    """(n, width) float32, filled by `kernel(players, ball, features)` on every core. The rest is NaN."""
    players, ball = (np.require(array, np.float32, ["C", "W"]) for array in (players, ball))
    features = np.full((len(players), width), np.nan, np.float32)
    map_slices(lambda part: kernel(players[part], ball[part], features[part]), len(players), min_rows=4096)
    return features


@njit(nogil=True, cache=True)
def _describe(players: np.ndarray, ball: np.ndarray, features: np.ndarray) -> None:
    for sample in range(len(players)):
        out, ball_x, ball_y = features[sample], ball[sample, 0], ball[sample, 1]
        defenders = _summarise(players[sample, 0], out[0:7])
        attackers = _summarise(players[sample, 1], out[7:14])
        if len(defenders):
            line = defenders[:BACK_LINE]
            out[14] = (line[(len(line) - 1) // 2, 0] + line[len(line) // 2, 0]) / 2
            out[15] = _mean(line[:, 1])
            out[16] = line[-1, 0] - line[0, 0]
            out[17] = _mean(line[:, 2])
            out[18] = defenders[:, 1].max() - defenders[:, 1].min()
            out[19] = defenders[0, 0]
            out[20] = _hull_area(defenders)
            if not np.isnan(ball_x):
                out[21] = np.searchsorted(defenders[:, 0], ball_x)
            out[25] = _nearest(defenders, ball_x, ball_y)
        if len(attackers):
            out[22] = attackers[0, 0]
            out[23] = 0
            for player in attackers:
                out[23] += (
                    0 <= player[0] <= PENALTY_AREA_DEPTH_M
                    and abs(player[1] - GOAL_Y_M) <= PENALTY_AREA_HALF_WIDTH_M
                )
            out[24] = _nearest(attackers, ball_x, ball_y)


@njit(nogil=True, cache=True)
def _summarise(side: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write the side's centroid, mean velocity, spread and count; return the players who are there."""
    count = 0
    while count < len(side) and not np.isnan(side[count, 0]):
        count += 1
    present = side[:count]
    for axis in range(4):
        out[axis] = _mean(present[:, axis])
    for axis in range(2):
        squares = 0.0
        for value in present[:, axis]:
            squares += (value - out[axis]) ** 2
        out[4 + axis] = np.sqrt(squares / count) if count else np.nan
    out[6] = count
    return present


@njit(nogil=True, cache=True)
def _mean(values: np.ndarray) -> float:
    total, count = 0.0, 0
    for value in values:
        if not np.isnan(value):
            total, count = total + value, count + 1
    return total / count if count else np.nan


@njit(nogil=True, cache=True)
def _nearest(side: np.ndarray, x: float, y: float) -> float:
    least = np.inf
    for player in side:
        least = min(least, (player[0] - x) ** 2 + (player[1] - y) ** 2)
    return np.nan if np.isnan(x) else np.sqrt(least)


@njit(nogil=True, cache=True)
def _hull_area(side: np.ndarray) -> float:
    """The area between the upper and lower hulls of players who are sorted by x."""
    area = 0.0
    for upward in (1.0, -1.0):
        at, last = 0, len(side) - 1
        for other in range(len(side)):
            if side[other, 0] == side[0, 0] and upward * side[other, 1] > upward * side[at, 1]:
                at = other
        while side[at, 0] < side[last, 0]:
            steepest, following = -np.inf, last
            for other in range(at + 1, len(side)):
                if side[other, 0] > side[at, 0]:
                    slope = upward * (side[other, 1] - side[at, 1]) / (side[other, 0] - side[at, 0])
                    if slope >= steepest:
                        steepest, following = slope, other
            area += upward * (side[following, 0] - side[at, 0]) * (side[following, 1] + side[at, 1]) / 2
            at = following
    return area
