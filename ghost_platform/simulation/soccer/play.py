"""The script of one simulated half: where the ball goes, who has it, and what happens.

A point is a complex number, x + iy in metres from the centre spot, so turning the pitch is a negation.
Side 0 attacks toward +x. Decisions are made in the view of the side in possession, which attacks toward +x.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ghost_platform.simulation.soccer_settings import SeasonSettings

STOPPAGE_SECONDS = {"throw_in": 8.0, "free_kick": 12.0, "goal_kick": 12.0, "corner": 15.0, "kick_off": 25.0}


class Leg(NamedTuple):
    """A straight stretch of the ball's path, which starts where the one before it ended."""

    end_seconds: float
    to: complex
    side: int
    loft_m: float = 0.0
    alive: bool = True


class Touch(NamedTuple):
    """A spell in which one player has the ball."""

    start_seconds: float
    end_seconds: float
    side: int
    by_keeper: bool


class Event(NamedTuple):
    """A shot, goal or restart, with the index of the touch that caused it."""

    time_seconds: float
    type: str
    side: int
    touch: int


class Rush(NamedTuple):
    """A ball over the defence that the keeper of `side` reaches first, outside his area."""

    pass_seconds: float
    clearance_seconds: float
    side: int
    at: complex


class Play:
    """Plays a half, one touch after another, until its time is up."""

    def __init__(self, settings: SeasonSettings, kicking_side: int, rng: np.random.Generator) -> None:
        self.seconds = settings.minutes * 30
        self.goal_x, self.touchline_y = settings.pitch_length / 2, settings.pitch_width / 2
        self.legs = [Leg(0.0, 0j, kicking_side)]
        self.touches: list[Touch] = []
        self.events: list[Event] = []
        self.rushes: list[Rush] = []
        self._rng, self._side = rng, kicking_side
        self._rush_gap = 3600 / settings.rushes_per_hour if settings.rushes_per_hour else math.inf
        self._rush_due = min(self._rush_gap, self.seconds) / 4 if settings.rushes_per_hour else math.inf
        self._hold(0.5)
        self._move(complex(-12, rng.uniform(-8, 8)), 1.2)
        while self._now < self.seconds:
            self._take_turn()

    @property
    def _now(self) -> float:
        return self.legs[-1].end_seconds

    @property
    def _ball(self) -> complex:
        return self.legs[-1].to * (1 - 2 * self._side)

    def _move(self, to: complex, seconds: float, loft_m: float = 0.0, alive: bool = True) -> None:
        self.legs.append(Leg(self._now + seconds, to * (1 - 2 * self._side), self._side, loft_m, alive))

    def _kick(self, to: complex) -> None:
        length = abs(to - self._ball)
        self._move(to, 0.4 + length / 18, loft_m=length / 9 if length > 25 else 0.0)

    def _hold(self, seconds: float, run: complex = 0j, by_keeper: bool = False) -> None:
        self.touches.append(Touch(self._now, self._now + seconds, self._side, by_keeper))
        self._move(self._in_play(self._ball + run) if run else self._ball, seconds)

    def _record(self, kind: str) -> None:
        self.events.append(Event(self._now, kind, self._side, len(self.touches) - 1))

    def _turn_over(self) -> None:
        self._side = 1 - self._side

    def _in_play(self, point: complex, margin_m: float = 1.0) -> complex:
        x, y = self.goal_x - margin_m, self.touchline_y - margin_m
        return complex(min(max(point.real, -x), x), min(max(point.imag, -y), y))

    def _take_turn(self) -> None:
        rng = self._rng
        seconds = rng.uniform(0.7, 3.0)
        self._hold(seconds, run=cmath.rect(seconds * rng.uniform(0.5, 4.0), rng.normal(0, 0.9)))
        ball, luck = self._ball, rng.random()
        to_goal_line = self.goal_x - ball.real
        if self._rush_due <= self._now < self.seconds - 6 and 52 < to_goal_line < 68:
            self._play_over_the_top()
        elif luck < 0.55 - abs(self.goal_x - ball) / 50:
            self._shoot()
        elif luck > 0.98 and to_goal_line > 18:
            self._restart("free_kick", ball)
        elif luck < 0.12 and ball.real < 32 - self.goal_x:
            self._kick(complex(5 - self.goal_x, ball.imag / 6))
            self._distribute()
        else:
            self._pass()

    def _pass(self) -> None:
        rng, ball = self._rng, self._ball
        heading = cmath.phase(self.goal_x - ball) + rng.normal(0, 1.35)
        to = ball + cmath.rect(min(6 + rng.gamma(2.0, 5.0), 45), heading)
        if abs(to.imag) > self.touchline_y and abs(to.real) < self.goal_x and rng.random() < 0.6:
            self._kick(complex(to.real, math.copysign(self.touchline_y + 1, to.imag)))
            self._turn_over()
            self._restart("throw_in", self._in_play(self._ball, margin_m=0))
        elif to.real > self.goal_x and abs(to.imag) > 5:
            self._kick(complex(self.goal_x + 1, self._in_play(to).imag))
            self._restart_from_goal_line()
        else:
            self._kick(self._in_play(to, margin_m=3))
            if rng.random() < (0.4 if to.real > self.goal_x - 25 else 0.15):
                self._turn_over()

    def _shoot(self) -> None:
        rng = self._rng
        self._record("shot")
        outcome, post = rng.random(), rng.choice([-1, 1])
        seconds = 0.2 + abs(self.goal_x - self._ball) / 26
        if outcome < 0.11:
            self._move(complex(self.goal_x + 1, post * rng.uniform(1.5, 3.4)), seconds, loft_m=1.0)
            self._record("goal")
            self._turn_over()
            self._restart("kick_off", 0j)
        elif outcome < 0.45:
            self._move(complex(self.goal_x - 2.5, post * rng.uniform(0, 1.5)), seconds, loft_m=1.0)
            self._turn_over()
            self._distribute()
        else:
            self._move(complex(self.goal_x + 2, post * rng.uniform(4.5, 9)), seconds, loft_m=2.0)
            self._restart_from_goal_line()

    def _restart_from_goal_line(self) -> None:
        wing = math.copysign(1, self._ball.imag)
        if self._rng.random() < 0.4:
            self._restart("corner", complex(self.goal_x - 0.5, wing * (self.touchline_y - 0.5)))
        else:
            self._turn_over()
            self._restart("goal_kick", complex(5.5 - self.goal_x, -wing * 4))

    def _restart(self, kind: str, spot: complex) -> None:
        rng = self._rng
        stoppage = STOPPAGE_SECONDS[kind] * rng.uniform(0.8, 1.4)
        self._move(spot, 0.7 * stoppage, alive=False)
        self._move(spot, 0.3 * stoppage, alive=False)
        self.touches.append(Touch(self._now - 1, self._now, self._side, by_keeper=kind == "goal_kick"))
        if kind != "kick_off":
            self._record(kind)
        if kind == "corner":
            self._kick(complex(self.goal_x - rng.uniform(6, 13), rng.normal(0, 4)))
        elif kind == "goal_kick":
            self._kick_upfield()
        else:
            inward = complex(rng.uniform(-12, 12), -math.copysign(rng.uniform(6, 14), spot.imag))
            self._kick(self._in_play(spot + inward, margin_m=6))
        if kind == "corner" and rng.random() < 0.6:
            self._turn_over()

    def _distribute(self) -> None:
        self._hold(self._rng.uniform(1.5, 4.0), run=1.5, by_keeper=True)
        self._kick_upfield()

    def _kick_upfield(self) -> None:
        length = self._rng.uniform(15, 55)
        self._kick(self._in_play(self._ball + cmath.rect(length, self._rng.uniform(-0.6, 0.6)), margin_m=4))
        if self._rng.random() < length / 120:
            self._turn_over()

    def _play_over_the_top(self) -> None:
        rng, played = self._rng, self._now
        at = complex(self.goal_x - rng.uniform(21.5, 23.5), self._ball.imag / 5)
        self._move(at, abs(at - self._ball) / 16, loft_m=3.0)
        self.rushes.append(Rush(played, self._now, 1 - self._side, self.legs[-1].to))
        # A clearance is not control: the attackers keep possession until someone collects the ball.
        self._kick(complex(rng.uniform(-12, 0), rng.uniform(-25, 25)))
        if rng.random() < 0.5:
            self._turn_over()
        self._rush_due = max(self._rush_due + self._rush_gap, self._now + 3)
