"""Shots, goals and restarts. Nothing that answers the keeper's position is read, such as a lob or the xG."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.providers.statsbomb.actions import Action, name_in, opponent
from ghost_platform.providers.statsbomb.ball_path import RESTARTS
from ghost_platform.providers.statsbomb.grid import in_metres
from ghost_platform.tracking.events import EVENT_COLUMNS, OPTIONAL_EVENT_COLUMNS
from ghost_platform.tracking.match import MatchInfo
from ghost_platform.tracking.shot_details import REBOUND_S

_OUTCOMES = {
    **dict.fromkeys(["Off T", "Wayward", "Saved Off Target", "Saved Off T"], "off_target"),
    "Saved to Post": "saved",
    "Saved To Post": "saved",
}
_LAST_TOUCHES = ("Pass", "Shot", "Clearance", "Block", "Interception", "Miscontrol", "Dispossessed")


def events_table(
    actions: Sequence[Action], frame_ids: Mapping[int, int], teams: Sequence[str], info: MatchInfo
) -> pd.DataFrame:
    """The raw events. `frame_ids` has the frame of each shot, by the `id()` of its action."""
    # An own goal is listed twice, once for each team.
    own_goal = "Own Goal Against" if any(a.kind == "Own Goal Against" for a in actions) else "Own Goal For"
    rows = []
    for place, action in enumerate(actions):
        if action.kind not in ("Pass", "Shot", own_goal):
            continue
        row = dict(zip(EVENT_COLUMNS, (action.period, action.time, None, action.team), strict=True))
        row["player_id"] = action.player
        if restart := RESTARTS.get(name_in(action.details, "type") or ""):
            rows.append(row | {"type": restart})
        if action.kind == "Shot":
            details = {"type": "shot", "frame_id": frame_ids[id(action)], **_shot(action, teams)}
            rows.append(row | details | _delivery(action, _earlier(actions, place), teams, info))
            if name_in(action.details, "outcome") == "Goal":
                rows.append(row | {"type": "goal"})
        elif action.kind == own_goal:
            credited = action.team if own_goal == "Own Goal For" else opponent(action.team, teams)
            rows.append(row | {"type": "goal", "team_id": credited})
    return pd.DataFrame(rows, columns=[*EVENT_COLUMNS, *OPTIONAL_EVENT_COLUMNS])


def _shot(shot: Action, teams: Sequence[str]) -> dict[str, Any]:
    outcome, kind = name_in(shot.details, "outcome"), name_in(shot.details, "type")
    pattern = name_in(shot.raw, "play_pattern")
    return {
        "keeper_id": shot.keepers.get(opponent(shot.team, teams)),
        "shot_type": "free_kick" if kind == "Kick Off" else kind,
        "outcome": _OUTCOMES.get(outcome or "", outcome),
        "body_part": name_in(shot.details, "body_part"),
        "first_touch": bool(shot.details.get("first_time")),
        "play_pattern": pattern and pattern.removeprefix("From ").removesuffix(" Play"),
    }


def _earlier(actions: Sequence[Action], place: int) -> Iterator[Action]:
    """Who played the ball in this period before an action, latest first."""
    shot = actions[place]
    for action in (actions[index] for index in range(place - 1, -1, -1)):
        if action.period != shot.period:
            return
        if action.kind in _LAST_TOUCHES and action.is_at_ball and action.time <= shot.time:
            yield action


def _delivery(
    shot: Action, earlier: Iterator[Action], teams: Sequence[str], info: MatchInfo
) -> dict[str, Any]:
    """How the ball reached the shooter. Rebounds are found later, in one way for every provider."""
    last = next(earlier, None)
    if last is None or last.kind == "Shot" or name_in(shot.details, "type") not in ("Open Play", None):
        return {}
    if last.kind == "Pass" and last.team == shot.team:
        kind = _kind_of_pass(last.details)
    else:
        cause = next((action for action in earlier if action.kind in ("Pass", "Shot")), last)
        if last.kind != "Pass" and cause.kind == "Shot" and shot.time - cause.time <= REBOUND_S:
            return {}
        kind = "loose_ball"
    ((x, y),) = in_metres(np.array([last.start]), np.array(last.team == teams[1]), info)
    return {"delivery": kind, "delivery_x": x, "delivery_y": y, "delivery_seconds": shot.time - last.time}


def _kind_of_pass(details: Mapping[str, Any]) -> str:
    if details.get("cut_back"):
        return "cut_back"
    if details.get("through_ball") or name_in(details, "technique") == "Through Ball":
        return "through_ball"
    if details.get("cross"):
        return "cross"
    return "high_pass" if name_in(details, "height") == "High Pass" else "pass"
