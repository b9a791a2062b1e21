import re
import shutil

import duckdb
import pytest
from click.testing import CliRunner

from ghost_platform.api.nfl import nfl_model, plot_play
from ghost_platform.cli import main
from ghost_platform.nfl import tables
from ghost_platform.registry.store import Registry
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform_tests.orchestration.seasons import follow_sensor, launch, query, tick

SMALL = ["--n-trees", 10, "--comparison-trees", 4, "--draws", 8]
MODELS = ("nfl-yac", "nfl-ghost")


def ghost(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def run(folder, *options):
    return ghost("nfl", "run", folder / "data", "--warehouse", folder / "warehouse", *SMALL, *options)


def written(folder):
    files = [*(folder / "warehouse").glob("tables/*/*"), *(folder / "warehouse").glob("reports/*.html")]
    return {path: path.stat().st_mtime_ns for path in files}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """Two of three simulated weeks, with a defender whose name is markup."""
    folder = tmp_path_factory.mktemp("nfl")
    size = ["--weeks", 3, "--teams", 6, "--plays-per-game", 90, "--tagged-frames-only"]
    assert ghost("simulate", "nfl", folder / "data", *size).exit_code == 0
    (folder / "data" / "week3.csv").rename(folder / "week3.csv")
    players = folder / "data" / "players.csv"
    players.write_text(players.read_text().replace("Player 0", "<script>$\\x$ "))
    result = run(folder)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def folder(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "copy")


def test_a_run_publishes_tables_models_and_the_page(first_run):
    warehouse = Warehouse(first_run / "warehouse")
    with duckdb.connect(warehouse.root / "ghost.duckdb", read_only=True) as catalog:
        counts = catalog.execute(
            "SELECT (SELECT count(*) FROM nfl_catches), (SELECT count(delta) FROM nfl_play_values), "
            "(SELECT sum(plays) FROM nfl_players), (SELECT count(*) FROM nfl_plays WHERE excluded IS NULL)"
        ).fetchall()[0]
    assert len(set(counts)) == 1
    assert counts[0] > 200
    comparison = warehouse.read(tables.FEATURE_COMPARISON).set_index(["target", "features"])["log_loss"]
    assert len(comparison) == 12
    assert comparison["offset", "rec + qb"] < comparison["absolute", "rec + qb"]
    for name in MODELS:
        assert nfl_model(name, warehouse.root).metadata["training_catches"] == counts[0]
    page = (warehouse.reports / "nfl.html").read_text(encoding="utf-8")
    assert "season is simulated" in page
    assert "beside the paper" not in page
    assert "&lt;script&gt;" in page
    assert "<script>$" not in page


def test_mlflow_loads_the_models_without_pickle(first_run, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "false")
    warehouse = Warehouse(first_run / "warehouse")
    rows, model = warehouse.read(tables.CATCHES).head(4), nfl_model("nfl-ghost", warehouse.root)
    served = mlflow.pyfunc.load_model(Registry.of(warehouse).champion("nfl-ghost").source)
    assert served.predict(rows[model.features]).to_numpy() == pytest.approx(model.predict(rows))


def test_any_catch_can_be_drawn_and_other_plays_say_why_not(first_run, tmp_path):
    root = first_run / "warehouse"
    plays = Warehouse(root).read(tables.PLAYS).fillna({"excluded": "caught"}).groupby("excluded").first()
    caught, dropped = (plays.loc[reason, ["game_id", "play_id"]] for reason in ("caught", "not_completed"))
    assert ghost("nfl", "play", *caught, "--warehouse", root, "--out", tmp_path / "play.png").exit_code == 0
    assert (tmp_path / "play.png").read_bytes().startswith(b"\x89PNG")
    assert "SIMULATED" in plot_play(*caught, warehouse=root).get_suptitle()
    for play, message in ((dropped, "not_completed"), ((1, 1), "is not in")):
        result = ghost("nfl", "play", *play, "--warehouse", root, "--out", tmp_path / "no.png")
        assert (result.exit_code, message in result.output) == (1, True)


def test_a_bad_week_is_reported_and_nothing_is_lost_or_done_again(folder):
    before = written(folder)
    week = folder / "data" / "week2.csv"
    week.write_text(week.read_text()[:-25])
    result = run(folder)
    assert result.exit_code == 1
    assert re.search(r"week2\.csv: line \d+ has \d+ fields", result.output)
    assert written(folder) == before
    assert [len(Registry.of(Warehouse(folder / "warehouse")).versions(name)) for name in MODELS] == [1, 1]


@pytest.mark.slow
def test_a_new_week_is_sensed_checked_for_drift_and_learned_with_the_last_settings(folder):
    root, warehouse = folder / "warehouse", Warehouse(folder / "warehouse")
    output = ghost("nfl", "run", folder / "data", "--warehouse", root).output
    assert "--n-trees 10" in output
    assert "Nothing has changed" in output
    assert "newest registered" in tick(root, "nfl_retraining").skip_message
    (folder / "week3.csv").rename(folder / "data" / "week3.csv")
    assert [request.tags["dagster/partition"] for request in follow_sensor(root, "nfl_arrival")] == [
        "2018-03"
    ]
    assert query(root, "select match_week, slipped from nfl_drift") == [("2018-03", False)]
    assert list(warehouse.headers(tables.PLAY_VALUES)) == ["2018-01", "2018-02"]

    (request,) = tick(root, "nfl_retraining").run_requests
    assert launch(root, "nfl_train", request.tags).success
    assert len(warehouse.read(tables.PLAY_VALUES)) == len(warehouse.read(tables.CATCHES))
    newest = Registry.of(warehouse).find("nfl-ghost", 2)
    assert "1 week(s) new to it" in newest.decision.gates[-1].detail
    assert nfl_model(newest.uri, root).settings.n_trees == 10
    assert (Registry.of(warehouse).fetch(newest.uri).parents[2] / "calibration.png").exists()


@pytest.mark.slow
def test_a_second_season_joins_the_first_and_2018_is_set_beside_the_paper(folder):
    root, size = (
        folder / "real",
        ["--weeks", 2, "--teams", 6, "--plays-per-game", 150, "--tagged-frames-only"],
    )
    ghost("simulate", "nfl", folder / "later", *size, "--season", 2022, "--edition", 2025)
    for marker in folder.glob("*/SIMULATED.txt"):
        marker.unlink()
    assert ghost("nfl", "run", folder / "data", "--warehouse", root, "--weeks", "1..2").exit_code == 0
    first = query(root, "from nfl_catches")
    result = ghost("nfl", "run", folder / "later", "--warehouse", root, *SMALL, "--paper")
    assert (result.exit_code, "files are gone" in result.output) == (0, False), result.output
    assert query(root, "from nfl_catches where season = 2018") == first
    assert query(root, "select count(distinct match_week), count(distinct fold) from nfl_cv_scores") == [
        (4, 2)
    ]
    assert query(
        root, "select defender_id, sum(plays) from nfl_player_seasons group by 1 order by 1"
    ) == query(root, "select defender_id, plays from nfl_players order by 1")
    assert query(root, "select n from nfl_relations where relation = 'season-to-season δ: teams'") == [(6,)]
    assert query(root, "select held_out, count(*) from nfl_paper_values group by 1") == [
        ("nothing", len(first))
    ]
    assert query(root, "select distinct held_out from nfl_play_values") == [("week",)]
    assert query(root, "select paper, ours, agrees from nfl_paper limit 1") == [(10363, len(first), None)]
    page = (root / "reports" / "nfl.html").read_text(encoding="utf-8")
    assert all("Only part of the 2018 season" in text for text in (result.output, page))
    assert "Season by season" in page


def test_too_few_plays_still_give_the_catches(tmp_path):
    ghost("simulate", "nfl", tmp_path / "data", "--weeks", 1, "--teams", 2, "--plays-per-game", 12)
    result = run(tmp_path)
    assert result.exit_code == 1
    assert "Too few catches" in result.output
    assert 0 < len(Warehouse(tmp_path / "warehouse").read(tables.CATCHES)) < 12


@pytest.mark.parametrize("name", ["week1.csv", "week1.csv.zip"])
def test_the_simulator_leaves_real_files_alone(tmp_path, name):
    (tmp_path / name).write_text("real")
    assert ghost("simulate", "nfl", tmp_path).exit_code == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "real"}
