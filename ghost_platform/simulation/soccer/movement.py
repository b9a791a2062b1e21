"""Moves the ball and the 22 players to fit the script of a half. Points are complex, as in the script.

Players are columns: each side's keeper, then its ten outfield players. Their paths are settled at a fixed
rate and then sampled, so the frame rate does not change the match.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ghost_platform.simulation.soccer.play import Play, Rush
from ghost_platform.simulation.soccer_settings import Habit

SIDE_SIZE = 11
TICK_SECONDS = 0.2
KEEPER_REACTION_SECONDS = 0.6
RECOVERY_SECONDS = 3.0
# A 4-4-2 about its own centre, attacking toward +x.
FORMATION = np.array(
    [-11 - 20j, -14 - 7j, -14 + 7j, -11 + 20j, 2 - 21j, -2 - 7j, -2 + 7j, 2 + 21j, 13 - 7j, 13 + 7j]
)


class Movement(NamedTuple):
    """A half at the wanted times. `carrier` is a column of `players`, or -1; `toucher` is one per touch."""

    ball: np.ndarray
    ball_height: np.ndarray
    alive: np.ndarray
    side_in_possession: np.ndarray
    players: np.ndarray
    carrier: np.ndarray
    toucher: np.ndarray
    rush_intervals: list[tuple[float, float]]


def move(
    play: Play, times: np.ndarray, habits: Sequence[Habit], keeper_noise_m: float, rng: np.random.Generator
) -> Movement:
    """Where everything is at `times`, given the habit of each side's keeper."""
    leg_ends, leg_points, leg_sides, lofts, alive = map(np.array, zip(*play.legs, strict=True))
    ticks = np.arange(0, leg_ends[-1] + 2 * TICK_SECONDS, TICK_SECONDS)
    ball = np.interp(ticks, leg_ends, leg_points)
    side_in_possession = leg_sides[np.searchsorted(leg_ends[:-1], ticks, side="right")]
    paths = np.empty((len(ticks), 2 * SIDE_SIZE), complex)
    for side, turn in enumerate((1, -1)):
        has_ball = _smooth((side_in_possession == side).astype(float), 2.0)
        keeper = side * SIDE_SIZE
        paths[:, keeper] = turn * _keeper_path(play, turn * ball, has_ball, habits[side], keeper_noise_m, rng)
        paths[:, keeper + 1 : keeper + SIDE_SIZE] = turn * _outfield_paths(play, turn * ball, has_ball, rng)

    starts, ends = np.array([touch[:2] for touch in play.touches]).T
    toucher = _choose_touchers(play, paths, np.interp(starts, leg_ends, leg_points))
    players = np.empty((len(times), 2 * SIDE_SIZE), complex)
    for column, path in enumerate(paths.T):
        spells = np.column_stack([starts, ends])[toucher == column]
        detours = np.interp(spells, leg_ends, leg_points) - np.interp(spells, ticks, path)
        players[:, column] = np.interp(times, ticks, path) + _detour(times, spells, detours)
    rush_intervals = [
        _rush_out(rush, times, players[:, rush.side * SIDE_SIZE], ticks, paths[:, rush.side * SIDE_SIZE])
        for rush in play.rushes
    ]

    leg = np.searchsorted(leg_ends, times, side="right")
    flown = (times - leg_ends[leg - 1]) / (leg_ends[leg] - leg_ends[leg - 1])
    touch = np.searchsorted(starts, times, side="right") - 1
    return Movement(
        ball=np.interp(times, leg_ends, leg_points),
        ball_height=0.11 + 4 * lofts[leg] * flown * (1 - flown),
        alive=alive[leg],
        side_in_possession=leg_sides[leg],
        players=players,
        carrier=np.where((times < ends[touch]) & alive[leg], toucher[touch], -1),
        toucher=toucher,
        rush_intervals=rush_intervals,
    )


def _smooth(values: np.ndarray, seconds: float) -> np.ndarray:
    return gaussian_filter1d(values, seconds / TICK_SECONDS, axis=0, mode="nearest", truncate=3)


def _drift(shape: tuple[int, ...], seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise with unit variance on each axis, correlated over about twice `seconds`."""
    sigma = seconds / TICK_SECONDS
    white = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    return gaussian_filter1d(white, sigma, axis=0, mode="wrap", truncate=3) * np.sqrt(2 * np.pi**0.5 * sigma)


def _outfield_paths(
    play: Play, ball: np.ndarray, has_ball: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The formation slides with the ball, and spreads and pushes up in possession."""
    focus, has_ball = _smooth(ball, 2.5)[:, None], has_ball[:, None]
    drift = 2.8 * _drift((len(ball), len(FORMATION)), 2.5, rng)
    x = 0.6 * focus.real + 7 * has_ball - 5 + FORMATION.real * (0.85 + 0.3 * has_ball) + drift.real
    y = 0.3 * focus.imag + FORMATION.imag * (0.75 + 0.35 * has_ball) + drift.imag
    return x.clip(1 - play.goal_x, play.goal_x - 1) + 1j * y.clip(-play.touchline_y, play.touchline_y)


def _keeper_path(
    play: Play, ball: np.ndarray, has_ball: np.ndarray, habit: Habit, noise_m: float, rng: np.random.Generator
) -> np.ndarray:
    """The league's rule (near the ball-to-goal line, higher as the ball recedes), plus habit and drift."""
    seen = np.maximum(np.arange(len(ball)) - round(KEEPER_REACTION_SECONDS / TICK_SECONDS), 0)
    from_goal = _smooth(ball, 0.7)[seen] + play.goal_x
    upfield = from_goal.real.clip(0) / 100
    depth = 2.4 + 21 * upfield**1.5 + 2.5 * has_ball * upfield
    across = 0.8 * from_goal.imag * depth / (np.abs(from_goal) + 3)
    drift = noise_m * (0.5 + upfield) * _drift(ball.shape, 1.5, rng)
    x = depth + habit.depth_m + drift.real
    y = across + habit.near_post_m * np.tanh(from_goal.imag) + 0.6 * drift.imag
    return x - play.goal_x + 1j * y


def _choose_touchers(play: Play, paths: np.ndarray, ball_at_touch: np.ndarray) -> np.ndarray:
    """Give each touch to the nearest player of its side who has not just had the ball."""
    free_from = np.full(2 * SIDE_SIZE, -np.inf)
    touchers = []
    for touch, ball in zip(play.touches, ball_at_touch, strict=True):
        column = touch.side * SIDE_SIZE
        if not touch.by_keeper:
            outfield = slice(column + 1, column + SIDE_SIZE)
            distances = np.abs(paths[round(touch.start_seconds / TICK_SECONDS), outfield] - ball)
            column += 1 + int(np.argmin(distances + 100 * (free_from[outfield] > touch.start_seconds)))
        free_from[column] = touch.end_seconds + 4
        touchers.append(column)
    return np.array(touchers)


def _detour(times: np.ndarray, spells: np.ndarray, detours: np.ndarray) -> np.ndarray:
    """A player's displacement from his path: he runs to each of his (start, end) spells, and jogs back."""
    knots: list[tuple[float, complex]] = [(-60.0, 0j)]
    back = -60.0
    for (start, end), (first, last) in zip(spells, detours, strict=True):
        leaves = start - 0.5 - abs(first) / 3
        if back < leaves:
            knots += [(back, 0j), (leaves, 0j)]
        knots += [(start, first), (end, last)]
        back = end + 0.5 + abs(last) / 2.5
    knot_times, displacements = zip(*knots, (back, 0j), strict=True)
    return np.interp(times, knot_times, displacements)


def _rush_out(
    rush: Rush, times: np.ndarray, keeper: np.ndarray, ticks: np.ndarray, path: np.ndarray
) -> tuple[float, float]:
    """Redraw `keeper` in place: he reads the pass, sprints, clears and recovers. Returns the interval."""
    recovered = rush.clearance_seconds + RECOVERY_SECONDS
    origin, home = np.interp([rush.pass_seconds, recovered], ticks, path)
    sets_off = rush.clearance_seconds - min(abs(rush.at - origin) / 6, 1.5)
    during = slice(*np.searchsorted(times, [rush.pass_seconds, recovered]))
    keeper[during] = np.interp(
        times[during], [sets_off, rush.clearance_seconds, recovered], [origin, rush.at, home]
    )
    return float(sets_off), recovered
