"""Second Spectrum, through kloppy: JSONL in metres from the centre spot, with JSON or XML metadata."""

import io
import json
from functools import partial
from pathlib import Path
from typing import Any

from ghost_platform.providers.files import read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.providers.via_kloppy import files as kloppy_files
from ghost_platform.tracking.match import MatchInfo

_LINE = rb"\{.*\}"


def recognise(name: str, head: str) -> str | None:
    if '"frameIdx"' in head and '"homePlayers"' in head:
        return "tracking"
    is_xml = "<MetaData" in head and "fPitchXSizeMeters" in head
    return "metadata" if is_xml or ('"ssiId"' in head and '"homePlayers"' in head) else None


def _metadata_file(files: Files) -> Path:
    """The JSON where both were delivered, since only it has the roster."""
    return min(files["metadata"], key=lambda path: ".json" not in path.name.lower())


def _load(files: Files, tracking: io.BytesIO) -> Any:
    from kloppy import secondspectrum

    metadata = kloppy_files.document(_metadata_file(files))
    if metadata.getvalue().startswith(b"{"):
        content = read_json(_metadata_file(files))
        # Older files bound periods by clock, and kloppy would refuse them; the bounds are not used here.
        for period in content["periods"]:
            period.setdefault("startFrameIdx", period.get("startFrameClock"))
            period.setdefault("endFrameIdx", period.get("endFrameClock"))
        # kloppy tells teams and players apart by Opta's ids, and would merge all those that have none.
        for side in ("home", "away"):
            content[f"{side}OptaId"] = content.get(f"{side}OptaId") or content.get(f"{side}SsiId") or side
            for player in content[f"{side}Players"]:
                player["optaId"] = player.get("optaId") or player.get("ssiId") or f"{side}_{player['number']}"
        metadata = io.BytesIO(json.dumps(content).encode())
    return kloppy_files.quietly(secondspectrum.load, metadata, tracking, coordinates="secondspectrum")


def read_info(files: Files) -> MatchInfo:
    dataset = _load(files, io.BytesIO(b"\n"))
    if dataset.metadata.date:
        return kloppy_files.info_of(dataset)
    match = read_xml(_metadata_file(files)).find("match")
    kickoff = parse_kickoff(match.get("dtDate")) if match.get("dtDate") else None
    return kloppy_files.info_of(dataset, match_id=match.get("iId", ""), kickoff=kickoff)


def read(files: Files, info: MatchInfo) -> RawMatch:
    datasets = kloppy_files.batches(files["tracking"][0], _LINE, partial(_load, files))
    return kloppy_files.raw_match(datasets, info)


READER = Reader("second_spectrum", recognise, read_info, read, {"metadata": "its metadata (JSON or XML)"})
