"""Shots, goals and restarts from Gradient Sports' event file, which has a row for each possession event."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.providers.files import naming, read_json
from ghost_platform.providers.native import feeds
from ghost_platform.tracking.events import EVENT_COLUMNS
from ghost_platform.tracking.ids import normalise_id

KICK_OFFS = ("FIRSTKICKOFF", "SECONDKICKOFF", "THIRDKICKOFF", "FOURTHKICKOFF")
SET_PIECES = {"C": "corner", "F": "free_kick", "G": "goal_kick", "T": "throw_in"}
SHOT, REBOUND, GOAL = "SH", "RE", "G"


def read_gradient_events(
    path: Path, match_id: Any, teams: Sequence[str], period_starts: Mapping[int, float]
) -> pd.DataFrame:
    """The events, given the video time at which each tracked period starts."""
    starts, ended, found = dict(period_starts), set(), []
    opponent = dict(zip(teams, teams[::-1], strict=True))
    with naming(path):
        rows = read_json(path)
        feeds.check_same_match(path, {row.get("gameId") for row in rows}, match_id)
        for row in sorted(rows, key=lambda row: row["startTime"]):
            spell, action = row["gameEvents"], row.get("possessionEvents") or {}
            period = int(normalise_id(spell["period"]) or 0)
            if spell["gameEventType"] in KICK_OFFS:
                starts.setdefault(period, row["startTime"])
            elif spell["gameEventType"] == "END":
                ended.add(period)
            # A shoot-out follows the end of period 4, and a disallowed goal is a non-event.
            if period in ended or period not in starts or action.get("nonEvent"):
                continue
            team, player = normalise_id(spell.get("teamId")), normalise_id(spell.get("playerId"))
            if restart := SET_PIECES.get(spell.get("setpieceType")):
                found.append((period, row["startTime"] - starts[period], restart, team, player))
            kind, seconds = (
                action.get("possessionEventType"),
                (row.get("eventTime") or row["startTime"]) - starts[period],
            )
            if kind == SHOT:
                found.append((period, seconds, "shot", team, player))
            if action.get("shotOutcomeType") == GOAL:
                # An own goal is a rebound that scores.
                found.append(
                    (period, seconds, "goal", opponent.get(str(team)) if kind == REBOUND else team, player)
                )
    events = pd.DataFrame(found, columns=[*EVENT_COLUMNS, "player_id"])
    # Each possession event of a set piece repeats it.
    return events.drop_duplicates().round({"time_seconds": 3})
