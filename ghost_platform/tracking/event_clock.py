"""Events and actions on the clock of the frames, or a refusal that says how the two differ."""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.clock import CLOCK_AT_START_S, match_clock_periods, within_period
from ghost_platform.tracking.rows import MAX_PERIOD

# Events are stamped by hand, and some feeds stamp a restart at the first touch after it.
_STOPPAGE_PROBES_S, _ACTION_PROBES_S = np.arange(-6.0, 4.0), np.arange(-2.5, 2.0, 0.5)
_SLACK_S = 60.0
_LEAST_GAIN, _MANY_EVENTS = 4, 12
_MOST_EVENTS = 60
# In real matches the ball is where it should be at over 85% of events, and by chance at about 25%.
_FITS, _MISFITS = 0.8, 0.45
_RATES = {60: "minutes", 1 / 10: "frames", 1 / 25: "frames", 1 / 29.97: "frames"}
_FRAME_RATES = (10, 12.5, 25, 29.97, 50)
_LONGEST_MATCH_MINUTES = 130


class BallTrack(NamedTuple):
    """The ball's sightings in order, and the first and last time of each period that has frames."""

    period: np.ndarray
    time: np.ndarray
    x: np.ndarray
    y: np.ndarray
    length: float
    width: float
    spans: dict[int, tuple[float, float]]


def ball_track(
    period: np.ndarray,
    time: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    is_ball: np.ndarray,
    *,
    length: float,
    width: float,
) -> BallTrack:
    """From the columns of frames that are in order."""
    balls, bounds = (
        np.flatnonzero(is_ball),
        np.searchsorted(period, np.arange(MAX_PERIOD + 2, dtype=period.dtype)),
    )
    spans = {p: (time[bounds[p]], time[bounds[p + 1] - 1]) for p in np.flatnonzero(np.diff(bounds)).tolist()}
    return BallTrack(period[balls], time[balls], x[balls], y[balls], length, width, spans)


def on_frames_clock(
    period: np.ndarray, time: np.ndarray, ball: BallTrack, running_on: tuple[int, ...]
) -> np.ndarray:
    """Times within the period, for times that may run on from 45:00.

    Args:
        running_on: The periods in which the frames did so.
    """
    found = set(match_clock_periods(period, time, running_on))
    for number, start in CLOCK_AT_START_S.items():
        times = time[period == number]
        if number in ball.spans and len(times) and times.min() >= start - _SLACK_S:
            first, last = ball.spans[number]
            # The frames may be a clip of stoppage time, which also starts after 45:00.
            if first >= start - _SLACK_S and number not in running_on:
                found -= {number} if times.min() <= last else set()
            elif times.max() > last + _SLACK_S and times.min() - start <= last:
                found.add(number)
    return within_period(period, time, tuple(found))


def event_places(types: np.ndarray, length: float, width: float) -> np.ndarray:
    """(n, 4) the least and greatest distance from the half-way line, then from the long axis, of the ball."""
    places = {
        "corner": (length / 2 - 8, np.inf, width / 2 - 8, np.inf),
        "throw_in": (0, np.inf, width / 2 - 5, np.inf),
        "goal_kick": (length / 2 - 16, np.inf, 0, 20),
        "shot": (length / 2 - 30, np.inf, 0, 22),
    }
    return np.array([places.get(kind, (np.nan,) * 4) for kind in types.tolist()]).reshape(-1, 4)


def action_places(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The same for SPADL's starting points, whichever way they face."""
    along, across = np.abs(x - 52.5), np.abs(y - 34)
    # One point for all of them is a filler.
    along = along if len(np.unique(along)) > 2 else np.full(len(x), np.nan)
    return np.column_stack([along - 6, along + 6, across - 6, across + 6])


def check_clock(
    period: np.ndarray, time: np.ndarray, places: np.ndarray, ball: BallTrack, *, are_stoppages: bool
) -> None:
    """Refuse times at which the ball is not in its `places`.

    Args:
        are_stoppages: True for shots and restarts, which are far apart and whose places are beyond doubt.
    """
    _refuse_minutes(period, time, ball, are_stoppages)
    for number in np.unique(period).tolist():
        chosen = np.flatnonzero((period == number) & ~np.isnan(places[:, 0]))
        seen = ball.period == number
        if len(chosen) < _LEAST_GAIN or not seen.any():
            continue
        chosen = chosen[:: len(chosen) // _MOST_EVENTS + 1]
        fit = partial(
            _fit,
            probes=_STOPPAGE_PROBES_S if are_stoppages else _ACTION_PROBES_S,
            places=places[chosen],
            clock=ball.time[seen],
            along=np.abs(ball.x[seen] - ball.length / 2),
            across=np.abs(ball.y[seen] - ball.width / 2),
        )
        hits, count = fit(time[chosen])
        if hits >= _FITS * count:
            continue
        cause = _better_clock(fit, time[chosen], hits, count, ball.spans[number][1])
        if not cause and are_stoppages and count >= _MANY_EVENTS and hits < _MISFITS * count:
            cause = "they may be on another clock, or of another match"
        if cause:
            raise InputError(
                f"in period {number} the ball is where it should be at only {hits} of {count} of these "
                f"times: {cause}; time_seconds must be on the frames' clock"
            )


def _better_clock(
    fit: Callable[[np.ndarray], tuple[int, int]], times: np.ndarray, hits: int, count: int, end: float
) -> str | None:
    """The known fault without which clearly more of the times fit."""
    trials = [(f"they look like {unit}", times * factor) for factor, unit in _RATES.items()]
    trials += [
        ("they look counted at the wrong frame rate", times * assumed / real)
        for real, assumed in permutations(_FRAME_RATES, 2)
    ]
    # One of so many shifts would fit a few events by luck.
    if count >= _MANY_EVENTS:
        shifts = np.arange(np.median(times) - end, np.median(times), 2.0)
        trials += [
            (f"they look about {abs(s):.0f} s {'late' if s > 0 else 'early'}", times - s) for s in shifts
        ]
    least = hits + max(_LEAST_GAIN, count / 4)
    fitting = [(n, cause) for cause, moved in trials for n, of in [fit(moved)] if n >= max(least, _FITS * of)]
    best = [cause for n, cause in fitting if n == max(fitting)[0]]
    return best[len(best) // 2] if best else None


def _refuse_minutes(period: np.ndarray, time: np.ndarray, ball: BallTrack, are_stoppages: bool) -> None:
    if (
        len(time) < 4
        or time.max() > _LONGEST_MATCH_MINUTES
        or max(last - first for first, last in ball.spans.values()) < 600
    ):
        return
    first, second = time[period == 1], time[period == 2]
    is_match_clock = min(len(first), len(second)) >= 2 and first.max() < 55 and second.min() >= 45
    # No match has a shot or restart every ten seconds, or an action three times a second.
    least, rate = (8, 0.1) if are_stoppages else (30, 3)
    is_dense = len(time) >= least and len(np.unique(period)) * rate * np.ptp(time) < len(time)
    if is_match_clock or is_dense:
        raise InputError(
            f"time_seconds only reaches {time.max():g}, so it looks like minutes; it must be seconds"
        )


def _fit(
    times: np.ndarray,
    *,
    probes: np.ndarray,
    places: np.ndarray,
    clock: np.ndarray,
    along: np.ndarray,
    across: np.ndarray,
) -> tuple[int, int]:
    """At how many of the times the ball is in its place about then, and at how many it is tracked."""
    moments = times[:, None] + probes
    at = np.searchsorted(clock, moments).clip(max=len(clock) - 1)
    is_seen = np.abs(clock[at] - moments) <= 0.5
    x, y, box = along[at], across[at], places.T[:, :, None]
    is_there = is_seen & (box[0] <= x) & (x <= box[1]) & (box[2] <= y) & (y <= box[3])
    tracked = is_seen.mean(axis=1) > 0.7
    return int(is_there[tracked].any(axis=1).sum()), int(tracked.sum())
