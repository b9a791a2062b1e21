"""Events and actions on the clock of the frames, or a refusal that says how the two differ."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.clock import CLOCK_AT_START_S, match_clock_periods, within_period
from ghost_platform.tracking.rows import MAX_PERIOD

# Events are stamped by hand, and some feeds stamp a restart at the first touch after it.
_PROBES_S = np.arange(-6.0, 4.0)
_SLACK_S = 60.0
_LEAST_EVENTS = 8
_MOST_EVENTS = 60
# In real matches the ball is where it should be at over 85% of events, and by chance at about 25%.
_FITS, _MISFITS = 0.85, 0.55
_RATES = {60: "minutes", 1 / 1000: "milliseconds", 1 / 10: "frames", 1 / 25: "frames", 1 / 29.97: "frames"}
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
        if len(chosen) < _LEAST_EVENTS or not seen.any():
            continue
        chosen = chosen[:: len(chosen) // _MOST_EVENTS + 1]
        track = ball.time[seen], np.abs(ball.x[seen] - ball.length / 2), np.abs(ball.y[seen] - ball.width / 2)
        share, count = _fit(time[chosen], places[chosen], *track)
        if count < _LEAST_EVENTS or share >= _MISFITS:
            continue
        trials = (
            (*_fit(times, places[chosen], *track), cause)
            for cause, times in _clocks(time[chosen], track[0][-1])
        )
        fitting = [
            (round(fit * n), cause) for fit, n, cause in trials if fit >= _FITS and n >= max(count / 2, 10)
        ]
        best = [cause for hits, cause in fitting if hits == max(fitting)[0]]
        if best or (are_stoppages and count >= 12 and share < 0.45):
            cause = best[len(best) // 2] if best else "they may be on another clock, or of another match"
            raise InputError(
                f"in period {number} the ball is where it should be at only {share:.0%} of these times: "
                f"{cause}; time_seconds must be on the frames' clock"
            )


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
    least, rate = (_LEAST_EVENTS, 0.1) if are_stoppages else (30, 3)
    is_dense = len(time) >= least and len(np.unique(period)) * rate * np.ptp(time) < len(time)
    if is_match_clock or is_dense:
        raise InputError(
            f"time_seconds only reaches {time.max():g}, so it looks like minutes; it must be seconds"
        )


def _fit(
    times: np.ndarray, places: np.ndarray, clock: np.ndarray, along: np.ndarray, across: np.ndarray
) -> tuple[float, int]:
    """The share of events with the ball in its place about then, among the count for which it is tracked."""
    probes = times[:, None] + _PROBES_S
    at = np.searchsorted(clock, probes).clip(max=len(clock) - 1)
    is_seen = np.abs(clock[at] - probes) <= 0.5
    x, y, box = along[at], across[at], places.T[:, :, None]
    is_there = is_seen & (box[0] <= x) & (x <= box[1]) & (box[2] <= y) & (y <= box[3])
    tracked = is_seen.mean(axis=1) > 0.7
    return float(is_there[tracked].any(axis=1).sum() / max(tracked.sum(), 1)), int(tracked.sum())


def _clocks(times: np.ndarray, end: float) -> Iterator[tuple[str, np.ndarray]]:
    """Each way in which a clock is known to differ, and the times without it."""
    for factor, unit in _RATES.items():
        yield f"they look like {unit}", times * factor
    for real, assumed in ((a, b) for a in _FRAME_RATES for b in _FRAME_RATES if a != b):
        yield "they look counted at the wrong frame rate", times * assumed / real
    middle = np.median(times)
    for late in np.arange(middle - end, middle, 2.0):
        yield f"they look about {abs(late):.0f} s {'late' if late > 0 else 'early'}", times - late
