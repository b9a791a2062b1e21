"""Time within the period: match clocks, the frame rate, and what counts as a gap."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ghost_platform.errors import InputError

CLOCK_AT_START_S = {2: 45 * 60.0, 3: 90 * 60.0, 4: 105 * 60.0}
_LONGEST_HALF_S = 70 * 60.0
_LONGEST_CLOCK_S = 4 * 3600.0
# Longer than any period, so that no window in time reaches into the next one.
PERIOD_SPAN_S = 100_000.0


def one_clock(period: ArrayLike, time: ArrayLike) -> np.ndarray:
    """Seconds on one clock that runs through all periods."""
    return np.asarray(period, np.float64) * PERIOD_SPAN_S + np.asarray(time, np.float64)


def event_times(events: Mapping[str, ArrayLike]) -> np.ndarray:
    return one_clock(events["period_id"], events["time_seconds"])


def match_clock_periods(period: np.ndarray, time: np.ndarray, known: tuple[int, ...] = ()) -> tuple[int, ...]:
    """The periods whose times run on from the one before, as a second half that starts at 45:00 does.

    A clip of second-half stoppage time also starts after 45:00, so that alone is not enough: the times
    must outlast any half, or start on the dot after a first half, or the period be `known` to run on.
    """
    if len(time) and (latest := np.abs(time).max()) > _LONGEST_CLOCK_S:
        raise InputError(
            f"time_seconds reaches {latest:.0f}, but it must be seconds since the start of the period; "
            "these look like milliseconds or a time of day"
        )
    found = []
    for number, start in CLOCK_AT_START_S.items():
        times = time[period == number]
        if len(times) and times.min() >= start - 1:
            on_the_dot = times.min() < start + 30 and number > period.min()
            if on_the_dot or times.max() > _LONGEST_HALF_S or number in known:
                found.append(number)
    return tuple(found)


def within_period(period: np.ndarray, time: np.ndarray, running_on: tuple[int, ...]) -> np.ndarray:
    """Times since the start of the period, given the periods that are on the match clock."""
    if not running_on:
        return time
    start = np.zeros(max(period.max(), *running_on) + 1)
    start[list(running_on)] = [CLOCK_AT_START_S[number] for number in running_on]
    # Rounding undoes the subtraction's float error, so that both clocks sample the same frames.
    return np.where(start[period] > 0, np.round(time - start[period], 9), time)


def frame_step(frame_times: np.ndarray) -> float:
    """The usual time between frames, in seconds; NaN for a lone frame."""
    steps = np.diff(frame_times)
    steps = steps[steps > 0]
    return float(np.median(steps)) if len(steps) else np.nan


def longest_step(frame_times: np.ndarray) -> float:
    """The longest time between two sightings that is not a gap: a lost frame or so, and never over 1 s."""
    return float(np.fmin(np.maximum(2.5 * frame_step(frame_times), 0.25), 1.05))
