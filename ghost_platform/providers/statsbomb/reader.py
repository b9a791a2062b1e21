"""StatsBomb's files: events, and where there are any, line-ups, 360 frames and the season's matches."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ghost_platform.errors import InputError
from ghost_platform.providers.files import naming, read_json
from ghost_platform.providers.native.feeds import required_id, score_notes
from ghost_platform.providers.reader import SEASON_LIST, Files, RawMatch, Reader
from ghost_platform.providers.statsbomb.actions import KEEPER, Action, named_players, read_actions
from ghost_platform.providers.statsbomb.events import events_table
from ghost_platform.providers.statsbomb.matches import listed_info, listed_matches
from ghost_platform.providers.statsbomb.snapshots import frames_table, take_snapshots
from ghost_platform.tracking.cleaning import SHOOT_OUT_PERIOD
from ghost_platform.tracking.match import MatchInfo

Records = Sequence[Mapping[str, Any]]

_ROLE_KEYS = {
    "tracking": ('"period"', '"timestamp"', '"type"', '"team"', '"name"'),
    "three_sixty": ('"event_uuid"', '"freeze_frame"'),
    "lineups": ('"lineup"', '"team_id"', '"player_name"'),
    SEASON_LIST: ('"match_date"', '"home_team_id"'),
}


def recognise(name: str, head: str) -> str | None:
    if not name.endswith(".json"):
        return None
    return next((role for role, keys in _ROLE_KEYS.items() if all(key in head for key in keys)), None)


def possible_ids(events: Path) -> list[str]:
    """The events do not say which match they are of: its id is in the file's name, or else the folder's."""
    in_name, in_folder = (re.findall(r"\d+", name) for name in (events.name, events.absolute().parent.name))
    return sorted(in_name or in_folder, key=len, reverse=True)


def read_info(files: Files) -> MatchInfo:
    events = files["tracking"][0]
    for path in files.get(SEASON_LIST, ()):
        if match_id := next((each for each in possible_ids(events) if each in listed_matches(path)), None):
            return listed_info(path, match_id)
    return MatchInfo(max(re.findall(r"\d+", events.name), key=len, default=""), snapshots=True)


def read(files: Files, info: MatchInfo) -> RawMatch:
    events, lineups, three_sixty = (_records(files, role) for role in ("tracking", "lineups", "three_sixty"))
    teams = _teams(events, info)
    with naming(files.get("lineups", files["tracking"])[0]):
        starters, names = _read_lineups(lineups, teams)
    raw = raw_match(
        events, three_sixty, starters, replace(info, player_names=names | dict(info.player_names))
    )
    for path in files.get(SEASON_LIST, ()):
        if (entry := listed_matches(path).get(info.match_id)) and raw.events is not None:
            result = [entry.get("home_score"), entry.get("away_score")]
            # A file of shots alone lacks the own goals.
            if any(event["type"]["name"] == "Pass" for event in events):
                return replace(raw, notes=score_notes(raw.events, list(teams), result))
    return raw


def _records(files: Files, role: str) -> Records:
    return read_json(files[role][0]) if role in files else []


def raw_match(
    events: Records, three_sixty: Records, starters: Mapping[str, str], info: MatchInfo
) -> RawMatch:
    """A match from StatsBomb's records. `starters` are the teams' first keepers, where those are known."""
    team_names = _teams(events, info)
    teams = list(team_names)
    actions = read_actions(events, teams, starters)
    snapshots, dropped = take_snapshots(actions, three_sixty, teams)
    if not any(snapshot.action.period != SHOOT_OUT_PERIOD for snapshot in snapshots):
        raise InputError("it has no shot and no 360 frame, so it shows no player's position")
    frames, frame_ids = frames_table(snapshots, actions, teams, info)
    shown = {
        id(snapshot.action): frame for snapshot, frame in zip(snapshots, frame_ids.tolist(), strict=True)
    }
    return RawMatch(
        frames,
        events_table(actions, shown, teams, info),
        dropped=dropped,
        info=replace(
            info,
            home_team_id=teams[0],
            away_team_id=teams[1],
            team_names=team_names | dict(info.team_names),
            player_names=_player_names(actions) | dict(info.player_names),
        ),
    )


def _teams(events: Records, info: MatchInfo) -> dict[str, str]:
    """The names of the home and the away team, by id. StatsBomb lists the home team's eleven first."""
    found = {team: info.team_names.get(team, team) for team in (info.home_team_id, info.away_team_id) if team}
    for team in (event["team"] for event in events):
        if len(found) == 2:
            break
        found.setdefault(required_id(team["id"]), team.get("name", ""))
    if len(found) < 2:
        raise InputError("only one team has events; add the season's matches file, which names the other")
    return found


def _read_lineups(lineups: Records, teams: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each team's first keeper, and the names by which players are known."""
    starters, names = {}, {}
    for side in lineups:
        if (team := required_id(side["team_id"])) not in teams:
            raise InputError(f"team {team} does not play in this match; are these another's line-ups?")
        for player in side["lineup"]:
            player_id = required_id(player["player_id"])
            names[player_id] = player.get("player_nickname") or player["player_name"]
            for spell in player.get("positions") or ():
                if (spell.get("position"), spell.get("start_reason")) == (KEEPER, "Starting XI"):
                    starters[team] = player_id
    return starters, names


def _player_names(actions: Sequence[Action]) -> dict[str, str]:
    entries = (entry for action in actions for entry in (action.raw, *named_players(action)))
    players = [entry.get("player") for entry in entries] + [a.details.get("replacement") for a in actions]
    named = {player["id"]: player.get("name") for player in players if player}
    return {required_id(player_id): name for player_id, name in named.items() if name}


READER = Reader(
    "statsbomb",
    recognise,
    read_info,
    read,
    folders=("events", "lineups", "three-sixty", "matches"),
    listed=listed_matches,
    possible_ids=possible_ids,
)
