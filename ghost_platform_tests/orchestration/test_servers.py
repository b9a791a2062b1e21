"""`ghost ui` with the real daemon, and the same pipeline on a real cluster."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import dagster as dg
import pandas as pd
import pytest
import requests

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


ASSETS = """{assetNodes {assetKey {path} staleStatus
    assetMaterializations(limit: 1) {metadataEntries {... on UrlMetadataEntry {url}}}}}"""
WEEK = '{assetNodeOrError(assetKey: {path: "%s"}) {... on AssetNode {staleStatus(partition: "2024-W32")}}}'
CHECKS = """{assetNodeOrError(assetKey: {path: "frames"}) {... on AssetNode {assetChecksOrError
    {... on AssetChecks {checks {name partitionStatuses {... on AssetCheckDefaultPartitionStatuses
    {succeededPartitions}}}}}}}}"""
LAUNCHPAD = """{runConfigSchemaOrError(selector: {pipelineName: "goalkeeper_training",
    repositoryName: "__repository__", repositoryLocationName: "ghost_platform.definitions"})
    {... on RunConfigSchema {rootDefaultYaml}}}"""


@pytest.mark.slow
def test_the_real_daemon_takes_a_match_to_a_decision_and_the_ui_follows(copied, tmp_path):
    data, warehouse, log = copied.data, copied.warehouse, tmp_path / "ui.log"
    command = [SCRIPTS / "ghost", "ui", data, "--warehouse", warehouse, "--retrain", "* * * * *"]
    with ExitStack() as stack:
        for usual in (3000, 5000):
            with suppress(OSError):  # If something else has it, that does as well.
                stack.enter_context(socket.create_server(("127.0.0.1", usual)))
        ui = stack.enter_context(background(command, log, env=os.environ | {"GHOST_POLL_SECONDS": "5"}))
        wait_for(lambda: "Ctrl-C" in log.read_text() or ui.poll(), 180, "start")
        dagster, mlflow = map(urlsplit, re.findall(r"http://\S+", log.read_text()))
        ports = dagster.port, mlflow.port
        assert [urlopen(f"http://127.0.0.1:{port}").status for port in ports] == [200, 200]
        assert re.match(r"/experiments/\d+/runs", mlflow.fragment)

        def ask(text):
            return requests.post(f"{dagster.geturl()}/graphql", json={"query": text}).json().get("data")

        def nodes():
            return {node["assetKey"]["path"][0]: node for node in ask(ASSETS)["assetNodes"]}

        (made,) = nodes()["ghost_gk_registry"]["assetMaterializations"]
        assert {urlsplit(entry["url"]).port for entry in made["metadataEntries"] if entry} == {mlflow.port}

        shutil.copytree(season(tmp_path / "more", weeks=3) / "3001", data / "3001")
        registry = Registry(warehouse / "mlflow")
        wait_for(lambda: [v for v in registry.versions("ghost-gk-full")[1:] if v.decision], 600, "decision")
        assert "Our provider" not in str(ask(LAUNCHPAD))
        run(data, warehouse, "--credit", "Our provider")
        wait_for(lambda: "credit: Our provider" in str(ask(LAUNCHPAD)), 120, "current settings")
        assert [name for name, node in nodes().items() if node["staleStatus"] == "STALE"] == []
        assert "2024-W34" in str(ask(CHECKS))
        assert all("FRESH" in str(ask(WEEK % asset)) for asset in ("frames", "keeper_features"))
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
def broker(tmp_path):
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with background(command, tmp_path / "redis.log", cwd=tmp_path):
        wait_for(lambda: answers(port), 60, "Redis")
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture
def cluster(broker, tmp_path):
    """Redis, PostgreSQL and two workers on loopback. Gives the environment that points at them."""
    postgres = free_port()
    database = f"postgresql://ghost@127.0.0.1:{postgres}"
    settings = {
        "GHOST_BROKER_URL": broker,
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
    plays = ["--weeks=2", "--teams=4", "--plays-per-game=120", "--tagged-frames-only"]
    ghost("simulate", "nfl", tmp_path / "nfl", *plays)

    def run_both(warehouse):
        run(data, warehouse)
        forests = ["--n-trees=5", "--comparison-trees=2", "--draws=4"]
        ghost("nfl", "run", tmp_path / "nfl", "--warehouse", warehouse, *forests)

    run_both(alone)
    for name, value in cluster.items():
        monkeypatch.setenv(name, value)
    run_both(shared)

    found, expected = tables(shared), tables(alone)
    assert found.keys() == expected.keys()
    for name in expected:
        pd.testing.assert_frame_equal(found[name], expected[name], check_exact=True, obj=name)
    assert [Registry(shared / "mlflow").champion(n).number for n in ("ghost-gk-full", "nfl-ghost")] == [1, 1]
    assert not list(shared.rglob("*.db")), "Dagster and MLflow keep their state in PostgreSQL"

    with open_instance(Warehouse(shared)) as instance:
        events = [
            entry.dagster_event
            for record in instance.get_runs()
            for entry in instance.all_logs(record.run_id, dg.DagsterEventType.ENGINE_EVENT)
        ]
    workers = {
        event.step_key: event.engine_event_data.metadata["Celery worker"].value
        for event in events
        if "Celery worker" in event.engine_event_data.metadata
    }
    assert any("build_nfl_cv_scores" in step for step in workers)
    for fan_out in ("build_goalkeeper_rows", "build_cv_scores"):
        assert {name for step, name in workers.items() if fan_out in step} == {
            "one@localhost",
            "two@localhost",
        }


@pytest.mark.cluster
def test_a_step_that_has_run_for_days_is_not_handed_out_again(broker, monkeypatch):
    monkeypatch.setenv("GHOST_BROKER_URL", broker)
    from ghost_platform.orchestration.worker import app

    with app.connection() as connection, connection.SimpleQueue("steps") as steps:
        steps.put("a long step")
        taken, channel = steps.get(timeout=5), steps.channel
        channel.client.zadd(channel.unacked_index_key, {taken.delivery_tag: time.time() - 3 * 24 * 3600})
        channel.client.delete(channel.unacked_mutex_key)
        channel.qos.restore_visible(interval=1)
        assert channel.client.llen("steps") == 0
