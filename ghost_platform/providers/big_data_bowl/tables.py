"""Loads a week's files into DuckDB, checked, and in the layout of the 2021 edition."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from ghost_platform.errors import InputError
from ghost_platform.providers.big_data_bowl.editions import WeekFiles
from ghost_platform.providers.csv_tables import read_csv_pieces
from ghost_platform.providers.files import naming
from ghost_platform.tracking.columns import numbers, refuse_rows

PIECE_BYTES = 2**24
_TEXT, _WHOLE, _REAL = "VARCHAR", "BIGINT", "DOUBLE"
_PLAY_KEY = {"gameId": _WHOLE, "playId": _WHOLE}
_FRAME_KEY = [*_PLAY_KEY, "frameId"]
_BOTH_EDITIONS = {
    "games": {"gameId": _WHOLE, "week": _WHOLE, "homeTeamAbbr": _TEXT, "visitorTeamAbbr": _TEXT},
    "plays": _PLAY_KEY
    | dict.fromkeys(["quarter", "down", "yardsToGo", "yardlineNumber"], _WHOLE)
    | dict.fromkeys(["playDescription", "possessionTeam", "yardlineSide", "gameClock", "passResult"], _TEXT),
    "players": {"nflId": _WHOLE, "position": _TEXT, "displayName": _TEXT},
    "tracking": _PLAY_KEY
    | {"frameId": _WHOLE, "nflId": _WHOLE}
    | dict.fromkeys(["x", "y", "s", "o", "dir"], _REAL)
    | dict.fromkeys(["time", "event", "displayName", "playDirection"], _TEXT),
}
_OWN_COLUMNS = {
    2021: {
        "plays": {"penaltyCodes": _TEXT, "epa": _REAL},
        "targetedReceiver": _PLAY_KEY | {"targetNflId": _WHOLE},
        "tracking": {"position": _TEXT, "team": _TEXT},
    },
    2025: {
        "plays": {"playNullifiedByPenalty": _TEXT, "penaltyYards": _REAL, "expectedPointsAdded": _REAL},
        "player_play": _PLAY_KEY | {"nflId": _WHOLE, "wasTargettedReceiver": _TEXT},
        "tracking": {"club": _TEXT},
    },
}
# The 2021 edition has neither runs nor linemen, who would otherwise be a screen pass's nearest players.
_AS_2021 = """
CREATE OR REPLACE TABLE plays AS SELECT *, expectedPointsAdded AS epa,
    CASE WHEN playNullifiedByPenalty = 'Y' OR penaltyYards IS NOT NULL OR playDescription ILIKE '%penalty%'
        THEN 'any' END AS penaltyCodes
FROM plays WHERE passResult IN ('C', 'I', 'S', 'IN');
CREATE TABLE targetedReceiver AS SELECT gameId, playId, nflId AS targetNflId
FROM player_play WHERE lower(wasTargettedReceiver) IN ('1', '1.0', 'true');
CREATE OR REPLACE TABLE tracking AS SELECT tracking.*, NULL::VARCHAR AS position,
    CASE club WHEN homeTeamAbbr THEN 'home' WHEN visitorTeamAbbr THEN 'away' ELSE club END AS team
FROM tracking LEFT JOIN games USING (gameId) ANTI JOIN (
    FROM players WHERE position IN ('C', 'G', 'T', 'OG', 'OT', 'OL', 'LS', 'DE', 'DT', 'NT', 'DL')
) USING (nflId)
"""
# The league's play-by-play has a second code for four teams, and its files do not always use the same one.
_TEAM_CODES = {"ARZ": "ARI", "BLT": "BAL", "CLV": "CLE", "HST": "HOU"}
_TEAM_COLUMNS = ("homeTeamAbbr", "visitorTeamAbbr", "possessionTeam", "yardlineSide", "club")

# Rows that a file may not hold, as (condition, what is wrong with them).
_FAULTS = {
    "games": [
        ("gameId IS NULL OR week IS NULL", "has no gameId or no week"),
        ("homeTeamAbbr IS NULL OR visitorTeamAbbr IS NULL", "names no home or no visiting team"),
        ("count(*) OVER (PARTITION BY gameId) > 1", "is listed twice, with different values"),
    ],
    "plays": [
        ("gameId IS NULL OR playId IS NULL", "has no gameId or no playId"),
        ("count(*) OVER (PARTITION BY gameId, playId) > 1", "is listed twice, with different values"),
        ("gameClock !~ '(0?\\d|1[0-5]):[0-5]\\d(:\\d\\d)?'", "has a gameClock unlike 14:52:00"),
    ],
    "tracking": [
        ("gameId IS NULL OR playId IS NULL OR frameId IS NULL", "has no gameId, playId or frameId"),
        ("coalesce(playDirection, '') NOT IN ('left', 'right')", "has no playDirection of left or right"),
    ],
}
_NO_PIECE = pd.DataFrame(), np.zeros(0), np.zeros(0)
_STRANGER = ("coalesce(team, '') NOT IN ('home', 'away', 'football')", "has a team other than home or away")


def load_week(database: duckdb.DuckDBPyConnection, week: WeekFiles) -> None:
    """Create games, plays, players, targetedReceiver, and tracking with only the frames that matter."""
    paths, own = week.tables | {"tracking": week.tracking}, _OWN_COLUMNS[week.edition]
    for table in _BOTH_EDITIONS | own:
        _load(database, table, _BOTH_EDITIONS.get(table, {}) | own.get(table, {}), paths.get(table))
    _check_games(database, week)
    if week.edition == 2025:
        database.execute(_AS_2021)
    _refuse(database, "tracking", week.tracking, *_STRANGER)


def _load(
    database: duckdb.DuckDBPyConnection, table: str, columns: dict[str, str], path: Path | None
) -> None:
    """Create `table` from its file, or empty if there is none."""
    database.execute(
        f"CREATE TABLE {table} ({', '.join(f'{name} {kind}' for name, kind in columns.items())})"
    )
    if path is None:
        return
    cleaned = [f"nullif(trim({name}), '')" if kind == _TEXT else name for name, kind in columns.items()]
    text = [name for name, kind in columns.items() if kind == _TEXT]
    # Repeated tracking rows are dropped later, among the few that are kept.
    select, size = ("SELECT", PIECE_BYTES) if table == "tracking" else ("SELECT DISTINCT", None)
    with naming(path):
        pieces = read_csv_pieces(path, columns, text=text, piece_bytes=size)
        kept = [_typed(piece, columns) for piece in (_tagged_frames(pieces) if size else pieces)]
        database.register("written", pa.concat_tables(kept))
        database.execute(f"INSERT INTO {table} {select} {', '.join(cleaned)} FROM written")
        database.unregister("written")
    for fault in _FAULTS.get(table, []):
        _refuse(database, table, path, *fault)


def _tagged_frames(pieces: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The rows of frames in which anyone has an event, and one more of each play, to show that it is tracked.

    A play can straddle two pieces, so each piece is judged once the next has been seen.
    """
    tagged: list[np.ndarray] = []

    def note_tags(piece: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        game, play, frame = (numbers(piece[name], np.float64) for name in _FRAME_KEY)
        # As one number each. Should two frames share one, both are kept, which does no harm.
        frames = (game * 1e4 + play) * 100 + frame
        tagged[:] = [*tagged[-2:], np.unique(frames[piece["event"].notna() & (piece["event"] != "None")])]
        return piece, frames, (np.diff(game, prepend=np.nan) != 0) | (np.diff(play, prepend=np.nan) != 0)

    for (piece, frames, is_first), _ in pairwise(chain(map(note_tags, pieces), [_NO_PIECE])):
        yield piece[pd.Index(frames).isin(np.concatenate(tagged)) | is_first]


def _typed(written: pd.DataFrame, columns: dict[str, str]) -> pa.Table:
    typed = {}
    for name, kind in columns.items():
        if kind == _TEXT:
            text = (
                written[name].astype("str").replace(_TEAM_CODES) if name in _TEAM_COLUMNS else written[name]
            )
            typed[name] = pa.array(text).cast(pa.string())
            continue
        values = numbers(written[name], np.float64)
        if kind == _WHOLE:
            refuse_rows(written[name], np.isinf(values) | (np.floor(values) < values), "a whole number")
        typed[name] = pa.array(values, from_pandas=True)
    return pa.table(typed)


def _refuse(database: duckdb.DuckDBPyConnection, table: str, path: Path, condition: str, fault: str) -> None:
    clause = "QUALIFY" if " OVER " in condition else "WHERE"
    if row := database.execute(f"FROM {table} {clause} {condition} LIMIT 1").fetchone():
        first, second, *_ = _BOTH_EDITIONS[table]
        raise InputError(f"{path}: the row with {first} {row[0]} and {second} {row[1]} {fault}.")


def _check_games(database: duckdb.DuckDBPyConnection, week: WeekFiles) -> None:
    stray = database.execute(
        "SELECT gameId, week FROM (SELECT DISTINCT gameId FROM tracking) LEFT JOIN games USING (gameId) "
        "WHERE week IS DISTINCT FROM $week ORDER BY gameId",
        {"week": week.week},
    ).fetchone()
    if stray:
        listed = "does not list" if stray[1] is None else f"puts in week {stray[1]}"
        raise InputError(f"{week.tracking} holds game {stray[0]}, which games.csv {listed}.")
