"""The NFL pipeline's jobs, and its schedule."""

from pathlib import Path

import dagster as dg

from ghost_platform.errors import GhostError
from ghost_platform.nfl import tables
from ghost_platform.nfl.settings import NflSettings, NflSource
from ghost_platform.orchestration import nfl_season
from ghost_platform.orchestration.nfl_keys import Season, source_key
from ghost_platform.orchestration.nfl_weeks import WEEKS, nfl_catches, nfl_play_values
from ghost_platform.orchestration.resources import recalled, registry_of, settings_resources
from ghost_platform.orchestration.schedules import retraining_schedule
from ghost_platform.providers.big_data_bowl import find_weeks
from ghost_platform.storage.warehouse import Warehouse

_TRAINING = [
    nfl_play_values,
    nfl_season.nfl_feature_comparison,
    nfl_season.nfl_models,
    nfl_season.nfl_players,
    nfl_season.nfl_report,
]
_JOBS = [
    dg.define_asset_job("nfl_ingest", [nfl_catches], description="Some weeks' files to their catches."),
    dg.define_asset_job("nfl_train", _TRAINING, description="The catches to values, models and the page."),
    dg.define_asset_job("nfl_season", [nfl_catches, *_TRAINING], description="Ingestion, then training."),
]


def nfl_definitions(warehouse: Warehouse) -> dg.Definitions:
    return dg.Definitions(
        assets=[nfl_catches, *_TRAINING],
        jobs=_JOBS,
        schedules=[retraining_schedule("nfl_retraining", "nfl_season", _reason_to_skip, WEEKS)],
        resources=settings_resources(warehouse, nfl_settings=NflSettings, nfl_source=NflSource),
    )


def _reason_to_skip(warehouse: Warehouse) -> str | None:
    if not (folder := recalled(warehouse, "nfl_source", NflSource).data_dir):
        return "No NFL season has been run here. `ghost nfl run DIR` sets the folder to retrain from."
    season = Season(warehouse, recalled(warehouse, "nfl_settings", NflSettings))
    try:
        keys = {week: source_key(Path(folder), week) or "" for week in find_weeks(Path(folder))}
        if not all(warehouse.is_current(tables.CATCHES, str(week), key) for week, key in keys.items()):
            return None
        registered = all(
            registry_of(warehouse).is_published(name, season.model_key) for name in nfl_season.MODELS
        )
        if registered and warehouse.is_built(warehouse.reports / nfl_season.PAGE, season.summary_key):
            return "The files, the settings and the code are as they were at the last training."
    except GhostError as error:
        return str(error)
    return season.shortage()
