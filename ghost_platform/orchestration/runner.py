"""Running a job to its end with no daemon. The run is recorded, so it shows in the Dagster UI afterwards."""

import shutil
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import dagster as dg
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError

from ghost_platform.errors import GhostError
from ghost_platform.orchestration.definitions import load_job
from ghost_platform.orchestration.instance import OWNER_TAG, close_killed_runs, on_cluster, open_instance
from ghost_platform.orchestration.progress import showing_progress
from ghost_platform.orchestration.schedules import range_tags
from ghost_platform.storage.files import remove_abandoned
from ghost_platform.storage.warehouse import Warehouse

NEARLY_FULL_BYTES = 4_000_000


@dataclass
class Outcome:
    """The problems behind failed checks, and each materialized asset's metadata."""

    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    metadata: dict[str, dict[str, Any]] = field(default_factory=dict)


def run_job(
    warehouse: Warehouse,
    job_name: str,
    settings: Mapping[str, BaseModel],
    weeks: Collection[str] | None = None,
    every_week: bool = False,
) -> Outcome:
    """Run a job with progress bars. A step that fails raises a GhostError; a check that fails does not.

    Args:
        settings: The values of the job's settings resources, by name.
        weeks: The partitions to cover, where the job has any. Dynamic ones are added if they are new.
        every_week: Whether to cover all the partitions that Dagster knows of as well, in one run.
    """
    config = {
        "resources": {name: {"config": values.model_dump(mode="json")} for name, values in settings.items()},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    job, outcome = load_job(str(warehouse.root), job_name), Outcome()
    remove_abandoned(warehouse.staging)
    try:
        with open_instance(warehouse) as instance:
            close_killed_runs(warehouse, instance)
            for tags in [{}] if weeks is None else _ranges(warehouse, instance, job, weeks, every_week):
                _gather(_execute(warehouse, instance, job, config, tags), outcome)
    except Exception as error:
        # Each library fails in its own way on a full disk, and SQLite calls it an I/O error.
        if shutil.disk_usage(warehouse.root).free < NEARLY_FULL_BYTES or "No space left" in str(error):
            raise GhostError(
                f"The disk that holds {warehouse.root} is full. What was published is whole: "
                "free some space and run again."
            ) from error
        if isinstance(error, OperationalError):
            raise GhostError(f"Dagster could not record the run: {error.orig}") from error
        raise
    return outcome


def _ranges(
    warehouse: Warehouse,
    instance: dg.DagsterInstance,
    job: dg.JobDefinition,
    weeks: Collection[str],
    every_week: bool,
) -> list[dict[str, str]]:
    """Tags for the fewest runs that cover exactly `weeks`: Dagster keeps a late week at the end."""
    partitions = job.partitions_def
    assert partitions is not None
    if isinstance(partitions, dg.DynamicPartitionsDefinition) and partitions.name:
        with warehouse.lock("dagster"):
            instance.add_dynamic_partitions(partitions.name, sorted(weeks))
    known = partitions.get_partition_keys(dynamic_partitions_store=instance)
    stretches = [
        list(keys) for wanted, keys in groupby(known, lambda key: every_week or key in weeks) if wanted
    ]
    return [range_tags(keys[0], keys[-1]) for keys in stretches]


def _execute(
    warehouse: Warehouse,
    instance: dg.DagsterInstance,
    job: dg.JobDefinition,
    config: dict[str, Any],
    tags: dict[str, str],
) -> list[dg.DagsterEvent]:
    owner = {OWNER_TAG: uuid.uuid4().hex}
    with warehouse.lock(owner[OWNER_TAG]), showing_progress(instance, owner):
        if not on_cluster():
            result = job.execute_in_process(config, instance, raise_on_error=False, tags=tags | owner)
            return list(result.all_events)
        recipe = dg.build_reconstructable_job(
            load_job.__module__,
            load_job.__name__,
            reconstructable_kwargs={"root": str(warehouse.root), "name": job.name},
        )
        with dg.execute_job(recipe, instance, config, tags | owner) as finished:
            return list(finished.all_events)


def _gather(events: list[dg.DagsterEvent], outcome: Outcome) -> None:
    for event in events:
        details: Any = event.event_specific_data
        if event.is_step_failure:
            # What was left out earlier is often the reason, as when no match could be read.
            raise GhostError("\n".join([_cause(event.step_key, details), *outcome.failures]))
        if event.is_job_failure:
            raise GhostError(f"{event.message} {details.error.message if details.error else ''}".strip())
        if event.is_step_materialization:
            made = details.materialization
            shown = {name: entry.value for name, entry in made.metadata.items()}
            outcome.metadata[made.asset_key.to_user_string()] = shown
        elif isinstance(details, dg.AssetCheckEvaluation) and not details.passed:
            found = outcome.warnings if details.severity == dg.AssetCheckSeverity.WARN else outcome.failures
            problems: Any = details.metadata["problems"].value
            found += [problem for problem in problems if problem not in found]


def _cause(step: str | None, failure: Any) -> str:
    if failure.user_failure_data:
        return failure.user_failure_data.description
    if failure.error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
        return "Interrupted. The next run goes on from the last piece of work that was finished."
    error = failure.error.cause or failure.error
    return f"step {step} failed: {error.message.strip()}\nIts traceback is in the run's log in `ghost ui`."
