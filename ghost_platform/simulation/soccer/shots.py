"""Matches of shots alone, whose outcomes depend on where the keeper stands. They are cheap to make.

A point is a complex number, x + iy in metres from the middle of the goal that is shot at, with x upfield.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.simulation.soccer.match import SimulatedMatch, describe_fixture
from ghost_platform.simulation.soccer.movement import SIDE_SIZE
from ghost_platform.simulation.soccer_settings import Habit, SeasonSettings
from ghost_platform.tracking.match import MatchInfo

_HALF_S = 2700
# Gauss-Hermite nodes, for averaging over a keeper's drift in both directions.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_DRIFTS, _SHARES = (
    np.add.outer(_NODES, 1j * _NODES).ravel(),
    np.outer(_WEIGHTS, _WEIGHTS).ravel() / (2 * np.pi),
)


@dataclass(frozen=True)
class SimulatedShots:
    """A match as event data has it, and what is true of it.

    Attributes:
        shots: `period_id`, `time_seconds`, the shooting `side` (0 is home), the `shooter` (a column of
            `players`), `is_goal`, `is_header`, `first_touch`, and the point that it was `passed_from`, if
            any. Where costs are planted: `goal_chance`, and `league_goal_chance`, its mean over the places
            of all the league's keepers.
        players: (shots, 22) points: the home side, then the away side, each with its keeper first.
    """

    info: MatchInfo
    shots: pd.DataFrame
    players: np.ndarray
    habits: Mapping[str, Habit]

    def truth(self) -> dict[str, Any]:
        """For each keeper: his shots, and the goals that his positioning cost (negative: saved)."""
        costs = {}
        for side, keeper in enumerate(self.habits):
            faced = self.shots[self.shots.side != side]
            cost = (faced.goal_chance - faced.league_goal_chance).sum()
            costs[keeper] = {"shots": len(faced), "positioning_goals": float(cost)}
        return {"costs": costs}


def simulate_shots_fixture(
    settings: SeasonSettings, week: int, slot: int, teams: tuple[int, int], habits: Mapping[int, Habit]
) -> SimulatedShots:
    """The shots between the home and away `teams`. Habits change only the keepers and the outcomes."""
    rng, n = np.random.default_rng([settings.seed, week, slot]), settings.shots_per_match
    info = describe_fixture(settings, week, slot, teams)
    side = np.append([0, 1], rng.integers(0, 2, n - 2))
    ball = (6 + rng.gamma(2.5, 4.2, n).clip(max=28)) * np.exp(1j * rng.normal(0, 0.5, n).clip(-1.1, 1.1))
    is_header = rng.random(n) < 0.5 * (np.abs(ball) < 13)
    defenders = _around(ball * 0.8, 5, rng)
    attackers = _around(ball + 4, 8, rng)
    shooter = rng.integers(5, SIDE_SIZE - 1, n)
    attackers[np.arange(n), shooter] = ball
    danger = 0.6 - 0.15 * np.abs(ball) - 0.8 * is_header - 0.4 * _blockers(ball, defenders)

    own = np.array([Habit(*habits.get(team, ())) for team in teams])[1 - side]
    drift = settings.keeper_noise_m * (rng.standard_normal((n, 2)) @ [1, 1j])
    keeper = _keeper(ball, own[:, 0], own[:, 1], drift)
    chance = _goal_chance(ball, keeper, danger)
    league = Counter(Habit(*habits.get(team, ())) for team in range(1, settings.teams + 1))
    drifts = settings.keeper_noise_m * _DRIFTS[:, None]
    league_chance = sum(
        count / settings.teams * _SHARES @ _goal_chance(ball, _keeper(ball, *habit, drifts), danger)
        for habit, count in league.items()
    )

    clock = (np.arange(n) + rng.uniform(0.4, 0.6, n)) * 2 * _HALF_S / n
    wing = ball.real + 1j * np.copysign(25, rng.standard_normal(n))
    shots = {
        "period_id": 1 + (clock // _HALF_S).astype(int),
        "time_seconds": (clock % _HALF_S).round(3),
        "side": side,
        "shooter": side * SIDE_SIZE + 1 + shooter,
        "is_header": is_header,
        "first_touch": is_header | (rng.random(n) < 0.3),
        "passed_from": np.where(is_header, wing, _around(ball + 8, 7, rng)[:, 0]),
        "is_goal": rng.random(n) < chance,
        "goal_chance": chance,
        "league_goal_chance": league_chance,
    }
    attack = np.column_stack([np.full(n, info.pitch_length - 15), attackers])
    defence = np.column_stack([keeper, defenders])
    players = np.where(side[:, None] == 0, np.hstack([attack, defence]), np.hstack([defence, attack]))
    keepers = list(info.player_names)[::SIDE_SIZE]
    keeper_habits = {
        keeper: Habit(*habits.get(team, ())) for keeper, team in zip(keepers, teams, strict=True)
    }
    return SimulatedShots(info, pd.DataFrame(shots), players, keeper_habits)


def shots_of(match: SimulatedMatch) -> SimulatedShots:
    """A tracked match's shots, each in the frame nearest its time. Their outcomes ignore the keeper."""
    events = match.events.assign(is_goal=match.events.type.shift(-1) == "goal").query("type == 'shot'")
    per_half = round(match.half_seconds * match.hz)
    frame = (events.period_id - 1) * per_half + (events.time_seconds * match.hz).round().clip(
        upper=per_half - 1
    )
    points = match.centred_positions()[frame.to_numpy(int)] @ [1, 1j]
    side = (events.team_id != match.info.home_team_id).to_numpy(int)
    is_far = ((side == 0) == match.home_starts_left) == (events.period_id == 1).to_numpy()
    players = match.info.pitch_length / 2 + np.where(is_far, -1, 1)[:, None] * points[:, :-1]
    shots = events[["period_id", "time_seconds", "is_goal"]].assign(
        side=side,
        shooter=pd.Index(list(match.info.player_names)).get_indexer(events.player_id),
        is_header=False,
        first_touch=False,
        passed_from=np.nan,
    )
    return SimulatedShots(match.info, shots, players, match.habits)


def _around(centre: np.ndarray, spread_m: float, rng: np.random.Generator) -> np.ndarray:
    """Ten outfield players for each shot."""
    points = centre[:, None] + spread_m * (rng.standard_normal((len(centre), SIDE_SIZE - 1, 2)) @ [1, 1j])
    return np.abs(points.real) + 1j * points.imag.clip(-31, 31)


def _blockers(ball: np.ndarray, defenders: np.ndarray) -> np.ndarray:
    """How many defenders stand in the triangle of the ball and the posts."""
    share = defenders.real / ball.real[:, None]
    return (np.abs(defenders.imag - share * ball.imag[:, None]) < 3.66 * (1 - share)).sum(axis=1)


def _usual_place(ball: np.ndarray) -> np.ndarray:
    return ball / np.abs(ball) * (2.4 + 0.03 * np.abs(ball))


def _keeper(ball: np.ndarray, depth_m: Any, near_post_m: Any, drift: np.ndarray) -> np.ndarray:
    return (
        _usual_place(ball) + depth_m + drift.real + 1j * (near_post_m * np.sign(ball.imag) + 0.6 * drift.imag)
    )


def _goal_chance(ball: np.ndarray, keeper: np.ndarray, danger: np.ndarray) -> np.ndarray:
    """The best place is on the line to the ball, 1.5 m farther out than the league's usual one."""
    off = (keeper - _usual_place(ball)) * np.abs(ball) / ball
    exposed = 0.08 * off.real**2 - 0.24 * off.real + 0.5 * (np.hypot(off.imag, 0.5) - 0.5)
    return 1 / (1 + np.exp(-danger - exposed))
