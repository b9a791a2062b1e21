"""Signality: JSON by half, in metres from the centre spot, with match and venue files."""

import re
from collections import Counter
from typing import Any

import pandas as pd

from ghost_platform.providers.files import naming, read_json
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native.feeds import OFFICIAL, Member
from ghost_platform.providers.native.records import Record, read_records
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.match import MatchInfo

_SIDES = ("home_team", "away_team")


def recognise(name: str, head: str) -> str | None:
    if '"utc_time"' in head and '"match_time"' in head:
        return "tracking"
    if '"team_home_name"' in head:
        return "metadata"
    return "venue" if '"pitch_size"' in head else None


def read_info(files: Files) -> MatchInfo:
    match = read_json(files["metadata"][0])
    with naming(files["venue"][0]):
        length, width = map(float, read_json(files["venue"][0])["pitch_size"])
    return MatchInfo(
        match_id=str(match.get("id", "")),
        kickoff=parse_kickoff(match["time_start"]) if match.get("time_start") else None,
        competition=match.get("competition"),
        pitch_length=length,
        pitch_width=width,
        home_team_id=match["team_home_name"],
        away_team_id=match["team_away_name"],
        team_names={name: name for name in (match["team_home_name"], match["team_away_name"])},
        player_names={
            f"{side}_{player['jersey_number']}": player["name"]
            for side in ("home", "away")
            for player in match.get(f"team_{side}_players") or ()
            if player.get("name")
        },
    )


def read(files: Files, info: MatchInfo) -> RawMatch:
    teams = dict(zip(_SIDES, read_info(files).team_names, strict=True))

    def parse(frame: dict[str, Any]) -> Record:
        people = [
            ((group, person.get("jersey_number")), *(person["position"] or [None, None])[:2])
            for group in (*_SIDES, "referees")
            for person in frame.get(group) or ()
        ]
        ball, is_in_play = frame.get("ball") or {}, frame["phase"] and frame["match_time"] >= 0
        when = frame["phase"] if is_in_play else None, frame["idx"], frame["match_time"] / 1000
        return Record(
            *when, frame["state"] == "running", teams.get(ball.get("team", "")), ball.get("position"), people
        )

    def identify(key: tuple[str, int | None]) -> Member:
        group, shirt = key
        if group not in teams:
            return OFFICIAL
        return Member(
            f"{group.removesuffix('_team')}_{shirt}" if shirt is not None and shirt >= 0 else None,
            teams[group],
        )

    halves = []
    for path in files["tracking"]:
        with naming(path):
            halves.append(read_records(enumerate(read_json(path), 1), parse, identify, info, place="frame"))
    frames = pd.concat([half.frames for half in halves], ignore_index=True)
    return RawMatch(frames, dropped=sum((Counter(half.dropped) for half in halves), Counter[str]()))


READER = Reader(
    "signality",
    recognise,
    read_info,
    read,
    needs={"metadata": "its match file", "venue": "its venue file"},
    split=lambda name: re.sub(r"(?<![a-z\d])(p|phase|half|period)?[1-4](?![a-z\d])", "", name),
)
