import itertools
import multiprocessing
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest

from ghost_platform.errors import ArtifactError, GhostError, InputError
from ghost_platform.registry.records import RunRecord
from ghost_platform.registry.store import Registry
from ghost_platform.storage.warehouse import Warehouse


def aliases(registry):
    return {version.number: version.aliases for version in registry.versions("toy")}


def champion_key(registry):
    return (registry.fetch("models:/toy@champion") / "key.txt").read_text()


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    return child


def test_a_run_holds_what_it_was_given(registry, publish):
    record = RunRecord(
        "fit set",
        params={"n_trees": 5},
        metrics={"log_loss": 2.5, "log_loss_se": float("nan")},
        weekly=pd.DataFrame({"log_loss": [2.0, 3.0]}, index=["W1", "W2"]),
        tables={"table.csv": pd.DataFrame({"a": [1]})},
        figures={"plot.png": b"picture"},
        card="# Card",
    )
    url = registry.log_run("toys", "it's a key", record)
    assert registry.log_run("toys", "it's a key", record) == url

    from mlflow import MlflowClient

    client, run_id = MlflowClient(registry.tracking_uri), url.rpartition("/")[2].partition("?")[0]
    data = client.get_run(run_id).data
    assert (data.params, data.metrics) == ({"n_trees": "5"}, {"log_loss": 2.5, "weekly/log_loss": 3.0})
    assert [(m.step, m.value) for m in client.get_metric_history(run_id, "weekly/log_loss")] == [
        (1, 2),
        (2, 3),
    ]
    files = {file.path for file in client.list_artifacts(run_id)}
    assert files == {"model_card.md", "plot.png", "table.csv", "weekly_scores.csv"}


def test_publishing_is_idempotent_and_leaves_no_global_state(registry, publish, tmp_path, monkeypatch):
    import mlflow

    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    before = mlflow.get_tracking_uri()
    assert not registry.published("toy", "a")

    first = publish(registry, "a")

    assert publish(registry, "a") == first
    assert aliases(registry) == {1: ("challenger", "champion")}
    assert (registry.published("toy", "a"), registry.published("toy", "b")) == (first, None)
    assert (mlflow.get_tracking_uri(), mlflow.active_run()) == (before, None)
    assert not list((tmp_path / "cwd").iterdir())


def test_a_worse_version_waits_and_a_rollback_sticks(registry, publish):
    publish(registry, "a")
    worse = publish(registry, "b", log_loss=3.5)
    assert aliases(registry) == {1: ("champion",), 2: ("challenger",)}
    assert registry.find("toy", 2).decision == worse.decision

    assert publish(registry, "c", log_loss=2.5).decision.promoted
    registry.promote("toy", 2)
    assert [registry.rollback("toy").number, registry.rollback("toy").number] == [3, 1]
    with pytest.raises(InputError, match="no earlier champion"):
        registry.rollback("toy")

    publish(registry, "c", log_loss=2.5)
    assert champion_key(registry) == "a"


def test_a_key_that_returns_is_judged_again_without_a_new_version(registry, publish):
    for key in "aba":
        publish(registry, key)
    assert aliases(registry) == {1: ("challenger", "champion"), 2: ()}


def test_a_simulated_model_never_becomes_champion_for_real_data(registry, publish):
    publish(registry, "demo", log_loss=1, simulated=True)
    assert publish(registry, "real").decision.promoted
    assert not publish(registry, "demo 2", log_loss=1, simulated=True).decision.promoted
    for change in (registry.promote, registry.rollback):
        with pytest.raises(InputError, match="simulated"):
            change("toy")
    assert champion_key(registry) == "real"


def test_a_no_op_is_known_without_importing_mlflow(registry, publish):
    publish(registry, "a")
    script = (
        "import sys; from ghost_platform.registry.store import Registry;"
        "assert Registry(sys.argv[1]).published('toy', 'a'); assert 'mlflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, registry.folder], check=True)


def test_a_version_deleted_in_mlflow_is_published_again(registry, publish):
    from mlflow import MlflowClient

    publish(registry, "a")
    MlflowClient(registry.tracking_uri, registry.tracking_uri).delete_model_version("toy", "1")

    assert not registry.published("toy", "a")
    assert publish(registry, "a").version == registry.champion("toy").number == 2


@pytest.mark.parametrize("name", ["moved", "50% o'clock #1? é_x"])
def test_a_moved_or_copied_store_uses_its_own_files(registry, publish, tmp_path, name):
    from mlflow import MlflowClient

    publish(registry, "a")
    copy = Registry(shutil.copytree(registry.folder, tmp_path / name))
    assert copy.fetch("models:/toy/1").is_relative_to(copy.folder)
    publish(copy, "b")
    assert champion_key(registry) == "a"
    shutil.rmtree(registry.folder)

    moved = Registry(copy.folder.rename(tmp_path / "again"))
    assert publish(moved, "c").decision.promoted
    assert moved.fetch("models:/toy/2").is_relative_to(moved.folder)
    client = MlflowClient(moved.tracking_uri, moved.tracking_uri)
    assert client.get_model_version_download_uri("toy", "1").startswith(moved.folder.as_uri())
    assert client.list_artifacts(moved.find("toy", 1).run_id, "model")
    assert not registry.folder.exists()
    assert not copy.folder.exists()


@pytest.mark.slow
def test_a_kill_after_any_write_is_finished_by_the_next_publish(registry, publish, tmp_path):
    import sqlalchemy

    def publish_until_killed(store, writes):
        counter = itertools.count(1)

        @sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
        def kill(connection, cursor, statement, *_):
            if not statement.startswith(("SELECT", "PRAGMA")) and next(counter) == writes:
                os.kill(os.getpid(), signal.SIGKILL)

        publish(store, "b")

    publish(registry, "a")
    for writes in itertools.count(1):
        folder = shutil.copytree(registry.folder, tmp_path / str(writes), copy_function=shutil.copyfile)
        child = in_child(lambda: publish_until_killed(Registry(folder), writes))  # noqa: B023
        child.join()
        if child.exitcode == 0:
            break
        store = Registry(folder)
        assert child.exitcode == -signal.SIGKILL
        assert champion_key(store) in ("a", "b")
        assert not store.published("toy", "b")

        publish(store, "b")

        assert aliases(store) == {1: (), 2: ("challenger", "champion")}
        assert (champion_key(store), store.champion("toy").replaced) == ("b", 1)
        with closing(sqlite3.connect(folder / "mlflow.db")) as database:
            runs = database.execute("SELECT status FROM runs WHERE lifecycle_stage = 'active'").fetchall()
        assert runs == [("FINISHED",)] * 2
    assert writes > 10


def test_a_kill_while_the_store_is_made_and_then_concurrent_first_use(tmp_path, publish):
    import sqlalchemy

    def die_in_a_migration():
        @sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
        def kill(connection, cursor, statement, *_):
            if statement.startswith("ALTER"):
                os.kill(os.getpid(), signal.SIGKILL)

        Registry(tmp_path / "new").experiment_url("toys")

    killed = in_child(die_in_a_migration)
    killed.join()
    children = [in_child(lambda: publish(Registry(tmp_path / "new"), "a")) for _ in range(4)]
    for child in children:
        child.join()

    assert [child.exitcode for child in [killed, *children]] == [-signal.SIGKILL, 0, 0, 0, 0]
    assert aliases(Registry(tmp_path / "new")) == {1: ("challenger", "champion")}


@pytest.mark.slow
def test_a_tracking_server_keeps_runs_and_models(
    tmp_path, blank_database, publish, mlflow_command, monkeypatch
):
    database = shutil.copyfile(blank_database, tmp_path / "server.db")
    options = ["--backend-store-uri", f"sqlite:///{database}", "--artifacts-destination", tmp_path / "files"]
    with mlflow_command("server", *options, "--workers", "1") as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        registry = Registry(tmp_path / "mlflow")
        assert publish(registry, "a").run_url.startswith(f"{url}/#/experiments/")
        assert not publish(registry, "b", log_loss=4).decision.promoted
        assert registry.published("toy", "b")
        assert champion_key(registry) == "a"
    assert not (tmp_path / "mlflow" / "mlflow.db").exists()
    assert Registry(tmp_path / "mlflow", local=True).names() == []


def mlflow_client(registry):
    from mlflow import MlflowClient

    return MlflowClient(registry.tracking_uri, registry.registry_uri)


def test_a_fit_that_was_rolled_back_does_not_return_under_a_new_card(registry, publish):
    publish(registry, "a")
    publish(registry, "b")
    registry.rollback("toy")
    assert "out of service" in publish(registry, "b, with a credit", fit="b").decision.summary
    assert champion_key(registry) == "a"
    registry.promote("toy", 3)
    assert publish(registry, "b, with another", fit="b", log_loss=9).decision.promoted


def test_a_rollback_undoes_a_move_in_mlflows_ui(registry, publish):
    publish(registry, "a")
    publish(registry, "b", log_loss=4)
    mlflow_client(registry).set_registered_model_alias("toy", "champion", "2")
    assert registry.rollback("toy").number == 1

    publish(registry, "c", log_loss=4)
    registry.promote("toy", 2)
    registry.promote("toy", 3)
    mlflow_client(registry).set_registered_model_alias("toy", "champion", "2")
    assert [registry.rollback("toy").number, registry.rollback("toy").number] == [3, 2]


def test_small_losses_do_not_add_up(registry, publish):
    for step in range(5):
        publish(registry, str(step), log_loss=3 + 0.015 * step)
    assert champion_key(registry) == "1"
    assert "missed best" in registry.find("toy", 3).decision.summary


def test_a_first_version_with_no_scores_is_no_champion(registry, publish):
    assert not publish(registry, "a", log_loss=float("nan")).decision.promoted
    assert registry.champion("toy") is None
    assert publish(registry, "b").decision.promoted


def test_whatever_is_tidied_away_in_mlflow_is_put_back(registry, publish):
    for key, loss in {"a": 3, "b": 2, "c": 5}.items():
        publish(registry, key, loss)
    before, client = registry.versions("toy"), mlflow_client(registry)
    for tag in client.get_registered_model("toy").tags:
        client.delete_registered_model_tag("toy", tag)
    for alias in ("champion", "challenger"):
        client.delete_registered_model_alias("toy", alias)
    for version in client.search_model_versions("name = 'toy'"):
        for tag in version.tags:
            client.delete_model_version_tag("toy", version.version, tag)
        client.delete_run(version.run_id)
    client.delete_experiment(client.get_experiment_by_name("toys").experiment_id)

    assert (registry.names(), champion_key(registry)) == (["toy"], "b")
    publish(registry, "c", 5)
    assert registry.versions("toy") == before
    assert client.get_model_version_by_alias("toy", "champion").tags["content_key"] == "b"
    assert registry.rollback("toy").number == 1


def test_runs_and_descriptions_say_what_happened(registry, publish):
    publish(registry, "a")
    publish(registry, "b", log_loss=4)
    client = mlflow_client(registry)
    names = [client.get_run(version.run_id).info.run_name for version in registry.versions("toy")]
    assert names == ["v1 promoted, toy: first fit", "v2 not promoted, toy: key b"]
    client.update_model_version("toy", "1", "Ask the analyst first.")
    registry.promote("toy", 2)
    first, second = (client.get_model_version("toy", number).description for number in "12")
    assert first.startswith("Former champion.")
    assert first.endswith("Ask the analyst first.")
    assert second.startswith("Champion, by a person's choice.")
    assert "Not promoted" not in second
    assert "Passed baselines: " in second
    assert "MISSED champion: " in second


@pytest.mark.parametrize("lost", ["", "model/artifacts/ghost/key.txt", "fold_scores.csv"])
def test_lost_files_are_written_again_under_the_same_version(registry, publish, lost):
    publish(registry, "a")
    path = registry.fetch("models:/toy/1").parents[2] / lost
    path.write_text("damaged") if lost else shutil.rmtree(path)
    assert registry.published("toy", "a") is None
    assert publish(registry, "a").version == 1
    assert champion_key(registry) == "a"
    assert publish(registry, "b", log_loss=4).decision.warnings


def test_warehouses_that_share_a_store_keep_their_models_apart(registry, publish, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", registry.tracking_uri)
    first, second = Warehouse(tmp_path / "first"), Warehouse(tmp_path / "second")
    publish(Registry.of(first), "a")
    with pytest.raises(InputError, match="--league"):
        publish(Registry.of(second), "b")
    with second.editing() as manifest:
        manifest.league = "bundesliga"
    made = publish(Registry.of(second), "b")
    assert (made.name, made.version) == ("toy.bundesliga", 1)
    assert [champion_key(Registry.of(each)) for each in (first, second)] == ["a", "b"]
    assert [Registry.of(each).names() for each in (first, second)] == [["toy"], ["toy.bundesliga"]]
    assert mlflow_client(registry).get_experiment_by_name("toys.bundesliga")


def test_models_go_to_the_registry_that_is_named(registry, publish, tmp_path, blank_database, monkeypatch):
    monkeypatch.setenv(
        "MLFLOW_REGISTRY_URI", f"sqlite:///{shutil.copy(blank_database, tmp_path / 'models.db')}"
    )
    split = Registry(registry.folder)
    publish(split, "a")
    assert (champion_key(split), registry.names()) == ("a", [])


def test_a_missing_model_says_how_to_make_one_and_creates_nothing(tmp_path):
    with pytest.raises(ArtifactError, match="ghost run DATA_DIR"):
        Registry(tmp_path / "none").fetch("models:/toy@champion")
    with pytest.raises(InputError, match="not a model address"):
        Registry(tmp_path / "none").fetch("models:/toy/1/2")
    assert not (tmp_path / "none").exists()


def test_a_broken_store_gives_one_message(tmp_path):
    (tmp_path / "mlflow.db").write_text("not a database, but long enough to be read as one" * 10)
    with pytest.raises(GhostError, match=r"mlflow\.db failed: .*not a database"):
        Registry(tmp_path).names()


def test_a_database_that_is_down_fails_at_once_and_keeps_its_password(tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}/mlflow"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"postgresql://club:secret@{address}")
        with pytest.raises(GhostError, match=f"postgresql://{address}") as caught:
            Registry(tmp_path).names()
    assert "secret" not in str(caught.value)
