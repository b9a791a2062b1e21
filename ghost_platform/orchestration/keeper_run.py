"""One run of the goalkeeper pipeline from the command line, on a season or on some of its weeks."""

from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.orchestration.inventory import take_inventory
from ghost_platform.orchestration.keeper_jobs import season_job, watch, watched_folder, weeks_job
from ghost_platform.orchestration.keeper_settings import DataFolder, KeeperSettings
from ghost_platform.orchestration.keeper_tables import FEATURES, GRADES, MATCHES
from ghost_platform.orchestration.runner import Outcome, run_job
from ghost_platform.storage.warehouse import Warehouse


def run_keepers(
    warehouse: Warehouse, data_dir: Path, settings: KeeperSettings, span: tuple[str, str] | None = None
) -> Outcome:
    """Take a folder's matches to registered models; or, given a span of weeks, those weeks to features."""
    inventory = take_inventory(warehouse, str(data_dir))
    if not inventory.arrivals:
        return Outcome(failures=inventory.problems)
    weeks = {arrival.week for arrival in inventory.arrivals.values()} | set(warehouse.stamps(GRADES))
    weeks |= {
        stamp.notes["week"] for table in (MATCHES, FEATURES) for stamp in warehouse.stamps(table).values()
    }
    if span:
        first, last = span
        chosen = {week for week in weeks if first <= week <= last}
        if not chosen:
            raise InputError(
                f"No match falls in {first}..{last}. The weeks run from {min(weeks)} to {max(weeks)}."
            )
        weeks = chosen
    # A backfill, or a run on part of the watched folder, leaves the unattended runs as they were set.
    watched = watched_folder(warehouse)
    if not watched or not span:
        warehouse.remember("keeper", settings.model_dump(mode="json", exclude_defaults=True))
    if not watched or not (span or inventory.folder.is_relative_to(watched)):
        watch(warehouse, inventory.folder)
    resources = {"matches": DataFolder(data_dir=str(inventory.folder)), "keeper": settings}
    return run_job(warehouse, (weeks_job if span else season_job).name, resources, weeks, every_week=not span)
