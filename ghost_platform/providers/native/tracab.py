"""Tracab: `.dat` or JSON tracking in centimetres from the centre spot, with metadata as XML or JSON."""

import html
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ghost_platform.providers.files import is_json, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, NOBODY, OFFICIAL, Member, Sightings, required_id
from ghost_platform.providers.native.json_frames import positions_in
from ghost_platform.providers.native.records import frames_in_play
from ghost_platform.providers.native.tracab_frames import read_frames
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo

# A recording may start before anyone is on the pitch.
_FIRST_LINE = r"\d+:((-?\d+,){5}-?[\d.]+;|;?:.*(Alive|Dead))"
_SIDES = {1: "home", 0: "away"}
_REFEREES = 3
_USUAL_HZ = 25


class Metadata(NamedTuple):
    """`periods` has the first and last frame of each, and `roster` is by side and shirt."""

    info: MatchInfo
    hz: float
    periods: dict[int, tuple[int, int]]
    roster: dict[tuple[str, int], Member]

    def identify(self, code: int, shirt: int) -> Member:
        if not (side := _SIDES.get(code)):
            return OFFICIAL if code == _REFEREES else NOBODY
        team = self.info.home_team_id if side == "home" else self.info.away_team_id
        return self.roster.get((side, shirt)) or Member(f"{side}_{shirt}" if shirt >= 0 else None, team)


def recognise(name: str, head: str) -> str | None:
    if re.match(_FIRST_LINE, head) or '"FrameData"' in head:
        return "tracking"
    return "metadata" if re.search(r"<(Tracab|Opta)MetaData|Phase1StartFrame", head) else None


def _read_metadata(path: Path) -> Metadata:
    """Only the periods' frames are needed. The rest is taken where it is there."""
    facts = _lower(read_json(path)) if is_json(path) else _flat(read_xml(path))
    periods = {
        number: (int(facts[f"phase{number}startframe"]), int(facts[f"phase{number}endframe"]))
        for number in range(1, 6)
        if int(facts.get(f"phase{number}endframe") or 0)
    }
    teams, roster = {}, {}
    for side in ("home", "away"):
        team = facts.get(f"{side}team") or {}
        team_id = normalise_id(team.get("teamid")) or side
        teams[team_id] = html.unescape(team.get("shortname") or team.get("longname") or team_id)
        for player in team.get("players") or ():
            name = html.unescape(f"{player.get('firstname') or ''} {player.get('lastname') or ''}").strip()
            keeper = {"G": True, "D": False, "M": False, "A": False}.get(player.get("startingposition"))
            shirt = int(player["jerseyno"])
            player_id = normalise_id(player.get("playerid")) or f"{side}_{shirt}"
            roster[side, shirt] = Member(player_id, team_id, name, keeper)
    home, away = map(required_id, teams)
    info = MatchInfo(
        match_id=normalise_id(facts.get("gameid")) or "",
        kickoff=parse_kickoff(facts["kickoff"]) if facts.get("kickoff") else None,
        pitch_length=float(facts.get("pitchlongside") or 0) / 100 or MatchInfo.pitch_length,
        pitch_width=float(facts.get("pitchshortside") or 0) / 100 or MatchInfo.pitch_width,
        home_team_id=home,
        away_team_id=away,
        team_names=teams,
        **feeds.roster_facts(list(roster.values())),
    )
    return Metadata(info, float(facts.get("framerate") or _USUAL_HZ), periods, roster)


def _lower(content: Any) -> Any:
    """The formats differ in the case of their keys."""
    if isinstance(content, dict):
        return {key.lower(): _lower(value) for key, value in content.items()}
    return list(map(_lower, content)) if isinstance(content, list) else content


def _flat(root: Any) -> dict[str, Any]:
    """Either form of the XML, as the JSON has it."""

    def content(element: Any) -> Any:
        if element.tag == "Players":
            return list(map(content, element.iterchildren("*")))
        return {child.tag.lower(): content(child) for child in element.iterchildren("*")} or element.text

    facts = content(root)
    for match in root.iter("match"):
        facts |= {"gameid": match.get("iId"), "kickoff": match.get("dtDate")}
        facts["framerate"] = match.get("iFrameRateFps")
        for axis, side in (("X", "long"), ("Y", "short")):
            metres = match.get(f"fPitch{axis}SizeMeters", "").replace(",", ".")
            facts[f"pitch{side}side"] = round(100 * float(metres), 6) if metres[:1].isdigit() else None
        for period in match.iter("period"):
            for end in ("Start", "End"):
                facts[f"phase{period.get('iId')}{end.lower()}frame"] = period.get(f"i{end}Frame")
    return facts


def read_info(files: Files) -> MatchInfo:
    return _read_metadata(files["metadata"][0]).info


def read(files: Files, info: MatchInfo) -> RawMatch:
    metadata, (frames, targets) = _read_metadata(files["metadata"][0]), read_frames(files["tracking"][0])
    number, (period, start) = frames["FrameCount"].to_numpy(), np.full((2, len(frames)), np.nan)
    for own, (first, last) in reversed(metadata.periods.items()):
        is_within = (first <= number) & (number <= last)
        period[is_within], start[is_within] = own, first
    teams = pd.Categorical([metadata.info.home_team_id, metadata.info.away_team_id])
    table, places, dropped = frames_in_play(
        period,
        number,
        (number - start) / metadata.hz,
        state=positions_in(frames["BallStatus"], ["Alive", "Dead"]),
        holder=teams.take(positions_in(frames["BallOwningTeam"], ["H", "A"]), allow_fill=True),
    )
    team, shirt = (targets[name].fill_null(-1).to_numpy().astype(int) for name in ("Team", "JerseyNumber"))
    member, keys = pd.factorize(team * 2**32 + shirt + 2**31)
    members = [metadata.identify(key // 2**32, key % 2**32 - 2**31) for key in keys.tolist()]
    has_ball = frames["X"].is_valid().to_numpy()
    parts = [
        Sightings(
            np.where(has_ball, places, -1), np.full(len(places), len(members)), *_metres(frames, "XYZ")
        ),
        Sightings(np.repeat(places, frames["targets"]), member, *_metres(targets, "XY")),
    ]
    return RawMatch(feeds.frames_table(info, table, [*members, BALL], parts), dropped=dropped)


def _metres(table: pa.Table, axes: str) -> list[np.ndarray]:
    return [table[axis].to_numpy() / np.float32(100) for axis in axes]


READER = Reader("tracab", recognise, read_info, read, needs={"metadata": "its metadata (XML or JSON)"})
