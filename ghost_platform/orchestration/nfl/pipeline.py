"""The NFL's pipeline: play values from the fold models, leaderboards and the page."""

from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.nfl import leaderboards, tables
from ghost_platform.nfl.expected_points import load_utility
from ghost_platform.nfl.models import GhostModel, YacModel
from ghost_platform.nfl.recipe import FORESTS
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.valuation import value_catches
from ghost_platform.orchestration.factory import display
from ghost_platform.orchestration.factory.pipeline import Pipeline, Site
from ghost_platform.orchestration.factory.products import Page, Tables
from ghost_platform.orchestration.nfl.comparison import COMPARING
from ghost_platform.orchestration.nfl.paper import CHECKING
from ghost_platform.orchestration.nfl.source import Catches
from ghost_platform.storage.code import code_version
from ghost_platform.training.fit_set import FitSet


def _value(site: Site, week: str) -> list[pd.DataFrame]:
    fit_set = FitSet.latest(site.warehouse, FORESTS)
    catches, settings, values, surfaces = fit_set.rows([week]), fit_set.settings(site.settings), [], []
    labels = [fit_set.fold_of(catches, model.name) for model in (YacModel, GhostModel)]
    for (yac, ghost), unseen in catches.groupby(labels):
        valued = value_catches(unseen, fit_set.fold_model(yac), fit_set.fold_model(ghost), settings)
        values.append(valued.values.assign(held_out=fit_set.folds[yac][1].column))
        surfaces.append(valued.surfaces)
    return [pd.concat(values), pd.concat(surfaces)]


def _valuation_settings(settings: NflSettings) -> object:
    utility = code_version(getattr(load_utility(settings.utility), "__module__", ""))
    return settings.model_dump(exclude={"comparison_trees", "paper"}), utility


def _rank(site: Site, _: str) -> list[pd.DataFrame]:
    values, plays = site.warehouse.read(tables.PLAY_VALUES), site.warehouse.read(tables.PLAYS)
    players, teams = leaderboards.player_table(values), leaderboards.team_table(values, plays)
    return [
        players,
        teams,
        leaderboards.relation_table(values, players, teams),
        leaderboards.by_season(leaderboards.player_table, values),
        leaderboards.by_season(leaderboards.team_table, values, plays),
    ]


def _describe_leaders(site: Site) -> dict[str, Any]:
    best = site.warehouse.read(
        tables.PLAYERS, columns=["defender", "position", "plays", "total_delta", "mean_delta"]
    )
    return {"best": display.records(best.head(10).to_dict("records"))}


def _write_page(site: Site, out: Path) -> None:
    from ghost_platform.reports.nfl.page import write_season_page

    write_season_page(site.warehouse, out)


VALUING = Tables(
    assets=[tables.PLAY_VALUES, tables.PLAY_SURFACES],
    reads=[FORESTS.scores_table],
    modules=[value_catches.__module__],
    settings=_valuation_settings,
    parts=lambda site: FitSet.latest(site.warehouse, FORESTS).facts.weeks,
    build=_value,
)
RANKING = Tables(
    assets=[tables.PLAYERS, tables.TEAMS, tables.RELATIONS, tables.PLAYER_SEASONS, tables.TEAM_SEASONS],
    reads=[tables.PLAY_VALUES],
    modules=[leaderboards.__name__],
    build=_rank,
    describe=_describe_leaders,
)
SEASON_PAGE = Page(
    name="nfl_report",
    description="The season's page: leaderboards and pictures of plays, from out-of-fold values.",
    file="nfl.html",
    reads=[tables.PLAYERS, tables.FEATURE_COMPARISON, tables.PAPER],
    modules=["ghost_platform.reports.nfl.page"],
    write=_write_page,
)
NFL = Pipeline(
    "nfl",
    NflSettings,
    Catches(),
    models=[FORESTS],
    steps=[VALUING, COMPARING, RANKING, CHECKING, SEASON_PAGE],
    names={"weeks": "nfl_ingest", "training": "nfl_train"},
)
