"""Stats Perform: MA25 tracking in metres from the top left corner, with MA1 metadata.

Neither file gives the pitch's size, so it is 105 x 68 m unless a match.json says otherwise.
"""

import re

from ghost_platform.errors import InputError
from ghost_platform.providers.files import is_json, numbered_lines, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native.feeds import NOBODY, OFFICIAL, Member, required_id
from ghost_platform.providers.native.records import Record, read_records
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo

# An object's code gives its side, where 0 is home, and whether it keeps goal.
_PLAYERS = {"0": (0, False), "1": (1, False), "3": (0, True), "4": (1, True)}
_REFEREE = "2"
_PERIODS = range(1, 6)


def recognise(name: str, head: str) -> str | None:
    if re.match(r"\d+;\d+,\d+,\d+:", head):
        return "tracking"
    # The event feed, MA3, starts in the same way.
    is_match = "matchInfo" in head and "contestant" in head and not re.search(r'<event |"event"', head)
    return "metadata" if is_match else None


def read_info(files: Files) -> MatchInfo:
    path = files["metadata"][0]
    if is_json(path):
        content = read_json(path)
        match, lineups = content["matchInfo"], (content.get("liveData") or {}).get("lineUp") or ()
        contestants, players = match["contestant"], [p for side in lineups for p in side.get("player") or ()]
    else:
        root = read_xml(path)
        match, contestants, players = root.find("matchInfo"), root.iter("contestant"), root.iter("player")
    teams = {team.get("position"): (required_id(team.get("id")), team.get("name")) for team in contestants}
    if set(teams) != {"home", "away"}:
        raise InputError("it must list a home and an away contestant")
    day, time = match.get("date", "").removesuffix("Z"), match.get("time", "")
    return MatchInfo(
        match_id=match.get("id", ""),
        kickoff=parse_kickoff(f"{day} {time}") if day else None,
        round=normalise_id(match.get("week")),
        home_team_id=teams["home"][0],
        away_team_id=teams["away"][0],
        team_names={team: name or team for team, name in (teams["home"], teams["away"])},
        player_names={p.get("playerId"): p.get("matchName") for p in players if p.get("matchName")},
    )


def read(files: Files, info: MatchInfo) -> RawMatch:
    teams, length, width = list(read_info(files).team_names), info.pitch_length / 2, info.pitch_width / 2

    def parse(line: str) -> Record:
        header, objects, *rest = line.split(":")
        if not line.endswith(";"):
            raise ValueError("it does not end with a semicolon")
        number, milliseconds, period, status = map(int, re.split("[;,]", header))
        fields = (entry.split(",") for entry in objects.split(";") if entry)
        people = [((code, who), float(x) - length, width - float(y)) for code, who, _, x, y in fields]
        ball = None
        if rest and rest[0] != ";":
            x, y, z = map(float, rest[0].split(";")[0].split(","))
            ball = x - length, width - y, z
        when = period if period in _PERIODS else None, number, milliseconds / 1000
        return Record(*when, status == 0, None, ball, people)

    def identify(key: tuple[str, str]) -> Member:
        code, who = key
        if code not in _PLAYERS:
            return OFFICIAL if code == _REFEREE else NOBODY
        return Member(normalise_id(who), teams[_PLAYERS[code][0]], keeper=_PLAYERS[code][1])

    return read_records(numbered_lines(files["tracking"][0]), parse, identify, info)


READER = Reader("stats_perform", recognise, read_info, read, {"metadata": "its MA1 file (JSON or XML)"})
