"""Hawk-Eye: a ball file and a centroids file a minute, in metres from the centre spot.

Not read through kloppy, which drops the ball's state and possession, and numbers frames by a rate that it
guesses from the ball's first samples: minutes that start without the ball then overlap their neighbours.
"""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.files import naming, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, NOBODY, OFFICIAL, Member, Sightings
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.cleaning import SHOOT_OUT_PERIOD
from ghost_platform.tracking.geometry import PITCH_LENGTH_M, PITCH_WIDTH_M
from ghost_platform.tracking.match import MatchInfo

_MINUTES_BEFORE = {1: 0, 2: 45, 3: 90, 4: 105, SHOOT_OUT_PERIOD: 120}
_PLAYING_ROLES = ("Outfielder", "Goalkeeper")
_BALL_STATES = {"In": "alive", "Out": "dead"}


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


def _id(ids: dict[str, Any]) -> str:
    """Of an object's several ids, the one that other sources are likeliest to share."""
    return str(ids.get("fifaId") or ids.get("uefaId") or ids["heId"])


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
    side = {team["home"]: _id(team["id"]) for team in details["teams"]}
    return MatchInfo(
        match_id=_id(details["match"]["id"]),
        kickoff=parse_kickoff(kickoff) if kickoff else None,
        competition=details.get("competition", {}).get("name"),
        pitch_length=float(length or PITCH_LENGTH_M),
        pitch_width=float(width or PITCH_WIDTH_M),
        home_team_id=side.get(True),
        away_team_id=side.get(False),
        team_names={_id(team["id"]): team["name"] for team in details["teams"]},
    )


def read(files: Files, info: MatchInfo) -> RawMatch:
    """Samples with the same time make a frame, whose id is that time in milliseconds."""
    parts, latest, dropped = [], dict.fromkeys(_MINUTES_BEFORE, -1), Counter[str]()
    for ball_path, people_path in _minutes(files):
        ball, people = read_json(ball_path), read_json(people_path)
        with naming(ball_path):
            period, minute = (ball["sequences"][key] for key in ("segment", "match-minute"))
            if period not in _MINUTES_BEFORE:  # the warm-up
                times = np.union1d(_ball_samples(ball)[0], _people_samples(people)[1][:, 1])
                dropped["frame_outside_periods"] += len(times)
                continue
            # Added time must not fall on the minute before it, whatever number it carries.
            latest[period] = max(minute - 1 - _MINUTES_BEFORE[period], latest[period] + 1)
            ball_times, ball_spots, play = _ball_samples(ball)
            dropped["duplicate"] += len(ball["samples"]["ball"]) - len(ball_times)
        with naming(people_path):
            if people["sequences"] != ball["sequences"]:
                raise InputError(f"it is not of the same minute as {ball_path.name}")
            members, samples = _people_samples(people)
        member, people_times, x, y = (samples[:, column] for column in range(4))
        times = np.union1d(ball_times, people_times)
        seconds = 60 * latest[period] + times
        frames = pd.DataFrame(
            {"period_id": period, "frame_id": np.rint(1000 * seconds).astype(int), "time_seconds": seconds}
        ).join(play.reindex(times).reset_index(drop=True))
        sightings = [
            Sightings(np.searchsorted(times, ball_times), np.full(len(ball_times), -1), *ball_spots.T),
            Sightings(np.searchsorted(times, people_times), member, x, y),
        ]
        parts.append(feeds.frames_table(info, frames, [*members, BALL], sightings))
    if not parts:
        raise InputError("it holds no minute of any period")
    return RawMatch(pd.concat(parts, ignore_index=True), dropped=dropped)


def _ball_samples(feed: dict[str, Any]) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Times, (n, 3) positions, and the state of play by time."""
    samples = {sample["time"]: sample for sample in reversed(feed["samples"]["ball"])}
    holders = [(sample.get("possession") or {}).get("teamId") for sample in samples.values()]
    play = {
        "ball_state": [_BALL_STATES.get(sample.get("play")) for sample in samples.values()],
        "possession_team_id": [_id(team) if team else None for team in holders],
    }
    times = np.fromiter(samples, float)
    spots = np.array([sample["pos"] for sample in samples.values()], float).reshape(-1, 3)
    return times, spots, pd.DataFrame(play, times, dtype="str")


def _people_samples(feed: dict[str, Any]) -> tuple[list[Member], np.ndarray]:
    """Who can be seen, and (n, 4) the place among them, time, x and y of each sample."""
    members = [
        Member(_id(player["id"]), _id(player["teamId"]), keeper=player["role"]["name"] == "Goalkeeper")
        for player in feed["details"]["players"]
    ]
    places = {member.player_id: place for place, member in enumerate(members)}
    official, unlisted = len(members), len(members) + 1
    samples = []
    for person in feed["samples"]["people"]:
        plays = person["role"]["name"] in _PLAYING_ROLES
        place = places.get(_id(person["personId"]), unlisted) if plays else official
        samples += [(place, centroid["time"], *centroid["pos"][:2]) for centroid in person["centroid"]]
    return [*members, OFFICIAL, NOBODY], np.array(samples, float).reshape(-1, 4)


READER = Reader(
    "hawkeye", recognise, read_info, read, split=lambda name: re.sub(r"(_\d{1,3})+\.football\..*", "", name)
)
