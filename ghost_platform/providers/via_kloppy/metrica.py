"""Metrica Sports, through kloppy: a CSV a team, or EPTS with its metadata; both in shares of the pitch.

Events (CSV or JSON) are read here, since kloppy reads only the JSON and only beside EPTS. kloppy is
imported inside functions, because every reader is imported on each load.
"""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.csv_tables import read_csv_table
from ghost_platform.providers.files import naming, numbered_lines, read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native import feeds
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.match import MatchInfo

_ENDLESS = 10**9
_EPTS_LINE = r"\d+:[-+\d.,;NaEe]*:[-+\d.NaEe]*,[-+\d.,;:NaEe]*"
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


def _load(name: str, *documents: bytes) -> Any:
    """Call kloppy without its warnings, which are about an orientation that we settle ourselves."""
    from kloppy import metrica

    with warnings.catch_warnings(action="ignore"):
        return getattr(metrica, name)(*map(io.BytesIO, documents), coordinates="metrica")


def _lines(path: Path, shape: str) -> list[str]:
    """kloppy passes over some damage in silence, so each line must fit `shape`."""
    lines, fits = [], re.compile(shape).fullmatch
    with naming(path):
        for number, line in numbered_lines(path):
            if not fits(line):
                raise InputError(f"line {number} is cut short or damaged")
            lines.append(line)
    return lines


def _load_epts(metadata: Path, lines: list[str]) -> tuple[list[Any], dict[str, int]]:
    """A dataset for each format block that is used. Given several, kloppy loses lines between them."""
    from lxml import etree

    root = read_xml(metadata)
    blocks, datasets = list(root.iter("DataFormatSpecification")), list[Any]()
    holder, left = blocks[0].getparent(), [(int(line.partition(":")[0]), line) for line in lines]
    for block in blocks:
        first, last = int(block.get("startFrame", 0)), int(block.get("endFrame", _ENDLESS))
        own = [line for number, line in left if first <= number <= last]
        left = [(number, line) for number, line in left if not first <= number <= last]
        if own or (block is blocks[-1] and not datasets):
            holder[:] = [block]
            block.attrib.update({"startFrame": "0", "endFrame": str(_ENDLESS)})
            datasets.append(_load("load_tracking_epts", etree.tostring(root), "\n".join(own).encode()))
    return datasets, {"frame_without_format": len(left)}


def _load_csv(paths: Sequence[Path]) -> tuple[list[Any], dict[str, int]]:
    sides = []
    for path in paths:
        ((_, teams),) = islice(numbered_lines(path), 1)
        sides.append(_lines(path, rf"(,|Period).*|([-+\d.NaEe]+,){{{teams.count(',')}}}[-+\d.NaEe]+"))
    home, away = sorted(sides, key=lambda lines: ",Home," not in lines[0])
    if len(home) != len(away):
        raise InputError(f"the home team's file has {len(home):,} lines and the away team's {len(away):,}")
    dataset = _load("load_tracking_csv", *("\n".join(lines).encode() for lines in (home, away)))
    players = sum(len(team.players) for team in dataset.metadata.teams)
    # kloppy leaves out a player whose position is NaN.
    return [dataset], {"no_position": sum(players - len(frame.players_data) for frame in dataset)}


def read_info(files: Files) -> MatchInfo:
    if _is_csv(files):
        if len(files["tracking"]) != 2:
            raise InputError("Metrica's CSV tracking needs two files, the home team's and the away team's")
        names = {"home": "Home", "away": "Away"}
        return MatchInfo("", home_team_id="home", away_team_id="away", team_names=names)
    if "metadata" not in files:
        raise InputError("this Metrica EPTS match needs its metadata XML beside it")
    from ghost_platform.providers.via_kloppy.datasets import dataset_info

    start = read_xml(files["metadata"][0]).findtext("Metadata/Sessions/Session/Start")
    (dataset,), _ = _load_epts(files["metadata"][0], [])
    return replace(dataset_info(dataset), kickoff=parse_kickoff(start) if start else None)


def read(files: Files, info: MatchInfo) -> RawMatch:
    from ghost_platform.providers.via_kloppy.datasets import raw_tracking_match

    if _is_csv(files):
        datasets, dropped = _load_csv(files["tracking"])
    else:
        datasets, dropped = _load_epts(files["metadata"][0], _lines(files["tracking"][0], _EPTS_LINE))
    raw, dataset = raw_tracking_match(datasets, info, dropped), datasets[0]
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
