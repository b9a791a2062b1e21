"""`ghost ui` with the real daemon, and the same pipeline on a real cluster."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.request import urlopen

import dagster as dg
import pandas as pd
import pytest

from ghost_platform.orchestration.definitions import build_definitions
from ghost_platform.orchestration.runtime.instance import open_instance
from ghost_platform.registry.store import Registry
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform_tests.orchestration.seasons import (
    SCRIPTS,
    background,
    free_port,
    ghost,
    query,
    run,
    season,
    tables,
    wait_for,
)


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_definitions_load_and_every_asset_says_what_it_is(tmp_path):
    definitions = build_definitions(Warehouse(tmp_path))
    dg.Definitions.validate_loadable(definitions)
    specs = definitions.resolve_all_asset_specs()
    assert {"frames", "cv_scores", "season_report"} <= {spec.key.to_user_string() for spec in specs}
    assert all(spec.description for spec in specs)


def test_a_bad_schedule_is_refused_before_anything_starts(tmp_path, monkeypatch):
    monkeypatch.setenv("GHOST_RETRAIN_CRON", "often")
    assert "'often' is not a cron schedule" in ghost("ui", "--warehouse", tmp_path, status=1).output


@pytest.mark.slow
def test_a_match_that_is_dropped_in_leads_to_a_promotion_decision(trained, tmp_path):
    warehouse = shutil.copytree(trained.warehouse, tmp_path / "warehouse")
    data, log = shutil.copytree(trained.data, tmp_path / "data"), tmp_path / "ui.log"
    ports = free_port(), free_port()
    command = [SCRIPTS / "ghost", "ui", data, "--warehouse", warehouse, "--retrain", "* * * * *"]
    command += ["--dagster-port", ports[0], "--mlflow-port", ports[1]]
    with background(command, log, env=os.environ | {"GHOST_POLL_SECONDS": "5"}) as ui:
        wait_for(lambda: "Ctrl-C" in log.read_text() or ui.poll(), 180, "start")
        assert [urlopen(f"http://127.0.0.1:{port}").status for port in ports] == [200, 200]
        shutil.copytree(season(tmp_path / "more", weeks=3) / "3001", data / "3001")
        registry = Registry(warehouse / "mlflow")
        wait_for(lambda: [v for v in registry.versions("ghost-gk-full")[1:] if v.decision], 600, "decision")
    assert registry.find("ghost-gk-full", 2).training_weeks == ("2024-W32", "2024-W33", "2024-W34")
    assert query(warehouse, "select match_week from champion_drift") == [("2024-W34",)]
    assert ui.returncode == 0
    assert not any(map(answers, ports))


def program(name):
    """A server's program, wherever .ci/install-servers left or found it."""
    places = [Path(__file__).parents[2] / ".tools/servers/bin", *Path("/usr/lib/postgresql").glob("*/bin")]
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, places)))
    assert found, f"{name} is missing: run .ci/install-servers"
    return Path(found).resolve()


@pytest.fixture
def cluster(tmp_path):
    """Redis, PostgreSQL and two workers on loopback. Gives the environment that points at them."""
    redis, postgres = free_port(), free_port()
    database = f"postgresql://ghost@127.0.0.1:{postgres}"
    settings = {
        "GHOST_BROKER_URL": f"redis://127.0.0.1:{redis}/0",
        "GHOST_POSTGRES_URL": f"{database}/dagster",
        "MLFLOW_TRACKING_URI": f"{database}/mlflow",
    }
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        initdb, server, createdb = map(program("initdb").with_name, ["initdb", "postgres", "createdb"])
        # PostgreSQL refuses to run as root.
        owner = {"cwd": folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        if "user" in owner:
            shutil.chown(folder, "nobody")
        subprocess.run(
            [initdb, "-D", "data", "-U", "ghost", "-A", "trust", "-E", "UTF8", "-N"], check=True, **owner
        )
        command = [server, "-D", "data", "-h", "127.0.0.1", "-p", postgres, "-k", "", "-F"]
        stack.enter_context(background(command, tmp_path / "postgres.log", **owner))
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", redis, "--save", ""]
        stack.enter_context(background(command, tmp_path / "redis.log", cwd=tmp_path))
        for name in ("dagster", "mlflow"):
            create = [createdb, "-h", "127.0.0.1", "-p", str(postgres), "-U", "ghost", name]
            wait_for(lambda create=create: subprocess.run(create).returncode == 0, 60, "database")
        for name in ("one", "two"):
            command = [SCRIPTS / "celery", "-A", "ghost_platform.orchestration.worker", "worker"]
            command += ["--hostname", f"{name}@localhost", "--loglevel", "info"]
            stack.enter_context(
                background(command, tmp_path / f"{name}.log", signal.SIGTERM, env=os.environ | settings)
            )
        wait_for(
            lambda: all("ready" in (tmp_path / f"{n}.log").read_text() for n in ("one", "two")),
            120,
            "workers",
        )
        yield settings


@pytest.mark.cluster
def test_a_cluster_shares_the_work_and_gives_the_scores_of_one_process(cluster, tmp_path, monkeypatch):
    data, alone, shared = season(tmp_path / "data", weeks=4), tmp_path / "alone", tmp_path / "shared"
    run(data, alone)
    for name, value in cluster.items():
        monkeypatch.setenv(name, value)
    run(data, shared)

    found, expected = tables(shared), tables(alone)
    assert found.keys() == expected.keys()
    for name in expected:
        pd.testing.assert_frame_equal(found[name], expected[name], check_exact=True, obj=name)
    assert Registry(shared / "mlflow").champion("ghost-gk-full").number == 1
    assert not list(shared.rglob("*.db")), "Dagster and MLflow keep their state in PostgreSQL"

    with open_instance(Warehouse(shared)) as instance:
        (record,) = instance.get_runs()
        events = [
            entry.dagster_event
            for entry in instance.all_logs(record.run_id, dg.DagsterEventType.ENGINE_EVENT)
        ]
    workers = {
        event.step_key: event.engine_event_data.metadata["Celery worker"].value
        for event in events
        if "Celery worker" in event.engine_event_data.metadata
    }
    for fan_out in ("build_frames", "build_cv_scores"):
        assert {name for step, name in workers.items() if fan_out in step} == {
            "one@localhost",
            "two@localhost",
        }
