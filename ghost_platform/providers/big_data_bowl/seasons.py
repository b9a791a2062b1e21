"""The season of a game, and the name of a week in it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

PAPER_SEASON = 2018


def seasons_of(game_ids: ArrayLike) -> np.ndarray:
    """An id starts with its game's date, and a season ends in February. An id with no date is of 2018."""
    year, month = np.divmod(np.asarray(game_ids, np.int64) // 10_000, 100)
    return np.where((year > 1900) & (year < 2200), year - (month < 3), PAPER_SEASON)


def week_name(season: int, week: int) -> str:
    return f"{season}-{week:02d}"


def with_seasons(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `season` and `match_week` to rows that have `game_id` and `week`."""
    seasons = seasons_of(rows["game_id"])
    names = pd.array(list(map(week_name, seasons.tolist(), rows["week"].tolist(), strict=True)), "str")
    return rows.assign(season=seasons, match_week=names)
