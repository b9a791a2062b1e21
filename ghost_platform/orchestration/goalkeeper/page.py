"""The season's page of keepers."""

from pathlib import Path

import pandas as pd

from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.factory.products import Page
from ghost_platform.orchestration.goalkeeper.grades import GRADES
from ghost_platform.orchestration.soccer.stored import stored_match
from ghost_platform.orchestration.soccer.tables import MATCHES
from ghost_platform.training.study import Study


def _write(site: Site, out: Path) -> None:
    from ghost_platform.reports.goalkeeper.page import write_season_report

    warehouse, study = site.warehouse, Study.latest(site.warehouse, GHOST)
    matches, grades = warehouse.stamps(MATCHES), warehouse.read(GRADES)
    grades = grades[grades["game_id"].isin(matches)]
    periods = grades.drop_duplicates(["game_id", "period_id"])
    folds = study.fold_of(periods).set_axis(pd.MultiIndex.from_frame(periods[["game_id", "period_id"]]))
    write_season_report(
        out,
        grades,
        infos={match: stamp.notes.info for match, stamp in matches.items()},
        load_match=lambda match: stored_match(warehouse, match),
        load_model=lambda match, period: study.fold_model(folds[match, period]),
        with_visibility=[match for match, stamp in matches.items() if stamp.notes.has_visibility],
    )


SEASON_PAGE = Page(
    name="season_report",
    description="The season's keepers on one self-contained page.",
    file="season.html",
    reads=[GRADES],
    modules=["ghost_platform.reports.goalkeeper.page"],
    write=_write,
)
