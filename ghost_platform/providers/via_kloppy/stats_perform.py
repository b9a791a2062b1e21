"""Stats Perform, through kloppy: MA25 tracking in metres from the top left corner, with MA1 metadata.

Neither file gives the pitch's size, so it is 105 x 68 m unless a match.json says otherwise.
"""

import io
import re
from functools import partial
from typing import Any

from ghost_platform.providers.files import read_json, read_xml
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.providers.via_kloppy import files as kloppy_files
from ghost_platform.tracking.match import MatchInfo

_LINE = rb"\d+;\d+,\d+,\d+:[^:]*;(:[^:,]+,[^:,]+,[^:]+)?"
# kloppy parses the metadata only together with enough tracking to give a frame rate.
_EMPTY_FRAMES = b"0;0,1,0:;\n100;100,1,0:;\n200;200,1,0:;"


def recognise(name: str, head: str) -> str | None:
    if re.match(r"\d+;\d+,\d+,\d+:", head):
        return "tracking"
    return "metadata" if "matchInfo" in head and "lineUp" in head else None


def _load(files: Files, info: MatchInfo, tracking: io.BytesIO) -> Any:
    from kloppy import statsperform

    return kloppy_files.quietly(
        statsperform.load_tracking,
        kloppy_files.document(files["metadata"][0]),
        tracking,
        pitch_length=info.pitch_length,
        pitch_width=info.pitch_width,
        coordinates="sportvu",
    )


def read_info(files: Files) -> MatchInfo:
    # kloppy takes no time of day from the JSON, and neither id nor date from the XML.
    path = files["metadata"][0]
    match = read_xml(path).find("matchInfo") if ".xml" in path.name.lower() else read_json(path)["matchInfo"]
    day, time = match.get("date", "").removesuffix("Z"), match.get("time", "")
    return kloppy_files.info_of(
        _load(files, MatchInfo(""), io.BytesIO(_EMPTY_FRAMES)),
        match_id=match.get("id", ""),
        kickoff=parse_kickoff(f"{day} {time}") if day else None,
        round=match.get("week"),
    )


def read(files: Files, info: MatchInfo) -> RawMatch:
    datasets = kloppy_files.batches(files["tracking"][0], _LINE, partial(_load, files, info))
    return kloppy_files.raw_match(datasets, info)


READER = Reader("stats_perform", recognise, read_info, read, {"metadata": "its MA1 file (JSON or XML)"})
