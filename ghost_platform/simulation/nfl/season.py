"""Writes a simulated NFL season in a Big Data Bowl's layout, with defenders of known skill."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.nfl.features import GOAL_LINE_X
from ghost_platform.providers.big_data_bowl.editions import SIMULATED_MARKER
from ghost_platform.providers.big_data_bowl.seasons import PAPER_SEASON
from ghost_platform.simulation.nfl import edition_2025
from ghost_platform.simulation.nfl.plays import DEFENSE, END, OFFENSE, POSITIONS, Plays, simulate_plays
from ghost_platform.simulation.nfl.settings import NflSeasonSettings
from ghost_platform.simulation.nfl.tracking import tracking_rows

TRUTH_FILE = "truth.csv"
# The first cornerbacks of the first four teams, in units of `skill_spread`. Less room is better.
_PLANTED = [-3, 3, -3, 3]
_PLAY_COLUMNS = ["gameId", "playId", "playDescription", "quarter", "down", "yardsToGo", "possessionTeam"]
_PLAY_COLUMNS += ["yardlineSide", "yardlineNumber", "gameClock", "penaltyCodes", "passResult", "epa"]


def write_season(folder: Path, settings: NflSeasonSettings) -> None:
    for _ in write_weeks(folder, settings):
        pass


def write_weeks(folder: Path, settings: NflSeasonSettings) -> Iterator[int]:
    """Write the season, yielding each week's number once its tracking is there."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.glob("*.csv*")) and not (folder / SIMULATED_MARKER).exists():
        raise InputError(
            f"{folder} holds CSV files that are not a simulated season's. Choose another folder."
        )
    (folder / SIMULATED_MARKER).write_text(f"A simulated season: {settings}\n", encoding="utf-8")
    for earlier in folder.glob("*week*.csv"):
        earlier.unlink()
    roster = _roster(settings)
    room = roster["room"].to_numpy().reshape(settings.teams, -1)[:, len(OFFENSE) :]
    weeks = []
    for week in range(1, settings.weeks + 1):
        random = np.random.default_rng([settings.seed, week, (settings.season - PAPER_SEASON) % 1000])
        listed = _schedule(week, settings, random)
        plays = simulate_plays(room[listed["defense"]], random)
        weeks.append(_describe(listed, plays, roster, random))
        rows = tracking_rows(plays, weeks[-1], roster, settings.tagged_frames_only, random)
        if settings.edition == "2025":
            _write(edition_2025.tracking(rows, weeks[-1]), folder / f"tracking_week_{week}.csv")
        else:
            _write(rows, folder / f"week{week}.csv", missing="")
        yield week
    listed = pd.concat(weeks)
    games = listed.drop_duplicates("gameId")
    _write(games[["gameId", "gameDate", "homeTeamAbbr", "visitorTeamAbbr", "week"]], folder / "games.csv")
    players = roster[["nflId", "position", "displayName"]]
    if settings.edition == "2025":
        _write(edition_2025.plays(listed[_PLAY_COLUMNS]), folder / "plays.csv")
        _write(edition_2025.player_play(listed), folder / "player_play.csv")
        _write(pd.concat([players, edition_2025.linemen()]), folder / "players.csv")
    else:
        _write(listed[_PLAY_COLUMNS], folder / "plays.csv", missing="")
        _write(listed[["gameId", "playId", "targetNflId"]], folder / "targetedReceiver.csv")
        _write(players, folder / "players.csv")
    _write(roster[roster["position"].isin(DEFENSE)], folder / TRUTH_FILE)


def _roster(settings: NflSeasonSettings) -> pd.DataFrame:
    """Each team's players in the order of POSITIONS. `room` multiplies a defender's distance to receivers."""
    skill = np.random.default_rng(settings.seed).normal(size=(settings.teams, len(POSITIONS))).clip(-1.5, 1.5)
    skill[: len(_PLANTED), len(OFFENSE)] = _PLANTED[: settings.teams]
    number = np.arange(skill.size) + 1
    return pd.DataFrame(
        {
            "nflId": 9_000_000 + number,
            "position": POSITIONS * settings.teams,
            "displayName": [f"Player {n:03d}" for n in number],
            "room": np.exp(settings.skill_spread * skill.ravel()),
        }
    )


def _schedule(week: int, settings: NflSeasonSettings, random: np.random.Generator) -> pd.DataFrame:
    """One row for each play: its game, its teams by number, and its clock."""
    teams = random.permutation(settings.teams).reshape(-1, 2)
    game, order = np.divmod(np.arange(len(teams) * settings.plays_per_game), settings.plays_per_game)
    home, visitor = teams[game].T
    home_has_ball = order // 4 % 2 == 0
    elapsed = (3600 * (order + random.random(len(game))) / settings.plays_per_game).astype(int)
    kickoff = pd.Timestamp(settings.season, 9, 9, 17) + pd.Timedelta(weeks=week - 1)
    return pd.DataFrame(
        {
            "week": week,
            "gameId": int(f"{kickoff:%Y%m%d}00") + game,
            "gameDate": f"{kickoff:%m/%d/%Y}",
            "playId": 50 + 25 * order,
            "start": kickoff + pd.to_timedelta(3 * elapsed, unit="s"),
            "home": home,
            "homeTeamAbbr": _abbreviations(home),
            "visitorTeamAbbr": _abbreviations(visitor),
            "offense": np.where(home_has_ball, home, visitor),
            "defense": np.where(home_has_ball, visitor, home),
            "quarter": elapsed // 900 + 1,
            "clock": [f"{left // 60:02d}:{left % 60:02d}" for left in 900 - elapsed % 900],
            "leftward": home_has_ball ^ (elapsed // 900 % 2 == 0),
        }
    )


def _describe(
    listed: pd.DataFrame, plays: Plays, roster: pd.DataFrame, random: np.random.Generator
) -> pd.DataFrame:
    """Add the columns of plays.csv and targetedReceiver.csv."""
    n = len(listed)
    result = random.choice(["C", "I", "S", "IN"], n, p=[0.59, 0.32, 0.068, 0.022])
    target = roster.iloc[listed["offense"] * len(POSITIONS) + plays.receiver].reset_index()
    gain = plays.spots[np.arange(n), END, plays.receiver].real - (GOAL_LINE_X - plays.yards_to_goal)
    outcome = pd.Series(result).map({"I": "incomplete", "S": "sacked", "IN": "intercepted"})
    outcome = outcome.fillna("to " + target["displayName"] + [f" for {yards:.0f} yards" for yards in gain])
    side = np.where(plays.yards_to_goal > 50, listed["offense"], listed["defense"])
    # Only a rough figure, so that team tables have something to relate to.
    epa = np.select([result == "C", result == "I", result == "S"], [0.09 * gain - 0.2, -0.8, -1.7], -4.4)
    return listed.assign(
        playDescription="(" + listed["clock"] + ") Simulated pass, " + outcome + ".",
        down=plays.down,
        yardsToGo=plays.yards_to_go,
        possessionTeam=_abbreviations(listed["offense"].to_numpy()),
        yardlineSide=pd.Series(_abbreviations(side)).where(plays.yards_to_goal != 50),
        yardlineNumber=np.minimum(plays.yards_to_goal, 100 - plays.yards_to_goal),
        gameClock=(listed["clock"] + ":00").where(random.random(n) > 0.03),
        penaltyCodes=pd.Series("DH", listed.index).where(random.random(n) < 0.04),
        passResult=result,
        epa=(epa + random.normal(0, 0.3, n)).round(4),
        targetNflId=target["nflId"].astype("Int64").where((result != "S") & (random.random(n) > 0.01)),
    )


def _abbreviations(teams: np.ndarray) -> list[str]:
    return [f"T{team + 1:02d}" for team in teams]


def _write(rows: pd.DataFrame, path: Path, missing: str = "NA") -> None:
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.from_df(rows).write_csv(str(path), na_rep=missing, timestamp_format="%Y-%m-%dT%H:%M:%S.%gZ")
