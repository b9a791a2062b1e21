"""The ball is with the players."""

from collections.abc import Iterator, Sequence

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.clock import one_clock
from ghost_platform.tracking.plausibility.scenes import Review, Scenes, points, runs

_AT_FEET_M = 2.5
# A player is that near the ball in 57 to 95% of a real match's frames, and by chance in about 15%.
_SOUND_SHARE = 0.5
_LEAST_SCENES = 20
_MOST_SCENES = 300
_LAGS_S = (*np.arange(1, 10.5, 0.5), *range(11, 31))
_SWINGS_M = 8.0
_MOVING_M = 2.0
_WINDOW, _POOR_SHARE = 30, 0.3
_BEYOND_LUCK = 14
_MARGIN_S = 8.0


def check_ball(review: Review) -> None:
    """Refuse a period whose ball fits the players only once it is changed, and leave out such a stretch."""
    rows, scenes, pitch = review.rows, review.scenes, review.pitch
    usable = np.flatnonzero((scenes.ball_row >= 0) & ~scenes.is_dead & (scenes.is_player.sum(axis=1) >= 8))
    if len(usable) < _LEAST_SCENES:
        return
    at_feet = _is_at_feet(scenes.players[usable], scenes.ball[usable])
    track = np.flatnonzero(rows.is_ball)
    clock, path = one_clock(rows.period[track], rows.time[track]), points(rows, track)

    def changes(chosen: np.ndarray, lags: Sequence[float]) -> Iterator[tuple[str, np.ndarray]]:
        players, now = scenes.players[usable[chosen]], scenes.clock[usable[chosen]]
        for cause, ball in _changes(scenes.ball[usable[chosen]], now, clock, path, pitch, lags):
            yield cause, _is_at_feet(players, ball)

    for period in np.unique(scenes.period[usable]):
        chosen = np.flatnonzero(scenes.period[usable] == period)
        if len(chosen) < _LEAST_SCENES or (found := at_feet[chosen].mean()) >= _SOUND_SHARE:
            continue
        tried = chosen[:: len(chosen) // _MOST_SCENES + 1]
        share, cause = max((fits.mean(), cause) for cause, fits in changes(tried, _LAGS_S))
        # The best of many tries is luck unless it wins by several standard errors.
        is_clear = share >= _SOUND_SHARE and share - found > 0.15 + 1.5 / np.sqrt(len(tried))
        if fault := (cause if is_clear else _unrelated(scenes, usable[chosen], found)):
            raise InputError(f"in period {period} the ball is not with the players: {fault}")

    # A ball at rest can fit a changed place for as long as it lies there, so only a moving one is evidence.
    moving = 1 + np.flatnonzero(np.abs(np.diff(scenes.ball[usable])) > _MOVING_M)
    window = np.ones(_WINDOW) / _WINDOW
    if len(moving) <= _WINDOW or at_feet.mean() < _POOR_SHARE:
        return
    if not (is_poor := np.convolve(at_feet[moving], window, "valid") < _POOR_SHARE).any():
        return
    suspect = moving[np.convolve(is_poor, window) > 0]
    now, wrong = scenes.clock[usable[suspect]], []
    for _, fits in changes(suspect, _LAGS_S[4::4]):
        for first, last in _stretches(fits.astype(int) - at_feet[suspect], now):
            wrong.append(track[slice(*np.searchsorted(clock, [first - _MARGIN_S, last + _MARGIN_S]))])
    review.drop(wrong, "ball_astray")


def _stretches(gains: np.ndarray, clock: np.ndarray) -> Iterator[tuple[float, float]]:
    """The spans over which a change gains more scenes than luck can give it."""
    total = np.append(0, np.cumsum(gains - 0.1 - 99 * (np.diff(clock, prepend=clock[0]) > 60)))
    height = total - np.minimum.accumulate(total)
    first, last = runs(height[1:] > 0)
    for start, end in zip(first, last, strict=True):
        peak = start + height[start : end + 1].argmax()
        if height[peak] >= _BEYOND_LUCK:
            yield clock[start], clock[peak - 1]


def _is_at_feet(players: np.ndarray, ball: np.ndarray) -> np.ndarray:
    apart = players - ball.astype(np.complex64)[:, None]
    return (apart.real**2 + apart.imag**2 < _AT_FEET_M**2).any(axis=1)


def _changes(
    ball: np.ndarray,
    now: np.ndarray,
    clock: np.ndarray,
    path: np.ndarray,
    pitch: complex,
    lags: Sequence[float],
) -> Iterator[tuple[str, np.ndarray]]:
    """Each known fault, and where the ball would be without it."""
    centre = pitch / 2
    yield "it looks mirrored along the pitch", pitch.real - np.conj(ball)
    yield "it looks mirrored across the pitch", np.conj(ball) + 1j * pitch.imag
    yield "it looks turned by 180 degrees", pitch - ball
    yield "its x and y look swapped", 1j * np.conj(ball)
    yield "it looks measured from the centre spot", ball + centre
    for unit, metres in (("yards", 0.9144), ("feet", 0.3048)):
        yield f"it looks measured in {unit}", ball * metres
        yield f"it looks measured in {unit}", centre + (ball - centre) * metres
    for length, width in ((1, 1), (100, 100), (120, 80)):
        scaled = ball.real * pitch.real / length + 1j * ball.imag * pitch.imag / width
        yield f"it looks measured on a {length} x {width} grid", scaled
    for lag in lags:
        yield f"it looks about {lag:g} s late", np.interp(now + lag, clock, path)
        yield f"it looks about {lag:g} s early", np.interp(now - lag, clock, path)


def _unrelated(scenes: Scenes, chosen: np.ndarray, at_feet: float) -> str | None:
    """Teams follow the ball up and down the pitch, with a correlation of 0.75 to 0.95."""
    if len(chosen) < 5 * _LEAST_SCENES or at_feet >= _SOUND_SHARE / 2:
        return None
    teams, ball = np.nanmean(scenes.players[chosen].real, axis=1), scenes.ball[chosen].real
    is_followed = ball.std() > 1 and teams.std() > 0 and np.corrcoef(teams, ball)[0, 1] > 0.5
    return (
        "it may be frozen, or of another period or match"
        if teams.std() > _SWINGS_M and not is_followed
        else None
    )
