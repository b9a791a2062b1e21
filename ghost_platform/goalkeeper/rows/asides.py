"""The moments that say nothing of a keeper's positioning, though a ghost may learn from them."""

import numpy as np

from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.tracking.clock import event_times, frame_step
from ghost_platform.tracking.geometry import GOAL_Y_M

ASIDES = ("around_touch", "ball_out", "just_seen")

# Feeds miss most of a keeper's touches, so a ball that comes this near counts as played or contested.
TOUCH_M, TOUCH_HEIGHT_M = 3.0, 3.0
# A keeper whom the camera finds this near the ball has most likely just played it.
UNSEEN_TOUCH_M = 8.0
# He needs a moment to turn, and the time to jog between his goal and the ball.
TURN_S, JOG_M_S = 2.0, 4.0
RESTARTS = ("goal_kick", "free_kick")
# A broadcast tracker takes about this long to settle on a player whom it had lost for as long.
SETTLING_S = 1.0


def aside_codes(
    timeline: Timeline,
    frame: np.ndarray,
    team: np.ndarray,
    player: np.ndarray,
    keeper: np.ndarray,
    ball: np.ndarray,
) -> np.ndarray:
    """For each keeper's row, its index in `ASIDES`, or -1. The moment of a shot always counts.

    `keeper` and `ball` are goal-relative, and `keeper` is NaN where he is not seen.
    """
    match, clock = timeline.match, timeline.clock[frame]
    players = match.frames["player_id"].array
    carrier = timeline.frame_codes("ball_carrier_id")[frame]
    is_low = ~(match.frames["z"].to_numpy()[timeline.ball_row[frame]] > TOUCH_HEIGHT_M)
    to_ball = np.where(is_low, np.hypot(*(ball - keeper)[:, :2].T), np.inf)
    is_carrier = (carrier == player) & (player >= 0)
    team_of = np.zeros(len(players.categories) + 1, int)
    team_of[players.codes] = timeline.team
    is_opponents = (carrier >= 0) & (team_of[carrier] != team)
    trip_s = TURN_S + np.nan_to_num(np.hypot(ball[:, 0], ball[:, 1] - GOAL_Y_M)) / JOG_M_S
    is_continuous = frame_step(clock) <= SETTLING_S / 2

    codes = np.full(len(frame), -1)
    for code, name in enumerate(timeline.teams):
        own = np.flatnonzero(team == code)
        times, shots = clock[own], np.zeros(len(own), bool)
        just_seen = _just_seen(times, ~np.isnan(keeper[own, 0])) & is_continuous
        touches = is_carrier[own] | (to_ball[own] <= np.where(just_seen, UNSEEN_TOUCH_M, TOUCH_M))
        if (events := match.events) is not None:
            is_his = events["player_id"].isin(players.categories[np.unique(player[own][player[own] >= 0])])
            touches |= _shows(times, event_times(events)[events["type"].isin(RESTARTS) & is_his])
            shots = _shows(
                times, event_times(events)[(events["type"] == "shot") & (events["team_id"] != name)]
            )
        applies = [
            _around_touch(times, np.where(touches, trip_s[own], -np.inf), is_opponents[own] | shots),
            _after(times, np.where(ball[own, 0] < 0, TURN_S, -np.inf)),
            just_seen,
        ]
        codes[own] = np.select([shots, *applies], [-1, *range(len(ASIDES))], -1)
    return codes


def _around_touch(times: np.ndarray, trip_s: np.ndarray, is_attack: np.ndarray) -> np.ndarray:
    """His way to the ball and back. Until an opponent lets the ball go he is positioning, save or no save."""
    next_touch, next_attack = (
        _least_from_here(np.where(marked, times, np.inf)) for marked in (trip_s > 0, is_attack)
    )
    is_going = (times >= _least_from_here(times - trip_s)) & (next_touch < next_attack)
    return is_going | _after(times, trip_s)


def _just_seen(times: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
    last_seen = np.maximum.accumulate(np.where(is_seen, times, -np.inf))
    is_found = np.zeros(len(times), bool)
    # A cut to a replay leaves no rows at all. In a feed that never loses him, such a gap is only a stoppage.
    is_found[1:] = is_seen[1:] & (times[1:] - last_seen[:-1] > SETTLING_S) & ~is_seen.all()
    return _after(times, np.where(is_found, SETTLING_S, -np.inf))


def _after(times: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The rows that lie within some row's `seconds` after it."""
    return times < np.maximum.accumulate(times + seconds) - 1e-6


def _least_from_here(values: np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(values[::-1])[::-1]


def _shows(times: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The rows that were the latest, and still fresh, when one of the moments came."""
    moments = np.append(np.sort(moments), np.inf)
    wait = moments[np.searchsorted(moments, times - 1e-6)] - times
    step = np.append(times, np.inf)[np.searchsorted(times, times, side="right")] - times
    return wait < np.minimum(step - 1e-6, TURN_S)
