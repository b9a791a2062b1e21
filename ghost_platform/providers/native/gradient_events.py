"""Shots, goals and restarts from Gradient Sports' event file, which has a row for each possession event."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.providers.files import naming, read_json
from ghost_platform.providers.native import feeds
from ghost_platform.tracking.ids import normalise_id

KICK_OFFS = ("FIRSTKICKOFF", "SECONDKICKOFF", "THIRDKICKOFF", "FOURTHKICKOFF")
SET_PIECES = {"C": "corner", "F": "free_kick", "G": "goal_kick", "T": "throw_in"}
SHOT, REBOUND, GOAL = "SH", "RE", "G"
_SHOT_TYPES = {"O": "open_play", "F": "free_kick", "C": "corner", "P": "penalty"}
_OUTCOMES = {
    GOAL: "goal",
    "S": "saved",
    **dict.fromkeys("BCL", "blocked"),
    **dict.fromkeys("FO", "off_target"),
}
_BODY_PARTS = {"L": "left_foot", "R": "right_foot", "HE": "head"}


def read_gradient_events(
    path: Path, match_id: Any, teams: Sequence[str], period_starts: Mapping[int, float]
) -> pd.DataFrame:
    """The events, given the video time at which each tracked period starts."""
    starts, ended = dict(period_starts), set()
    found: list[tuple[Any, ...]] = []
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
                found.append((period, seconds, "shot", team, player, *_shot(row)))
            if action.get("shotOutcomeType") == GOAL:
                # An own goal is a rebound that scores.
                found.append(
                    (period, seconds, "goal", opponent.get(str(team)) if kind == REBOUND else team, player)
                )
    events = feeds.events_table(found)
    # Each possession event of a set piece repeats it.
    return events.drop_duplicates().round({"time_seconds": 3})


def _shot(row: Mapping[str, Any]) -> feeds.Shot:
    spell, action = row["gameEvents"], row["possessionEvents"]
    return feeds.Shot(
        shot_type=_SHOT_TYPES.get(spell.get("setpieceType")),
        outcome=_OUTCOMES.get(action.get("shotOutcomeType")),
        body_part=_BODY_PARTS.get(action["bodyType"], "other") if action.get("bodyType") else None,
        first_touch=None if spell.get("touches") is None else spell["touches"] == 1,
    )
