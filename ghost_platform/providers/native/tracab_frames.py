"""Tracab's tracking files, as `.dat` lines or as JSON, in one pair of tables."""

import mmap
import re
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ghost_platform.errors import InputError
from ghost_platform.parallel import map_threads
from ghost_platform.providers.files import is_json, open_text, plain_path
from ghost_platform.providers.native.json_frames import read_json_frames, unnest

_PIECE_BYTES, _PIECES_AT_ONCE = 2**22, 8
_WHOLE, _REAL = r" *[-+]?\d{1,9} *", r" *[-+]?(?:\d+\.?\d*|\.\d+) *"
_TARGET = ",".join([_WHOLE, _REAL, _WHOLE, _REAL, _REAL, _REAL])
# A number after the last colon would be the next frame, run into this line.
_LINE = rf"^\d{{1,15}}:;?(?:{_TARGET};)*(?:{_TARGET})?:{_REAL},{_REAL},{_REAL}(?:,[^,:]*){{3}}[^:]*:(?:$|\D)"
_TARGET_FIELDS = ["Team", "target", "JerseyNumber", "X", "Y", "Speed"]
_BALL_FIELDS = ["X", "Y", "Z", "Speed", "BallOwningTeam", "BallStatus"]
_READ = ["Team", "JerseyNumber", "X", "Y"]
_JSON_COLUMNS = {
    "FrameCount": "BIGINT",
    "PlayerPositions": "STRUCT(Team INTEGER, JerseyNumber INTEGER, X FLOAT, Y FLOAT)[]",
    "BallPosition": "STRUCT(X FLOAT, Y FLOAT, Z FLOAT, BallOwningTeam VARCHAR, BallStatus VARCHAR)[]",
}


def read_frames(path: Path) -> tuple[pa.Table, pa.Table]:
    """A row for each frame, with its ball and its number of `targets`; and a row for each target.

    The columns have the names of the JSON's fields.
    """
    if is_json(path):
        return _read_json(path)
    pieces, lines_read = [], 0
    with open_text(path) as stream:
        while any(texts := [stream.read(_PIECE_BYTES) + stream.readline() for _ in range(_PIECES_AT_ONCE)]):
            before = np.cumsum([lines_read, *(text.count("\n") for text in texts)])
            pieces += map_threads(lambda own: _read_lines(*own), zip(texts, before, strict=False))
            lines_read = before[-1]
    frames, targets = map(pa.concat_tables, zip(*pieces, strict=True))
    return frames, targets


def _read_lines(text: str, lines_before: int) -> tuple[pa.Table, pa.Table]:
    lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").values)
    is_blank = pc.equal(lines, "")
    if (damaged := pc.index(pc.or_(is_blank, pc.match_substring_regex(lines, _LINE)), False).as_py()) >= 0:
        raise InputError(f"line {lines_before + damaged + 1} is cut short or damaged")
    sections = pc.split_pattern(lines.filter(pc.invert(is_blank)), ":", max_splits=3)
    number, listed, ball = (pc.list_element(sections, place) for place in range(3))
    ball = pc.split_pattern(pc.ascii_rtrim(ball, ";"), ",")
    frames = {name: pc.list_element(ball, place) for place, name in enumerate(_BALL_FIELDS)}
    frames |= {axis: pc.ascii_trim(frames[axis], " +").cast(pa.float32()) for axis in "XYZ"}
    frames |= {
        "FrameCount": number.cast(pa.int64()),
        "targets": pc.divide(pc.count_substring(listed, ","), 5),
    }

    # With a line for each target they are a CSV file, which Arrow parses far faster than it splits text.
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(listed)], listed), ";")[0].as_buffer()
    targets = pyarrow.csv.read_csv(
        pa.BufferReader(joined.to_pybytes().replace(b";", b"\n") + b"\n"),
        pyarrow.csv.ReadOptions(column_names=_TARGET_FIELDS, use_threads=False),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(_READ, pa.float32()), include_columns=_READ
        ),
    )
    return pa.table(frames), targets


def _read_json(path: Path) -> tuple[pa.Table, pa.Table]:
    with tempfile.TemporaryDirectory(prefix="ghost-") as folder:
        copy = _frame_data(path, Path(folder, "frames"))
        try:
            table = read_json_frames(copy, _JSON_COLUMNS, "FrameCount")
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{copy}: ")) from error
    of_frame, balls = unnest(table["BallPosition"], np.arange(len(table)))
    first = np.full(len(table), -1)
    first[of_frame[::-1]] = np.arange(len(of_frame))[::-1]
    frames = pa.Table.from_struct_array(balls).take(pa.array(first, mask=first < 0))
    frames = frames.append_column("FrameCount", table["FrameCount"])
    frames = frames.append_column("targets", pc.list_value_length(table["PlayerPositions"]).fill_null(0))
    return frames, pa.Table.from_struct_array(pc.list_flatten(table["PlayerPositions"]))


def _frame_data(path: Path, copy: Path) -> Path:
    """Write the array of frames alone. DuckDB streams an array, but would hold an object whole."""
    with (
        plain_path(path) as plain,
        plain.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
        copy.open("wb") as target,
    ):
        start = text.find(b"[", text.find(b'"FrameData"'))
        # The array ends at the first bracket that is not closed after the last frame's number.
        last, depth, end = max(start + 1, text.rfind(b'"FrameCount"')), 0, len(text)
        for bracket in re.finditer(rb'"(?:[^"\\]|\\.)*"|[\[\]]', text[last:]):
            if (depth := depth + {b"[": 1, b"]": -1}.get(bracket[0], 0)) < 0:
                end = last + bracket.end()
                break
        # Blank lines keep an error's line number true.
        target.write(b"\n" * text[:start].count(b"\n"))
        for at in range(start, end, _PIECE_BYTES):
            target.write(text[at : min(at + _PIECE_BYTES, end)])
    return copy
