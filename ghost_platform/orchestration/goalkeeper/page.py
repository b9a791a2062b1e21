"""The season's page of keepers."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from ghost_platform.goalkeeper.grading.tables import EPISODES, GRADES, SUMMARIES
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.goalkeeper.shots.tables import SHOT_SUMMARIES, SHOTS
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.factory.products import Page
from ghost_platform.orchestration.soccer.stored import stored_match
from ghost_platform.orchestration.soccer.tables import MATCHES
from ghost_platform.training.fit_set import FitSet

_SHOWN = [GRADES, SUMMARIES, EPISODES, SHOTS, SHOT_SUMMARIES]


def _write(site: Site, out: Path) -> None:
    from ghost_platform.reports.goalkeeper.findings import Findings
    from ghost_platform.reports.goalkeeper.page import write_season_report
    from ghost_platform.reports.goalkeeper.tally import Tally

    warehouse, fit_set = site.warehouse, FitSet.latest(site.warehouse, GHOST)
    matches, load = warehouse.headers(MATCHES), cache(fit_set.fold_model)

    def still_there(table: pd.DataFrame) -> pd.DataFrame:
        """A match may have been removed since it was graded."""
        return table[table["game_id"].isin(matches)] if "game_id" in table else table

    summaries, episodes, shots, shot_summaries = (still_there(warehouse.read(table)) for table in _SHOWN[1:])
    tally = Tally.of(map(still_there, warehouse.read_each(GRADES)), shots)
    periods = fit_set.stored.outline.drop_duplicates(["game_id", "period_id"])
    folds = fit_set.fold_of(periods).set_axis(pd.MultiIndex.from_frame(periods[["game_id", "period_id"]]))

    def load_rows(frames: pd.DataFrame) -> Iterator[tuple[KeeperModel, pd.DataFrame]]:
        rows = pd.concat(
            [batch.merge(frames) for batch in fit_set.batches(fit_set.facts.weeks)], ignore_index=True
        )
        return ((load(str(label)), part) for label, part in rows.groupby(fit_set.fold_of(rows)))

    write_season_report(
        out,
        Findings(
            {match: header.notes.info for match, header in matches.items()},
            tally,
            summaries,
            episodes,
            shots,
            shot_summaries,
        ),
        load_rows,
        load_match=lambda match: stored_match(warehouse, match),
        load_model=lambda match, period: load(folds[match, period]),
        with_visibility=[match for match, header in matches.items() if header.notes.has_visibility],
        goal=GoalModel.load(site.settings.goal_model) if site.settings.goal_model else None,
    )


SEASON_PAGE = Page(
    name="season_report",
    description="The season's keepers on one self-contained page.",
    file="season.html",
    reads=_SHOWN,
    modules=["ghost_platform.reports.goalkeeper.page"],
    write=_write,
)
