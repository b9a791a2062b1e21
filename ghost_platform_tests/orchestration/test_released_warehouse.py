"""What the last release stored opens whole, and goes on."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from ghost_platform.registry.store import Registry
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform_tests.orchestration.seasons import ghost, query

pytestmark = pytest.mark.slow


@pytest.fixture
def club(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released" / "format-1-warehouse.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_it_opens_whole_and_takes_a_new_week_though_a_match_has_lost_its_files(club):
    import mlflow

    root, counts = club / "warehouse", json.loads((club / "row_counts.json").read_text())
    assert Warehouse(root).prepare() == []
    assert {name: query(root, f"select count(*) from {name}")[0][0] for name in counts} == counts
    assert ghost("models", "list", "--warehouse", root).output.count("1 champion") == 4
    registry = Registry.of(Warehouse(root))
    assert mlflow.pyfunc.load_model(registry.champion("ghost-gk-full").source).metadata.signature

    shutil.rmtree(club / "data" / "1001")
    shutil.move(club / "later" / "3001", club / "data")
    assert "--boosting-rounds 8" in ghost("run", club / "data", "--warehouse", root).output

    assert query(root, "select count(distinct game_id), count(*) from frames") == [
        (3, counts["frames"] * 3 // 2)
    ]
    assert query(root, "select count(distinct game_id) from keeper_grades") == [(3,)]
    assert query(root, "select match_week from champion_drift") == [("2024-W34",)]
    assert "1 week(s) new to it" in registry.find("ghost-gk-full", 2).decision.gates[-1].detail


def test_its_nfl_season_takes_a_new_week(club):
    root = club / "warehouse"
    columns = "select game_id, play_id, yac, def1_s from nfl_catches where week < 3 order by all"
    before = query(root, columns)
    ghost("report", "--nfl", "--warehouse", root, "--out", club / "nfl.html")
    (club / "nfl" / "week1.csv").unlink()
    shutil.move(club / "later" / "week3.csv", club / "nfl")
    ghost("nfl", "run", club / "nfl", "--warehouse", root)
    assert query(root, columns) == before
    assert query(root, "select distinct match_week from nfl_positions order by 1") == [
        (f"2018-0{week}",) for week in (1, 2, 3)
    ]
    assert query(root, "select count(*) from nfl_play_values") == query(
        root, "select count(*) from nfl_catches"
    )
    assert query(root, "select count(distinct week), count(*) from nfl_cv_scores") == [(3, 24)]
    assert (
        "1 week(s) new to it" in Registry.of(Warehouse(root)).find("nfl-ghost", 2).decision.gates[-1].detail
    )
