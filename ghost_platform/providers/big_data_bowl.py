"""Reads the NFL Big Data Bowl 2021 files, as Kaggle gives them, down to the three moments of each play."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from ghost_platform.errors import InputError
from ghost_platform.providers.csv_tables import read_csv_table
from ghost_platform.providers.files import COMPRESSION_SUFFIXES, naming
from ghost_platform.tracking.columns import numbers, refuse_rows

_TEXT, _WHOLE, _REAL = "VARCHAR", "BIGINT", "DOUBLE"
_PLAY_KEY = {"gameId": _WHOLE, "playId": _WHOLE}
_COLUMNS = {
    "games": {"gameId": _WHOLE, "week": _WHOLE, "homeTeamAbbr": _TEXT, "visitorTeamAbbr": _TEXT},
    "plays": _PLAY_KEY
    | dict.fromkeys(["quarter", "down", "yardsToGo", "yardlineNumber"], _WHOLE)
    | dict.fromkeys(["playDescription", "possessionTeam", "yardlineSide", "gameClock"], _TEXT)
    | {"penaltyCodes": _TEXT, "passResult": _TEXT, "epa": _REAL},
    "players": {"nflId": _WHOLE, "position": _TEXT, "displayName": _TEXT},
    "targetedReceiver": _PLAY_KEY | {"targetNflId": _WHOLE},
    "tracking": _PLAY_KEY
    | {"frameId": _WHOLE, "nflId": _WHOLE}
    | dict.fromkeys(["x", "y", "s", "o", "dir"], _REAL)
    | dict.fromkeys(["time", "event", "displayName", "position", "team", "playDirection"], _TEXT),
}
# The league's play-by-play has a second code for four teams, and its files do not always use the same one.
_TEAM_CODES = {"ARZ": "ARI", "BLT": "BAL", "CLV": "CLE", "HST": "HOU"}
_TEAM_COLUMNS = ("homeTeamAbbr", "visitorTeamAbbr", "possessionTeam", "yardlineSide")
LAST_WEEK = 18
_OPTIONAL = ("players", "targetedReceiver")
_WEEK_FILE = re.compile(r"week(\d+)\.csv")
# A simulated season says so in a file of this name, so that it is never taken for a real one.
SIMULATED_MARKER = "SIMULATED.txt"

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
        ("coalesce(team, '') NOT IN ('home', 'away', 'football')", "has a team other than home or away"),
        ("coalesce(playDirection, '') NOT IN ('left', 'right')", "has no playDirection of left or right"),
    ],
}

_TAGS = """
CREATE TABLE tags AS
WITH events AS (SELECT DISTINCT gameId, playId, frameId, event FROM tracking WHERE event <> 'None'),
passes AS (
    SELECT gameId, playId,
        min(frameId) FILTER (event = 'pass_forward') AS release_frame,
        coalesce(
            min(frameId) FILTER (event = 'pass_outcome_caught'), min(frameId) FILTER (event = 'pass_arrived')
        ) AS catch_frame
    FROM events GROUP BY ALL
)
SELECT gameId, playId, release_frame, catch_frame, min(frameId) FILTER (
    frameId > catch_frame
    AND event IN ('tackle', 'out_of_bounds', 'fumble', 'touchdown', 'pass_outcome_touchdown')
) AS end_frame
FROM passes JOIN events USING (gameId, playId) GROUP BY ALL
"""

_PLAYS = r"""
WITH clocked AS (
    -- Where gameClock is empty, the description usually starts with the time: "(14:52)" or "(:35)".
    SELECT *, regexp_extract(coalesce(gameClock, playDescription), '^\(?(\d*):(\d\d)', ['m', 's']) AS clock,
        ('0' || clock['m'])::INT * 60 + nullif(clock['s'], '')::INT AS quarter_seconds
    FROM plays
),
targets AS (SELECT gameId, playId, min(targetNflId) AS target_id FROM targetedReceiver GROUP BY ALL)
SELECT gameId AS game_id, playId AS play_id, week, coalesce(playDescription, '') AS description,
    possessionTeam AS offense,
    CASE possessionTeam WHEN homeTeamAbbr THEN visitorTeamAbbr WHEN visitorTeamAbbr THEN homeTeamAbbr END
        AS defense,
    down::DOUBLE AS down, yardsToGo::DOUBLE AS yards_to_go,
    CASE WHEN yardlineNumber = 50 OR yardlineSide = defense THEN yardlineNumber
        WHEN yardlineSide = offense THEN 100 - yardlineNumber END::DOUBLE AS yards_to_goal,
    coalesce(
        last_value(quarter_seconds IGNORE NULLS) OVER (PARTITION BY gameId, quarter ORDER BY playId), 900
    ) + 900 * (quarter IN (1, 3))::DOUBLE AS half_seconds,
    coalesce(passResult = 'C', false) AS completed, penaltyCodes IS NOT NULL AS penalty, epa,
    target_id::DOUBLE AS target_id,
    (gameId, playId) IN (SELECT DISTINCT (gameId, playId) FROM tracking) AS tracked,
    release_frame::DOUBLE AS release_frame, catch_frame::DOUBLE AS catch_frame, end_frame::DOUBLE AS end_frame
FROM clocked JOIN games USING (gameId) LEFT JOIN tags USING (gameId, playId)
    LEFT JOIN targets USING (gameId, playId)
WHERE week = $week ORDER BY game_id, play_id
"""

_MOMENTS = """
WITH moments AS (
    UNPIVOT tags ON release_frame AS 'release', catch_frame AS 'catch', end_frame AS 'end'
    INTO NAME moment VALUE frameId
),
roster AS (SELECT nflId, min(displayName) AS name, min(position) AS position FROM players GROUP BY ALL)
SELECT gameId AS game_id, playId AS play_id, moment,
    CASE WHEN team = 'football' THEN 'ball'
        WHEN (team = 'home') = (possessionTeam = homeTeamAbbr) THEN 'offense' ELSE 'defense' END AS side,
    coalesce(nflId, 0) AS player_id, coalesce(roster.name, displayName, nflId::VARCHAR, '') AS name,
    coalesce(roster.position, tracking.position, '') AS position,
    playDirection = 'left' AS leftward, x, y, s, o, dir
FROM tracking JOIN moments USING (gameId, playId, frameId) JOIN plays USING (gameId, playId)
    JOIN games USING (gameId) LEFT JOIN roster USING (nflId)
WHERE isfinite(x) AND isfinite(y) AND (nflId IS NOT NULL OR team = 'football')
QUALIFY row_number() OVER (PARTITION BY gameId, playId, moment, player_id ORDER BY time, x, y, s, o, dir) = 1
ORDER BY game_id, play_id, moment, player_id
"""


@dataclass(frozen=True)
class Week:
    plays: pd.DataFrame  # every play of the week: its game state and the frames of its tags
    moments: pd.DataFrame  # each player and the ball, once at a play's release, catch and end
    simulated: bool


def find_weeks(folder: Path) -> dict[int, list[Path]]:
    """The files that each week is read from, by week; the first is its tracking."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. Unzip the Big Data Bowl 2021 files and name their folder."
        )
    files = _unpacked_names(folder)
    weeks: dict[int, Path] = {}
    for name, path in files.items():
        if found := _WEEK_FILE.fullmatch(name):
            week = int(found[1])
            if not 1 <= week <= LAST_WEEK:
                raise InputError(f"{path} is not of the regular season, whose weeks are 1 to {LAST_WEEK}.")
            if weeks.setdefault(week, path) != path:
                raise InputError(f"{weeks[week]} and {path} are both week {week}. Remove one.")
    missing = [name for name in ("games.csv", "plays.csv") if name not in files]
    missing += [] if weeks else ["week1.csv (or any other week)"]
    if missing:
        raise InputError(f"{folder} lacks {', '.join(missing)}. It should hold the Big Data Bowl 2021 files.")
    names = ["games.csv", "plays.csv", *(f"{table}.csv" for table in _OPTIONAL), SIMULATED_MARKER]
    shared = [files[name] for name in names if name in files]
    return {week: [weeks[week], *shared] for week in sorted(weeks)}


def _unpacked_names(folder: Path) -> dict[str, Path]:
    """The folder's files by name, less any compression suffix. A plain file wins over its packed copy."""
    files: dict[str, Path] = {}
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        files.setdefault(path.stem if path.suffix in COMPRESSION_SUFFIXES else path.name, path)
    return files


def read_week(folder: Path, week: int) -> Week:
    """Read one week, or raise an InputError that names the file and its fault."""
    files = find_weeks(folder).get(week)
    if files is None:
        raise InputError(f"{folder} has no week{week}.csv.")
    shared = _unpacked_names(folder)
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        for table in _COLUMNS:
            _load(database, table, files[0] if table == "tracking" else shared.get(f"{table}.csv"))
        _check_games(database, files[0], week)
        database.execute(_TAGS)
        plays = database.execute(_PLAYS, {"week": week}).df()
        if not plays["tracked"].any():
            raise InputError(f"{files[0]} tracks none of the plays in {shared['plays.csv']}.")
        return Week(plays, database.execute(_MOMENTS).df(), (folder / SIMULATED_MARKER).is_file())


def _load(database: duckdb.DuckDBPyConnection, table: str, path: Path | None) -> None:
    """Create `table` from its file, or empty if there is none."""
    columns = _COLUMNS[table]
    database.execute(
        f"CREATE TABLE {table} ({', '.join(f'{name} {kind}' for name, kind in columns.items())})"
    )
    if path is None:
        return
    cleaned = [f"nullif(trim({name}), '')" if kind == _TEXT else name for name, kind in columns.items()]
    # Repeated tracking rows are dropped later, among the few that are kept.
    select = "SELECT" if table == "tracking" else "SELECT DISTINCT"
    with naming(path):
        database.register("written", _read_typed(path, columns))
        database.execute(f"INSERT INTO {table} {select} {', '.join(cleaned)} FROM written")
    database.unregister("written")
    key = list(columns)[:2]
    for condition, fault in _FAULTS.get(table, []):
        clause = "QUALIFY" if " OVER " in condition else "WHERE"
        if row := database.execute(f"FROM {table} {clause} {condition} LIMIT 1").fetchone():
            raise InputError(f"{path}: the row with {key[0]} {row[0]} and {key[1]} {row[1]} {fault}.")


def _read_typed(path: Path, columns: dict[str, str]) -> pa.Table:
    written = read_csv_table(path, columns, text=[name for name, kind in columns.items() if kind == _TEXT])
    for name in written.columns.intersection(_TEAM_COLUMNS):
        written[name] = written[name].astype("str").replace(_TEAM_CODES)
    typed = {}
    for name, kind in columns.items():
        if kind == _TEXT:
            typed[name] = pa.array(written[name]).cast(pa.string())
            continue
        values = numbers(written[name], np.float64)
        if kind == _WHOLE:
            refuse_rows(written[name], np.isinf(values) | (np.floor(values) < values), "a whole number")
        typed[name] = pa.array(values, from_pandas=True)
    return pa.table(typed)


def _check_games(database: duckdb.DuckDBPyConnection, path: Path, week: int) -> None:
    stray = database.execute(
        "SELECT gameId, week FROM (SELECT DISTINCT gameId FROM tracking) LEFT JOIN games USING (gameId) "
        "WHERE week IS DISTINCT FROM $week ORDER BY gameId",
        {"week": week},
    ).fetchone()
    if stray:
        listed = "does not list" if stray[1] is None else f"puts in week {stray[1]}"
        raise InputError(f"{path} holds game {stray[0]}, which games.csv {listed}.")
