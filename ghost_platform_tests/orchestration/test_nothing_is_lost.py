"""Files that vanish, matches and people that could be mixed up, slow runs, and damage in the warehouse."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.orchestration.factory.pipeline import Site
from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER, MATCHES
from ghost_platform.orchestration.soccer import stored
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.fit_set import FitSet
from ghost_platform_tests.orchestration.seasons import (
    assert_same_results,
    damage,
    edit_facts,
    follow_sensor,
    ghost,
    ingest,
    launch,
    query,
    run,
    season,
    tables,
    versions,
)

pytestmark = pytest.mark.slow


def matches(warehouse):
    return [match for (match,) in query(warehouse, "select distinct game_id from keeper_features order by 1")]


def test_matches_outlive_their_files_and_an_upgrade_until_a_person_removes_them(tmp_path, monkeypatch):
    data, warehouse = season(tmp_path / "data", weeks=3), tmp_path / "warehouse"
    (data / "1001").rename(tmp_path / "share")
    (data / "1001").symlink_to(tmp_path / "share")
    ingest(data, warehouse)
    before, frames = tables(warehouse), next(warehouse.glob("tables/frames/1001*"))
    written = frames.stat().st_mtime_ns

    shutil.rmtree(tmp_path / "share")
    (data / "2001" / "frames.parquet").unlink()
    follow_sensor(warehouse)
    monkeypatch.setattr(stored, "code_version", lambda _: "a later release")
    monkeypatch.setattr(MATCHES, "stages", [replace(stage, code="later") for stage in MATCHES.stages])
    (data / "3001").rename(tmp_path / "3001")
    assert "files are gone: 1001, 2001, 3001" in ingest(data, warehouse).output
    monkeypatch.undo()
    assert frames.stat().st_mtime_ns > written
    for name, rows in tables(warehouse).items():
        pd.testing.assert_frame_equal(rows, before[name], obj=name)

    (tmp_path / "3001").rename(data / "3001")
    assert "no match 9" in ghost("remove", "3001", "9", "--warehouse", warehouse, status=1).output
    ghost("remove", "3001", "--warehouse", warehouse)
    follow_sensor(warehouse)
    assert matches(warehouse) == ["1001", "2001"]
    ghost("remove", "3001", "--undo", "--warehouse", warehouse)
    shutil.rmtree(data / "2001")
    run(data, warehouse, "--prune", "--weeks=2024-W32..2024-W34")
    assert matches(warehouse) == ["3001"]


def test_another_match_under_an_id_is_refused_and_a_correction_is_not(tmp_path):
    first, warehouse = season(tmp_path / "first", weeks=1), tmp_path / "warehouse"
    ingest(first, warehouse)
    before = tables(warehouse)["frames"]

    output = ingest(season(tmp_path / "second", weeks=1, seed=1), warehouse, status=1).output
    assert all(str(tmp_path / folder / "1001") in output for folder in ("first", "second"))
    pd.testing.assert_frame_equal(tables(warehouse)["frames"], before)

    frames = shutil.copytree(first, tmp_path / "corrected") / "1001" / "frames.parquet"
    pd.read_parquet(frames).query("time_seconds < 100").to_parquet(frames)
    ingest(tmp_path / "corrected", warehouse)
    assert query(warehouse, "select max(time_seconds) < 100 from frames") == [(True,)]


def test_one_match_under_two_ids_and_dates_is_taken_once(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=2), tmp_path / "warehouse"
    twin = shutil.copytree(data / "1001", data / "9001")
    edit_facts(twin, match_id="9001", kickoff="2024-10-05T15:00:00Z")
    frames = pd.read_parquet(twin / "frames.parquet").query("frame_id % 2 == 0")
    frames.assign(game_id="9001", x=(105 - frames.x).round(), y=68 - frames.y).drop(
        columns=["vx", "vy"], errors="ignore"
    ).to_parquet(twin / "frames.parquet")

    assert "same play as match 1001" in ingest(data, warehouse, status=1).output
    assert matches(warehouse) == ["1001", "2001"]
    ghost("remove", "9001", "--warehouse", warehouse)
    ingest(data, warehouse)


def test_an_id_is_one_person_across_competitions_only_under_one_name(tmp_path):
    data, warehouse = tmp_path / "data", tmp_path / "warehouse"
    for seed, competition in enumerate(["League", "Cup", "Abroad"]):
        match = shutil.move(season(tmp_path / competition, weeks=1, seed=seed) / "1001", data / competition)
        players = json.loads((match / "match.json").read_text())["players"]
        renamed = [player | {"name": f"Other {player['name']}"} for player in players]
        edit_facts(
            match, match_id=f"{seed}", competition=competition, players=renamed if seed == 2 else players
        )
        pd.read_parquet(match / "frames.parquet").assign(game_id=f"{seed}").to_parquet(
            match / "frames.parquet"
        )
    ingest(data, warehouse)

    keepers = (
        "select name, count(distinct game_id) from (select distinct game_id, player_id from keeper_features)"
    )
    found = query(warehouse, f"{keepers} join players using (game_id, player_id) group by player_id, name")
    assert (
        sorted((name.startswith("Other"), count) for name, count in found)
        == [(False, 2)] * 2 + [(True, 1)] * 2
    )
    assert query(warehouse, "select count(distinct player_id) from keeper_features") == [(4,)]


def test_a_slower_run_does_not_replace_what_a_later_one_published(copied):
    site = Site(GOALKEEPER, Warehouse(copied.warehouse))
    assert launch(copied.warehouse, "goalkeeper_training").success
    stale = site.settings.model_copy(update={"seed": 1})
    slow = FitSet.begin(site.warehouse, GHOST, stale.model_copy)
    assert launch(copied.warehouse, "goalkeeper_training").success

    for label in slow.folds:
        slow.validate(label, stale)
    slow.publish()

    assert FitSet.latest(site.warehouse, GHOST).facts.settings["seed"] == 0


def test_a_correction_in_the_wrong_place_is_held_though_its_week_was_learned(copied):
    run(copied.data, copied.warehouse)
    frames = pd.read_parquet(path := copied.data / "2001" / "frames.parquet")
    frames.assign(y=frames.y + 9 * frames.is_goalkeeper).to_parquet(path)
    assert "ghost accept 2024-W33" in ingest(copied.data, copied.warehouse).output


def test_running_again_mends_whatever_is_damaged(copied, trained):
    warehouse = copied.warehouse
    for pattern in ("tables/frames/1001*", "tables/cv_scores/*", "training/goalkeeper/*/default/model/*.npz"):
        damage(next(warehouse.glob(pattern)))
    damage(next(warehouse.glob("training/goalkeeper/*/default-2024-W32/scores.parquet")))
    for pattern in ("tables/keeper_grades/*", "tables/matches/2001*"):
        (path := next(warehouse.glob(pattern))).write_bytes(path.read_bytes()[:500])
    pd.DataFrame({"note": ["mine"]}).to_parquet(warehouse / "tables" / "keeper_features" / "notes.parquet")
    shutil.rmtree(warehouse / "mlflow" / "artifacts")
    (warehouse / "mlflow" / "published.json").write_text("")
    (warehouse / "dagster" / "history" / "runs.db").write_bytes(b"no database" * 500)

    output = run(copied.data, warehouse).output

    assert all(name in output for name in ("notes.parquet", "runs.db"))
    assert versions(warehouse) == [1, 1]
    assert_same_results(warehouse, trained.warehouse)


def test_damage_that_nothing_can_rebuild_is_named_with_its_remedy(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=2), tmp_path / "warehouse"
    ingest(data, warehouse)
    shutil.rmtree(data / "1001")
    damage(frames := next(warehouse.glob("tables/frames/1001*")))
    assert f"{frames} is lost or damaged" in ingest(data, warehouse, status=1).output
    ghost("remove", "1001", "--warehouse", warehouse)
    ingest(data, warehouse)
