"""The grades of any number of frames, added up to what a page needs of them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.grades import LEAGUE, OFFSETS
from ghost_platform.goalkeeper.grading.situations import situations
from ghost_platform.tracking.clock import frame_step
from ghost_platform.tracking.geometry import PITCH_LENGTH_M, PITCH_WIDTH_M

FRAME_KEYS = ["game_id", "period_id", "frame_id", "team_id"]
COVERAGE_PERCENTS = (*range(10, 100, 10), 95)
MAP_COLUMNS, MAP_ROWS = 6, 3
CELL_WIDTH_M, CELL_HEIGHT_M = PITCH_LENGTH_M / MAP_COLUMNS, PITCH_WIDTH_M / MAP_ROWS


class Tally(NamedTuple):
    """
    Attributes:
        totals: For each keeper, match, status, task and the ball's `column` and `row` on the map: `frames`,
            `seconds`, each offset times the seconds, and `within_50` and so on, the seconds in each region.
        periods: For each team in each period, the `start`, the `end` and the usual `step` of its frames.
        at_shots: The keys and time of the grades in shots' frames.
    """

    totals: pd.DataFrame
    periods: pd.DataFrame
    at_shots: pd.DataFrame

    @classmethod
    def of(cls, parts: Iterable[pd.DataFrame], shots: pd.DataFrame) -> Self:
        """From grades in parts that divide no match."""
        struck = shots[FRAME_KEYS[:3]].dropna().drop_duplicates()
        tables = (
            (_totals(grades), _periods(grades), grades[[*FRAME_KEYS, "time_seconds"]].merge(struck))
            for grades in parts
        )
        return cls(*(pd.concat(own, ignore_index=True) for own in zip(*tables, strict=True)))


def _totals(grades: pd.DataFrame) -> pd.DataFrame:
    grades = grades.reset_index(drop=True)
    seconds = grades["duration_seconds"]
    labels = grades.filter(["game_id", "team_id", "player_id", *LEAGUE, "status", "in_sample"]).assign(
        task=situations(grades)["task"],
        column=np.floor(grades["ball_x"] / CELL_WIDTH_M).clip(0, MAP_COLUMNS - 1),
        row=np.floor(grades["ball_y"] / CELL_HEIGHT_M).clip(0, MAP_ROWS - 1),
    )
    terms = labels.assign(
        frames=1,
        seconds=seconds,
        **{name: seconds * grades[name] for name in OFFSETS},
        **{f"within_{p}": seconds * (grades["density_level"] <= p / 100) for p in COVERAGE_PERCENTS},
    )
    return terms.groupby(list(labels), dropna=False, as_index=False).sum()


def _periods(grades: pd.DataFrame) -> pd.DataFrame:
    times = grades.groupby(["game_id", "period_id", "team_id"])["time_seconds"]
    steps = grades.groupby("game_id")["time_seconds"].agg(lambda own: frame_step(own.to_numpy()))
    return times.agg(start="min", end="max").reset_index().join(steps.rename("step"), on="game_id")
