"""The events that a ghost needs (shots, goals and restarts) in their canonical table."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.tracking import columns
from ghost_platform.tracking.clock import match_clock_periods, within_period
from ghost_platform.tracking.ids import normalise_ids
from ghost_platform.tracking.rows import read_periods

EVENT_COLUMNS = ("period_id", "time_seconds", "type", "team_id")
EVENT_TYPES = ("shot", "goal", "goal_kick", "corner", "free_kick", "throw_in")
_SPELLINGS = {name.replace("_", ""): name for name in EVENT_TYPES} | {"cornerkick": "corner"}


class EventsError(InputError):
    """The fault is in a match's events, not in its tracking."""


def read_events(
    table: pd.DataFrame, teams: Sequence[str] = (), running_on: tuple[int, ...] = ()
) -> tuple[pd.DataFrame, Counter[str]]:
    """Type and order a raw events table; also counts, by type, the events that are of no use here.

    Args:
        teams: The teams of the tracking. An event of any other team is refused.
        running_on: The periods in which the tracking was on the match clock.
    """
    columns.require_columns(table, EVENT_COLUMNS, "events table")
    written = table["type"].astype("str")
    columns.refuse_rows(written, written.isna().to_numpy(), "a type such as shot or goal")
    types = written.str.lower().str.replace(r"[\W_]", "", regex=True).map(_SPELLINGS)
    known = types.notna().to_numpy()
    table = table[known]

    team = normalise_ids(table["team_id"])
    strangers = team.notna() & ~team.isin(teams) & (len(teams) == 2)
    nobody_scored = team.isna() & (types[known] == "goal").to_numpy()
    columns.refuse_rows(table["team_id"], strangers | nobody_scored, " or ".join(teams) or "a team")
    period = read_periods(table["period_id"])
    time = columns.numbers(table["time_seconds"], np.float64, required=True)
    events = pd.DataFrame(
        {
            "period_id": period,
            "time_seconds": within_period(period, time, match_clock_periods(period, time, running_on)),
            "type": types[known].array,
            "team_id": team,
            "player_id": normalise_ids(table["player_id"]) if "player_id" in table else None,
        }
    ).astype({"type": "str", "team_id": "str", "player_id": "str"})
    events = events.sort_values(["period_id", "time_seconds"], kind="stable", ignore_index=True)
    return events, Counter(written[~known])
