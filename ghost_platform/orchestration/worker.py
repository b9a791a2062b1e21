"""The Celery application of a cluster's workers: `celery -A ghost_platform.orchestration.worker worker`."""

import os

from dagster_celery.app import app

from ghost_platform.orchestration.runtime.instance import (
    BROKER_OPTIONS,
    BROKER_VARIABLE,
    name_postgres_driver,
)

name_postgres_driver()
app.conf.update(
    broker_url=os.environ[BROKER_VARIABLE],
    result_backend=os.environ[BROKER_VARIABLE],
    # One step at a time, and none held in reserve: a step uses every core, and may take minutes.
    worker_concurrency=1,
    worker_prefetch_multiplier=1,
    task_acks_late=True,
    **BROKER_OPTIONS,
)
