"""What every shot must have, whichever feed it came from: its frame, keeper, kind and whether it scored."""

import numpy as np
import pandas as pd

from ghost_platform.tracking.clock import one_clock
from ghost_platform.tracking.events import EventColumns, events_table
from ghost_platform.tracking.geometry import in_penalty_area, turn
from ghost_platform.tracking.rows import Rows

REBOUND_S = 5.0
# A goal is stamped when the ball crosses the line or the score changes, and rarely before its shot.
_GOAL_AFTER_S, _GOAL_BEFORE_S = 8.0, 2.0
_SAME_KICK_S = 0.5
# A dead ball lies within this of where it is struck, from and until so long before.
_AT_REST_M, _AT_REST_S = 2.0, (1.5, 0.4)
_SPOT_M, _ENCROACHING_M = 11.0, 2.5


def complete_shots(
    table: EventColumns, strikes: np.ndarray, rows: Rows, starts: np.ndarray, length: float, width: float
) -> pd.DataFrame:
    """The events in order of time, with what the provider left out of its shots filled in.

    Args:
        strikes: For each event, the frame in which its shot is struck, as a place in `starts`, or -1.
    """
    time = table["time_seconds"].copy()
    struck = np.where(strikes >= 0, rows.time[starts[:-1][strikes]], time)
    order = np.lexsort((struck, table["period_id"]))
    shots = order[table["type"][order] == "shot"].tolist()
    keepers = np.flatnonzero(rows.keeper == 1)
    seen_at, struck_at = (
        one_clock(rows.period[keepers], rows.time[keepers]),
        one_clock(table["period_id"], struck),
    )
    for place, shot in enumerate(shots):
        frame = strikes[shot]
        table["frame_id"][shot] = rows.frame[starts[frame]] if frame >= 0 else None
        if not table["keeper_id"][shot]:
            table["keeper_id"][shot] = _keeper(
                rows, keepers, seen_at, table["team_id"][shot], struck_at[shot]
            )
        if not table["shot_type"][shot]:
            at_once = table["type"][_same_attack(table, shot) & (np.abs(time - time[shot]) <= _SAME_KICK_S)]
            table["shot_type"][shot] = _kind(at_once, rows, starts, frame, complex(length, width))
        before = shots[place - 1]
        if place and _same_attack(table, shot)[before] and struck[shot] - struck[before] <= REBOUND_S:
            _note_rebound(table, shot, struck[shot] - struck[before], _ball(rows, starts, strikes[before]))
    unlisted = _pair_goals(table, time, struck, shots)
    added = {name: np.full(len(unlisted), None) for name in table} | {
        **{name: table[name][unlisted] for name in ("period_id", "team_id", "player_id")},
        "type": np.full(len(unlisted), "goal"),
        "time_seconds": np.maximum(time, struck)[unlisted],
    }
    return events_table({name: np.append(values, added[name]) for name, values in table.items()})


def _same_attack(table: EventColumns, shot: int) -> np.ndarray:
    return (table["period_id"] == table["period_id"][shot]) & (table["team_id"] == table["team_id"][shot])


def _keeper(rows: Rows, seen: np.ndarray, clock: np.ndarray, shooting: str | None, at: float) -> str | None:
    """The defending keeper who was seen nearest in time. `seen` are all keepers' rows, at `clock`."""
    if shooting not in rows.teams:
        return None
    after = np.searchsorted(clock, at)
    # A keeper is nearly always close by, which saves a pass over the whole match.
    for part in (slice(max(after - 50, 0), after + 50), slice(None)):
        apart = np.where(
            rows.team[seen[part]] == rows.teams.index(shooting), np.inf, np.abs(clock[part] - at)
        )
        if np.isfinite(apart).any():
            return rows.players[rows.player[seen[part][apart.argmin()]]]
    return None


def _kind(restarts: np.ndarray, rows: Rows, starts: np.ndarray, frame: int, pitch: complex) -> str:
    """Whether a shot is itself a restart. Some feeds stamp a corner at the header that meets it."""
    if frame >= 0:
        ball = _ball(rows, starts, frame)
        period, time = rows.period[starts[frame]], rows.time[starts[frame]]
        first, last = np.searchsorted(rows.period, np.array([period, period + 1], rows.period.dtype))
        window = slice(*first + np.searchsorted(rows.time[first:last], time - np.array(_AT_REST_S)))
        before = (rows.x[window] + 1j * rows.y[window])[rows.is_ball[window]]
        if (np.abs(before - ball) > _AT_REST_M).any():
            return "open_play"
        if _is_penalty(rows, slice(starts[frame], starts[frame + 1]), ball, pitch):
            return "penalty"
    if "corner" in restarts and frame >= 0 and abs(ball.imag - pitch.imag / 2) > pitch.imag / 2 - _AT_REST_M:
        return "corner"
    return "free_kick" if "free_kick" in restarts else "open_play"


def _is_penalty(rows: Rows, frame: slice, ball: complex, pitch: complex) -> bool:
    """The ball is on the spot, and the others wait around the edge of the area."""
    is_far = ball.real > pitch.real / 2
    outfield = ~rows.is_ball[frame] & (rows.keeper[frame] != 1)
    x, y = turn(rows.x[frame][outfield], rows.y[frame][outfield], is_far, pitch.real, pitch.imag)
    spot = complex(pitch.real - _SPOT_M if is_far else _SPOT_M, pitch.imag / 2)
    inside, waiting = in_penalty_area(x + _ENCROACHING_M, y).sum(), (x < 2 * _SPOT_M + 5).sum()
    return bool(abs(ball - spot) <= _AT_REST_M and inside <= 1 and waiting >= 5)


def _ball(rows: Rows, starts: np.ndarray, frame: int) -> complex:
    for row in range(starts[frame], starts[frame + 1]) if frame >= 0 else ():
        if rows.is_ball[row]:
            return complex(rows.x[row], rows.y[row])
    return complex(np.nan, np.nan)


def _note_rebound(table: EventColumns, shot: int, seconds: float, origin: complex) -> None:
    if table["delivery"][shot] is None and table["shot_type"][shot] == "open_play":
        table["delivery"][shot], table["delivery_seconds"][shot] = "rebound", seconds
        table["delivery_x"][shot], table["delivery_y"][shot] = origin.real, origin.imag


def _pair_goals(table: EventColumns, time: np.ndarray, struck: np.ndarray, shots: list[int]) -> list[int]:
    """Mark the shot of each goal; returns the shots that are marked as scored and have no goal.

    A goal is never stamped before its shot's frame, or the score would give the outcome away.
    """
    unpaired = list(shots)
    for goal in np.flatnonzero(table["type"] == "goal").tolist():
        is_own, scorer = _same_attack(table, goal), table["player_id"][goal]
        near = [s for s in unpaired if is_own[s] and -_GOAL_BEFORE_S <= time[goal] - time[s] <= _GOAL_AFTER_S]
        # An own goal names a player who did not shoot.
        open_ended = [
            shot
            for shot in near
            if table["outcome"][shot] is None and (not scorer or table["player_id"][shot] in (None, scorer))
        ]
        stated = [s for s in unpaired if is_own[s] and table["outcome"][s] == "goal"]
        # A goal that is stamped at the restart follows its shot by a minute or more.
        stated = [s for s in stated if -_GOAL_BEFORE_S <= time[goal] - time[s] <= 15 * _GOAL_AFTER_S]
        if candidates := stated or open_ended:
            shot = min(reversed(candidates), key=lambda shot: abs(time[goal] - time[shot]))
            unpaired.remove(shot)
            table["outcome"][shot], table["time_seconds"][goal] = "goal", max(time[goal], struck[shot])
    return [shot for shot in unpaired if table["outcome"][shot] == "goal" and table["team_id"][shot]]
