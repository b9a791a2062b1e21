"""StatsBomb's events as a list of actions, each of which knows who was in goal at the time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.providers.native.feeds import required_id
from ghost_platform.providers.statsbomb.grid import half_cell
from ghost_platform.tracking.ids import normalise_id

KEEPER = "Goalkeeper"
_AREA_X = 102
_SENT_OFF = ("Red Card", "Second Yellow")
# Their location is a player's, who need not have the ball.
_OFF_THE_BALL = ("Pressure", "Goal Keeper", "Own Goal For", "Offside", "Error")


@dataclass(slots=True)
class Action:
    """One event. `details` is the entry named for its type, and `keepers` has each team's, if known."""

    raw: Mapping[str, Any]
    kind: str
    period: int
    time: float
    team: str
    player: str | None
    details: Mapping[str, Any]
    keepers: dict[str, str]
    half_cell: float = 0.0

    @property
    def is_at_ball(self) -> bool:
        missed = self.kind == "Ball Receipt*" and "outcome" in self.details
        return bool(self.raw.get("location")) and self.kind not in _OFF_THE_BALL and not missed

    @property
    def possession(self) -> str:
        holder = self.raw.get("possession_team")
        return self.team if self.kind == "Shot" or not holder else required_id(holder["id"])

    @property
    def start(self) -> tuple[float, float]:
        return self.centred(self.raw["location"])

    def centred(self, location: Sequence[float]) -> tuple[float, float]:
        return location[0] - self.half_cell, location[1] - self.half_cell


def name_in(entry: Mapping[str, Any], key: str) -> str | None:
    """The name of a coded value, such as a shot's outcome."""
    return (entry.get(key) or {}).get("name")


def read_actions(
    events: Sequence[Mapping[str, Any]], teams: Sequence[str], starters: Mapping[str, str]
) -> list[Action]:
    """The events in the order of play. `starters` are the teams' first keepers, where line-ups give them."""
    actions = []
    for number, event in enumerate(events, 1):
        try:
            actions.append(_action(event))
        except KeyError as error:
            raise InputError(f"event {number} lacks the field {error}") from None
        except (TypeError, ValueError) as error:
            raise InputError(f"event {number} cannot be read: {error}") from None
    if strangers := {action.team for action in actions} - set(teams):
        raise InputError(
            f"team {min(strangers)} has events, but the match is between {' and '.join(teams)}; "
            "are these another match's?"
        )
    actions.sort(key=lambda action: (action.period, action.raw.get("index", 0)))
    _follow_keepers(actions, teams, starters)
    _measure_cells(actions)
    return actions


def _action(event: Mapping[str, Any]) -> Action:
    kind = event["type"]["name"]
    hours, minutes, seconds = event["timestamp"].split(":")
    if kind == "Shot" and len(event["location"]) < 2:
        raise ValueError("its location is not a point")
    return Action(
        raw=event,
        kind=kind,
        period=int(event["period"]),
        time=round(3600 * int(hours) + 60 * int(minutes) + float(seconds), 3),
        team=required_id(event["team"]["id"]),
        player=normalise_id((event.get("player") or {}).get("id")),
        details=event.get(kind.lower().rstrip("*").replace(" ", "_")) or {},
        keepers={},
    )


def _follow_keepers(actions: Sequence[Action], teams: Sequence[str], starters: Mapping[str, str]) -> None:
    """Until a team's keeper is first named, or after he is sent off, it is the next one to be named."""
    current: dict[str, str | None] = dict(starters)
    for action in actions:
        current.update(_keeper_changes(action, teams, current))
        action.keepers = {team: keeper for team, keeper in current.items() if keeper}
    following: dict[str, str] = {}
    for action in reversed(actions):
        following = action.keepers = following | action.keepers


def _keeper_changes(
    action: Action, teams: Sequence[str], current: Mapping[str, str | None]
) -> Iterator[tuple[str, str | None]]:
    is_keeper = name_in(action.raw, "position") == KEEPER
    if action.kind == "Substitution":
        if is_keeper or action.player == current.get(action.team):
            yield action.team, required_id(action.details["replacement"]["id"])
    elif name_in(action.details, "card") in _SENT_OFF:
        if action.player == current.get(action.team):
            yield action.team, None
    # A keeper can be booked on the bench.
    elif is_keeper and action.kind != "Bad Behaviour":
        yield action.team, action.player
    for entry in named_players(action):
        if name_in(entry, "position") == KEEPER and mistaken_keeper(action) is None:
            team = action.team if entry.get("teammate", True) else opponent(action.team, teams)
            yield team, required_id(entry["player"]["id"])


def named_players(action: Action) -> Sequence[Mapping[str, Any]]:
    """The entries of a shot's freeze frame, or of a formation."""
    return action.details.get("freeze_frame") or (action.raw.get("tactics") or {}).get("lineup") or ()


def mistaken_keeper(shot: Action) -> int | None:
    """The place in a freeze frame of a lone keeper who guards the goal, yet is named as the shooter's own."""
    entries = shot.details.get("freeze_frame") or ()
    keepers = [place for place, entry in enumerate(entries) if name_in(entry, "position") == KEEPER]
    if len(keepers) == 1 and entries[keepers[0]]["teammate"] and entries[keepers[0]]["location"][0] > _AREA_X:
        return keepers[0]
    return None


def opponent(team: str, teams: Sequence[str]) -> str:
    return teams[team == teams[0]]


def _measure_cells(actions: Sequence[Action]) -> None:
    """Shots were recorded on the fine grid before the other events were."""
    shots = [action for action in actions if action.kind == "Shot"]
    at_shots = [entry["location"][:2] for shot in shots for entry in (shot.raw, *named_players(shot))]
    at_passes = [action.raw["location"][:2] for action in actions if action.kind == "Pass"]
    shot_cell, other_cell = (half_cell(np.array(points, float)) for points in (at_shots, at_passes))
    for action in actions:
        action.half_cell = shot_cell if action.kind == "Shot" else other_cell
