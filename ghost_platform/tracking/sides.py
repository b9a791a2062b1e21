"""Ids such as `home` and `home_1` mean another club, and another person, in each match."""

import re
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from ghost_platform.tracking.match import Match, MatchInfo

_SIDE = re.compile(r"(home|away)(?:_team)?", re.IGNORECASE)
_SIDE_AND_SHIRT = re.compile(r"(home|away)[ _-]?(?:player[ _-]?)?(\d+)", re.IGNORECASE)
_TEAM_COLUMNS = ("team_id", "possession_team_id")
_PLAYER_COLUMNS = ("player_id", "ball_carrier_id", "keeper_id")


def club_of(team: str, info: MatchInfo) -> str:
    """The id of a team that is known by its side: the club's id or name, else the match and the side."""
    if not (found := _SIDE.fullmatch(team)):
        return team
    side = found[1].lower()
    stated = (info.home_team_id if side == "home" else info.away_team_id) or team
    names = (stated, info.team_names.get(stated))
    return next((name for name in names if name and not _SIDE.fullmatch(name)), f"{info.match_id}_{side}")


def name_clubs(match: Match) -> Match:
    """The match with each side replaced by its club, whose `home_1` is then its `away_1` of next week."""
    info, frames = match.info, match.frames
    players = frames["player_id"].cat.categories.tolist()
    teams = {team: club_of(team, info) for team in frames["team_id"].cat.categories}
    clubs: dict[str, str | None] = {}
    for player in players:
        if (found := _SIDE_AND_SHIRT.fullmatch(player)) and (side := found[1].lower()) not in clubs:
            own = frames["team_id"][frames["player_id"] == player]
            clubs[side] = teams[own.iloc[0]] if len(own) else None
    if not clubs and list(teams) == list(teams.values()):
        return match

    def team_id(team: str) -> str:
        return club_of(team, info)

    def player_id(player: str) -> str:
        if found := _SIDE_AND_SHIRT.fullmatch(player):
            return f"{clubs.get(found[1].lower()) or team_id(found[1])}_{found[2]}"
        return re.sub(r"(?<=^unnamed keeper of ).*", lambda team: team_id(team[0]), player)

    return rename_ids(match, team_id, player_id)


def rename_ids(match: Match, team_id: Callable[[str], str], player_id: Callable[[str], str]) -> Match:
    info = match.info

    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        changed = {}
        for name in table.columns.intersection([*_TEAM_COLUMNS, *_PLAYER_COLUMNS]):
            rename, column = team_id if name in _TEAM_COLUMNS else player_id, table[name]
            if column.dtype == "category":
                changed[name] = column.cat.rename_categories(rename)
            else:
                changed[name] = column.map(rename, na_action="ignore").astype("str")
        return table.assign(**changed)

    return replace(
        match,
        info=replace(
            info,
            home_team_id=info.home_team_id and team_id(info.home_team_id),
            away_team_id=info.away_team_id and team_id(info.away_team_id),
            team_names={team_id(team): name for team, name in info.team_names.items()},
            player_names={player_id(player): name for player, name in info.player_names.items()},
            goalkeeper_ids=tuple(map(player_id, info.goalkeeper_ids)),
        ),
        frames=renamed(match.frames),
        events=None if match.events is None else renamed(match.events),
        ends=renamed(match.ends),
    )
