"""The frames table, the provider-neutral input: `frames.parquet` or `frames.csv`, with `events.csv`."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ghost_platform.errors import InputError
from ghost_platform.providers.csv_tables import column_name, read_csv_table
from ghost_platform.providers.files import open_binary, plain_path
from ghost_platform.providers.reader import Files, RawMatch, Reader
from ghost_platform.tracking.columns import require_names
from ghost_platform.tracking.events import EVENT_COLUMNS, OPTIONAL_EVENT_COLUMNS, SHOT_WORDS
from ghost_platform.tracking.ids import normalise_id, normalise_ids
from ghost_platform.tracking.match import MatchInfo
from ghost_platform.tracking.rows import OPTIONAL_COLUMNS, REQUIRED_COLUMNS

MAX_ROWS = 30_000_000
_HEAD_ROWS = 64
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_REQUIRED = ("game_id", *REQUIRED_COLUMNS, "is_goalkeeper")
_TEXT = ("game_id", "player_id", "team_id", "possession_team_id", "ball_carrier_id", "ball_state")


def recognise(name: str, head: str) -> str | None:
    if name.endswith(".parquet"):
        return "tracking" if "frames" in name or "tracking" in name else None
    if name.endswith(TEXT_SUFFIXES):
        by_name = Path(name).stem.endswith("frames")
        return "tracking" if by_name or "is_ball" in column_name(head[:4096]) else None
    return None


def read_info(files: Files) -> MatchInfo:
    games = _read_frames(files["tracking"][0], head_only=True)["game_id"].dropna()
    return MatchInfo(match_id=(normalise_id(games.iloc[0]) if len(games) else None) or "")


def read(files: Files, info: MatchInfo) -> RawMatch:
    return RawMatch(_read_frames(files["tracking"][0]))


def read_events_csv(path: Path, match_id: str = "") -> pd.DataFrame:
    """The file's events, or this match's where it holds those of several."""
    text = ("game_id", "type", "team_id", "player_id", "keeper_id", *SHOT_WORDS)
    table = read_csv_table(path, EVENT_COLUMNS, optional=("game_id", *OPTIONAL_EVENT_COLUMNS), text=text)
    if "game_id" not in table or len((games := normalise_ids(table["game_id"])).categories) < 2:
        return table
    if match_id not in games.categories:
        raise InputError(f"{path}: it holds the events of several matches, and none has game_id {match_id}")
    return table[games == match_id]


def _read_frames(path: Path, head_only: bool = False) -> pd.DataFrame:
    with open_binary(path) as stream:
        is_parquet = stream.read(4) == b"PAR1" or ".parquet" in path.name.lower()
    if not is_parquet:
        return read_csv_table(path, _REQUIRED, optional=OPTIONAL_COLUMNS, text=_TEXT, head_only=head_only)
    with plain_path(path) as plain:
        metadata = pq.read_metadata(plain)
        if metadata.num_rows > MAX_ROWS:
            raise InputError(f"it has {metadata.num_rows:,} rows, over the limit of {MAX_ROWS:,} a match")
        names = {written: column_name(written) for written in metadata.schema.names}
        require_names(list(names.values()), _REQUIRED, "frames table")
        as_codes = [written for written, name in names.items() if name in _TEXT]
        with pq.ParquetFile(plain, metadata=metadata, read_dictionary=as_codes) as parquet:
            if head_only:
                games = [written for written, name in names.items() if name == "game_id"]
                first = next(parquet.iter_batches(_HEAD_ROWS, columns=games, use_threads=False), None)
                return pd.DataFrame({"game_id": first.column(0).to_pylist() if first else []}, dtype=object)
            # A column at a time, so that Arrow's copy of the table and pandas' never coexist.
            columns = {
                name: _array(parquet.read([written], use_threads=False).column(0))
                for written, name in names.items()
                if name in REQUIRED_COLUMNS + OPTIONAL_COLUMNS
            }
    return pd.DataFrame(columns, copy=False)


def _array(column: pa.ChunkedArray) -> Any:
    """Plain numbers need none of the work that goes into a Series."""
    is_plain = pa.types.is_floating(column.type) or (
        pa.types.is_integer(column.type) and not column.null_count
    )
    return column.to_numpy() if is_plain else column.to_pandas().array


READER = Reader("frames", recognise, read_info, read)
