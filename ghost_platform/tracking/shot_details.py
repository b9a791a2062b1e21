"""What every shot must have, whichever feed it came from: its frame, keeper, kind and whether it scored."""

from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.tracking.rows import Rows

REBOUND_S = 5.0
# A goal is stamped when the ball crosses the line or the score changes, and rarely before its shot.
_GOAL_AFTER_S, _GOAL_BEFORE_S = 8.0, 2.0
_SAME_KICK_S = 0.5

Columns = dict[str, np.ndarray]


def complete_shots(events: pd.DataFrame, strikes: np.ndarray, rows: Rows, starts: np.ndarray) -> pd.DataFrame:
    """The events in order of time, with what the provider left out of its shots filled in.

    Args:
        strikes: For each event, the frame in which its shot is struck, as a place in `starts`, or -1.
    """
    table: Columns = {name: events[name].to_numpy(object, na_value=None, copy=True) for name in events}
    time = events["time_seconds"].to_numpy(copy=True)
    struck = np.where(strikes >= 0, rows.time[starts[:-1][strikes]], time)
    order = np.lexsort((struck, events["period_id"]))
    shots = order[table["type"][order] == "shot"].tolist()
    for place, shot in enumerate(shots):
        frame = strikes[shot]
        table["frame_id"][shot] = rows.frame[starts[frame]] if frame >= 0 else None
        table["keeper_id"][shot] = table["keeper_id"][shot] or _keeper(table, shot, struck[shot], rows)
        table["shot_type"][shot] = table["shot_type"][shot] or _kind(table, time, shot)
        before = shots[place - 1]
        if place and _same_attack(table, shot)[before] and struck[shot] - struck[before] <= REBOUND_S:
            _note_rebound(table, shot, struck[shot] - struck[before], _ball(rows, starts, strikes[before]))
    unlisted = _pair_goals(table, time, struck, shots)
    added = {name: np.full(len(unlisted), None) for name in table} | {
        **{name: table[name][unlisted] for name in ("period_id", "team_id", "player_id")},
        "type": np.full(len(unlisted), "goal"),
        "time_seconds": np.maximum(time, struck)[unlisted],
    }
    table = {name: np.append(values, added[name]) for name, values in table.items()}
    order = np.lexsort((table["time_seconds"].astype(float), table["period_id"].astype(int)))
    return pd.DataFrame({name: _typed(values[order], events[name].dtype) for name, values in table.items()})


def _typed(values: np.ndarray, dtype: Any) -> Any:
    return values.astype(dtype) if isinstance(dtype, np.dtype) else pd.array(values, dtype)


def _same_attack(table: Columns, shot: int) -> np.ndarray:
    return (table["period_id"] == table["period_id"][shot]) & (table["team_id"] == table["team_id"][shot])


def _keeper(table: Columns, shot: int, time: float, rows: Rows) -> str | None:
    """The defending keeper who was seen nearest in time."""
    if table["team_id"][shot] not in rows.teams:
        return None
    seen = rows.keeper_rows(1 - rows.teams.index(table["team_id"][shot]))
    if not len(seen):
        return None
    apart = np.abs(rows.time[seen] - time) + 1e5 * np.abs(rows.period[seen] - table["period_id"][shot])
    return rows.players[rows.player[seen[apart.argmin()]]]


def _kind(table: Columns, time: np.ndarray, shot: int) -> str:
    """A shot that is itself a restart is listed as both."""
    at_once = table["type"][_same_attack(table, shot) & (np.abs(time - time[shot]) <= _SAME_KICK_S)]
    return next((kind for kind in ("free_kick", "corner") if kind in at_once), "open_play")


def _ball(rows: Rows, starts: np.ndarray, frame: int) -> tuple[float | None, float | None]:
    for row in range(starts[frame], starts[frame + 1]) if frame >= 0 else ():
        if rows.is_ball[row]:
            return rows.x[row], rows.y[row]
    return None, None


def _note_rebound(table: Columns, shot: int, seconds: float, origin: tuple[Any, Any]) -> None:
    if table["delivery"][shot] is None and table["shot_type"][shot] == "open_play":
        table["delivery"][shot], table["delivery_seconds"][shot] = "rebound", seconds
        table["delivery_x"][shot], table["delivery_y"][shot] = origin


def _pair_goals(table: Columns, time: np.ndarray, struck: np.ndarray, shots: list[int]) -> list[int]:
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
