"""The comparison with the paper, which is empty unless the warehouse holds the real 2018 season."""

import pandas as pd

from ghost_platform.nfl import paper, tables
from ghost_platform.nfl.models import YacModel
from ghost_platform.nfl.recipe import FORESTS
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.factory.products import Tables
from ghost_platform.providers.big_data_bowl.seasons import PAPER_SEASON
from ghost_platform.training.fit_set import FitSet


def _compare(site: Site, _: str) -> list[pd.DataFrame]:
    warehouse, fit_set = site.warehouse, FitSet.latest(site.warehouse, FORESTS)
    catches, values, plays, scores = (
        rows[rows["season"] == PAPER_SEASON]
        for rows in (
            fit_set.rows(),
            warehouse.read(tables.PLAY_VALUES),
            warehouse.read(tables.PLAYS),
            fit_set.scores(YacModel.name).query("method == 'forest'"),
        )
    )
    theirs = values[:0]
    if site.settings.paper and len(catches):
        values = theirs = paper.value_as_the_paper(catches, site.settings)
    if warehouse.simulated or values.empty:
        return [pd.DataFrame(columns=list(tables.PAPER.columns)), theirs]
    return [paper.side_by_side(values, plays, scores), theirs]


CHECKING = Tables(
    assets=[tables.PAPER, tables.PAPER_VALUES],
    reads=[tables.PLAY_VALUES],
    modules=[paper.__name__],
    settings=lambda settings: settings.paper,
    build=_compare,
)
