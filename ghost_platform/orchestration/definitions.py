"""The one set of definitions that the UI, the daemon, the command line, workers and tests all use."""

import dagster as dg

from ghost_platform.orchestration.instance import executor
from ghost_platform.orchestration.keeper_jobs import keeper_definitions
from ghost_platform.orchestration.nfl_jobs import nfl_definitions
from ghost_platform.orchestration.resources import shared_resources
from ghost_platform.storage.warehouse import Warehouse


def build_definitions(warehouse: Warehouse) -> dg.Definitions:
    return dg.Definitions.merge(
        dg.Definitions(resources=shared_resources(warehouse), executor=executor()),
        keeper_definitions(warehouse),
        nfl_definitions(warehouse),
    )


def load_job(root: str, name: str) -> dg.JobDefinition:
    """A job from plain arguments, which is how a worker on another machine rebuilds it."""
    return build_definitions(Warehouse(root)).resolve_job_def(name)
