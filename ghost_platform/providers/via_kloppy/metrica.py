"""Metrica Sports, through kloppy: a CSV a team, or EPTS with its metadata; both in shares of the pitch.

Events (CSV or JSON) are read here, since kloppy reads only the JSON and only beside EPTS.
"""

import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.csv_tables import read_csv_table
from ghost_platform.providers.files import naming, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native import feeds
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.providers.via_kloppy import files as kloppy_files
from ghost_platform.tracking.match import MatchInfo

_EPTS_LINE = rb"\d+:[-+\d.,;NaEe]*:[-+\d.NaEe]*,[-+\d.,;:NaEe]*"
_RESTARTS = {
    "GOAL KICK": "goal_kick",
    "CORNER KICK": "corner",
    "FREE KICK": "free_kick",
    "THROW IN": "throw_in",
}
_SHOT_TYPES = {"PENALTY": "penalty", "FREE KICK": "free_kick", "CORNER KICK": "corner"}
_OUTCOMES = {
    "GOAL": "goal",
    "WOODWORK": "post",
    "SAVED": "saved",
    "BLOCKED": "blocked",
    "OFF TARGET": "off_target",
}


def recognise(name: str, head: str) -> str | None:
    if "Period,Frame,Time [s]," in head or re.match(r"\d+:(-?\d\.\d+|NaN)?,(-?\d\.\d+|NaN)?[,;]", head):
        return "tracking"
    if "<ProviderName>Metrica Sports" in head:
        return "metadata"
    is_events = "Start Time [s]" in head or ('"subtypes"' in head and '"frame"' in head)
    return "events" if is_events else None


def _is_csv(files: Files) -> bool:
    return ".csv" in files["tracking"][0].name.lower()


def _load_epts(files: Files, tracking: Any) -> Any:
    from kloppy import metrica

    metadata = kloppy_files.document(files["metadata"][0])
    return kloppy_files.quietly(metrica.load_tracking_epts, metadata, tracking, coordinates="metrica")


def _load_csv(files: Files) -> Any:
    from kloppy import metrica

    def checked(path: Path) -> Any:
        ((_, teams),) = islice(kloppy_files.numbered_lines(path, rb".*"), 1)
        shape = rb"(,|Period).*|([-+\d.NaEe]+,){%d}[-+\d.NaEe]+" % teams.count(b",")
        return kloppy_files.joined(kloppy_files.numbered_lines(path, shape))

    sides = sorted(map(checked, files["tracking"]), key=lambda side: b",Home," not in side.getvalue()[:99])
    return kloppy_files.quietly(metrica.load_tracking_csv, *sides, coordinates="metrica")


def read_info(files: Files) -> MatchInfo:
    if _is_csv(files):
        if len(files["tracking"]) != 2:
            raise InputError("Metrica's CSV tracking needs two files, the home team's and the away team's")
        names = {"home": "Home", "away": "Away"}
        return MatchInfo("", home_team_id="home", away_team_id="away", team_names=names)
    if "metadata" not in files:
        raise InputError("this Metrica EPTS match needs its metadata XML beside it")
    start = read_xml(files["metadata"][0]).findtext("Metadata/Sessions/Session/Start")
    dataset = _load_epts(files, io.BytesIO())
    return kloppy_files.info_of(dataset, kickoff=parse_kickoff(start) if start else None)


def read(files: Files, info: MatchInfo) -> RawMatch:
    if _is_csv(files):
        dataset = _load_csv(files)
    else:
        lines = kloppy_files.numbered_lines(files["tracking"][0], _EPTS_LINE)
        dataset = _load_epts(files, kloppy_files.joined(lines))
    raw = kloppy_files.raw_match([dataset], info)
    if "events" not in files:
        return raw
    starts = {period.id: period.start_timestamp.total_seconds() for period in dataset.metadata.periods}
    with naming(files["events"][0]):
        teams = [team.team_id for team in dataset.metadata.teams]
        return replace(raw, events=_read_events(files["events"][0], starts, teams))


def _read_events(path: Path, period_starts: dict[int, float], teams: list[str]) -> pd.DataFrame:
    """Metrica times events from the start of the recording, and marks an own goal as a ball out."""
    rows: list[tuple[Any, ...]] = []
    set_piece: tuple[float, list[str]] = (-1.0, [])
    for time, kind, subtypes, team, player in _listed_events(path):
        types = [name for words, name in _RESTARTS.items() if words in subtypes]
        period = max((p for p, start in period_starts.items() if start <= time), default=min(period_starts))
        when = (period, time - period_starts[period])
        rows += [(*when, name, team, player) for name in types]
        if kind == "SET PIECE":
            set_piece = time, subtypes
        elif kind == "SHOT":
            rows.append(
                (*when, "shot", team, player, *_shot(subtypes, set_piece[1] * (set_piece[0] == time)))
            )
        if "GOAL" in subtypes and kind in ("SHOT", "BALL OUT"):
            opponent = teams[team == teams[0]]
            rows.append((*when, "goal", team if kind == "SHOT" else opponent, player))
    return feeds.events_table(rows)


def _shot(subtypes: list[str], restart: list[str]) -> feeds.Shot:
    """`restart` has the subtypes of the set piece that is stamped with the shot, if any."""
    return feeds.Shot(
        shot_type=next((name for words, name in _SHOT_TYPES.items() if words in restart), "open_play"),
        outcome=next((name for words, name in _OUTCOMES.items() if words in subtypes), None),
        body_part="head" if "HEAD" in subtypes else "foot",
    )


def _listed_events(path: Path) -> list[tuple[float, str, list[str], str, str | None]]:
    """Time, type, subtypes, team and player, from either format."""
    if ".json" not in path.name.lower():
        wanted = ["start_time_[s]", "type", "subtype", "team", "from"]
        table = read_csv_table(path, wanted)[wanted].fillna({"subtype": "", "from": ""})
        return [
            (time, kind, subtype.split("-"), team.lower(), _csv_player(team, player))
            for time, kind, subtype, team, player in table.itertuples(index=False)
        ]

    def names(subtypes: Any) -> list[str]:
        return [entry["name"] for entry in (subtypes if isinstance(subtypes, list) else [subtypes]) if entry]

    return [
        (e["start"]["time"], e["type"]["name"], names(e["subtypes"]), e["team"]["id"], player)
        for e in read_json(path)["data"]
        for player in [(e.get("from") or {}).get("id")]
    ]


def _csv_player(team: str, written: str) -> str | None:
    """The id that the tracking gives: Player19 of the away team is away_19."""
    return f"{team.lower()}_{written.removeprefix('Player').strip()}" if written else None


READER = Reader("metrica", recognise, read_info, read, split=lambda name: re.sub("home|away", "", name))
