"""Seeded soccer seasons whose truth is known: their fixtures, and their folders on disk."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ghost_platform.errors import InputError
from ghost_platform.providers.files import read_json
from ghost_platform.simulation.soccer.files import write_frames, write_json
from ghost_platform.simulation.soccer.gradient import write_gradient
from ghost_platform.simulation.soccer.match import SimulatedMatch, simulate_fixture
from ghost_platform.simulation.soccer.shots import SimulatedShots, simulate_shots_fixture
from ghost_platform.simulation.soccer.skillcorner import write_skillcorner
from ghost_platform.simulation.soccer.sportec import write_sportec
from ghost_platform.simulation.soccer.statsbomb import write_statsbomb
from ghost_platform.simulation.soccer_settings import (
    DEFAULT_HABITS,
    NATIVE_HZ,
    FileFormat,
    Habit,
    SeasonSettings,
)

TRUTH_FILE = "truth.json"
GREATEST_HABIT_M = 10
WRITERS: Mapping[str, Callable[[Any, Path], None]] = {
    "frames": write_frames,
    "sportec": write_sportec,
    "skillcorner": write_skillcorner,
    "gradient": write_gradient,
    "statsbomb": write_statsbomb,
}


def simulate_season(
    *, habits: Mapping[int, Habit] = DEFAULT_HABITS, **settings: Any
) -> Iterator[SimulatedMatch]:
    """Yield a season's matches in order. More weeks leave the earlier ones as they were.

    Args:
        habits: Keepers' habits by team number, from 1. Pass `{}` for a league of identical keepers.
        settings: Fields of `SeasonSettings`.
    """
    return (simulate_fixture(*fixture, habits) for fixture in _fixtures(habits, settings))


def simulate_shots(
    *, habits: Mapping[int, Habit] = DEFAULT_HABITS, **settings: Any
) -> Iterator[SimulatedShots]:
    """As `simulate_season`, but of shots alone, whose outcomes depend on where the keepers stand."""
    return (simulate_shots_fixture(*fixture, habits) for fixture in _fixtures(habits, settings))


def _fixtures(
    habits: Mapping[int, Habit], settings: Mapping[str, Any]
) -> Iterator[tuple[SeasonSettings, int, int, tuple[int, int]]]:
    try:
        season = SeasonSettings(**settings)
    except ValidationError as error:
        causes = (f"{cause['loc'][0]}={cause['input']!r}: {cause['msg']}" for cause in error.errors())
        raise InputError(f"Cannot simulate with {'; '.join(causes)}.") from error
    for team, habit in habits.items():
        if habits is not DEFAULT_HABITS and team not in range(1, season.teams + 1):
            raise InputError(f"Team {team!r} has a habit, but the teams are numbered 1 to {season.teams}.")
        if not all(abs(metres) <= GREATEST_HABIT_M for metres in habit):
            raise InputError(f"Team {team}'s habit is {tuple(habit)}, but the limit is {GREATEST_HABIT_M} m.")
    fixtures = _round_robin(season.teams)
    for week in range(1, season.weeks + 1):
        for slot in range(1, season.matches_per_week + 1):
            yield season, week, slot, next(fixtures)


def simulate_match(**settings: Any) -> SimulatedMatch:
    """The first match of the season that `simulate_season` gives for the same arguments."""
    return next(simulate_season(**settings))


def write_season(directory: Path | str, *, format: FileFormat = "frames", **settings: Any) -> list[Path]:
    """Write a folder for each match of `simulate_season(**settings)`, and return the folders.

    Unless `hz` is given, a provider's format has that provider's frame rate. StatsBomb's format
    has the matches of `simulate_shots`.
    """
    if format in NATIVE_HZ:
        settings.setdefault("hz", NATIVE_HZ[format])
    return [write_match(match, directory, format) for match in simulate_for(format, **settings)]


def simulate_for(format: FileFormat, **settings: Any) -> Iterator[SimulatedMatch | SimulatedShots]:
    return simulate_shots(**settings) if format == "statsbomb" else simulate_season(**settings)


def write_match(
    match: SimulatedMatch | SimulatedShots, directory: Path | str, format: FileFormat = "frames"
) -> Path:
    """Write a match and its truth to a folder named by its id. Only a simulated match is ever replaced."""
    if format not in WRITERS:
        raise InputError(f"Unknown format {format!r}: choose from {', '.join(WRITERS)}.")
    if isinstance(match, SimulatedShots) and format != "statsbomb":
        raise InputError("Shots alone can be written only in StatsBomb's format.")
    folder = Path(directory) / match.info.match_id
    truth_file = folder / TRUTH_FILE
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not truth_file.exists():
        raise InputError(f"{folder} holds files that were not simulated. Choose another folder.")
    replaced = read_json(truth_file).get("files", []) if truth_file.exists() else []
    with tempfile.TemporaryDirectory(prefix=".", dir=directory) as staging:
        WRITERS[format](match, Path(staging))
        written = sorted(Path(staging).iterdir())
        # Files left from another format would be read as a second match.
        for stale in [path for path in folder.iterdir() if path.name in replaced]:
            stale.unlink()
        truth = {
            "habits": {keeper: habit._asdict() for keeper, habit in match.habits.items()},
            **match.truth(),
            "files": [path.name for path in written],
        }
        write_json(truth_file, truth)
        for path in written:
            path.replace(folder / path.name)
    return folder


def _round_robin(teams: int) -> Iterator[tuple[int, int]]:
    """Endless (home, away) pairs by the circle method; team 0 is the bye of an odd league."""
    circle = [*range(1, teams + 1), *[0] * (teams % 2)]
    # Folded, so that the first round is 1 v 2, 3 v 4 and so on.
    circle = circle[::2] + circle[:0:-2]
    step = 1
    while True:
        for place in range(len(circle) // 2):
            home, away = (circle[place], circle[-1 - place])[::step]
            if home and away:
                yield home, away
        circle.insert(1, circle.pop())
        step = -step
