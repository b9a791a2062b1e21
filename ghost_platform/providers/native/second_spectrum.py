"""Second Spectrum: JSON lines in metres from the centre spot, with JSON or XML metadata."""

import json
from datetime import UTC, datetime
from typing import Any

from ghost_platform.providers.files import is_json, numbered_lines, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import Member, required_id
from ghost_platform.providers.native.records import Record, read_records
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo

_SIDES = ("home", "away")
Roster = dict[tuple[str, Any], Member]


def recognise(name: str, head: str) -> str | None:
    if '"frameIdx"' in head and '"homePlayers"' in head:
        return "tracking"
    is_xml = "<MetaData" in head and ("fPitchXSizeMeters" in head or "iStartFrame" in head)
    return "metadata" if is_xml or ('"ssiId"' in head and '"homePlayers"' in head) else None


def _read_metadata(files: Files) -> tuple[MatchInfo, Roster]:
    """From the JSON where both were delivered, since only it has the roster, which is by side and shirt."""
    path = max(files["metadata"], key=is_json)
    if is_json(path):
        facts = read_json(path)
        day = [facts.get(part) for part in ("year", "month", "day")]
        kickoff = datetime(day[0], day[1], day[2], tzinfo=UTC) if all(day) else None
    else:
        match = read_xml(path).find("match")
        facts = {"ssiId": match.get("iId"), "pitchLength": match.get("fPitchXSizeMeters")}
        facts["pitchWidth"] = match.get("fPitchYSizeMeters")
        kickoff = parse_kickoff(match.get("dtDate")) if match.get("dtDate") else None
    teams = [required_id(facts.get(f"{side}OptaId") or facts.get(f"{side}SsiId") or side) for side in _SIDES]
    # The description reads "Home - Away : date".
    names = [name.strip() for name in (facts.get("description") or "").rpartition(":")[0].split(" - ")]
    roster = {
        (side, int(player["number"])): Member(
            required_id(player.get("optaId") or player.get("ssiId") or f"{side}_{player['number']}"),
            team,
            player.get("name") or "",
            None if player.get("position") in ("SUB", None) else player["position"] == "GK",
        )
        for side, team in zip(_SIDES, teams, strict=True)
        for player in facts.get(f"{side}Players") or ()
    }
    info = MatchInfo(
        match_id=normalise_id(facts.get("ssiId")) or "",
        kickoff=kickoff,
        pitch_length=float(facts.get("pitchLength") or MatchInfo.pitch_length),
        pitch_width=float(facts.get("pitchWidth") or MatchInfo.pitch_width),
        home_team_id=teams[0],
        away_team_id=teams[1],
        team_names=dict(zip(teams, names if len(names) == 2 else teams, strict=True)),
        player_names=feeds.roster_facts(list(roster.values()))["player_names"],
    )
    return info, roster


def read_info(files: Files) -> MatchInfo:
    return _read_metadata(files)[0]


def read(files: Files, info: MatchInfo) -> RawMatch:
    stated, roster = _read_metadata(files)
    teams = dict(zip(_SIDES, stated.team_names, strict=True))

    def parse(line: str) -> Record:
        frame = json.loads(line)
        people = [
            ((side, player.get("number"), player.get("playerId")), *(player["xyz"] or [None, None])[:2])
            for side in _SIDES
            for player in frame[f"{side}Players"] or ()
        ]
        ball, holder = (frame.get("ball") or {}).get("xyz"), teams.get(frame.get("lastTouch"))
        when = frame["period"] or None, frame["frameIdx"], frame["gameClock"]
        return Record(*when, frame.get("live"), holder, ball, people)

    def identify(key: tuple[str, Any, Any]) -> Member:
        side, shirt, player_id = key
        return roster.get((side, shirt)) or Member(normalise_id(player_id), teams[side])

    return read_records(numbered_lines(files["tracking"][0]), parse, identify, info)


READER = Reader("second_spectrum", recognise, read_info, read, {"metadata": "its metadata (JSON or XML)"})
