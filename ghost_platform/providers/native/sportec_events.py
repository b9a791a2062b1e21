"""Shots, goals and restarts from the DFL's event file, whose times are times of day."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.providers.files import naming, read_xml
from ghost_platform.providers.native import feeds
from ghost_platform.tracking.ids import normalise_id

SECTIONS = {"firstHalf": 1, "secondHalf": 2, "firstHalfExtra": 3, "secondHalfExtra": 4}
EVENT_TYPES = {
    "ThrowIn": "throw_in",
    "GoalKick": "goal_kick",
    "CornerKick": "corner",
    "FreeKick": "free_kick",
    "ShotAtGoal": "shot",
    "SuccessfulShot": "goal",
    "OwnGoal": "goal",
}
_SET_PIECES = {"Penalty": "penalty", "FreeKick": "free_kick", "CornerKick": "corner"}
_OUTCOMES = {
    "SuccessfulShot": "goal",
    "SavedShot": "saved",
    "BlockedShot": "blocked",
    "ShotWoodWork": "post",
    "ShotWide": "off_target",
}
_BODY_PARTS = {"leftLeg": "left_foot", "rightLeg": "right_foot", "head": "head"}
_PATTERNS = {"cornerKick": "corner", "freeKick": "free_kick", "throwIn": "throw_in", "goalKick": "goal_kick"}
_DELIVERIES = {
    **dict.fromkeys(["otherPass", "oneTwo", "header", "throwIn"], "pass"),
    **dict.fromkeys(["longPass", "freeKick", "cornerKick"], "high_pass"),
    "cross": "cross",
    "rebound": "rebound",
    "opposition": "loose_ball",
}
# Events are stamped by hand, so they can fall a little outside the period that they belong to.
SLACK = timedelta(seconds=10)


def read_sportec_events(
    path: Path, match_id: str, teams: Sequence[str], period_starts: Mapping[int, datetime]
) -> tuple[pd.DataFrame, dict[tuple[int, str], bool]]:
    """The events, given the start of each tracked period; and the ends that the kick-offs declare."""
    root = read_xml(path)
    feeds.check_same_match(path, {event.get("MatchId") for event in root.iter("Event")}, match_id)
    starts, whistles, found = dict(period_starts), {}, []
    declared_ends: dict[tuple[int, str], bool] = {}
    opponent = dict(zip(teams, teams[::-1], strict=True))
    with naming(path):
        for marker in root.iter("KickOff", "Kickoff", "FinalWhistle"):
            if (period := SECTIONS.get(marker.get("GameSection"))) is None:
                continue
            at = feeds.moment(marker.getparent().attrib["EventTime"])
            if marker.tag == "FinalWhistle":
                whistles[period] = at
            else:
                starts.setdefault(period, at)
                sides = {marker.get("TeamLeft"): False, marker.get("TeamRight"): True}
                declared_ends |= {(period, team): far for team, far in sides.items() if team}

        for event in root.iter("Event"):
            actions = list(event.iter(*EVENT_TYPES))
            if not actions or event.find("Delete") is not None:
                continue
            at = feeds.moment(event.get("CalculatedTimestamp") or event.attrib["EventTime"])
            period = max((number for number, start in starts.items() if start - SLACK <= at), default=None)
            # What follows a period's final whistle is a shoot-out.
            if period is None or at > whistles.get(period, at) + SLACK:
                continue
            team, player = (normalise_id(event.xpath(f"string(.//@{name})")) for name in ("Team", "Player"))
            for action in actions:
                credited = opponent.get(str(team)) if action.tag == "OwnGoal" else team
                row = (
                    period,
                    (at - starts[period]).total_seconds(),
                    EVENT_TYPES[action.tag],
                    credited,
                    player,
                )
                found.append(row + (_shot(action) if action.tag == "ShotAtGoal" else ()))
    return feeds.events_table(found), declared_ends


def _shot(shot: Any) -> feeds.Shot:
    """`ChanceEvaluation`, `xG` and the like are left alone, since they reflect where the keeper stood."""
    control, setup = shot.get("TakerBallControl"), shot.get("TakerSetup", "")
    pattern = (
        "counter" if shot.get("CounterAttack") == "true" else _PATTERNS.get(shot.get("BuildUp"), "regular")
    )
    return feeds.Shot(
        shot_type=_SET_PIECES.get(shot.getparent().tag, "open_play"),
        outcome=next((_OUTCOMES[child.tag] for child in shot if child.tag in _OUTCOMES), None),
        body_part=_BODY_PARTS.get(shot.get("TypeOfShot"), "other") if shot.get("TypeOfShot") else None,
        first_touch=control and control in ("direct", "volley"),
        play_pattern=pattern if shot.get("BuildUp") else None,
        delivery=next((kind for word, kind in _DELIVERIES.items() if setup.startswith(word)), None),
    )
