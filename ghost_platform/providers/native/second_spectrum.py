"""Second Spectrum: JSON lines in metres from the centre spot, with JSON or XML metadata."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ghost_platform.parallel import map_threads
from ghost_platform.providers.files import is_json, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, Member, Sightings, required_id
from ghost_platform.providers.native.json_frames import positions_in, read_json_frames, unnest
from ghost_platform.providers.native.records import frames_in_play
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo

_SIDES = ("home", "away")
_COLUMNS = {
    "frameIdx": "BIGINT",
    "period": "DOUBLE",
    "gameClock": "DOUBLE",
    "live": "BOOLEAN",
    "lastTouch": "VARCHAR",
    "ball": "STRUCT(xyz FLOAT[])",
    **{f"{side}Players": "STRUCT(playerId VARCHAR, number INTEGER, xyz FLOAT[])[]" for side in _SIDES},
}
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
    teams, frames = list(stated.team_names), read_json_frames(files["tracking"][0], _COLUMNS, "frameIdx")
    period = frames["period"].to_numpy()
    table, places, dropped = frames_in_play(
        np.where(period == 0, np.nan, period),
        frames["frameIdx"].to_numpy(),
        frames["gameClock"].to_numpy(),
        state=positions_in(frames["live"], [True, False]),
        holder=pd.Categorical(teams).take(
            positions_in(pc.utf8_lower(frames["lastTouch"]), _SIDES), allow_fill=True
        ),
    )
    members, balls = [BALL], pc.struct_field(frames["ball"], "xyz")
    has_ball = pc.list_value_length(balls).fill_null(0).to_numpy() > 0
    parts = [Sightings(np.where(has_ball, places, -1), np.zeros(len(places), int), *_axes(balls, 3))]

    def read_side(side: str) -> tuple[Sightings, list[Member]]:
        frame, players = unnest(frames[f"{side}Players"], places)
        own = {shirt: member for (of, shirt), member in roster.items() if of == side}
        # Whoever the roster lacks goes by the tracking's own id.
        member = positions_in(pc.struct_field(players, "number"), list(own)).copy()
        ids = pc.struct_field(players, "playerId").filter(member < 0).combine_chunks()
        others, team = ids.dictionary_encode(null_encoding="encode"), teams[_SIDES.index(side)]
        member[member < 0] = len(own) + others.indices.to_numpy()
        unlisted = [Member(normalise_id(id_), team) for id_ in others.dictionary.to_pylist()]
        x, y = _axes(pc.struct_field(players, "xyz"), 2)
        return Sightings(frame, member, x, y), [*own.values(), *unlisted]

    for part, squad in map_threads(read_side, _SIDES):
        parts.append(part._replace(member=len(members) + part.member))
        members += squad
    return RawMatch(feeds.frames_table(info, table, members, parts), dropped=dropped)


def _axes(points: pa.ChunkedArray, count: int) -> list[np.ndarray]:
    """The lists' first numbers, their second, and so on, with NaN where a list is too short."""
    lengths = pc.list_value_length(points).fill_null(0).to_numpy()
    values = pa.chunked_array([*pc.list_flatten(points).chunks, pa.nulls(1, pa.float32())]).to_numpy()
    firsts = lengths.cumsum(dtype=np.int32) - lengths
    return [values.take(np.where(axis < lengths, firsts + axis, -1)) for axis in range(count)]


READER = Reader("second_spectrum", recognise, read_info, read, {"metadata": "its metadata (JSON or XML)"})
