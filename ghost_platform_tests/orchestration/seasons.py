"""Tiny simulated seasons, and ways to run `ghost` on them and to see what it left."""

import itertools
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import numpy as np
import pandas as pd
from click.testing import CliRunner

from ghost_platform.cli import main
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.tables import FEATURES
from ghost_platform.orchestration.definitions import build_definitions
from ghost_platform.orchestration.runtime.instance import open_instance
from ghost_platform.registry.store import Registry
from ghost_platform.simulation.soccer import write_season
from ghost_platform.storage.catalog import connect
from ghost_platform.storage.warehouse import Warehouse

SCRIPTS = Path(sysconfig.get_path("scripts"))
TINY = ["--boosting-rounds=8", "--network-epochs=2", "--n-trees=3", "--n-basis=3"]
NAMES = ["ghost-gk-default", "ghost-gk-full"]

# New processes are forked from one that has done the imports, which are most of a tiny run.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        __name__,
        "ghost_platform.orchestration.runtime.runner",
        "ghost_platform.reports.goalkeeper.page",
        "mlflow.pyfunc",
        "mlflow.store.model_registry.sqlalchemy_store",
        "mlflow.store.tracking.sqlalchemy_store",
        "sklearn.ensemble",
    ]
)


def season(folder, weeks, matches_per_week=1, seed=0):
    """Match 1001 is in 2024-W32, 2001 in 2024-W33, and so on."""
    write_season(folder, weeks=weeks, matches_per_week=matches_per_week, minutes=5, hz=2, seed=seed)
    return folder


def edit_facts(match, **facts):
    path = match / "match.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | facts))


def ghost(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run(data, warehouse, *options, status=0):
    return ghost("run", data, "--warehouse", warehouse, *TINY, *options, status=status)


def ingest(data, warehouse, status=0):
    return run(data, warehouse, "--weeks", "2000-W01..2100-W01", status=status)


def tick(warehouse, name, cursor=None, **definitions):
    """One evaluation of a sensor or a schedule, as the daemon makes it."""
    definitions = build_definitions(Warehouse(warehouse), **definitions)
    with open_instance(Warehouse(warehouse)) as instance:
        arguments = {"instance": instance, "repository_def": definitions.get_repository_def()}
        arguments["resources"] = {"warehouse": Warehouse(warehouse)}
        if name.endswith("arrival"):
            context = dg.build_sensor_context(cursor=cursor, instance_ref=instance.get_ref(), **arguments)
            return definitions.resolve_sensor_def(name).evaluate_tick(context)
        return definitions.resolve_schedule_def(name).evaluate_tick(dg.build_schedule_context(**arguments))


def launch(warehouse, job, tags=None, config=None, **definitions):
    """A run as the UI or the daemon launches it. `config` is by resource."""
    run_config = {"resources": {name: {"config": values} for name, values in (config or {}).items()}}
    run_config["loggers"] = {"console": {"config": {"log_level": "CRITICAL"}}}
    job = build_definitions(Warehouse(warehouse), **definitions).resolve_job_def(job)
    with open_instance(Warehouse(warehouse)) as instance:
        return job.execute_in_process(run_config, instance, raise_on_error=False, tags=tags)


def follow_sensor(warehouse, name="match_arrival"):
    """Launch what the sensor asks for once the folder is quiet. Gives the requests."""
    requests = tick(warehouse, name, tick(warehouse, name).cursor).run_requests
    for request in requests:
        launch(warehouse, request.job_name, request.tags)
    return requests


def versions(warehouse):
    return [len(Registry(warehouse / "mlflow").versions(name)) for name in NAMES]


def damage(path):
    """Zero the middle of a file. Gives its bytes as they were."""
    whole = path.read_bytes()
    third = len(whole) // 3
    path.write_bytes(whole[:third] + bytes(third) + whole[2 * third :])
    return whole


def query(warehouse, text):
    with connect(Warehouse(warehouse)) as connection:
        return connection.sql(text).fetchall()


def tables(warehouse):
    with connect(Warehouse(warehouse)) as connection:
        names = [name for (name,) in connection.sql("show tables").fetchall()]
        return {name: connection.sql(f"from {name} order by all").df() for name in names}


def file_states(warehouse):
    return {path: path.stat().st_ctime_ns for path in warehouse.glob("tables/*/*.parquet")}


def assert_same_results(warehouse, clean):
    """The same tables, the same versions with the same aliases, and the same predictions from each."""
    found, expected = tables(warehouse), tables(clean)
    assert found.keys() == expected.keys()
    for name in expected:
        pd.testing.assert_frame_equal(found[name], expected[name], check_exact=True, obj=name)
    rows = Warehouse(clean).read(FEATURES)[::40]
    registries = [Registry(folder / "mlflow") for folder in (warehouse, clean)]
    for name in NAMES:
        ours, theirs = ([(v.uri, sorted(v.aliases)) for v in each.versions(name)] for each in registries)
        assert ours == theirs != []
        for uri, _ in ours:
            a, b = (KeeperModel.load(each.fetch(uri)).predict_density(rows) for each in registries)
            np.testing.assert_array_equal(a.probabilities, b.probabilities)


def run_until_killed(data, warehouse, fatal_write, writes):
    """Run, counting changes to the warehouse in `writes`, and take a SIGKILL just before the fatal one."""
    changes = {"open", "os.rename", "os.remove", "os.mkdir", "sqlite3.connect"}
    # Dagster's own records would be most of the changes, so only some of them count.
    counts_for_dagster = itertools.cycle([True] + [False] * 19)

    def count(event, arguments):
        if event not in changes or threading.current_thread() is not threading.main_thread():
            return
        path = str(arguments[0])
        is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_read or not path.startswith(str(warehouse)) or "lock" in path.removeprefix(str(warehouse)):
            return
        if "/dagster/" not in path or next(counts_for_dagster):
            writes.value += 1
            if writes.value == fatal_write:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    run(data, warehouse)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds, what):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"no {what} after {seconds} s"
        time.sleep(1)
    return found


@contextmanager
def background(command, log, stop=signal.SIGINT, **options):
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=subprocess.STDOUT, **options
        )
        try:
            yield process
        finally:
            process.send_signal(stop)
            process.wait(60)
