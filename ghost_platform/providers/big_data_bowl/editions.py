"""Which edition a folder holds, and the files of each of its weeks."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.providers.big_data_bowl.seasons import seasons_of, week_name
from ghost_platform.providers.csv_tables import read_csv_table
from ghost_platform.providers.files import COMPRESSION_SUFFIXES, naming, open_binary
from ghost_platform.tracking.columns import numbers

LAST_WEEK = 18
# A simulated season says so in a file of this name, so that it is never taken for a real one.
SIMULATED_MARKER = "SIMULATED.txt"
_THOSE_THAT_WORK = "the Big Data Bowl 2021 (the 2018 season) or 2025 (the 2022 season)"
_WEEK_FILE = re.compile(r"(tracking_week_|week)(\d+)\.csv")
_TABLES = {2021: ("games", "plays"), 2025: ("games", "plays", "players")}
_OPTIONAL_TABLES = {2021: ("players", "targetedReceiver"), 2025: ("player_play",)}
# Each other edition: a file or a column of plays.csv that only it has, and why it holds no whole catch.
_OTHERS = {
    2022: (r"tracking20\d\d\.csv|specialTeamsPlayType", "tracks only kicks"),
    2023: (r"pffScoutingData\.csv|pff_passCoverage", "ends its plays before the catch"),
    2024: (r"tackles\.csv|ballCarrierId", "starts its pass plays after the release"),
    2026: (r"input_20\d\d_w\d+\.csv|supplementary_data\.csv", "ends its plays when the ball arrives"),
}


@dataclass(frozen=True)
class WeekFiles:
    edition: int
    season: int
    week: int
    tracking: Path
    tables: dict[str, Path]
    marker: Path | None

    @property
    def files(self) -> list[Path]:
        return [self.tracking, *self.tables.values(), *filter(None, [self.marker])]


def find_weeks(folder: Path) -> dict[str, WeekFiles]:
    """The weeks in a season's folder, or in a folder of those, by names such as 2018-03."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Unzip {_THOSE_THAT_WORK} and name its folder.")
    inner = [path for path in sorted(folder.iterdir()) if path.is_dir() and not path.name.startswith(".")]
    seasons = [path for path in (folder, *inner) if any(map(_WEEK_FILE.fullmatch, _unpacked_names(path)))]
    weeks: dict[str, WeekFiles] = {}
    for season in [folder] if folder in seasons or not seasons else seasons:
        for found in _weeks_of(season):
            if (other := weeks.setdefault(name := week_name(found.season, found.week), found)) != found:
                raise InputError(f"{other.tracking} and {found.tracking} are both week {name}. Remove one.")
    return dict(sorted(weeks.items()))


def _weeks_of(folder: Path) -> list[WeekFiles]:
    files = _unpacked_names(folder)
    tracking = [found for name in files if (found := _WEEK_FILE.fullmatch(name))]
    edition = 2025 if any(found[1] != "week" for found in tracking) else 2021
    _refuse_other_editions(folder, files, edition)
    missing = [f"{table}.csv" for table in _TABLES[edition] if f"{table}.csv" not in files]
    missing += [] if tracking else ["week1.csv (or any other week)"]
    if missing:
        raise InputError(f"{folder} lacks {', '.join(missing)}. It should hold {_THOSE_THAT_WORK}.")
    names = (*_TABLES[edition], *_OPTIONAL_TABLES[edition])
    tables = {table: files[f"{table}.csv"] for table in names if f"{table}.csv" in files}
    season, marker = _season(tables["games"]), files.get(SIMULATED_MARKER)
    weeks = [WeekFiles(edition, season, int(found[2]), files[found[0]], tables, marker) for found in tracking]
    if late := [found.tracking for found in weeks if not 1 <= found.week <= LAST_WEEK]:
        raise InputError(f"{late[0]} is not of the regular season, whose weeks are 1 to {LAST_WEEK}.")
    return weeks


def _refuse_other_editions(folder: Path, files: dict[str, Path], edition: int) -> None:
    signs = [*files, *(path.name for path in folder.glob("train/*"))]
    if "plays.csv" in files:
        with open_binary(files["plays.csv"]) as stream:
            signs += re.findall(r"\w+", stream.readline(2**16).decode())
    for year, (sign, fault) in _OTHERS.items():
        # 2025 has the charted columns of 2023 too, under other file names.
        if any(re.fullmatch(sign, name) for name in signs) and (year, edition) != (2023, 2025):
            raise InputError(
                f"{folder} holds the Big Data Bowl {year}, which {fault}, so it has no whole catch. "
                f"Use {_THOSE_THAT_WORK}."
            )


def _season(games: Path) -> int:
    with naming(games):
        ids = numbers(read_csv_table(games, ["gameId"])["gameId"], np.float64)
        seasons = np.unique(seasons_of(ids[np.isfinite(ids)])).tolist()
        if len(seasons) != 1:
            listed = " and ".join(map(str, seasons)) or "no season"
            raise InputError(f"it lists games of {listed}; give each season a folder of its own")
    return seasons[0]


def _unpacked_names(folder: Path) -> dict[str, Path]:
    """The folder's files by name, less any compression suffix. A plain file wins over its packed copy."""
    files: dict[str, Path] = {}
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        files.setdefault(path.stem if path.suffix in COMPRESSION_SUFFIXES else path.name, path)
    return files
