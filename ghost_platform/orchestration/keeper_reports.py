"""The assets that grade keepers, each frame by the fold model that never saw it, and the season's page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd
from dagster import AssetExecutionContext as Context

from ghost_platform.goalkeeper.grading.episodes import unusual_episodes
from ghost_platform.goalkeeper.grading.grades import grade_rows
from ghost_platform.goalkeeper.grading.summaries import summarise
from ghost_platform.orchestration.building import Result, step_asset, weekly_table
from ghost_platform.orchestration.keeper_study import Study
from ghost_platform.orchestration.keeper_tables import CV_SCORES, EPISODES, GRADES, MATCHES, SUMMARIES
from ghost_platform.orchestration.keeper_weeks import WEEKS
from ghost_platform.orchestration.stored_matches import stored_info, stored_match
from ghost_platform.storage.keys import code_version, digest
from ghost_platform.storage.warehouse import WHOLE, Warehouse

GROUP = "goalkeeper_reports"
SEASON_PAGE = "season.html"


def season_page(warehouse: Warehouse) -> Path:
    return warehouse.reports / SEASON_PAGE


def is_reported(warehouse: Warehouse) -> bool:
    """Whether the season's page shows the latest study."""
    stamp = warehouse.stamp(CV_SCORES)
    return stamp is not None and warehouse.is_built(season_page(warehouse), _page_key(stamp.key))


def _page_key(study: str) -> str:
    return digest(study, code_version("reports"))


def _needs_grading(context: Context, week: str) -> bool:
    study, stamp = Study.latest(context.resources.warehouse), context.resources.warehouse.stamp(GRADES, week)
    return (stamp.key if stamp else None) != (study.key if week in study.facts["weeks"] else None)


def _grade(context: Context, week: str) -> None:
    warehouse = context.resources.warehouse
    study = Study.latest(warehouse)
    if week not in study.facts["weeks"]:
        warehouse.remove(GRADES, week)
    elif not warehouse.is_current(GRADES, week, study.key):
        rows = study.rows(week)
        pieces = [
            grade_rows(study.fold_model(str(label)), part)
            for label, part in rows.groupby(study.fold_of(rows))
        ]
        grades = pd.concat(pieces, ignore_index=True).assign(match_week=week)
        statuses = {f"status/{status}": int(n) for status, n in grades["status"].value_counts().items()}
        warehouse.publish(GRADES, week, grades, study.key, **statuses)


def _describe_grades(context: Context, week: str) -> dict[str, Any]:
    stamp = context.resources.warehouse.stamp(GRADES, week)
    return {"dagster/partition_row_count": stamp.rows, **stamp.notes} if stamp else {}


def _season_asset(name: str, build: Callable[[Study], dict[str, Any]], **asset: Any) -> dg.AssetsDefinition:
    """An asset of all the weeks' grades, which is left as it was while any week's are out of date."""

    def finish(context: Context, _: list) -> Result:
        warehouse = context.resources.warehouse
        with warehouse.lock(name):
            study = Study.latest(warehouse)
            behind = [
                week for week in study.facts["weeks"] if not warehouse.is_current(GRADES, week, study.key)
            ]
            if behind:
                problem = f"{name} was not rebuilt: {GRADES.name} is out of date for {', '.join(behind)}."
                return Result(problems={"up_to_date": [problem]})
            return Result(build(study))

    warnings = {"up_to_date": "Every week has been graded by the latest cross-validation's models."}
    return step_asset(name, finish=finish, group=GROUP, deps=[GRADES.name], warnings=warnings, **asset)


def _summarise(study: Study) -> dict[str, Any]:
    warehouse = study.warehouse
    if not all(warehouse.is_current(table, WHOLE, study.key) for table in (EPISODES, SUMMARIES)):
        grades = warehouse.read(GRADES, study.facts["weeks"])
        warehouse.publish(EPISODES, WHOLE, unusual_episodes(grades), study.key)
        warehouse.publish(SUMMARIES, WHOLE, summarise(grades), study.key)
    return {"dagster/row_count": warehouse.stamps(SUMMARIES)[WHOLE].rows}


def _write_page(study: Study) -> dict[str, Any]:
    warehouse = study.warehouse
    if not warehouse.is_built(season_page(warehouse), _page_key(study.key)):
        from ghost_platform.reports.goalkeeper.page import write_season_report

        matches, grades = warehouse.stamps(MATCHES), warehouse.read(GRADES, study.facts["weeks"])
        grades = grades[grades["game_id"].isin(matches)]
        periods = grades.drop_duplicates(["game_id", "period_id"])
        folds = study.fold_of(periods).set_axis(pd.MultiIndex.from_frame(periods[["game_id", "period_id"]]))
        with warehouse.building(season_page(warehouse), _page_key(study.key)) as draft:
            write_season_report(
                draft,
                grades,
                infos={match: stored_info(stamp) for match, stamp in matches.items()},
                load_match=lambda match: stored_match(warehouse, match),
                load_model=lambda match, period: study.fold_model(folds[match, period]),
                with_visibility=[match for match, stamp in matches.items() if stamp.notes["has_visibility"]],
            )
    return {"page": dg.MetadataValue.path(season_page(warehouse))}


ASSETS = [
    weekly_table(
        GRADES,
        weeks=WEEKS,
        is_stale=_needs_grading,
        build=_grade,
        describe=_describe_grades,
        group=GROUP,
        deps=[CV_SCORES.name],
    ),
    _season_asset(SUMMARIES.name, _summarise, description=SUMMARIES.description, table=SUMMARIES),
    _season_asset(
        "season_report", _write_page, description="The season's keepers on one self-contained page."
    ),
]
