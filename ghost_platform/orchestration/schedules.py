"""Scheduled retraining, for any sport."""

import os
from collections.abc import Callable

import dagster as dg

from ghost_platform.errors import InputError
from ghost_platform.orchestration.instance import UNDER_WAY, close_killed_runs
from ghost_platform.storage.warehouse import Warehouse

CRON_VARIABLE = "GHOST_RETRAIN_CRON"
# A match week ends on Monday night, and its files take a day to come.
WEEKLY = "0 4 * * 3"


def retraining_cron() -> str:
    cron = os.environ.get(CRON_VARIABLE) or WEEKLY
    try:
        dg.ScheduleDefinition(job_name="any", cron_schedule=cron)
    except dg.DagsterInvalidDefinitionError as error:
        raise InputError(f"{cron!r} is not a cron schedule, such as {WEEKLY!r}.") from error
    return cron


def range_tags(first: str, last: str) -> dict[str, str]:
    """Tags that make one run cover the partitions from `first` to `last`, in the order Dagster keeps them."""
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}


def retraining_schedule(
    name: str,
    job_name: str,
    reason_to_skip: Callable[[Warehouse], str | None],
    weeks: dg.PartitionsDefinition | None = None,
) -> dg.ScheduleDefinition:
    """Run a job, over all `weeks` if it has weekly assets, unless there is a reason to skip."""

    @dg.schedule(
        name=name,
        job_name=job_name,
        cron_schedule=retraining_cron(),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        required_resource_keys={"warehouse"},
        description="Retrains if the data, the settings or the code have changed.",
    )
    def retrain(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if reason := reason_to_skip(context.resources.warehouse):
            return dg.SkipReason(reason)
        close_killed_runs(context.resources.warehouse, context.instance)
        unfinished = [dg.DagsterRunStatus.QUEUED, *UNDER_WAY]
        if context.instance.get_runs(dg.RunsFilter(job_name=job_name, statuses=unfinished), limit=1):
            return dg.SkipReason("The last retraining has not finished.")
        if weeks is None:
            return dg.RunRequest()
        keys = weeks.get_partition_keys(dynamic_partitions_store=context.instance)
        if not keys:
            return dg.SkipReason("No week has arrived yet.")
        return dg.RunRequest(tags=range_tags(keys[0], keys[-1]))

    return retrain
