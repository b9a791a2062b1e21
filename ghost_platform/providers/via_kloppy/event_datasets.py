"""A kloppy `EventDataset` of StatsBomb's, which keeps the raw events and holds 360 frames as its own."""

from dataclasses import replace
from math import dist
from typing import Any

from kloppy.domain import EventDataset, PositionType, Provider

from ghost_platform.errors import InputError
from ghost_platform.providers.reader import RawMatch
from ghost_platform.providers.statsbomb import grid
from ghost_platform.providers.statsbomb.reader import raw_match
from ghost_platform.tracking.match import MatchInfo


def raw_event_match(dataset: EventDataset, info: MatchInfo) -> RawMatch:
    metadata = dataset.metadata
    if metadata.provider != Provider.STATSBOMB:
        raise InputError(f"the events of {info.provider} show no keeper's position; only StatsBomb's do")
    # kloppy makes several events of some, such as a duel and the pass that it became.
    events = {event.raw_event["id"]: event for event in dataset.records if event.raw_event}
    framed = [
        e for e in events.values() if e.freeze_frame and "freeze_frame" not in e.raw_event.get("shot", {})
    ]
    on_grid = replace(dataset, records=framed).transform(to_coordinate_system=Provider.STATSBOMB)
    starters = {
        str(team.team_id): str(player.player_id)
        for team in metadata.teams
        for player in team.players
        if player.starting_position == PositionType.Goalkeeper
    }
    raw_events = [event.raw_event for event in events.values()]
    return raw_match(raw_events, list(map(_frame_360, on_grid)), starters, replace(info, snapshots=True))


def _frame_360(event: Any) -> dict[str, Any]:
    """The frame as StatsBomb wrote it. Its ball is the event's place, which shows what kloppy did to it."""
    frame, (x, y, *_) = event.freeze_frame, event.raw_event["location"]
    ball = frame.ball_coordinates
    is_turned = dist((grid.LENGTH - ball.x, grid.WIDTH - ball.y), (x, y)) < dist((ball.x, ball.y), (x, y))
    sign = -1 if is_turned else 1
    entries = []
    for player, point in frame.players_coordinates.items():
        place = [x + sign * (point.x - ball.x), y + sign * (point.y - ball.y)]
        # kloppy marks who is no keeper, and has None for a keeper whom it cannot name.
        is_keeper = player is None or (player != event.player and player.attributes.get("goalkeeper", True))
        teammate = place[0] < grid.LENGTH / 2 if player is None else player.team == event.team
        entries.append(
            {"teammate": teammate, "actor": player == event.player, "keeper": is_keeper, "location": place}
        )
    return {"event_uuid": event.raw_event["id"], "freeze_frame": entries}
