"""What starts a pipeline's jobs unattended: the sensor on its folder, and the schedule."""

import os
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import groupby

import dagster as dg

from ghost_platform.errors import GhostError, InputError
from ghost_platform.orchestration.factory import weeks
from ghost_platform.orchestration.factory.pipeline import Intake, Pipeline, Site
from ghost_platform.orchestration.factory.training import all_steps
from ghost_platform.orchestration.runtime.instance import UNFINISHED, add_weeks, close_killed_runs, range_tags
from ghost_platform.storage.keys import digest

POLL_VARIABLE = "GHOST_POLL_SECONDS"
CRON_VARIABLE = "GHOST_RETRAIN_CRON"
# A match week ends on Monday night, and its files take a day to come.
WEEKLY = "0 4 * * 3"
# A run that dies before it reports is tried again at once, but not for ever: the data may be what kills it.
MOST_ATTEMPTS = 3
STATE_TAG = "ghost/state"


def retraining_cron() -> str:
    cron = os.environ.get(CRON_VARIABLE) or WEEKLY
    try:
        dg.ScheduleDefinition(job_name="any", cron_schedule=cron)
    except dg.DagsterInvalidDefinitionError as error:
        raise InputError(f"{cron!r} is not a cron schedule, such as {WEEKLY!r}.") from error
    return cron


def runs_due(
    site: Site, intake: Intake, instance: dg.DagsterInstance, retry: bool, span: Collection[str] | None = None
) -> list[tuple[str, dict[str, str]]]:
    """The job and tags of the fewest runs that bring the weeks, as Dagster shows them, up to date."""
    pipeline, name = site.pipeline, site.pipeline.named("week")
    due = weeks.weeks_due(site, intake, instance.get_dynamic_partitions(name), retry)
    # A week that has nothing left goes, once a run has cleared its checks.
    for week in set(instance.get_dynamic_partitions(name)) - set(intake.weeks) - set(due):
        instance.delete_dynamic_partition(name, week)
        weeks.forget(site, week)
    due = {week: state for week, state in due.items() if span is None or week in span}
    known = add_weeks(site.warehouse, instance, name, intake.weeks)
    stretches = [list(keys) for is_due, keys in groupby(known, due.__contains__) if is_due]
    runs = [
        (pipeline.named("weeks"), range_tags(keys) | {STATE_TAG: digest([due[key] for key in keys])})
        for keys in stretches
    ]
    files, last = weeks.files_report(intake), weeks.last_report(site, weeks.NO_WEEK)
    is_told = last is not None and last.state == files.state
    return runs or ([] if is_told else [(pipeline.named("files"), {STATE_TAG: files.state})])


def reason_not_to_train(site: Site) -> str | None:
    if not site.warehouse.headers(site.pipeline.models[0].rows):
        return "Nothing has been ingested yet."
    steps = all_steps(site.pipeline)
    if site.pipeline.source.look(site, None).is_behind or not all(step.is_current(site) for step in steps):
        return None
    return "The data, the settings and the code are those of the newest registered versions."


def arrival_sensor(pipeline: Pipeline, jobs: list) -> dg.SensorDefinition:
    @dg.sensor(
        name=pipeline.named("arrival"),
        jobs=jobs,
        minimum_interval_seconds=int(os.environ.get(POLL_VARIABLE, 30)),
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
        description="Materializes the weeks that are new or have changed, once the folder has gone quiet.",
    )
    def arrival(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        site, instance = Site(pipeline, context.resources.warehouse), context.instance
        if not site.folder.data_dir:
            return dg.SkipReason("No data folder is set. A run from the command line sets it.")
        close_killed_runs(site.warehouse, instance)
        if any(_is_running(instance, job.name) for job in jobs):
            return dg.SkipReason("Weeks are being ingested.")
        try:
            if (listing := pipeline.source.listing(site.warehouse, site.folder)) != context.cursor:
                return dg.SensorResult(
                    skip_reason="Files have changed. Waiting for the copy to end.", cursor=listing
                )
            runs = runs_due(site, pipeline.source.look(site, site.folder), instance, retry=False)
        except (GhostError, OSError) as error:
            return dg.SkipReason(str(error))
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0)
        requests = [
            dg.RunRequest(job_name=job, tags=tags)
            for job, tags in runs
            if instance.get_runs_count(
                dg.RunsFilter(tags=tags, statuses=[dg.DagsterRunStatus.FAILURE], created_after=today)
            )
            < MOST_ATTEMPTS
        ]
        reason = (
            f"What has arrived has failed {MOST_ATTEMPTS} times today."
            if runs
            else "Nothing new has arrived."
        )
        return dg.SensorResult(requests, skip_reason=None if requests else reason)

    return arrival


def retraining_schedule(pipeline: Pipeline) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=pipeline.named("retraining"),
        job_name=pipeline.named("training"),
        cron_schedule=retraining_cron(),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        required_resource_keys={"warehouse"},
        description="Retrains if the data, the settings or the code have changed.",
    )
    def retrain(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        site = Site(pipeline, context.resources.warehouse)
        close_killed_runs(site.warehouse, context.instance)
        if _is_running(context.instance, pipeline.named("training")):
            return dg.SkipReason("The last retraining has not finished.")
        return dg.SkipReason(reason) if (reason := reason_not_to_train(site)) else dg.RunRequest()

    return retrain


def _is_running(instance: dg.DagsterInstance, job: str) -> bool:
    return bool(instance.get_runs(dg.RunsFilter(job_name=job, statuses=UNFINISHED), limit=1))
