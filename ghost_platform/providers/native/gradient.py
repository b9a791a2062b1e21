"""Gradient Sports, formerly PFF FC: JSON lines of tracking, with separate metadata and rosters."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ghost_platform.errors import InputError
from ghost_platform.providers.files import naming, read_json
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, Member, Sightings, required_id
from ghost_platform.providers.native.gradient_events import KICK_OFFS, read_gradient_events
from ghost_platform.providers.native.gradient_lists import swapped_periods
from ghost_platform.providers.native.json_frames import (
    places_of_frames,
    positions_in,
    read_json_frames,
    sightings,
    unnest,
)
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.ids import normalise_id, normalise_ids
from ghost_platform.tracking.match import MatchInfo

SIDES = ("home", "away")
IN_PLAY, OUT_OF_PLAY = ("OTB", *KICK_OFFS), ("OUT", "END")
PLAYERS = "STRUCT(jerseyNum SMALLINT, x FLOAT, y FLOAT, visibility VARCHAR)[]"
COLUMNS = {
    "gameRefId": "VARCHAR",
    "frameNum": "BIGINT",
    "period": "TINYINT",
    "periodElapsedTime": "DOUBLE",
    "videoTimeMs": "DOUBLE",
    "homePlayersSmoothed": PLAYERS,
    "awayPlayersSmoothed": PLAYERS,
    "balls": "STRUCT(x FLOAT, y FLOAT, z FLOAT, visibility VARCHAR)[]",
    "game_event": "STRUCT(game_event_type VARCHAR, player_id VARCHAR, home_ball BOOLEAN)",
}
ROLE_KEYS = {
    "tracking": "periodElapsedTime",
    "events": "gameEvents",
    "roster": "positionGroupType",
    "metadata": "homeTeamStartLeft",
}


def recognise(name: str, head: str) -> str | None:
    """The role of a Gradient file. Its download gives three files the same name, so only content tells."""
    return next((role for role, key in ROLE_KEYS.items() if re.search(rf'"{key}"\s*:', head)), None)


def read_info(files: Files) -> MatchInfo:
    """The facts in the metadata and the rosters."""
    path, roster = files["metadata"][0], _roster(files["roster"][0])
    with naming(path):
        facts = _metadata(path)
        teams = {required_id(facts[f"{side}Team"]["id"]): facts[f"{side}Team"]["name"] for side in SIDES}
        home, away = teams
        if strangers := {team for team, _ in roster} - set(teams):
            raise InputError(f"{files['roster'][0]}: team {strangers.pop()} does not play in {path}")
        pitch = _pitch(facts)
        return MatchInfo(
            match_id=required_id(facts["id"]),
            provider="gradient",
            kickoff=feeds.moment(facts["date"]) if facts.get("date") else None,
            competition=(facts.get("competition") or {}).get("name"),
            season=normalise_id(facts.get("season")),
            round=normalise_id(facts.get("week")),
            pitch_length=float(pitch.get("length") or MatchInfo.pitch_length),
            pitch_width=float(pitch.get("width") or MatchInfo.pitch_width),
            home_team_id=home,
            away_team_id=away,
            team_names=teams,
            simulated=facts.get("simulated") is True,
            **feeds.roster_facts(list(roster.values())),
        )


def _metadata(path: Path) -> dict[str, Any]:
    content = read_json(path)
    (facts,) = content if isinstance(content, list) else [content]
    return facts


def _pitch(facts: dict[str, Any]) -> dict[str, Any]:
    """A stadium lists every pitch it has had: take the one in use on the day."""
    pitches, day = (facts.get("stadium") or {}).get("pitches") or [{}], (facts.get("date") or "")[:10]
    in_use = [p for p in pitches if (p.get("startDate") or day) <= day <= (p.get("endDate") or day)]
    return (in_use or pitches)[0]


def _roster(path: Path) -> dict[tuple[str, int], Member]:
    """Players by team and shirt number, which is all that the tracking says of them."""
    roster: dict[tuple[str, int], Member] = {}
    with naming(path):
        for entry in read_json(path):
            team, shirt = required_id(entry["team"]["id"]), int(required_id(entry["shirtNumber"]))
            player, role = entry["player"], entry.get("positionGroupType")
            member = Member(
                required_id(player["id"]), team, player.get("nickname"), role == "GK" if role else None
            )
            if roster.setdefault((team, shirt), member) != member:
                raise InputError(f"{path}: two players of team {team} wear shirt {shirt}")
    return roster


def read(files: Files, info: MatchInfo) -> RawMatch:
    """The smoothed players, as the raw ones move only every second frame; the measured ball; the events.

    The smoothed ball runs straight from one carrier to the next, so it points at where the keeper will be.
    """
    path, facts, roster = files["tracking"][0], _metadata(files["metadata"][0]), _roster(files["roster"][0])
    teams = [required_id(facts[f"{side}Team"]["id"]) for side in SIDES]
    table = read_json_frames(path, COLUMNS, key="frameNum")
    feeds.check_same_match(path, table["gameRefId"].unique().to_pylist(), facts["id"])
    number, time = table["frameNum"].to_numpy(), table["periodElapsedTime"].to_numpy()
    places, dropped = places_of_frames(table["period"].to_numpy(), number, time)
    period = table["period"].fill_null(0).to_numpy()
    frames = pd.DataFrame(
        {"period_id": period, "frame_id": number, "time_seconds": time}
        | _state_of_play(table["game_event"], period, teams)
    )

    members, parts, notes = [BALL], [], []
    for side, team in zip(SIDES, teams, strict=True):
        shirts = {shirt: member for (owner, shirt), member in roster.items() if owner == team}
        frame, players = unnest(table[f"{side}PlayersSmoothed"], places)
        place = positions_in(pc.struct_field(players, "jerseyNum"), list(shirts))
        parts.append(_sightings(frame, len(members) + 1 + place, players))
        members += [Member(None, team), *shirts.values()]
        if unlisted := np.count_nonzero((place < 0) & (frame >= 0)):
            notes.append(f"team {team}: positions of shirts that are not in the roster: {unlisted:,}")
    frame, balls = unnest(table["balls"], places)
    parts.append(_sightings(frame, np.zeros(len(frame), int), balls))

    declared_ends = _declared_ends(facts, teams)
    for swapped in swapped_periods(frames, parts, teams, declared_ends):
        notes.append(f"period {swapped} was left out: the home and away players are in each other's lists")
        dropped["frame_of_swapped_lists"] = dropped.get("frame_of_swapped_lists", 0) + int(
            np.count_nonzero((period == swapped) & (places >= 0))
        )
        parts = [
            part._replace(frame=np.where(period[part.frame] == swapped, -1, part.frame)) for part in parts
        ]

    video_seconds = pd.Series(table["videoTimeMs"].to_numpy() / 1000)
    if (missing := (facts.get("endPeriod2") or 0) - video_seconds.max()) > 5:
        notes.append(
            f"the tracking stops {missing:.0f} s before the second half ends; is the file cut short?"
        )
    events = None
    if "events" in files:
        period_starts = (video_seconds - time).groupby(period).median().dropna().to_dict()
        events = read_gradient_events(files["events"][0], facts["id"], teams, period_starts)
    del table, players, balls
    rows = feeds.frames_table(info, frames, members, parts)
    return RawMatch(rows, events, declared_ends, dropped, notes)


def _sightings(frame: np.ndarray, member: np.ndarray, objects: pa.ChunkedArray) -> Sightings:
    return sightings(frame, member, objects, pc.equal(pc.struct_field(objects, "visibility"), "VISIBLE"))


def _state_of_play(game_events: pa.ChunkedArray, period: np.ndarray, teams: Sequence[str]) -> dict[str, Any]:
    """Frames carry a game event only while it lasts; state and possession hold until the next one."""
    kind, player, home_ball = (field.to_pandas() for field in game_events.flatten())
    in_play = kind.isin(IN_PLAY)

    def held(labels: Sequence[str], second: pd.Series, stated: pd.Series) -> pd.Categorical:
        codes = second.astype(float).where(stated).groupby(period).ffill()
        return pd.Categorical.from_codes(codes.fillna(-1).astype(np.int8), labels)

    return {
        "ball_state": held(["alive", "dead"], ~in_play, in_play | kind.isin(OUT_OF_PLAY)),
        "possession_team_id": held(teams, 1 - home_ball.astype(float), in_play),
        "ball_carrier_id": normalise_ids(player.where(in_play)),
    }


def _declared_ends(facts: dict[str, Any], teams: Sequence[str]) -> dict[tuple[int, str], bool]:
    starts_left = {1: facts.get("homeTeamStartLeft"), 3: facts.get("homeTeamStartLeftExtraTime")}
    return {
        (first + half, team): bool(left) == bool(half ^ side)
        for first, left in starts_left.items()
        if left is not None
        for half in (0, 1)
        for side, team in enumerate(teams)
    }


READER = Reader(
    "gradient",
    recognise,
    read_info,
    read,
    needs={"metadata": "the game's file from Metadata", "roster": "the game's file from Rosters"},
    folders=("tracking data", "metadata", "rosters", "event data"),
)
