"""Keepers' grades, each row by the fold model that never saw it, and the season's summaries of them."""

import pandas as pd

from ghost_platform.api.model import resolve_model
from ghost_platform.goalkeeper.grading.episodes import unusual_episodes
from ghost_platform.goalkeeper.grading.grades import grade_rows
from ghost_platform.goalkeeper.grading.summaries import COMPONENTS_KEY, HabitComponents, summarise
from ghost_platform.goalkeeper.grading.tables import EPISODES, GRADES, SUMMARIES
from ghost_platform.goalkeeper.grading.threat import threat_with
from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.goalkeeper.shots.recipe import GOAL
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.factory.products import Tables
from ghost_platform.orchestration.goalkeeper.shots import named_goal_model, with_fold_models
from ghost_platform.training.fit_set import FitSet


def _grade(site: Site, week: str) -> list[pd.DataFrame]:
    rows = FitSet.latest(site.warehouse, GHOST).rows([week])
    pieces = [
        grade_rows(ghost, part, threat_with(goal)) for part, ghost, goal in with_fold_models(site, rows)
    ]
    return [pd.concat(pieces, ignore_index=True).assign(match_week=week)]


def _prior(_: object = None) -> HabitComponents | None:
    """The bundled model's, as in the public `summarise`. A season's own grades soon outweigh them."""
    return resolve_model("default").metadata.get(COMPONENTS_KEY)


def _summarise(site: Site, _: str) -> list[pd.DataFrame]:
    weeks = site.warehouse.read_each
    return [summarise(weeks(GRADES), components=_prior()), unusual_episodes(weeks(GRADES))]


GRADING = Tables(
    assets=[GRADES],
    reads=[GHOST.scores_table, GOAL.scores_table],
    settings=named_goal_model,
    modules=[grade_rows.__module__],
    parts=lambda site: FitSet.latest(site.warehouse, GHOST).facts.weeks,
    build=_grade,
)
SUMMARISING = Tables(
    assets=[SUMMARIES, EPISODES],
    reads=[GRADES],
    modules=[summarise.__module__, unusual_episodes.__module__],
    settings=_prior,
    build=_summarise,
)
