"""Tracab, through kloppy: `.dat` or JSON tracking in centimetres from the centre spot, with its metadata."""

import io
import re
from functools import partial
from typing import Any

from ghost_platform.providers.files import open_binary
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.providers.via_kloppy import files as kloppy_files
from ghost_platform.tracking.match import MatchInfo

_LINE = rb"\d+:[^:]*:[^:]*(Alive|Dead)[^:]*:.*"
# A recording may start before anyone is on the pitch.
_FIRST_LINE = r"\d+:((-?\d+,){5}-?[\d.]+;|;?:.*(Alive|Dead))"


def recognise(name: str, head: str) -> str | None:
    if re.match(_FIRST_LINE, head) or '"FrameData"' in head:
        return "tracking"
    return "metadata" if re.search(r"<(Tracab|Opta)MetaData|Phase1StartFrame", head) else None


def _load(files: Files, tracking: io.BytesIO) -> Any:
    from kloppy import tracab

    metadata = kloppy_files.document(files["metadata"][0])
    return kloppy_files.quietly(tracab.load, metadata, tracking, coordinates="tracab")


def read_info(files: Files) -> MatchInfo:
    return kloppy_files.info_of(_load(files, io.BytesIO(b"\n")))


def read(files: Files, info: MatchInfo) -> RawMatch:
    path = files["tracking"][0]
    with open_binary(path) as stream:
        is_json = stream.read(64).lstrip().startswith(b"{")
    if is_json:
        return kloppy_files.raw_match([_load(files, kloppy_files.document(path))], info)
    return kloppy_files.raw_match(kloppy_files.batches(path, _LINE, partial(_load, files)), info)


READER = Reader("tracab", recognise, read_info, read, needs={"metadata": "its metadata (XML or JSON)"})
