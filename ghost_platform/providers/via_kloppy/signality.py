"""Signality, through kloppy: JSON by half, in metres from the centre spot, with match and venue files."""

import re
from pathlib import Path
from typing import Any

from ghost_platform.errors import InputError
from ghost_platform.providers.files import naming, open_binary, read_json
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.providers.via_kloppy import files as kloppy_files
from ghost_platform.tracking.match import MatchInfo


def recognise(name: str, head: str) -> str | None:
    if '"utc_time"' in head and '"match_time"' in head:
        return "tracking"
    if '"team_home_players"' in head:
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
            for player in match[f"team_{side}_players"]
        },
    )


def read(files: Files, info: MatchInfo) -> RawMatch:
    from kloppy import signality

    def half(path: Path) -> Any:
        # kloppy numbers periods by the order of the files, so each is read alone and given its own number.
        with open_binary(path) as stream:
            phase = re.search(rb'"phase"\s*:\s*(\d+)', stream.read(2**16))
            if not phase:
                raise InputError("no frame has a phase")
            metadata, venue = (kloppy_files.document(files[role][0]) for role in ("metadata", "venue"))
            tracking = kloppy_files.feed(path)
            dataset = kloppy_files.quietly(signality.load, metadata, tracking, venue, coordinates="signality")
        dataset.metadata.periods[0].id = int(phase[1])
        return dataset

    return kloppy_files.raw_match(map(half, files["tracking"]), info)


READER = Reader(
    "signality",
    recognise,
    read_info,
    read,
    needs={"metadata": "its match file", "venue": "its venue file"},
    split=lambda name: re.sub(r"(?<![a-z\d])(p|phase|half|period)?[1-4](?![a-z\d])", "", name),
)
