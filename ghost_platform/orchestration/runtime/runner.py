"""Running a pipeline to its end with no daemon. The runs are recorded, so they show in the UI afterwards."""

import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import dagster as dg
from sqlalchemy.exc import DatabaseError

from ghost_platform.errors import GhostError, InputError
from ghost_platform.orchestration.definitions import build_definitions, load_job
from ghost_platform.orchestration.factory.automation import reason_not_to_train, runs_due
from ghost_platform.orchestration.factory.pipeline import DataFolder, Intake, Site
from ghost_platform.orchestration.factory.weekly_assets import WEEKS_FAILED
from ghost_platform.orchestration.factory.weeks import held_warnings
from ghost_platform.orchestration.runtime.instance import (
    OWNER_TAG,
    close_killed_runs,
    on_cluster,
    open_instance,
    set_aside_damaged_history,
)
from ghost_platform.orchestration.runtime.progress import showing_progress
from ghost_platform.storage.catalog import refresh_catalog
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.fit_set import week_order

NEARLY_FULL_BYTES = 4_000_000


@dataclass
class Outcome:
    """What was left out or warned of, what the folder held, and whether the models are up to date."""

    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    folder: Mapping[str, Any] = field(default_factory=dict)
    is_trained: bool = False
    is_unchanged: bool = False


def run_pipeline(
    site: Site, folder: DataFolder, settings: Mapping[str, Any], in_span: Callable[[str], bool] | None = None
) -> Outcome:
    """Take a folder to registered models and reports; or, given a span of weeks, those weeks to their rows.

    `settings` are changes to those that the warehouse keeps. What is left out is in the outcome; what stops
    the run is a GhostError.
    """
    warehouse, pipeline = site.warehouse, site.pipeline
    with _plain_errors(warehouse):
        outcome = Outcome(warnings=warehouse.prepare() + set_aside_damaged_history(warehouse))
        for name in (name for model in pipeline.models for name in model.variants.values()):
            site.registry.claim(name)
        site.remember(settings)
        intake = pipeline.source.look(site, folder)
        outcome.failures, outcome.folder = list(intake.problems), intake.shown
        if not intake.weeks:
            return outcome
        span = _span(intake, in_span) if in_span else None
        # A backfill, or a run on part of the watched folder, leaves the sensor where it is.
        watched = site.folder.data_dir
        if not watched or not (span or Path(watched) in Path(folder.data_dir).parents):
            site.watch(folder)

        with open_instance(warehouse) as instance, ExitStack() as afterwards:
            afterwards.callback(refresh_catalog, warehouse)
            close_killed_runs(warehouse, instance)
            runs = runs_due(site, intake, instance, retry=True, span=span)
            for job, tags in runs:
                config = {pipeline.named("source"): {"config": folder.model_dump()}}
                _gather(_execute(site, instance, job, config, tags), outcome)
            if not span:
                last = instance.get_runs(dg.RunsFilter(job_name=pipeline.named("training")), limit=1)
                is_current = bool(warehouse.headers(pipeline.models[0].rows) and reason_not_to_train(site))
                outcome.is_trained, outcome.is_unchanged = True, is_current
                if runs or not (is_current and last and last[0].is_success):
                    _gather(_execute(site, instance, pipeline.named("training"), {}, {}), outcome)
    outcome.warnings = list(dict.fromkeys([*outcome.warnings, *held_warnings(site, intake.weeks)]))
    return outcome


def _span(intake: Intake, in_span: Callable[[str], bool]) -> list[str]:
    weeks = sorted(intake.weeks, key=week_order)
    if chosen := list(filter(in_span, weeks)):
        return chosen
    raise InputError(f"None of those weeks is there. The weeks run from {weeks[0]} to {weeks[-1]}.")


@contextmanager
def _plain_errors(warehouse: Warehouse) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Each library fails in its own way on a full disk, and SQLite calls it an I/O error.
        if shutil.disk_usage(warehouse.root).free < NEARLY_FULL_BYTES or "No space left" in str(error):
            raise GhostError(
                f"The disk that holds {warehouse.root} is full. What was published is whole: "
                "free some space and run again."
            ) from error
        if isinstance(error, DatabaseError):
            raise GhostError(f"Dagster could not record the run: {error.orig}") from error
        raise


def _execute(
    site: Site, instance: dg.DagsterInstance, name: str, resources: dict[str, Any], tags: dict[str, str]
) -> list[dg.DagsterEvent]:
    config = {"resources": resources, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    owner = {OWNER_TAG: uuid.uuid4().hex}
    with site.warehouse.lock(owner[OWNER_TAG]), showing_progress(instance, owner):
        if not on_cluster():
            job = build_definitions(site.warehouse, [site.pipeline]).resolve_job_def(name)
            return list(
                job.execute_in_process(config, instance, raise_on_error=False, tags=tags | owner).all_events
            )
        arguments = {"root": str(site.warehouse.root), "name": name}
        recipe = dg.build_reconstructable_job(
            load_job.__module__, load_job.__name__, reconstructable_kwargs=arguments
        )
        with dg.execute_job(recipe, instance, config, tags | owner) as finished:
            return list(finished.all_events)


def _gather(events: list[dg.DagsterEvent], outcome: Outcome) -> None:
    has_failed_weeks = False
    for event in events:
        details: Any = event.event_specific_data
        if event.is_step_failure and WEEKS_FAILED in getattr(details.user_failure_data, "metadata", {}):
            has_failed_weeks = True
        elif event.is_step_failure:
            # What was left out earlier is often the reason, as when no match could be read.
            raise GhostError("\n".join([_cause(event.step_key, details), *outcome.failures]))
        elif event.is_job_failure and not has_failed_weeks:
            raise GhostError(f"{event.message} {details.error.message if details.error else ''}".strip())
        elif isinstance(details, dg.AssetCheckEvaluation):
            found = outcome.warnings if details.severity == dg.AssetCheckSeverity.WARN else outcome.failures
            found += [text for entry in details.metadata.values() if (text := str(entry.value)) not in found]


def _cause(step: str | None, failure: Any) -> str:
    if failure.user_failure_data:
        return failure.user_failure_data.description
    if failure.error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
        return "Interrupted. The next run goes on from the last piece of work that was finished."
    error = failure.error.cause or failure.error
    return f"step {step} failed: {error.message.strip()}\nIts traceback is in the run's log in `ghost ui`."
