"""Ingestion: late, corrected, removed and bad matches, backfills, and runs side by side."""

import shutil

import duckdb
import pandas as pd
import pytest

from ghost_platform.goalkeeper.rows.features import keeper_features
from ghost_platform.goalkeeper.rows.tables import FEATURES
from ghost_platform.orchestration.runtime.instance import open_instance
from ghost_platform.orchestration.soccer import source
from ghost_platform.orchestration.soccer.stored import store_match, stored_match
from ghost_platform.orchestration.soccer.tables import Origin
from ghost_platform.providers.loading import load_match
from ghost_platform.storage.tables import WeekNotes
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform_tests.orchestration.seasons import (
    PROCESSES,
    edit_facts,
    file_states,
    ingest,
    query,
    run,
    season,
    tables,
)


def placed(warehouse):
    """Each match and its week, on which all the tables must agree."""
    names = ["matches", "frames", "events", "match_quality", "keeper_samples", "keeper_features"]
    found = [query(warehouse, f"select distinct game_id, match_week from {n} order by all") for n in names]
    assert all(rows == found[0] for rows in found)
    return found[0]


@pytest.mark.parametrize("place", ["aleague/1886347", "native/skillcorner", "native/sportec"])
def test_a_real_match_comes_back_from_the_warehouse_unchanged(shared_data, tmp_path, place):
    match, warehouse = load_match(shared_data / place), Warehouse(tmp_path)
    store_match(warehouse, match, "key", WeekNotes(week="2024-W48"), Origin())
    stored = stored_match(warehouse, match.info.match_id)
    assert stored.info == match.info
    pd.testing.assert_frame_equal(stored.frames, match.frames)
    pd.testing.assert_frame_equal(keeper_features(stored), keeper_features(match))


@pytest.mark.slow
def test_corrected_moved_removed_and_late_matches_change_only_themselves(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=3, matches_per_week=2), tmp_path / "warehouse"
    for late in ("1001", "1002"):
        shutil.move(data / late, tmp_path / late)
    ingest(data, warehouse)
    before = file_states(warehouse)

    shutil.move(tmp_path / "1001", data / "1001")
    shutil.copytree(season(tmp_path / "other", 2, seed=1) / "2001", data / "2001", dirs_exist_ok=True)
    edit_facts(data / "2002", kickoff="2024-09-14T15:00:00Z")
    shutil.rmtree(data / "3001")
    (data / "3002" / "frames.parquet").touch()
    run(data, warehouse, "--weeks", "2000-W01..2100-W01", "--prune")

    weeks = [("1001", "2024-W32"), ("2001", "2024-W33"), ("2002", "2024-W37"), ("3002", "2024-W34")]
    assert placed(warehouse) == weeks
    untouched = {path for path, state in file_states(warehouse).items() if before.get(path) == state}
    assert untouched == {path for path in before if path.name.startswith("3002")}
    corrected = keeper_features(load_match(data / "2001"), sample_hz=1)
    pd.testing.assert_frame_equal(Warehouse(warehouse).read(FEATURES, ["2001"])[corrected.columns], corrected)

    shutil.move(tmp_path / "1002", data / "1002")
    shutil.rmtree(data / "2001")
    shutil.rmtree(data / "3002")
    run(data, warehouse, "--weeks", "2024-W32..2024-W33", "--prune")
    assert [match for match, _ in placed(warehouse)] == ["1001", "1002", "2002", "3002"]


def test_bad_matches_keep_their_earlier_data_and_stop_no_other(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=1, matches_per_week=3), tmp_path / "warehouse"
    ingest(data, warehouse)
    before = file_states(warehouse)
    frames = data / "1001" / "frames.parquet"
    pd.read_parquet(frames).assign(x=0.5, y=0.5).to_parquet(frames)
    (data / "1002" / "match.json").write_text("{")
    (data / "1003" / "frames.parquet").unlink()
    shutil.move(season(tmp_path / "more", weeks=1, matches_per_week=4) / "1004", data)

    output = ingest(data, warehouse, status=1).output
    failures = [line for line in output.splitlines() if line.startswith("Failed:")]
    assert [match for match in ("1001", "1002", "1003") for line in failures if f"/{match}/" in line] == [
        "1001",
        "1002",
    ]
    assert "files are gone: 1003" in output
    assert len(placed(warehouse)) == 4
    after = file_states(warehouse)
    assert all(after[path] == state for path, state in before.items() if path.name.startswith("100"))
    with open_instance(Warehouse(warehouse)) as instance:
        events = [entry.dagster_event for entry in instance.all_logs(instance.get_runs(limit=1)[0].run_id)]
    checks = [e.event_specific_data for e in events if e and e.event_type_value == "ASSET_CHECK_EVALUATION"]
    assert "complete" in {check.check_name for check in checks if not check.passed}


@pytest.mark.slow
def test_many_small_matches_give_the_same_tables_from_several_processes(tmp_path, monkeypatch):
    data = season(tmp_path / "data", weeks=2, matches_per_week=2)
    pd.read_parquet(data / "2002/frames.parquet").drop(columns="x").to_parquet(data / "2002/frames.parquet")
    ingest(data, tmp_path / "alone", status=1)
    loaded_here, load = [], source._load
    monkeypatch.setattr(source, "_load", lambda match: loaded_here.append(match.match_id) or load(match))
    monkeypatch.setattr(source, "MANY_MATCHES", 2)
    monkeypatch.setattr(source, "thread_count", lambda: 2)

    assert "2002" in ingest(data, tmp_path / "shared", status=1).output

    assert set(loaded_here) <= {"2002"} and len(placed(tmp_path / "shared")) == 3
    found = tables(tmp_path / "shared")
    for name, expected in tables(tmp_path / "alone").items():
        pd.testing.assert_frame_equal(found[name], expected, check_exact=True, obj=name)


def test_with_nothing_to_train_on_the_bad_match_is_still_named(tmp_path):
    frames = season(tmp_path / "data", weeks=1) / "1001" / "frames.parquet"
    pd.read_parquet(frames).assign(x=0.5, y=0.5).to_parquet(frames)
    output = run(tmp_path / "data", tmp_path / "warehouse", status=1).output
    assert "nothing to train on" in output
    assert str(frames) in output


def test_another_folder_adds_matches_and_an_empty_one_removes_none(tmp_path):
    data, other, warehouse = season(tmp_path / "data", weeks=2), tmp_path / "other", tmp_path / "warehouse"
    other.mkdir()
    shutil.move(data / "2001", other)
    ingest(data, warehouse)
    ingest(other, warehouse)
    shutil.rmtree(data / "1001")
    assert "files are gone: 1001" in ingest(data, warehouse).output
    assert "No matches were found" in ingest(data, tmp_path / "new", status=1).output
    assert len(placed(warehouse)) == 2


def test_simulated_matches_and_rival_copies_are_refused_among_real_ones(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=3), tmp_path / "warehouse"
    for real in ("2001", "3001"):
        edit_facts(data / real, simulated=False)
    edit_facts(shutil.copytree(data / "3001", data / "3001 corrected"), round="9")
    output = ingest(data, warehouse, status=1).output
    assert "1001: simulated and real matches are never mixed" in output
    assert "3001 and 3001 corrected differ" in output
    assert placed(warehouse) == [("2001", "2024-W33")]


@pytest.mark.parametrize(
    ("weeks", "status", "message"),
    [("48", 2, "such as 2024-W48"), ("2024-W40..2024-W33", 2, "range"), ("2023-W01", 1, "from 2024-W32")],
)
def test_weeks_that_mean_nothing_are_refused(tmp_path, weeks, status, message):
    assert (
        message in run(season(tmp_path / "data", 1), tmp_path / "w", "--weeks", weeks, status=status).output
    )


@pytest.mark.slow
@pytest.mark.parametrize("is_new", [True, False])
def test_six_week_runs_at_once_while_a_client_holds_the_catalog(tmp_path, is_new):
    data, warehouse = season(tmp_path / "data", weeks=7), tmp_path / "warehouse"
    warehouse.mkdir()
    if not is_new:
        run(data, warehouse, "--weeks", "2024-W38")
    with duckdb.connect(warehouse / "ghost.duckdb"):
        runs = [
            PROCESSES.Process(target=run, args=(data, warehouse, f"--weeks=2024-W{n}")) for n in range(32, 38)
        ]
        for process in runs:
            process.start()
        for process in runs:
            process.join()
    assert [process.exitcode for process in runs] == [0] * 6
    with duckdb.connect(warehouse / "ghost.duckdb", read_only=True) as client:
        weeks = client.sql("select distinct match_week from keeper_features").fetchall()
    assert len(weeks) == len(placed(warehouse)) == (6 if is_new else 7)
