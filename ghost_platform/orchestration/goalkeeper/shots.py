"""Every shot's value, by a ghost and a goal model that never saw its week, and each keeper's totals."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from ghost_platform.goalkeeper.model import BUNDLED, KeeperModel
from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings
from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.goalkeeper.shots.recipe import GOAL
from ghost_platform.goalkeeper.shots.summaries import summarise_shots
from ghost_platform.goalkeeper.shots.tables import SHOT_FEATURES, SHOT_SUMMARIES, SHOTS
from ghost_platform.goalkeeper.shots.values import value_shots
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.factory.products import Tables
from ghost_platform.storage.keys import folder_key
from ghost_platform.training.fit_set import FitSet, current_rows


def with_fold_models(
    site: Site, rows: pd.DataFrame
) -> Iterator[tuple[pd.DataFrame, KeeperModel, GoalModel | None]]:
    """Parts of the rows, each with the models that may judge it. A goal model that is named judges all."""
    ghosts, goals = FitSet.latest(site.warehouse, GHOST), FitSet.published(site.warehouse, GOAL)
    named = GoalModel.load(site.settings.goal_model) if site.settings.goal_model else None
    labels = [ghosts.fold_of(rows), (goals or ghosts).fold_of(rows)]
    ghost_of = cache(ghosts.fold_model)
    for (ghost, goal), part in rows.groupby(labels):
        yield part, ghost_of(ghost), named or (goals.fold_model(goal) if goals else None)


def named_goal_model(settings: KeeperSettings) -> object:
    """What tells one `--goal-model` from another, though the folder is the same."""
    return settings.goal_model and folder_key(Path(settings.goal_model))


def _value(site: Site, _: str) -> list[pd.DataFrame]:
    rows = current_rows(site.warehouse, GOAL)
    pieces = [value_shots(*each) for each in with_fold_models(site, rows)]
    shots = pd.concat(pieces).sort_index() if pieces else value_shots(rows, KeeperModel.load(BUNDLED))
    return [shots, summarise_shots(shots)]


VALUING = Tables(
    assets=[SHOTS, SHOT_SUMMARIES],
    reads=[SHOT_FEATURES, GHOST.scores_table, GOAL.scores_table],
    modules=[value_shots.__module__, summarise_shots.__module__],
    settings=named_goal_model,
    build=_value,
)
