"""Each week's status and checks, settings from the launchpad, and ranges of weeks, as the UI reads them."""

import shutil

import dagster as dg
import pytest

from ghost_platform.orchestration.definitions import build_definitions
from ghost_platform.orchestration.factory.automation import MOST_ATTEMPTS
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER
from ghost_platform.orchestration.runtime.instance import close_killed_runs, open_instance
from ghost_platform.orchestration.soccer.inventory import MatchFolder
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform_tests.orchestration.seasons import (
    damage,
    follow_sensor,
    ingest,
    launch,
    query,
    run,
    season,
    tick,
    versions,
)

pytestmark = pytest.mark.slow

WEEKS = dg.DynamicPartitionsDefinition(name="match_week")


def watching(data, warehouse):
    Site(GOALKEEPER, Warehouse(warehouse)).watch(MatchFolder(data_dir=str(data)))
    return warehouse


def statuses(warehouse, asset="frames"):
    with open_instance(Warehouse(warehouse)) as instance:
        weeks = instance.get_dynamic_partitions(WEEKS.name)
        found = instance.get_status_by_partition(dg.AssetKey(asset), weeks, WEEKS)
    return {week: status and status.value for week, status in found.items()}


def failed_checks(warehouse):
    """What the last evaluation of each check says, in each week, where it failed."""
    with open_instance(Warehouse(warehouse)) as instance:
        kind = dg.DagsterEventType.ASSET_CHECK_EVALUATION
        entries = [e for r in instance.get_runs(ascending=True) for e in instance.all_logs(r.run_id, kind)]
    last = {(c.check_name, c.partition): c for c in (e.dagster_event.event_specific_data for e in entries)}
    return {key: check.metadata["problem 1"].value for key, check in last.items() if not check.passed}


def latest(warehouse, asset, week=None):
    with open_instance(Warehouse(warehouse)) as instance:
        wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=week and [week])
        return instance.fetch_materializations(wanted, 1).records[0].asset_materialization


def test_a_damaged_match_fails_its_week_alone_until_it_is_restored_or_deleted(tmp_path):
    data = season(tmp_path / "data", weeks=4)
    warehouse, frames = watching(data, tmp_path / "warehouse"), data / "2001" / "frames.parquet"
    whole = damage(frames)
    damage(data / "3001" / "frames.parquet")

    follow_sensor(warehouse)
    for asset in ("frames", "keeper_features"):
        assert list(statuses(warehouse, asset).values()) == [
            "MATERIALIZED",
            "FAILED",
            "FAILED",
            "MATERIALIZED",
        ]
    failed = {week: text for (_, week), text in failed_checks(warehouse).items() if week}
    assert list(failed) == ["2024-W33", "2024-W34"]
    assert str(frames) in failed["2024-W33"]
    assert follow_sensor(warehouse) == [], "a failure is not tried again until its files change"

    frames.write_bytes(whole)
    shutil.rmtree(data / "3001")
    follow_sensor(warehouse)
    assert follow_sensor(warehouse) == []
    assert statuses(warehouse) == dict.fromkeys(["2024-W32", "2024-W33", "2024-W35"], "MATERIALIZED")
    assert failed_checks(warehouse) == {}


def test_a_week_whose_run_was_stopped_is_asked_for_again_at_once_but_not_for_ever(tmp_path):
    warehouse = watching(season(tmp_path / "data", weeks=1), tmp_path / "warehouse")
    cursor = tick(warehouse, "match_arrival").cursor
    for _ in range(MOST_ATTEMPTS):
        (request,) = tick(warehouse, "match_arrival", cursor).run_requests
        with open_instance(Warehouse(warehouse)) as instance:
            instance.add_run(
                dg.DagsterRun(request.job_name, tags=request.tags, status=dg.DagsterRunStatus.STARTED)
            )
            assert "being ingested" in tick(warehouse, "match_arrival", cursor).skip_message
            close_killed_runs(Warehouse(warehouse), instance, daemon_died=True)
    assert "failed 3 times" in tick(warehouse, "match_arrival", cursor).skip_message


def test_a_training_from_the_launchpad_needs_no_week_and_sets_the_settings(copied):
    warehouse, rows = copied.warehouse, "select count(*) from keeper_features"
    [(before,)] = query(warehouse, rows)
    assert (
        build_definitions(Warehouse(warehouse)).resolve_job_def("goalkeeper_training").partitions_def is None
    )

    assert launch(
        warehouse, "goalkeeper_training", config={"keeper": {"boosting_rounds": 5, "sample_hz": 2.0}}
    ).success

    settings = Site(GOALKEEPER, Warehouse(warehouse)).settings
    assert (settings.boosting_rounds, settings.sample_hz, settings.n_trees) == (5, 2, 3)
    assert query(warehouse, rows) == query(warehouse, "select count(*) from keeper_grades")
    # A shot's frame has a row at any rate.
    assert query(warehouse, rows)[0][0] == pytest.approx(2 * before, rel=0.01)
    assert latest(warehouse, "season_report").metadata["page"].value == str(warehouse / "reports/season.html")
    assert versions(warehouse) == [2, 2]
    follow_sensor(watching(copied.data, warehouse))
    assert "newest registered" in tick(warehouse, "goalkeeper_retraining").skip_message


def test_a_rate_that_is_set_on_one_week_is_kept_and_reaches_the_others(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=2), tmp_path / "warehouse"
    ingest(data, warehouse)
    launch(warehouse, "goalkeeper_weeks", {"dagster/partition": "2024-W32"}, {"keeper": {"sample_hz": 2.0}})
    assert [request.tags["dagster/partition"] for request in follow_sensor(warehouse)] == ["2024-W33"]
    assert query(warehouse, "select count(*) from keeper_features group by game_id") == [(1200,), (1200,)]


def test_the_season_job_takes_weeks_to_a_report_though_one_fails(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=3), tmp_path / "warehouse"
    run(data, warehouse, "--weeks=2024-W32")
    damage(data / "3001" / "frames.parquet")
    tags = {
        "dagster/asset_partition_range_start": "2024-W32",
        "dagster/asset_partition_range_end": "2024-W34",
    }
    assert not launch(warehouse, "goalkeeper_season", tags).success
    assert list(statuses(warehouse).values()) == ["MATERIALIZED", "MATERIALIZED", "FAILED"]
    assert (warehouse / "reports" / "season.html").exists()


def test_weeks_stay_in_order_of_date_so_that_a_range_finds_them(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=3), tmp_path / "warehouse"
    shutil.move(data / "2001", tmp_path)
    ingest(data, warehouse)
    shutil.move(tmp_path / "2001", data)
    ingest(data, warehouse)
    assert list(statuses(warehouse).items()) == [(f"2024-W{n}", "MATERIALIZED") for n in (32, 33, 34)]


def test_a_week_shows_its_picture_and_the_scores_are_few_and_round(trained):
    assert (
        "image/png" in latest(trained.warehouse, "frames", "2024-W33").metadata["orientation of 2001"].value
    )
    numbers = [
        e.value
        for e in latest(trained.warehouse, "cv_scores").metadata.values()
        if isinstance(e.value, float)
    ]
    assert 0 < len(numbers) <= 5
    assert numbers == [round(number, 3) for number in numbers]


def test_every_table_is_an_asset(trained):
    assets = {
        spec.key.to_user_string()
        for spec in build_definitions(Warehouse(trained.warehouse)).resolve_all_asset_specs()
    }
    assert {name for (name,) in query(trained.warehouse, "show tables")} <= assets
