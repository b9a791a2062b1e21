"""The NFL ghost from Python: catches, their values, leaderboards, registered models and pictures."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ghost_platform.nfl.catches import extract_catches
from ghost_platform.nfl.expected_points import Utility, end_spot_points, expected_points
from ghost_platform.nfl.leaderboards import player_table
from ghost_platform.nfl.models import KINDS, GhostModel, YacModel, load_model
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.validation import season_folds
from ghost_platform.nfl.valuation import value_catches
from ghost_platform.providers.big_data_bowl.editions import find_weeks
from ghost_platform.providers.big_data_bowl.moments import read_week
from ghost_platform.storage.warehouse import Warehouse

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "GhostModel",
    "NflSettings",
    "YacModel",
    "end_spot_points",
    "expected_points",
    "nfl_model",
    "player_table",
    "plot_play",
    "read_catches",
    "value_season",
]


def read_catches(folder: str | Path) -> pd.DataFrame:
    """The rows of `nfl_catches` for a folder of Big Data Bowl files, or a folder of those."""
    weeks = find_weeks(Path(folder)).values()
    return pd.concat([extract_catches(read_week(week)).catches for week in weeks], ignore_index=True)


def value_season(
    catches: pd.DataFrame, settings: NflSettings | None = None, utility: Utility | None = None
) -> pd.DataFrame:
    """The rows of `nfl_play_values`, each from forests fitted without its week."""
    catches, settings = catches.reset_index(drop=True), settings or NflSettings()
    values = []
    for fold in season_folds(catches):
        held_out = fold.holds_out(catches)
        yac, ghost = YacModel(settings).fit(catches[~held_out]), GhostModel(settings).fit(catches[~held_out])
        valued = value_catches(catches[held_out], yac, ghost, settings, utility)
        values.append(valued.values.assign(held_out=fold.column))
    return pd.concat(values).sort_index()


def nfl_model(name: str | Path, warehouse: str | Path | None = None) -> YacModel | GhostModel:
    """The champion "nfl-yac" or "nfl-ghost", the model at a `models:/...` address, or one in a folder."""
    address = f"models:/{name}@champion" if name in KINDS else str(name)
    if not address.startswith("models:/"):
        return load_model(Path(name))
    from ghost_platform.api.registries import open_registry

    return load_model(open_registry(warehouse).fetch(address))


def plot_play(game_id: int, play_id: int, warehouse: str | Path | None = None) -> Figure:
    """A valued catch: its density of yards after the catch, its ghost, and the value of each spot."""
    from ghost_platform.reports.nfl.play import draw_play

    return draw_play(Warehouse.existing(warehouse), game_id, play_id)
