"""Positions that are no sighting of anyone in play: placeholders, the bench, and a tracker that stalls."""

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.clock import one_clock
from ghost_platform.tracking.kinematics import FASTEST_BALL_MS, FASTEST_PLAYER_MS
from ghost_platform.tracking.plausibility.scenes import Review, Scenes, points, runs, within
from ghost_platform.tracking.rows import Rows

_JITTER_M = 3.0
# Nobody waits this long to take a throw-in.
_BENCH_S = 60.0
_FROZEN_KEEPER_S, _FROZEN_BALL_S = 5.0, 8.0
_PLAY_MOVES_M = 8.0
_AT_FEET_M = 3.0


def drop_placeholders(review: Review) -> None:
    """Feeds write a lost object as (0, 0), which is a corner or the centre spot, or as (-1, -1)."""
    rows, length, width = review.rows, review.length, review.width
    off_centre = np.abs(rows.x - np.float32(length / 2))
    suspects = np.flatnonzero((off_centre == 0) | (off_centre == np.float32(length / 2)) | (rows.x == -1))
    spots = np.array([0, length, 1j * width, length + 1j * width, (length + 1j * width) / 2, -1 - 1j], "c8")
    suspects = suspects[np.isin(points(rows, suspects), spots)]
    # Once may be chance.
    if len(suspects) < 2:
        return
    # The ball does lie on those spots, and a player does kick off. They must also have jumped there.
    is_possible = rows.is_ball[suspects] | ((off_centre[suspects] == 0) & (rows.keeper[suspects] != 1))
    fake, suspects = [suspects[~is_possible]], suspects[is_possible]
    for who in set(rows.player[suspects].tolist()) - {-1}:
        fake.append(_jumped_to(rows, np.flatnonzero(rows.player == who), suspects, FASTEST_PLAYER_MS))
    if rows.is_ball[suspects].any():
        fake.append(_jumped_to(rows, np.flatnonzero(rows.is_ball), suspects, FASTEST_BALL_MS))
    review.drop(fake, "no_position")


def _jumped_to(rows: Rows, track: np.ndarray, suspects: np.ndarray, fastest: float) -> np.ndarray:
    """The suspect rows of one object's stays that end in a jump. A dead ball may well be put in place."""
    steps = np.abs(np.diff(points(rows, track)))
    leaves = np.append(steps > fastest * np.diff(_clock(rows, track)) + _JITTER_M, False)
    first, last = runs(steps == 0)
    is_last = (last == len(track) - 1) & leaves[first - 1]
    return track[within(first, last, np.isin(track[first], suspects) & (leaves[last] | is_last))]


def drop_bench(review: Review) -> None:
    """Some feeds go on tracking substitutes, who sit or warm up beyond the lines."""
    rows, scenes, pitch = review.rows, review.scenes, review.pitch
    player = rows.player[scenes.row]
    is_off = _is_off_pitch(scenes.players, pitch) & (player >= 0)
    off, seen = (np.bincount(player[mask] + 1) for mask in (is_off, scenes.is_player))
    is_crowded = (scenes.is_player.sum(axis=1) > 22).any() or (scenes.is_keeper.sum(axis=1) > 2).any()
    benched = []
    for who in (
        np.flatnonzero((off >= _BENCH_S / 3) | (is_crowded & (off > 0) & (off == seen[: len(off)]))) - 1
    ):
        at = np.nonzero(scenes.is_player & (player == who))
        first, last = runs(is_off[at][1:] == is_off[at][:-1])
        is_long = np.diff(scenes.clock[at[0]][[first, last]], axis=0)[0] >= _BENCH_S - 2
        if (is_off[at][first] & (is_long | (len(first) == 1))).any():
            track = np.flatnonzero(rows.player == who)
            outside = _is_off_pitch(points(rows, track), pitch)
            first, last = runs((outside[1:] == outside[:-1]) & (np.diff(rows.period[track]) == 0))
            stays = rows.time[track[last]] - rows.time[track[first]] >= _BENCH_S
            benched.append(
                track[within(first, last, outside[first] & (stays | (is_crowded & outside.all())))]
            )
    review.drop(benched, "on_bench")


def _is_off_pitch(places: np.ndarray, pitch: complex) -> np.ndarray:
    """In the goal is not off the pitch."""
    along, across = np.abs(places.real - pitch.real / 2), np.abs(places.imag - pitch.imag / 2)
    return (across > pitch.imag / 2) | ((along > pitch.real / 2) & (across > 10))


def drop_frozen(review: Review) -> None:
    """A keeper or a ball that stays at exactly one point while play goes on is lost, not still."""
    rows, scenes = review.rows, review.scenes
    if len(scenes) <= _FROZEN_KEEPER_S:
        return
    frozen = []
    is_seen = scenes.is_keeper & (rows.visible[scenes.row] != 0)
    keepers = scenes.row[is_seen]
    for who in np.unique(rows.player[keepers]):
        own = rows.player[keepers] == who
        at = np.nonzero(is_seen)[0][own]
        stalls = _stalls(points(rows, keepers[own]), scenes.ball[at], scenes, at, _FROZEN_KEEPER_S)
        # A keeper who never moves is one in a drawn scene.
        if stalls and len(np.unique(points(rows, keepers[own]))) > len(at) / 4:
            frozen.append(
                _same_point(rows, np.flatnonzero(rows.player == who), [keepers[own][s[0]] for s in stalls])
            )

    at = np.flatnonzero(scenes.ball_row >= 0)
    centroid = np.nansum(scenes.players[at], axis=1) / scenes.is_player[at].sum(axis=1)
    stalls = [
        stall
        for stall in _stalls(scenes.ball[at], centroid, scenes, at, _FROZEN_BALL_S)
        if np.median(np.nanmin(np.abs(scenes.players[at[stall]] - scenes.ball[at[stall], None]), axis=1))
        > _AT_FEET_M
    ]
    if sum(map(len, stalls)) > len(at) / 2:
        raise InputError("the ball stays at one point while the players move: its tracking looks frozen")
    if stalls:
        frozen.append(
            _same_point(rows, np.flatnonzero(rows.is_ball), [scenes.ball_row[at[s[0]]] for s in stalls])
        )
    review.drop(frozen, "frozen")


def _stalls(
    places: np.ndarray, play: np.ndarray, scenes: Scenes, at: np.ndarray, seconds: float
) -> list[np.ndarray]:
    """The stretches of live scenes in which `places` never changes although `play` moves."""
    if not len(at):
        return []
    is_live = ~scenes.is_dead[at]
    first, last = runs(
        (np.diff(places) == 0) & is_live[1:] & is_live[:-1] & (np.diff(scenes.period[at]) == 0)
    )
    is_long = (scenes.clock[at[last]] - scenes.clock[at[first]] >= seconds) & (last - first >= 3)
    stretches = [np.arange(a, b + 1) for a, b in zip(first[is_long], last[is_long], strict=True)]
    return [part for part in stretches if (np.abs(play[part] - play[part[0]]) > _PLAY_MOVES_M).any()]


def _same_point(rows: Rows, track: np.ndarray, examples: list[int]) -> np.ndarray:
    """The rows of one object's stays that hold any of the example rows."""
    first, last = runs(np.diff(points(rows, track)) == 0)
    holding = np.searchsorted(track[first], examples, side="right") - 1
    return track[within(first, last, np.isin(np.arange(len(first)), holding))]


def _clock(rows: Rows, index: np.ndarray) -> np.ndarray:
    return one_clock(rows.period[index], rows.time[index])
