"""The NFL assets that are partitioned by week: catches, and their values."""

from pathlib import Path
from typing import Any

import dagster as dg
from dagster import AssetExecutionContext as Context

from ghost_platform.errors import InputError
from ghost_platform.nfl import tables
from ghost_platform.nfl.catches import extract_catches
from ghost_platform.orchestration.building import weekly_table
from ghost_platform.orchestration.nfl_keys import Season, rows_key, source_key
from ghost_platform.providers.big_data_bowl import LAST_WEEK, read_week
from ghost_platform.storage.tables import Table

GROUP = "nfl"
WEEKS = dg.StaticPartitionsDefinition([str(week) for week in range(1, LAST_WEEK + 1)])


def season_of(context: Context) -> Season:
    return Season(context.resources.warehouse, context.resources.nfl_settings)


def _folder(context: Context) -> Path:
    if not (folder := context.resources.nfl_source.data_dir):
        raise InputError(
            "No folder of NFL files is set. Give nfl_source a data_dir, or use `ghost nfl run DIR`."
        )
    return Path(folder)


def _catches_are_stale(context: Context, week: str) -> bool:
    key = source_key(_folder(context), int(week))
    return key is not None and not context.resources.warehouse.is_current(tables.CATCHES, week, key)


def _ingest(context: Context, week: str) -> None:
    warehouse, folder = context.resources.warehouse, _folder(context)
    key, tracked = source_key(folder, int(week)), read_week(folder, int(week))
    warehouse.admit(tracked.simulated)
    plays, catches, positions = extract_catches(tracked)
    notes = {f"excluded/{reason}": count for reason, count in plays["excluded"].value_counts().items()}
    notes["rows_key"] = rows_key(catches)
    # The asset's own table goes last, because its key stands for all three.
    drafts = [(tables.POSITIONS, positions, {}), (tables.PLAYS, plays, {}), (tables.CATCHES, catches, notes)]
    warehouse.publish_together(week, key, drafts)


def _value(context: Context, week: str) -> None:
    from ghost_platform.nfl.validation import value_week

    season = season_of(context)
    warehouse, key = season.warehouse, season.values_key
    if week not in season.weeks:
        for table in (tables.CV_SCORES, tables.PLAY_SURFACES, tables.PLAY_VALUES):
            warehouse.remove(table, week)
        return
    valued = value_week(season.catches, int(week), season.settings)
    notes = {"mean_delta": valued.values["delta"].mean(), "valuation_seconds": valued.valuation_seconds}
    beside: list = [(tables.CV_SCORES, valued.scores, {}), (tables.PLAY_SURFACES, valued.surfaces, {})]
    warehouse.publish_together(week, key, [*beside, (tables.PLAY_VALUES, valued.values, notes)])


def _describe(table: Table, context: Context, week: str) -> dict[str, Any]:
    stamp = context.resources.warehouse.stamp(table, week)
    return {"dagster/row_count": stamp.rows, **stamp.notes} if stamp else {"dagster/row_count": 0}


nfl_catches = weekly_table(
    tables.CATCHES,
    weeks=WEEKS,
    is_stale=_catches_are_stale,
    build=_ingest,
    describe=lambda context, week: _describe(tables.CATCHES, context, week),
    group=GROUP,
    resources=["nfl_source"],
)
nfl_play_values = weekly_table(
    tables.PLAY_VALUES,
    weeks=WEEKS,
    is_stale=lambda context, week: week in season_of(context).stale_values(),
    build=_value,
    describe=lambda context, week: _describe(tables.PLAY_VALUES, context, week),
    group=GROUP,
    deps=[tables.CATCHES.name],
    resources=["nfl_settings"],
)
