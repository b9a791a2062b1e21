"""Simulated passing plays: where everyone is at four moments, and how far the receiver then runs.

Points are complex numbers, x + iy in yards, on a field where the offence runs toward larger x. Distances,
speeds and yards after the catch are tuned to the percentiles of the 2018 season.
"""

from dataclasses import dataclass

import numpy as np

from ghost_platform.nfl.features import FIELD_WIDTH, GOAL_LINE_X

OFFENSE = ["QB", "WR", "WR", "WR", "TE", "RB"]
DEFENSE = ["CB", "CB", "CB", "FS", "SS", "ILB", "OLB"]
POSITIONS = OFFENSE + DEFENSE
BALL = len(POSITIONS)
SNAP, RELEASE, CATCH, END = range(4)
# From the ball at the snap, for each of POSITIONS and then the ball.
_FORMATION = np.array(
    [
        -5,
        -1 + 18j,
        -1 - 18j,
        -1 + 10j,
        -1 - 5j,
        -5 + 2j,
        5 + 18j,
        5 - 18j,
        4 + 10j,
        14,
        9 - 6j,
        4 + 2j,
        4 - 3j,
        0,
    ]
)
# Linebackers give more room than defensive backs, as in the paper's Figure 5.
_POSITION_ROOM = np.array([0.95, 0.95, 0.95, 1, 1, 1.15, 1.15])


@dataclass(frozen=True)
class Plays:
    down: np.ndarray
    yards_to_go: np.ndarray
    yards_to_goal: np.ndarray
    receiver: np.ndarray  # index into POSITIONS
    spots: np.ndarray  # (n, 4 moments, players and ball)
    velocities: np.ndarray  # the same shape, yards a second
    facing: np.ndarray  # the same shape, radians


def simulate_plays(room: np.ndarray, random: np.random.Generator) -> Plays:
    """One play for each row of `room` (n, defenders), which scales a defender's distance to the receiver."""
    n = len(room)
    play = np.arange(n)
    down = random.choice([1, 2, 3, 4], n, p=[0.38, 0.33, 0.26, 0.03])
    yards_to_goal = np.rint(1 + 98 * random.beta(1.8, 1.5, n)).astype(int)
    yards_to_go = np.minimum(np.where(down == 1, 10, random.integers(1, 14, n)), yards_to_goal)
    scrimmage = GOAL_LINE_X - yards_to_goal + 1j * (FIELD_WIDTH / 2 + random.uniform(-3, 3, n))
    air_yards = np.minimum(random.gamma(2.2, 4.6, n) - 4.5, yards_to_goal + 6)
    caught_at = scrimmage.real + air_yards + 1j * FIELD_WIDTH * random.beta(2.6, 2.6, n)
    receiver = random.integers(1, len(OFFENSE), n)

    spots = np.empty((n, 4, BALL + 1), complex)
    spots[:, SNAP] = scrimmage[:, None] + _FORMATION
    spots[:, CATCH] = caught_at[:, None] + _polar(2 + random.gamma(4, 4, (n, BALL + 1)), random)
    spots[:, CATCH, 0] = scrimmage - 6 + _polar(random.gamma(2, 0.8, n), random)
    spots[play, CATCH, receiver] = caught_at
    nearest, offsets = _coverage(air_yards, caught_at.imag, room, random)
    spots[:, CATCH, len(OFFENSE) : BALL] = caught_at[:, None] + offsets
    spots[:, CATCH] = _near_field(spots[:, CATCH])

    running = random.normal(4.8, 1.9, (n, BALL + 1)).clip(0.3, 10) * _turned(0.8, (n, BALL + 1), random)
    running[:, 0] /= 3
    gap = spots[play, CATCH, nearest] - caught_at
    # A close defender runs with the receiver, and a distant one runs at him.
    heading = np.angle(running[play, receiver] - 1.5 * gap) + random.vonmises(0, 5, n)
    running[play, nearest] = random.normal(5.6, 1.9, n).clip(0.3, 10) * np.exp(1j * heading)
    yac = _yards_after_catch(gap, running[play, receiver], running[play, nearest], random)
    yac = np.minimum(yac, GOAL_LINE_X + random.uniform(0.1, 1, n) - caught_at.real)

    spots[:, RELEASE] = spots[:, CATCH] - 0.8 * running
    ends_at = caught_at + yac + 0.6j * running[play, receiver].imag
    spots[:, END] = (spots[:, CATCH] + ends_at[:, None]) / 2
    spots[play, END, receiver] = ends_at
    spots[:, RELEASE, BALL] = spots[:, RELEASE, 0]
    spots[:, CATCH:, BALL] = spots[play, CATCH:, receiver] + 0.1
    velocities = running[:, None] * np.array([0.01, 1, 1, 0.5])[:, None]
    facing = np.angle(velocities) + random.vonmises(0, 1.5, (n, 1, BALL + 1))
    return Plays(down, yards_to_go, yards_to_goal, receiver, spots, velocities, facing)


def _coverage(
    air_yards: np.ndarray, across: np.ndarray, room: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest defender's index in POSITIONS, and every defender's offset from the receiver."""
    n, n_defenders = room.shape
    ranks = random.permuted(np.tile(np.arange(n_defenders), (n, 1)), axis=1)
    nearest = ranks.argmin(axis=1)
    usual = 0.9 + 4.1 * np.exp(-air_yards.clip(-3) / 7)
    gaps = random.gamma(2.2, 2.2, (n, n_defenders))
    gaps[:, 0] = usual * (room * _POSITION_ROOM)[np.arange(n), nearest] * random.gamma(2.8, 1 / 2.8, n)
    distances = np.take_along_axis(0.1 + (gaps * [1, 1, *[0.6] * (n_defenders - 2)]).cumsum(axis=1), ranks, 1)
    # They come up to meet a short pass and trail a deep one, keeping to the inside of the field.
    lean = (2.5 * np.tanh((13 - air_yards) / 8) + 4j * (0.5 - across / FIELD_WIDTH))[:, None]
    return len(OFFENSE) + nearest, distances * np.exp(
        1j * random.vonmises(np.angle(lean), abs(lean), room.shape)
    )


def _yards_after_catch(
    gap: np.ndarray, receiver: np.ndarray, defender: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """More with room, with speed toward the end zone, and with the defender behind or running away."""
    closing = -(defender * gap.conj()).real / np.abs(gap)
    scale = 1.5 + 0.95 * np.abs(gap) + 0.3 * receiver.real - 0.8 * np.cos(np.angle(gap)) - 0.1 * closing
    broken_tackle = (random.random(len(gap)) < 0.09) * random.exponential(12, len(gap))
    return (
        scale.clip(0.5) * random.gamma(3, 1 / 3, len(gap))
        + broken_tackle
        + random.normal(-0.9, 0.9, len(gap))
    )


def _near_field(points: np.ndarray) -> np.ndarray:
    """Reflect whoever is more than a yard past a sideline."""
    width = FIELD_WIDTH + 2
    return points.real + 1j * (width - np.abs(width - np.abs(points.imag + 1)) - 1)


def _polar(distances: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return distances * _turned(0, distances.shape, random)


def _turned(concentration: float, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """Unit vectors that lean toward the end zone, the more so the higher the concentration."""
    return np.exp(1j * random.vonmises(0, concentration, shape))
