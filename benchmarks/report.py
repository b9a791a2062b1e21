"""The time and size of a match's page and scores, and how well planted habits are found. All simulated."""

import tempfile
from pathlib import Path
from typing import Any

import click
import pandas as pd

from benchmarks.timing import in_new_process, print_table
from ghost_platform.cli import main as ghost
from ghost_platform.evaluation.folds import make_folds
from ghost_platform.goalkeeper.grading.grades import grade_rows
from ghost_platform.goalkeeper.grading.summaries import summarise
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import keeper_features
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.simulation.soccer import simulate_season, write_season
from ghost_platform.simulation.soccer_settings import Habit
from ghost_platform.tracking.weeks import match_week

DEEP_KEEPER = "101"


def league_table(settings: GhostGkSettings, folds: int, **season: Any) -> pd.DataFrame:
    """Each keeper's summary over a simulated season of 16 teams, graded out of fold."""
    rows = pd.concat(
        [
            keeper_features(match.to_match(), 1).assign(match_week=match_week(match.info.kickoff))
            for match in simulate_season(teams=16, matches_per_week=8, hz=2, **season)
        ],
        ignore_index=True,
    )
    held_out = [fold.holds_out(rows) for fold in make_folds(rows, folds)]
    grades = pd.concat([grade_rows(KeeperModel(settings).fit(rows[~mask]), rows[mask]) for mask in held_out])
    return summarise(grades).query("split == 'all'").set_index("player_id")


def holds_zero(table: pd.DataFrame, measure: str) -> float:
    return ((table[f"{measure}_low"] <= 0) & (table[f"{measure}_high"] >= 0)).mean()


def run_command(*arguments: str) -> None:
    ghost(list(arguments), standalone_mode=False)


def time_commands(minutes: float) -> None:
    results = []
    with tempfile.TemporaryDirectory() as name:
        (match,) = write_season(Path(name), weeks=1, matches_per_week=1, hz=25, minutes=minutes)
        for command, file in (("report", "page.html"), ("score", "scores.parquet"), ("score", "scores.csv")):
            out = Path(name) / file
            seconds, peak_gb = in_new_process(run_command, command, str(match), "--out", str(out))
            results.append([f"ghost {command} --out {file}", seconds, peak_gb, out.stat().st_size / 1e6])
    print_table([f"{minutes:g} minutes at 25 Hz", "seconds", "peak GB", "MB"], results)


def find_habits(minutes: float, seasons: int) -> None:
    settings, size = GhostGkSettings(), {"folds": 3, "weeks": 6, "minutes": minutes}
    deep = league_table(settings, habits={1: Habit(depth_m=-1.5)}, **size).loc[DEEP_KEEPER]
    plain = pd.concat([league_table(settings, habits={}, seed=seed, **size) for seed in range(seasons)])
    print_table(
        ["16 keepers, 6 matches each", "truth", "measured"],
        [
            ["depth offset of the planted keeper, m", -1.5, deep["depth_offset_m"]],
            ["the end of its interval nearer zero, m", "under 0", deep["depth_offset_m_high"]],
            [
                f"share of {len(plain)} depth intervals that hold zero",
                "0.9 or more",
                holds_zero(plain, "depth_offset_m"),
            ],
            ["and of the near-post intervals", "0.9 or more", holds_zero(plain, "near_post_offset_m")],
        ],
    )


@click.command()
@click.option("--minutes", default=90.0, help="Length of the timed match; the seasons' are a third of it.")
@click.option("--seasons", default=2, help="Seasons with no habits; 0 skips the habits.")
def main(minutes: float, seasons: int) -> None:
    time_commands(minutes)
    if seasons:
        find_habits(minutes / 3, seasons)


if __name__ == "__main__":
    main()
