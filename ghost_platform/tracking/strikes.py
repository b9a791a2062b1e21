"""The frame in which a shot is struck. Events are stamped by hand, and are often off by seconds.

The defending keeper plays no part in the choice.
"""

import numpy as np

from ghost_platform.tracking.clock import event_times, one_clock
from ghost_platform.tracking.events import EventColumns
from ghost_platform.tracking.rows import Rows

_SEARCH_S, _SPARSE_SEARCH_S = 6.0, 1.0
# The ball's velocity is compared over this long before and after a frame.
_FLIGHT_S = 0.25
_LONGEST_FLIGHT_S = 1.05
_CONTACT_M = 3.0
_RECEIVED_S = (0.6, 2.5)
# The least speed toward the goal, in m/s, and the greatest distance from it.
_ANY_SHOT, _PLAIN_SHOT = (4.0, 45.0), (15.0, 30.0)
_ON_TIME_S = 0.2
# Some feeds show the players only now and then. Their frame may precede the strike by this much.
_STALE_S = 0.35
_SAME_SNAPSHOT_S = 1.0
_LEAST_APART_S = 0.3


def named_frames(events: EventColumns, rows: Rows, starts: np.ndarray) -> np.ndarray:
    """For each event, the place in `starts` of the frame that it names, or else of the one at its time."""
    first, strikes = starts[:-1], np.full(len(events["type"]), -1)
    number, is_peopled = rows.frame[first], np.diff(starts) > 1
    clock, stamps = one_clock(rows.period[first], rows.time[first]), event_times(events)
    for shot in np.flatnonzero(events["type"] == "shot"):
        apart = np.where(is_peopled, np.abs(clock - stamps[shot]), np.inf)
        if (named := events["frame_id"][shot]) is not None:
            apart[(number == named) & (apart <= _SAME_SNAPSHOT_S)] = -1
        strikes[shot] = apart.argmin() if apart.min() <= _SAME_SNAPSHOT_S else -1
    return strikes


def find_strikes(
    events: EventColumns, rows: Rows, starts: np.ndarray, far: np.ndarray, length: float, width: float
) -> np.ndarray:
    """For each event, the place in `starts` of the frame with players in which its shot is struck, or -1."""
    clock, stamps = one_clock(rows.period[starts[:-1]], rows.time[starts[:-1]]), event_times(events)
    period, teams, players = (events[name].tolist() for name in ("period_id", "team_id", "player_id"))
    shots = np.flatnonzero(events["type"] == "shot")
    options = {}
    for shot in shots[np.argsort(stamps[shots], kind="stable")].tolist():
        first, last = np.searchsorted(clock, stamps[shot] + np.array([-1, 1]) * (_SEARCH_S + _FLIGHT_S))
        late, is_peopled = clock[first:last] - stamps[shot], np.diff(starts[first : last + 1]) > 1
        # Where few frames show the players, the clock has to be nearly right.
        could_be = is_peopled.sum() > len(late) / 2 or (np.abs(late[is_peopled]) <= _SPARSE_SEARCH_S).any()
        if teams[shot] in rows.teams and could_be:
            team = rows.teams.index(teams[shot])
            shooter = rows.players.index(players[shot]) if players[shot] in rows.players else -1
            goal = complex(0 if far[period[shot], team] else length, width / 2)
            frames, merits = _candidates(rows, starts[first : last + 1], late, team, shooter, goal)
            if len(frames):
                options[shot] = first + frames, merits

    strikes = np.full(len(stamps), -1)
    for shot, frame in zip(options, _in_order(list(options.values()), clock), strict=True):
        if frame >= 0:
            near = np.arange(*np.searchsorted(clock, clock[frame] + np.array([-_STALE_S, _STALE_S / 3])))
            near = near[starts[near + 1] - starts[near] > 1]
            strikes[shot] = near[np.abs(clock[near] - clock[frame]).argmin()] if len(near) else -1
    return strikes


def _candidates(
    rows: Rows, starts: np.ndarray, late: np.ndarray, team: int, shooter: int, goal: complex
) -> tuple[np.ndarray, np.ndarray]:
    """The frames of a window that could be the strike, and how like one each is. Points are complex."""
    part, sizes = slice(starts[0], starts[-1]), np.diff(starts)
    points, is_ball = rows.x[part] + np.complex64(1j) * rows.y[part], rows.is_ball[part]
    ball = np.full(len(late), np.nan, complex)
    ball[np.repeat(np.arange(len(late)), sizes)[is_ball]] = points[is_ball]
    reach = np.abs(points - np.repeat(ball, sizes))
    contact, own_contact = (
        np.minimum.reduceat(np.where(who, reach, np.inf), starts[:-1] - starts[0])
        for who in (rows.team[part] == team, rows.player[part] == shooter)
    )
    least_ms, longest_m = _ANY_SHOT
    if shooter >= 0 and (own_contact <= _CONTACT_M).any():
        contact = own_contact
    elif shooter >= 0 and np.isfinite(own_contact).mean() > 0.5:
        # He is never at the ball, so the man or the time is wrong. Only a plain shot by another will do.
        least_ms, longest_m = _PLAIN_SHOT

    seen = np.flatnonzero(np.isfinite(ball))
    if not len(seen):
        return seen, np.zeros(0)
    late, ball, contact, is_peopled = late[seen], ball[seen], contact[seen], sizes[seen] > 1
    incoming, outgoing = (_velocity(late, ball, way) for way in (-1, 1))
    to_goal = goal - ball
    arriving, goalward = (np.stack([incoming, outgoing]) * np.exp(-1j * np.angle(to_goal))).real
    kick = np.minimum(np.abs(outgoing - incoming), np.abs(outgoing))
    # With no players to say who touched the ball, a cross looks like a shot, so the clock counts for more.
    per_second = 0.5 if is_peopled.mean() > 0.5 else 4.0
    merit = (
        np.minimum(kick, 20) / 5
        + np.clip(goalward, 0, 20) / 5
        - np.where(is_peopled & (per_second < 1), contact, 0)
        - per_second * np.abs(late)
        # The assist is played from farther out than the shot, and seldom straight at the goal.
        - np.abs(to_goal) / 10
        - 4 * _is_received(late, contact)
        - 3 * np.minimum(np.abs(np.angle(outgoing * np.conj(to_goal))), 0.7)
    )
    is_shot_like = (goalward >= np.maximum(least_ms, arriving + 1)) & (np.abs(to_goal) <= longest_m)
    is_touched = (contact <= _CONTACT_M) | (per_second > 1)
    possible = is_touched & (is_shot_like | (np.abs(late) <= _ON_TIME_S))
    return seen[possible], merit[possible]


def _is_received(time: np.ndarray, contact: np.ndarray) -> np.ndarray:
    """Whether an attacker has the ball again soon after each frame, as after a pass or a touch."""
    touches = np.append(0, np.cumsum(contact <= _CONTACT_M / 2))
    soon, late = (np.searchsorted(time, time + seconds) for seconds in _RECEIVED_S)
    return touches[late] > touches[soon]


def _velocity(time: np.ndarray, ball: np.ndarray, way: int) -> np.ndarray:
    """The ball's velocity just before (`way` is -1) or after each sighting; 0 where it is unknown."""
    here = np.arange(len(time))
    other = np.searchsorted(time, time + way * (_FLIGHT_S - 1e-6), "left" if way > 0 else "right") - (way < 0)
    other = other.clip(0, len(time) - 1)
    seconds = time[other] - time
    known = (other != here) & (np.abs(seconds) <= _LONGEST_FLIGHT_S) & (seconds != 0)
    return np.where(known, (ball[other] - ball) / np.where(known, seconds, 1), 0)


def _in_order(options: list[tuple[np.ndarray, np.ndarray]], clock: np.ndarray) -> list[int]:
    """The best frames, such that a shot and its rebound get one each; -1 for a shot that is left none."""
    totals: list[np.ndarray] = []
    for place, (frames, merits) in enumerate(options):
        before = np.zeros(len(frames))
        if place:
            best = np.maximum.accumulate(totals[-1])
            earlier = np.searchsorted(clock[options[place - 1][0]], clock[frames] - _LEAST_APART_S, "right")
            # To leave the shot before without a frame is the last resort.
            before = np.append(best[-1] - 100, best)[earlier]
        totals.append(before + merits)
    chosen, latest = [], np.inf
    for (frames, _), total in zip(options[::-1], totals[::-1], strict=True):
        allowed = np.searchsorted(clock[frames], latest - _LEAST_APART_S, "right")
        chosen.append(int(frames[total[:allowed].argmax()]) if allowed else -1)
        latest = clock[chosen[-1]] if allowed else latest
    return chosen[::-1]
