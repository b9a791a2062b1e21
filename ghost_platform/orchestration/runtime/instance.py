"""Where Dagster keeps its state and runs its steps: in the warehouse and in one process, or on a cluster."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import dropwhile
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import Timeout

from ghost_platform.errors import InputError
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.fit_set import week_order

BROKER_VARIABLE = "GHOST_BROKER_URL"
POSTGRES_VARIABLE = "GHOST_POSTGRES_URL"
_DATABASES = ("history/runs.db", "history/runs/index.db", "schedules/schedules.db")
OWNER_TAG = "ghost/owner"
"""On a run that a command started: the name of a lock that the command holds for as long as it lives."""
UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
UNFINISHED = [dg.DagsterRunStatus.QUEUED, *UNDER_WAY]
# Redis hands a step to a second worker once it has run for this long, even while the first is still at it.
BROKER_OPTIONS = {"broker_transport_options": {"visibility_timeout": 365 * 24 * 3600}}


def dagster_home(warehouse: Warehouse) -> Path:
    """The warehouse's DAGSTER_HOME. Its dagster.yaml is written once, and is then the user's to edit."""
    home = warehouse.root / ("dagster-cluster" if POSTGRES_VARIABLE in os.environ else "dagster")
    if not (home / "dagster.yaml").exists():
        limits = {"concurrency": {"runs": {"max_concurrent_runs": 6 if on_cluster() else 2}}}
        with warehouse.staged(home / "dagster.yaml") as draft:
            draft.write_text(yaml.safe_dump(_required_settings() | limits), encoding="utf-8")
    return home


def open_instance(warehouse: Warehouse) -> dg.DagsterInstance:
    name_postgres_driver()
    # Of two processes that create Dagster's tables at the same time, one crashes.
    with warehouse.lock("dagster"):
        # Given again, because Dagster silently misses a dagster.yaml whose path has brackets in it.
        return dg.DagsterInstance.local_temp(str(dagster_home(warehouse)), overrides=_required_settings())


def set_aside_damaged_history(warehouse: Warehouse) -> list[str]:
    """Start Dagster's history afresh if it cannot be read. No table or model depends on it."""
    home = dagster_home(warehouse)
    with warehouse.lock("dagster"):
        for path in filter(Path.exists, (home / name for name in _DATABASES)):
            try:
                with closing(sqlite3.connect(path)) as database:
                    is_sound = database.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
            except sqlite3.DatabaseError as error:
                is_sound = isinstance(error, sqlite3.OperationalError)  # Such as a lock or a full disk.
            if not is_sound:
                moved = home.replace(warehouse.aside(home))
                home.mkdir()
                shutil.copy(moved / "dagster.yaml", home)
                return [f"{path} is damaged, so Dagster's history starts afresh. The old one is in {moved}."]
    return []


def add_weeks(
    warehouse: Warehouse, instance: dg.DagsterInstance, name: str, weeks: Iterable[str]
) -> Sequence[str]:
    """Make these weeks partitions, and give them all in Dagster's order.

    Dagster keeps them in order of arrival, and its ranges follow that. So those after a late week are added
    again, which loses none of their history. That waits while any run is using them.
    """
    with warehouse.lock("dagster"):
        known = instance.get_dynamic_partitions(name)
        wanted = sorted({*known, *weeks}, key=week_order)
        if not instance.get_runs(dg.RunsFilter(statuses=UNFINISHED), limit=1):
            for week, _ in dropwhile(lambda pair: pair[0] == pair[1], zip(known, wanted, strict=False)):
                instance.delete_dynamic_partition(name, week)
        instance.add_dynamic_partitions(name, wanted)
        return instance.get_dynamic_partitions(name)


def range_tags(weeks: Sequence[str]) -> dict[str, str]:
    """Tags that make one run cover these weeks, which are neighbours in Dagster's order."""
    if len(weeks) == 1:
        return {"dagster/partition": weeks[0]}
    return {"dagster/asset_partition_range_start": weeks[0], "dagster/asset_partition_range_end": weeks[-1]}


def name_postgres_driver() -> None:
    """SQLAlchemy takes a plain postgresql:// address to mean psycopg 3, on which Dagster's SQL fails."""
    if url := os.environ.get(POSTGRES_VARIABLE):
        os.environ[POSTGRES_VARIABLE] = re.sub(r"^postgres(ql)?://", "postgresql+psycopg2://", url)


def _required_settings() -> dict[str, Any]:
    settings: dict[str, Any] = {"telemetry": {"enabled": False}, "nux": {"enabled": False}}
    if POSTGRES_VARIABLE in os.environ:
        settings["storage"] = {"postgres": {"postgres_url": {"env": POSTGRES_VARIABLE}}}
    return settings


def close_killed_runs(warehouse: Warehouse, instance: dg.DagsterInstance, daemon_died: bool = False) -> None:
    """Fail the runs whose process is gone. Dagster would let them hold their places in its queue for ever."""
    for run in instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY)):
        if OWNER_TAG in run.tags or daemon_died:
            with suppress(Timeout), warehouse.lock(run.tags.get(OWNER_TAG, "run")).acquire(blocking=False):
                latest = instance.get_run_by_id(run.run_id)
                if latest and not latest.is_finished:
                    instance.report_run_failed(latest, "The process that ran this was killed.")


def on_cluster() -> bool:
    return BROKER_VARIABLE in os.environ


def executor() -> dg.ExecutorDefinition:
    """Celery where a broker is named. Otherwise one process: the kernels already use every core."""
    if not on_cluster():
        return dg.in_process_executor
    try:
        from dagster_celery import celery_executor
    except ImportError as error:
        raise InputError(f"{BROKER_VARIABLE} is set, which needs ghost-platform[cluster].") from error
    return celery_executor.configured(
        {
            "broker": {"env": BROKER_VARIABLE},
            "backend": {"env": BROKER_VARIABLE},
            "config_source": BROKER_OPTIONS,
        }
    )
