"""Shots, goals and restarts from the player possessions in SkillCorner's dynamic events."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.csv_tables import read_csv_table
from ghost_platform.providers.files import naming
from ghost_platform.providers.native import feeds
from ghost_platform.tracking import columns
from ghost_platform.tracking.ids import normalise_ids

FRAME_SECONDS = 0.1
RESTART = r"^(corner|free_kick|goal_kick|throw_in)_(for|against)$"
COLUMNS = (
    *("match_id", "event_type", "period", "frame_start", "frame_end", "team_id", "player_id", "end_type"),
    *("game_interruption_before", "game_interruption_after", "team_score", "opponent_team_score"),
)


def read_dynamic_events(
    path: Path, match_id: Any, teams: Sequence[str], frames: pd.DataFrame
) -> pd.DataFrame:
    """The events, on the clock of the tracking's `frames`. `teams` are the home and the away side."""
    table = read_csv_table(path, COLUMNS)
    feeds.check_same_match(path, table.match_id.unique(), match_id)
    with naming(path):
        spells = _possessions(table[table.event_type == "player_possession"], teams, frames)

    # The feed has no row for a restart itself, so it is stamped at the first touch after it.
    kind, whose = spells.before.str.extract(RESTART).reindex(spells.index).T.to_numpy(object)
    restarts = spells.assign(
        type=kind, side=spells.side ^ (whose == "against"), seconds=spells.start, player=None
    )
    found = [restarts.dropna(subset="type"), spells[spells.shot].assign(type="shot")]
    for side in (0, 1):
        # The running score is the only sign of an own goal or a penalty. The last goal may have no later row.
        score = spells.own_score.where(spells.side == side, spells.other_score).cummax()
        flagged = spells.after == np.where(spells.side == side, "goal_for", "goal_against")
        scored = spells.loc[spells.index.repeat((score.shift(-1) - score).fillna(flagged * 1).astype(int))]
        scorer = scored.player.where(scored.shot & (scored.side == side))
        found.append(scored.assign(type="goal", side=side, player=scorer))
    events = pd.concat(found, ignore_index=True)
    return pd.DataFrame(
        {
            "period_id": events.period,
            "time_seconds": events.seconds,
            "type": events.type,
            "team_id": np.take(teams, events.side),
            "player_id": events.player,
        }
    )


def _possessions(table: pd.DataFrame, teams: Sequence[str], frames: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        raise InputError(
            "there are no player possessions, so the score is unknown; remove or replace the file"
        )
    period, first, last = (columns.integers(table[name]) for name in ("period", "frame_start", "frame_end"))
    side = pd.Index(teams).get_indexer(normalise_ids(table.team_id))
    columns.refuse_rows(table.team_id, side < 0, " or ".join(teams))
    start, end = np.zeros((2, len(table)))
    for number in np.unique(period):
        here, clock = period == number, frames[frames.period_id == number]
        frame, seconds, step = first[here].min(), 0.0, FRAME_SECONDS
        if clock.frame_id.nunique() > 1:
            frame, seconds = clock.frame_id.min(), clock.time_seconds.min()
            step = np.ptp(clock.time_seconds) / np.ptp(clock.frame_id)
        start[here], end[here] = np.round(seconds + step * (np.stack([first, last])[:, here] - frame), 3)
    spells = pd.DataFrame(
        {
            "period": period,
            "start": start,
            "seconds": end,
            "side": side,
            "player": normalise_ids(table.player_id).astype(object),
            "shot": (table.end_type == "shot").to_numpy(),
            "before": table.game_interruption_before.astype("str").array,
            "after": table.game_interruption_after.astype("str").array,
            "own_score": columns.integers(table.team_score),
            "other_score": columns.integers(table.opponent_team_score),
        }
    )
    return spells.sort_values(["period", "start"], kind="stable", ignore_index=True)
