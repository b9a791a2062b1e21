"""The goalkeeper's jobs, and what starts them: a command, the sensor on the data folder, or the schedule."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from ghost_platform.errors import GhostError
from ghost_platform.orchestration import keeper_features, keeper_models, keeper_reports, keeper_weeks
from ghost_platform.orchestration.instance import close_killed_runs
from ghost_platform.orchestration.inventory import Inventory, sources_in, take_inventory
from ghost_platform.orchestration.keeper_settings import DataFolder, KeeperSettings
from ghost_platform.orchestration.keeper_tables import FEATURES
from ghost_platform.orchestration.resources import recalled, registry_of, settings_resources
from ghost_platform.orchestration.schedules import retraining_schedule
from ghost_platform.storage.keys import digest, listing_key
from ghost_platform.storage.warehouse import Warehouse

POLL_VARIABLE = "GHOST_POLL_SECONDS"

_DATA = [*keeper_weeks.ASSETS, *keeper_features.ASSETS]
_WEEKLY = [*_DATA, keeper_models.drift]
_TRAINING = [*keeper_models.ASSETS, *keeper_reports.ASSETS]
files_job = dg.define_asset_job(
    "goalkeeper_files", [keeper_weeks.match_files], description="Check the data folder's files."
)
weeks_job = dg.define_asset_job(
    "goalkeeper_weeks", _WEEKLY, description="Ingest weeks, build their features, and check them for drift."
)
training_job = dg.define_asset_job(
    "goalkeeper_training",
    _TRAINING,
    description="Validate, fit, register and grade, on the features there are.",
)
season_job = dg.define_asset_job(
    "goalkeeper_season",
    [*_DATA, *_TRAINING],
    description="Everything, from files to the report.",
)


def watch(warehouse: Warehouse, data_dir: Path) -> None:
    """Make `data_dir` the folder of the sensor, and of runs that are launched from the UI."""
    warehouse.remember("matches", DataFolder(data_dir=str(data_dir.resolve())).model_dump())


def watched_folder(warehouse: Warehouse) -> str:
    return recalled(warehouse, "matches", DataFolder).data_dir


def weeks_due(warehouse: Warehouse, inventory: Inventory, settings: KeeperSettings) -> set[str]:
    """The weeks in which any table up to the features has work left."""
    weeks = set(keeper_weeks.matches_to_ingest(warehouse, inventory).values())
    return weeks.union(*(derived.due(warehouse, settings) for derived in keeper_features.DERIVED))


@dg.sensor(
    jobs=[weeks_job, files_job],
    minimum_interval_seconds=int(os.environ.get(POLL_VARIABLE, 30)),
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"warehouse"},
)
def match_arrival(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
    """Materializes the weeks of new, changed and removed matches, once the data folder has gone quiet."""
    warehouse = context.resources.warehouse
    close_killed_runs(warehouse, context.instance)
    if not (folder := watched_folder(warehouse)):
        return dg.SkipReason("No data folder is set. Name one with `ghost ui DATA_DIR`.")
    before = json.loads(context.cursor or '{"listing": null, "asked": {}}')
    try:
        listing = listing_key(path for source in sources_in(warehouse, Path(folder)) for path in source.files)
        if listing != before["listing"]:
            cursor = json.dumps(before | {"listing": listing})
            return dg.SensorResult(
                skip_reason="Files have changed. Waiting for the copy to end.", cursor=cursor
            )
        inventory = take_inventory(warehouse, folder)
    except (GhostError, OSError) as error:
        return dg.SkipReason(str(error))

    # A week is asked for once for each state of its files, and again each day for as long as it fails.
    today = datetime.now(UTC).date().isoformat()
    asked = {
        week: digest(
            today, [arrival.listing for arrival in inventory.arrivals.values() if arrival.week == week]
        )
        for week in sorted(weeks_due(warehouse, inventory, recalled(warehouse, "keeper", KeeperSettings)))
    }
    weeks = [week for week in asked if asked[week] != before["asked"].get(week)]
    runs = [dg.RunRequest(job_name=weeks_job.name, partition_key=week) for week in weeks]
    if not runs and inventory.problems != before.get("problems", []):
        runs = [dg.RunRequest(job_name=files_job.name)]
    return dg.SensorResult(
        run_requests=runs,
        skip_reason=None if runs else "Nothing new has arrived.",
        dynamic_partitions_requests=[keeper_weeks.WEEKS.build_add_request(weeks)] if weeks else [],
        cursor=json.dumps({"listing": listing, "asked": asked, "problems": inventory.problems}),
    )


def reason_not_to_retrain(warehouse: Warehouse) -> str | None:
    if not warehouse.stamps(FEATURES):
        return "No match has been ingested yet."
    settings = recalled(warehouse, "keeper", KeeperSettings)
    if keeper_models.is_registered(
        warehouse, registry_of(warehouse), settings
    ) and keeper_reports.is_reported(warehouse):
        return "The matches, the settings and the code are those of the newest registered version."
    return None


def keeper_definitions(warehouse: Warehouse) -> dg.Definitions:
    schedule = retraining_schedule(
        "goalkeeper_retraining", training_job.name, reason_not_to_retrain, keeper_weeks.WEEKS
    )
    return dg.Definitions(
        assets=[*_DATA, *_TRAINING],
        jobs=[files_job, weeks_job, training_job, season_job],
        sensors=[match_arrival],
        schedules=[schedule],
        resources=settings_resources(warehouse, matches=DataFolder, keeper=KeeperSettings),
    )
