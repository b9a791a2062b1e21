"""What each piece of NFL work is made from, so that only what has changed is done again."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ghost_platform.errors import GhostError
from ghost_platform.nfl import tables
from ghost_platform.nfl.expected_points import load_utility
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.providers.big_data_bowl import find_weeks
from ghost_platform.storage.keys import code_version, content_key, digest
from ghost_platform.storage.warehouse import Warehouse


def source_key(folder: Path, week: int) -> str | None:
    """The key of a week's files, or None if the folder has no such week."""
    files = find_weeks(folder).get(week)
    return digest(content_key(files), code_version("providers", "nfl")) if files else None


def rows_key(rows: pd.DataFrame) -> str:
    return digest(pd.util.hash_pandas_object(rows, index=False).tolist())


@dataclass(frozen=True)
class Season:
    """The catches in a warehouse, and the keys of what follows from them under some settings."""

    warehouse: Warehouse
    settings: NflSettings

    @cached_property
    def catches(self) -> pd.DataFrame:
        return self.warehouse.read(tables.CATCHES).sort_values(
            ["week", "game_id", "play_id"], ignore_index=True
        )

    @cached_property
    def weeks(self) -> list[str]:
        """The weeks that have catches."""
        return [week for week, stamp in self.warehouse.stamps(tables.CATCHES).items() if stamp.rows]

    @cached_property
    def data_key(self) -> str:
        # From the rows and not the files: a change to one week's plays alters every week's source key.
        return digest([stamp.notes["rows_key"] for stamp in self.warehouse.stamps(tables.CATCHES).values()])

    @property
    def model_key(self) -> str:
        return digest(self.data_key, self.settings.of_forests(), code_version("nfl", "density", "evaluation"))

    @property
    def comparison_key(self) -> str:
        return digest(self.model_key, self.settings.comparison_trees)

    @cached_property
    def values_key(self) -> str:
        module = inspect.getmodule(load_utility(self.settings.utility))
        source = getattr(module, "__file__", None)
        utility = content_key([Path(source)] if source else [])
        return digest(self.model_key, self.settings.model_dump(exclude={"comparison_trees"}), utility)

    @property
    def summary_key(self) -> str:
        plays = [stamp.key for stamp in self.warehouse.stamps(tables.PLAYS).values()]
        return digest(self.values_key, self.comparison_key, plays, code_version("reports"))

    def stale_values(self) -> list[str]:
        """Weeks whose values are missing, out of date, or left over from catches that have gone."""
        made = self.warehouse.stamps(tables.PLAY_VALUES)
        current = {
            week for week, stamp in made.items() if stamp.key == self.values_key and week in self.weeks
        }
        return sorted({*self.weeks, *made} - current, key=int)

    def shortage(self) -> str | None:
        """What is missing, if there are too few catches to fit."""
        from ghost_platform.nfl.validation import season_folds

        try:
            season_folds(self.catches)
        except GhostError as error:
            return str(error)
        return None

    def require_values(self) -> None:
        if not self.weeks:
            raise GhostError("There are no catches yet. Materialize nfl_catches first.")
        if stale := self.stale_values():
            raise GhostError(
                f"nfl_play_values is out of date in week(s) {', '.join(stale)}. Materialize it first."
            )
