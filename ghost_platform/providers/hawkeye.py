"""Hawk-Eye, through kloppy: a ball file and a centroids file a minute, in metres from the centre spot."""

import re
from pathlib import Path
from typing import Any

from ghost_platform.errors import InputError
from ghost_platform.providers import kloppy_files
from ghost_platform.providers.files import naming, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.geometry import PITCH_LENGTH_M, PITCH_WIDTH_M
from ghost_platform.tracking.match import MatchInfo


def recognise(name: str, head: str) -> str | None:
    if name.endswith((".samples.ball", ".samples.centroids")):
        return "tracking"
    return "metadata" if re.search(r'"KickOffTime"|<kickOffTime>', head) else None


def _minutes(files: Files) -> list[tuple[Path, Path]]:
    """Each minute's ball file and centroids file."""
    minutes: dict[str, dict[str, Path]] = {}
    for path in files["tracking"]:
        minute, kind = path.name.lower().split(".samples.")
        minutes.setdefault(minute, {})[kind.partition(".")[0]] = path
    for pair in minutes.values():
        for absent in {"ball", "centroids"} - set(pair):
            with naming(next(iter(pair.values()))):
                raise InputError(f"this minute has no .samples.{absent} file")
    return [(pair["ball"], pair["centroids"]) for pair in minutes.values()]


def _id(entry: dict[str, Any]) -> str:
    """The id that kloppy picks."""
    return str(entry["id"].get("fifaId") or entry["id"].get("uefaId") or entry["id"]["heId"])


def _metadata(path: Path) -> tuple[Any, Any, Any]:
    """Kick-off, pitch length and pitch width, each None where absent."""
    if ".xml" in path.name.lower():
        find = read_xml(path).findtext
        return find("kickOffTime/dateTime"), find("stadium/pitch/length"), find("stadium/pitch/width")
    match = read_json(path)
    stadium = match.get("Stadium") or {}
    return match["KickOffTime"].get("DateTime"), stadium.get("PitchLength"), stadium.get("PitchWidth")


def read_info(files: Files) -> MatchInfo:
    ball = read_json(_minutes(files)[0][0])
    details = ball["details"]
    kickoff, length, width = _metadata(files["metadata"][0]) if "metadata" in files else (None, None, None)
    kickoff = kickoff or next((part["startTimeUTC"] for part in ball["segments"] if part["segment"]), None)
    side = {team["home"]: _id(team) for team in details["teams"]}
    return MatchInfo(
        match_id=_id(details["match"]),
        kickoff=parse_kickoff(kickoff) if kickoff else None,
        competition=details.get("competition", {}).get("name"),
        pitch_length=float(length or PITCH_LENGTH_M),
        pitch_width=float(width or PITCH_WIDTH_M),
        home_team_id=side.get(True),
        away_team_id=side.get(False),
        team_names={_id(team): team["name"] for team in details["teams"]},
    )


def read(files: Files, info: MatchInfo) -> RawMatch:
    from kloppy import hawkeye

    def load(minute: tuple[Path, Path]) -> Any:
        ball, centroids = minute
        read_json(ball)  # so that damage to it is not blamed on the other file
        with naming(centroids):
            return kloppy_files.quietly(
                hawkeye.load,
                kloppy_files.feed(ball),
                kloppy_files.feed(centroids),
                pitch_length=info.pitch_length,
                pitch_width=info.pitch_width,
                coordinates="hawkeye",
            )

    return kloppy_files.raw_match(map(load, _minutes(files)), info)


READER = Reader(
    "hawkeye", recognise, read_info, read, split=lambda name: re.sub(r"(_\d{1,3})+\.football\..*", "", name)
)
