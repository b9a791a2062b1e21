"""What every step is handed: the warehouse, settings as run configuration, and a way to pass on results."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import BaseModel, Field, TypeAdapter, create_model

from ghost_platform.errors import GhostError
from ghost_platform.orchestration.factory.pipeline import DataFolder, Pipeline, Site
from ghost_platform.orchestration.runtime.instance import OWNER_TAG, on_cluster
from ghost_platform.storage.catalog import refresh_catalog
from ghost_platform.storage.keys import digest

TASKS, TASK_DONE = "tasks", "Task done: "


def launchpad_resource(current: BaseModel) -> dg.ConfigurableResource:
    """A resource with the fields of some settings, which the launchpad fills with their current values."""
    fields: dict[str, Any] = {
        name: (field.annotation, Field(getattr(current, name), description=field.description))
        for name, field in type(current).model_fields.items()
    }
    return create_model(
        type(current).__name__, __base__=dg.ConfigurableResource, __doc__=type(current).__doc__, **fields
    )()


@contextmanager
def at_site(context: dg.OpExecutionContext, pipeline: Pipeline) -> Iterator[Site]:
    """Keep the settings that the run was launched with, and pass on a failure's cause as it is."""
    site = Site(pipeline, context.resources.warehouse)
    try:
        if given := _given(context, pipeline.named("settings")):
            record = context.instance.get_run_record_by_id(context.run.run_id)
            site.remember(given, record.start_time if record else None)
        yield site
    except (GhostError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from error


def show_new_tables(context: dg.OpExecutionContext, site: Site) -> None:
    """Rebuilding the catalog opens every part, so a command that owns the run does it once, at its end."""
    if OWNER_TAG not in context.run.tags:
        refresh_catalog(site.warehouse)


def folder_of(context: dg.OpExecutionContext, site: Site) -> DataFolder:
    """The run's own folder, or else the watched one."""
    folder = site.folder.model_copy(update=_given(context, site.pipeline.named("source")))
    if not folder.data_dir:
        raise GhostError("No data folder is set. Give one to the command, or set data_dir in the launchpad.")
    return folder


def _given(context: dg.OpExecutionContext, resource: str) -> dict[str, Any]:
    """Only what the launch named: the defaults are as old as the definitions that the run has loaded."""
    run_config: Any = context.run.run_config
    names = ((run_config.get("resources") or {}).get(resource) or {}).get("config") or {}
    return {name: getattr(getattr(context.resources, resource), name) for name in names}


def in_steps(tasks: Sequence[Any], name: Callable[[Any], str]) -> Iterator[dg.DynamicOutput]:
    """A step for each task on a cluster. In one process, cores would stand idle between steps."""
    for own in [[task] for task in tasks] if on_cluster() else filter(None, [list(tasks)]):
        yield dg.DynamicOutput(own, re.sub(r"[^A-Za-z0-9]", "_", name(own[0])), metadata={TASKS: len(own)})


def note_done(context: dg.OpExecutionContext, part: str) -> None:
    """Say in the run's log that one of the step's tasks has ended. Any thread may."""
    step = context.get_step_execution_context().step.key
    context.instance.report_engine_event(f"{TASK_DONE}{part}", context.run, step_key=step)


class StepResults(dg.IOManager):
    """Passes typed values between the steps of a run as JSON, where Dagster's default would pickle them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        if obj is not None:
            path = self._path(context)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(TypeAdapter(context.dagster_type.typing_type).dump_json(obj))

    def load_input(self, context: dg.InputContext) -> Any:
        output = context.upstream_output
        assert output is not None
        return TypeAdapter(output.dagster_type.typing_type).validate_json(self._path(output).read_bytes())

    def _path(self, context: dg.OutputContext) -> Path:
        run, *output = context.get_identifier()
        return self.folder / run / f"{digest(output)}.json"
