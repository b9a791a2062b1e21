"""The one set of definitions that the UI, the daemon, the command line, workers and tests all use."""

from collections.abc import Sequence

import dagster as dg

from ghost_platform.orchestration.factory.automation import arrival_sensor, retraining_schedule
from ghost_platform.orchestration.factory.pipeline import Pipeline, Site
from ghost_platform.orchestration.factory.resources import StepResults, launchpad_resource
from ghost_platform.orchestration.factory.step_assets import step_assets
from ghost_platform.orchestration.factory.training import all_steps
from ghost_platform.orchestration.factory.weekly_assets import folder_asset, weekly_assets
from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER
from ghost_platform.orchestration.nfl.pipeline import NFL
from ghost_platform.orchestration.runtime.instance import executor
from ghost_platform.storage.warehouse import Warehouse

PIPELINES = GOALKEEPER, NFL


def build_definitions(warehouse: Warehouse, pipelines: Sequence[Pipeline] = PIPELINES) -> dg.Definitions:
    resources = {
        "warehouse": dg.ResourceDefinition.hardcoded_resource(warehouse, "The folder of tables and models."),
        "io_manager": StepResults(warehouse.staging),
    }
    own = (_definitions(Site(pipeline, warehouse)) for pipeline in pipelines)
    return dg.Definitions.merge(dg.Definitions(resources=resources, executor=executor()), *own)


def load_job(root: str, name: str) -> dg.JobDefinition:
    """A job from plain arguments, which is how a worker on another machine rebuilds it."""
    return build_definitions(Warehouse(root)).resolve_job_def(name)


def _definitions(site: Site) -> dg.Definitions:
    pipeline = site.pipeline
    data = [folder_asset(pipeline), weekly_assets(pipeline)]
    training = [step_assets(pipeline, step, turn) for turn, step in enumerate(all_steps(pipeline))]
    jobs = [
        dg.define_asset_job(pipeline.named(role), assets, description=description)
        for role, assets, description in (
            ("files", data[:1], "Look over the data folder, and list its weeks."),
            ("weeks", data, "Ingest weeks, build their rows, and check them for drift."),
            ("training", training, "Validate, fit, register and report, on every week that is there."),
            ("season", data + training, "Some weeks, and then the training."),
        )
    ]
    return dg.Definitions(
        assets=data + training,
        jobs=jobs,
        sensors=[arrival_sensor(pipeline, jobs[:2])],
        schedules=[retraining_schedule(pipeline)],
        resources={
            pipeline.named("settings"): launchpad_resource(site.settings),
            pipeline.named("source"): launchpad_resource(site.folder),
        },
    )
