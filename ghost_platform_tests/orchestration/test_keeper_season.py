"""A season from files to champions and a report; what a second run redoes; and faults on the way."""

import random
import re
import shutil
import signal
import subprocess
from types import SimpleNamespace

import dagster as dg
import duckdb
import pandas as pd
import pytest

from ghost_platform import GhostGkModel
from ghost_platform.goalkeeper.grading.summaries import COMPONENTS_KEY, habit_components
from ghost_platform.goalkeeper.grading.tables import GRADES
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER
from ghost_platform.orchestration.runtime.instance import UNDER_WAY, open_instance
from ghost_platform.registry.store import Registry
from ghost_platform.storage.tables import Notes, read_parts
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.fit_set import FitSet
from ghost_platform_tests.orchestration.seasons import (
    NAMES,
    PROCESSES,
    SCRIPTS,
    TINY,
    assert_same_results,
    file_states,
    ghost,
    ingest,
    launch,
    query,
    run,
    run_until_killed,
    season,
    tick,
    versions,
)


def test_a_season_ends_in_champions_tables_and_a_report(trained):
    assert all(Registry(trained.warehouse / "mlflow").champion(name).simulated for name in NAMES)
    with duckdb.connect(trained.warehouse / "ghost.duckdb", read_only=True) as client:
        for table in ("matches", "frames", "keeper_features", "cv_scores", "keeper_grades"):
            weeks = client.sql(f"select distinct match_week from {table} order by 1").fetchall()
            assert weeks == [("2024-W32",), ("2024-W33",)]
    assert "Simulated data" in trained.output
    assert trained.output.count(str(trained.warehouse / "reports" / "season.html")) == 1
    assert "Keeper 01" in (trained.warehouse / "reports" / "season.html").read_text()
    assert not [path for path in trained.warehouse.rglob("*") if path.suffix in (".pkl", ".pickle")]


def test_the_champion_keeps_the_sizes_of_habits_and_keepers_can_be_compared(trained):
    champion = GhostGkModel.from_variant("full", trained.warehouse)
    grades = Warehouse(trained.warehouse).read(GRADES)
    assert champion.metadata[COMPONENTS_KEY]["defending"] == habit_components(grades)["defending"]
    listed = ghost("similar", "keeper 01", "--warehouse", trained.warehouse).output
    assert listed.index("Keeper 01") < listed.index("In his competition") < listed.rindex("Keeper 0")


def test_the_log_counts_each_fold_and_promotion_comes_before_the_grades(trained):
    assert re.findall(r" cv_scores (\S+)", trained.output) == ["1/3", "2/3", "3/3"]
    assert trained.output.index(" ghost_gk_registry 1/1") < trained.output.index(" keeper_grades 1/")


def test_no_week_is_graded_by_a_model_that_learned_it(trained):
    assert query(trained.warehouse, "select distinct in_sample from keeper_grades") == [(False,)]
    fit_set = FitSet.latest(Warehouse(trained.warehouse), GHOST)
    assert fit_set.fold_model("default-2024-W32").metadata["training_weeks"] == ["2024-W33"]


def test_dagster_shows_the_run_with_each_weeks_own_counts(trained):
    with open_instance(Warehouse(trained.warehouse)) as instance:
        assert not instance.telemetry_enabled
        assert [record.status for record in instance.get_runs()] == [dg.DagsterRunStatus.SUCCESS] * 2
        shown = {
            asset: [
                r.asset_materialization
                for r in instance.fetch_materializations(dg.AssetKey(asset), 9).records
            ]
            for asset in ("keeper_features", "cv_scores", "ghost_gk_registry")
        }
    usable = query(
        trained.warehouse,
        "select match_week, count(*) from keeper_features where excluded is null group by 1",
    )
    assert {made.partition: made.metadata["usable_rows"].value for made in shown["keeper_features"]} == dict(
        usable
    )
    assert "image/png" in shown["cv_scores"][0].metadata["calibration"].value
    assert "/runs/" in shown["ghost_gk_registry"][0].metadata["ghost-gk-full/mlflow_run"].value


def test_after_a_move_a_second_run_does_no_work_and_the_schedule_skips(copied):
    before = file_states(copied.warehouse)
    assert "Nothing has changed" in run(copied.data, copied.warehouse).output
    rewritten = {
        path.parent.name for path, state in file_states(copied.warehouse).items() if before[path] != state
    }
    assert rewritten == {"matches"}, "only the note of where each match lies"
    assert versions(copied.warehouse) == [1, 1]
    assert (
        Registry(copied.warehouse / "mlflow").fetch("models:/ghost-gk-full").is_relative_to(copied.warehouse)
    )
    assert "newest registered version" in tick(copied.warehouse, "goalkeeper_retraining").skip_message


def test_a_run_keeps_the_earlier_settings_and_a_subfolder_does_not_move_the_sensor(copied):
    ingest(copied.data, copied.warehouse)
    site = Site(GOALKEEPER, Warehouse(copied.warehouse))
    site.watch(site.folder.model_copy(update={"data_dir": str(copied.data)}))
    output = ghost("run", copied.data / "1001", "--warehouse", copied.warehouse, "--n-trees=3").output
    assert "--boosting-rounds 8" in output
    assert "--n-trees" not in output
    assert versions(copied.warehouse) == [1, 1]
    assert site.folder.data_dir == str(copied.data)


def test_the_sensor_waits_for_a_copy_then_asks_once_for_its_week_alone(copied, tmp_path):
    run(copied.data, copied.warehouse)
    cursor = None

    def asked():
        nonlocal cursor
        result = tick(copied.warehouse, "match_arrival", cursor)
        cursor = result.cursor
        for request in result.run_requests:
            launch(copied.warehouse, request.job_name, request.tags)
        return [request.tags.get("dagster/partition") for request in result.run_requests]

    assert [asked(), asked()] == [[], []]
    frames = shutil.copytree(season(tmp_path / "more", 3) / "3001", copied.data / "3001") / "frames.parquet"
    whole = frames.read_bytes()
    frames.write_bytes(whole[:5000])
    assert asked() == []
    frames.write_bytes(whole)
    assert [asked(), asked(), asked()] == [[], ["2024-W34"], []]
    shutil.rmtree(copied.data / "1001")
    assert [asked(), asked(), asked()] == [[], ["2024-W32"], []]
    assert len(query(copied.warehouse, "from matches")) == 3
    assert len(tick(copied.warehouse, "goalkeeper_retraining").run_requests) == 1


@pytest.mark.slow
def test_a_week_that_is_far_off_waits_for_a_person_and_a_bad_one_stops_nothing(copied, tmp_path):
    more = season(tmp_path / "more", weeks=4)
    for match in ("3001", "4001"):
        shutil.move(more / match, copied.data)
    frames = pd.read_parquet(copied.data / "3001" / "frames.parquet")
    frames.loc[frames["is_goalkeeper"], "y"] += 9
    frames.to_parquet(copied.data / "3001" / "frames.parquet")
    frames.drop(columns="x").to_parquet(copied.data / "4001" / "frames.parquet")

    output = run(copied.data, copied.warehouse, status=1).output
    assert "Warning: 2024-W34: The champion's error" in output
    assert "ghost accept 2024-W34" in output
    assert "4001" in output
    assert versions(copied.warehouse) == [1, 1]
    assert tick(copied.warehouse, "goalkeeper_retraining").skip_message
    for table in ("keeper_grades", "keeper_shots"):
        assert query(copied.warehouse, f"from {table} where match_week = '2024-W34'") == []

    assert "not held" in ghost("accept", "2024-W33", "--warehouse", copied.warehouse, status=1).output
    ghost("accept", "2024-W34", "--warehouse", copied.warehouse)
    output = run(copied.data, copied.warehouse, "--max-folds=2", "--max-rows=600", status=1).output
    assert "ghost accept" not in output
    assert Registry(copied.warehouse / "mlflow").champion("ghost-gk-full").number == 1
    assert query(copied.warehouse, "select match_week, slipped from champion_drift") == [("2024-W34", True)]
    assert versions(copied.warehouse) == [2, 2]
    covered = "from cv_scores select variant, count(distinct fold), count(distinct match_week) group by 1"
    assert sorted(query(copied.warehouse, covered)) == [("default", 2, 3), ("full", 1, 1)]
    registry = Registry(copied.warehouse / "mlflow")
    capped, full = (
        KeeperModel.load(registry.fetch(f"models:/{n}/2")).metadata["training_rows"] for n in NAMES
    )
    assert capped <= 600 < full


def test_sql_gives_a_table_or_safe_csv_or_one_message(trained):
    def sql(*arguments, status=0):
        return ghost("sql", *arguments, "--warehouse", trained.warehouse, status=status)

    assert "2024-W33" in sql("from matches select match_week").stdout
    text = "select game_id, '=1+1' as name, nullif(game_id::int, 1001) as n from matches order by 1"
    assert sql(text, "--csv").stdout.splitlines() == ["game_id,name,n", "1001,'=1+1,", "2001,'=1+1,2001"]
    assert sql("select game_id from matches where false", "--csv").stdout == "game_id\n"
    assert "no_such_table" in sql("from no_such_table", status=1).stderr


def assert_whole(warehouse):
    """Every published table, registered version and finished fit can be read to its end."""
    for header, rows in read_parts(warehouse.glob("tables/*/*.parquet"), Notes):
        assert len(rows) == header.rows
    registry = Registry(warehouse / "mlflow")
    folders = [
        registry.fetch(version.uri) for name in registry.names() for version in registry.versions(name)
    ]
    fits = warehouse.glob("training/*/*/default*/")
    for folder in folders + [fit / "model" for fit in fits]:
        KeeperModel.load(folder)
    if (warehouse / "ghost.duckdb").exists():
        duckdb.connect(warehouse / "ghost.duckdb", read_only=True).close()


def killed_run(data, warehouse, fatal_write):
    writes = PROCESSES.Value("i", 0, lock=False)
    process = PROCESSES.Process(target=run_until_killed, args=(data, warehouse, fatal_write, writes))
    process.start()
    process.join()
    return process.exitcode, writes.value


def clean_run(folder, start):
    """An undisturbed run: into a new warehouse, or of a correction and a new week into an old one."""
    data, clean = season(folder / "data", weeks=3 if start else 2), folder / "clean"
    if start:
        frames = pd.read_parquet(data / "1001" / "frames.parquet")
        frames.assign(y=frames["y"] + 0.1).to_parquet(data / "1001" / "frames.parquet")
        shutil.copytree(start, clean)
    status, writes = killed_run(data, clean, fatal_write=0)
    assert status == 0
    return SimpleNamespace(data=data, start=start, clean=clean, writes=writes)


@pytest.fixture(scope="module")
def update(trained, tmp_path_factory):
    return clean_run(tmp_path_factory.mktemp("update"), trained.warehouse)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return clean_run(tmp_path_factory.mktemp("first"), None)


def assert_recovers(case, warehouse):
    assert_whole(warehouse)
    run(case.data, warehouse)
    assert_same_results(warehouse, case.clean)
    with open_instance(Warehouse(warehouse)) as instance:
        assert instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY)) == []


@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_still_ends_as_a_clean_one(update, tmp_path):
    warehouse = shutil.copytree(update.start, tmp_path / "warehouse")
    for share in (0.15, 0.4, 0.35):
        assert killed_run(update.data, warehouse, int(share * update.writes))[0] == -signal.SIGKILL
        assert_whole(warehouse)
    assert_recovers(update, warehouse)


@pytest.mark.slow
@pytest.mark.parametrize("stretch", range(12))
@pytest.mark.parametrize("name", ["first", "update"])
def test_a_kill_in_any_stretch_of_a_run_loses_nothing(request, tmp_path, name, stretch):
    case, warehouse = request.getfixturevalue(name), tmp_path / "warehouse"
    if case.start:
        shutil.copytree(case.start, warehouse)
    share = (stretch + random.Random(f"{name} {stretch}").random()) / 12
    assert killed_run(case.data, warehouse, 1 + int(share * case.writes))[0] == -signal.SIGKILL
    assert_recovers(case, warehouse)


def kilobytes(folder):
    return sum(path.stat().st_blocks for path in folder.rglob("*") if path.is_file()) // 2


@pytest.mark.slow
@pytest.mark.parametrize("room", [0.1, 0.5, 0.9])
def test_a_full_disk_gives_one_message_and_loses_nothing(update, tmp_path, room, private_mounts):
    disk, warehouse = tmp_path / "disk", tmp_path / "warehouse"
    disk.mkdir()
    size = kilobytes(update.start) + int(room * (kilobytes(update.clean) - kilobytes(update.start)))
    script = """
        size=$1 disk=$2 start=$3 after=$4; shift 4
        mount -t tmpfs -o size=${size}k tmpfs "$disk" && cp -a "$start/." "$disk" || exit 99
        "$@" --warehouse "$disk"; status=$?
        cp -a "$disk" "$after" && exit $status
    """
    command = [SCRIPTS / "ghost", "run", update.data, *TINY]
    arguments = ["sh", "-c", script, "sh", str(size), disk, update.start, warehouse, *command]
    result = subprocess.run([*private_mounts, *arguments], capture_output=True, text=True)
    assert result.returncode == 1, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    assert "is full" in result.stderr
    assert_recovers(update, warehouse)
