"""Tracab: `.dat` or JSON tracking in centimetres from the centre spot, with metadata as XML or JSON."""

import html
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ghost_platform.providers.files import is_json, numbered_lines, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import Member, required_id
from ghost_platform.providers.native.records import NOBODY, OFFICIAL, Record, read_records
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo

# A recording may start before anyone is on the pitch.
_FIRST_LINE = r"\d+:((-?\d+,){5}-?[\d.]+;|;?:.*(Alive|Dead))"
_NUMBERS = re.compile(r"[-+\d.,; ]*")
_SIDES = {1: "home", 0: "away"}
_REFEREES = 3
_STATES = {"Alive": True, "Dead": False}
_USUAL_HZ = 25


class Metadata(NamedTuple):
    """`periods` has the first and last frame of each, and `roster` is by side and shirt."""

    info: MatchInfo
    hz: float
    periods: dict[int, tuple[int, int]]
    roster: dict[tuple[str, int], Member]

    def record(self, number: int, holder: Any, state: Any, ball: Sequence[Any], people: list[Any]) -> Record:
        period = next((p for p, (first, last) in self.periods.items() if first <= number <= last), None)
        seconds = (number - self.periods[period][0]) / self.hz if period else 0
        team = {"H": self.info.home_team_id, "A": self.info.away_team_id}.get(holder)
        return Record(period, number, seconds, _STATES.get(state), team, ball, people)

    def identify(self, key: tuple[Any, Any]) -> Member:
        code, shirt = map(int, key)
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
    path, metadata = files["tracking"][0], _read_metadata(files["metadata"][0])
    reading = partial(read_records, identify=metadata.identify, info=info, unit_m=0.01)
    if is_json(path):
        frames = enumerate(read_json(path)["FrameData"], 1)
        return reading(frames, partial(_json_frame, metadata), place="frame")
    return reading(numbered_lines(path), partial(_line, metadata))


def _line(metadata: Metadata, line: str) -> Record:
    number, targets, ball, _ = line.split(":", 3)
    fields = (target.split(",") for target in targets.split(";") if target)
    people = [((team, shirt), x, y) for team, _, shirt, x, y, _ in fields]
    x, y, z, _, holder, state = ball.rstrip(";").split(",")[:6]
    if not _NUMBERS.fullmatch(targets):
        raise ValueError("a target is not six numbers")
    return metadata.record(int(number), holder, state, (x, y, z), people)


def _json_frame(metadata: Metadata, frame: dict[str, Any]) -> Record:
    people = [((p["Team"], p["JerseyNumber"]), p["X"], p["Y"]) for p in frame.get("PlayerPositions") or ()]
    ball = (frame.get("BallPosition") or [{}])[0]
    place = [ball.get(axis) for axis in "XYZ"] if ball else []
    return metadata.record(
        frame["FrameCount"], ball.get("BallOwningTeam"), ball.get("BallStatus"), place, people
    )


READER = Reader("tracab", recognise, read_info, read, needs={"metadata": "its metadata (XML or JSON)"})
