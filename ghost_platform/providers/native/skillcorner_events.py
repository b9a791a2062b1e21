"""Shots, goals, restarts and stoppages from the player possessions in SkillCorner's dynamic events."""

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
from ghost_platform.tracking.clock import CLOCK_AT_START_S, one_clock, within_period
from ghost_platform.tracking.ids import normalise_ids

FRAME_SECONDS = 0.1
RESTARTS = ("corner", "free_kick", "goal_kick", "throw_in")
COLUMNS = (
    *("match_id", "event_type", "period", "frame_start", "frame_end", "team_id", "player_id", "end_type"),
    *("game_interruption_before", "game_interruption_after", "team_score", "opponent_team_score"),
)
_OPTIONAL = ("time_end", "is_header", "one_touch")
# The ball is still in flight after the last touch, and is played before the first touch that follows.
_IN_FLIGHT_S = 1.0
# The running score can count a goal from the start of the attack that leads to it.
_EARLY_SCORE_S = 300.0


def read_dynamic_events(
    path: Path, match_id: Any, teams: Sequence[str], frames: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    """The events, and which of the tracking's `frames` are in a stoppage. `teams` are home and away."""
    table = read_csv_table(path, COLUMNS, optional=_OPTIONAL, text=["time_end"])
    feeds.check_same_match(path, table.match_id.unique(), match_id)
    with naming(path):
        spells = _possessions(table[table.event_type == "player_possession"], teams, frames)

    # The feed has no row for a restart itself, so it is stamped at the first touch after it.
    restarts = spells.assign(type=spells.before, side=spells.before_side, seconds=spells.start, player=None)
    found = [restarts[restarts.type.isin(RESTARTS)], spells[spells.shot].assign(type="shot")]
    for side in (0, 1):
        scored = spells.loc[_scoring_spells(spells, side)]
        scorer = scored.player.where(scored.shot & (scored.side == side))
        found.append(scored.assign(type="goal", side=side, player=scorer))
    events = pd.concat(found, ignore_index=True)
    table = pd.DataFrame(
        {
            "period_id": events.period,
            "time_seconds": events.seconds,
            "type": events.type,
            "team_id": np.take(teams, events.side),
            "player_id": events.player,
            "body_part": events.is_header.map({1: "head", 0: "foot"}),
            "first_touch": events.one_touch.where(events.one_touch >= 0),
            "play_pattern": events.before.where(events.before.isin(RESTARTS)),
        }
    )
    return table, _in_stoppage(spells, frames)


def _scoring_spells(spells: pd.DataFrame, side: int) -> list[int]:
    """The last possession before each of a side's goals, by the marks on it or on the kick-off after it."""
    kicked_off = ((spells.before == "goal") & (spells.before_side == side)).shift(-1, fill_value=False)
    marked = np.flatnonzero(((spells.after == "goal") & (spells.after_side == side)) | kicked_off).tolist()
    # A goal can lack both marks, as a penalty at the end of a half does. The running score has it.
    score = spells.own_score.where(spells.side == side, spells.other_score).cummax()
    clock, unmatched, unmarked = one_clock(spells.period, spells.seconds), list(marked), []
    for spell in spells.index.repeat(score.diff().shift(-1).fillna(0).astype(int)):
        if same := [m for m in unmatched if abs(clock[m] - clock[spell]) <= _EARLY_SCORE_S or m == spell + 1]:
            unmatched.remove(same[0])
        else:
            unmarked.append(spell)
    return marked + unmarked


def _in_stoppage(spells: pd.DataFrame, frames: pd.DataFrame) -> np.ndarray:
    following = spells.groupby("period")[["start", "before"]].shift(-1)
    # Where the marks on its two sides differ, rows are missing, and so may be live play.
    is_whole = (spells.after == following.before) | following.start.isna() | (spells.after == "penalty")
    stopped = (spells.after.notna() & is_whole).to_numpy()
    begins = one_clock(spells.period, spells.seconds + _IN_FLIGHT_S)[stopped]
    ends = one_clock(spells.period, following.start.fillna(10**4) - _IN_FLIGHT_S)[stopped]
    clock = one_clock(frames.period_id, frames.time_seconds)
    return clock < np.append(-np.inf, ends)[np.searchsorted(begins, clock)]


def _possessions(table: pd.DataFrame, teams: Sequence[str], frames: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        raise InputError(
            "there are no player possessions, so the score is unknown; remove or replace the file"
        )
    period = columns.integers(table.period)
    side = pd.Index(teams).get_indexer(normalise_ids(table.team_id))
    columns.refuse_rows(table.team_id, side < 0, " or ".join(teams))
    start, end = _times(table, period, frames)
    unknown = pd.Series(np.nan, table.index)
    spells = {
        "period": period,
        "start": start,
        "seconds": end,
        "side": side,
        "player": normalise_ids(table.player_id).astype(object),
        "shot": (table.end_type == "shot").to_numpy(),
        "own_score": columns.integers(table.team_score),
        "other_score": columns.integers(table.opponent_team_score),
        **{name: columns.flags(table.get(name, unknown)) for name in ("is_header", "one_touch")},
    }
    for when in ("before", "after"):
        mark = table[f"game_interruption_{when}"].astype("str").str.extract(r"^(.+)_(for|against)$")
        spells |= {when: mark[0].array, f"{when}_side": side ^ (mark[1] == "against").to_numpy()}
    return pd.DataFrame(spells).sort_values(["period", "start"], kind="stable", ignore_index=True)


def _times(table: pd.DataFrame, period: np.ndarray, frames: pd.DataFrame) -> np.ndarray:
    """When each possession starts and ends. Some tracking is numbered at another rate than the events."""
    numbers = np.stack([columns.integers(table[name]) for name in ("frame_start", "frame_end")])
    if "time_end" in table and table.time_end.notna().all():
        clock = columns.seconds(table.time_end)
        running_on = tuple(
            p for p, start in CLOCK_AT_START_S.items() if (clock[period == p] >= start - 1).all()
        )
        own = {"frame_id": numbers[1], "time_seconds": within_period(period, clock, running_on)}
        frames = pd.DataFrame(own | {"period_id": period})
    times = np.zeros(numbers.shape)
    for number in np.unique(period):
        here, known = period == number, frames[frames.period_id == number]
        frame, seconds, step = numbers[0, here].min(), 0.0, FRAME_SECONDS
        if len(known):
            frame, seconds = known.frame_id.min(), known.time_seconds.min()
        if known.frame_id.nunique() > 1:
            step = np.ptp(known.time_seconds) / np.ptp(known.frame_id)
        times[:, here] = np.round(seconds + step * (numbers[:, here] - frame), 3)
    return times
