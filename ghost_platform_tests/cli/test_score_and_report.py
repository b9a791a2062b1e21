import json
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

from ghost_platform.cli import main
from ghost_platform.simulation.soccer import write_season
from ghost_platform.storage.warehouse import Warehouse

FRAMES = 300


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    """Keeper 01 is called =1+1. He is extrapolated for 20 frames, and missing from the next 20."""
    (folder,) = write_season(tmp_path_factory.mktemp("data"), weeks=1, matches_per_week=1, minutes=1, hz=5)
    facts = folder / "match.json"
    facts.write_text(facts.read_text().replace("Keeper 01", "=1+1"))
    frames = pd.read_parquet(folder / "frames.parquet")
    his = frames.index[frames["player_id"] == "101"]
    frames.assign(visibility=~frames.index.isin(his[20:40])).drop(his[40:60]).to_parquet(
        folder / "frames.parquet"
    )
    return folder


@pytest.fixture
def ghost(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_score_has_a_row_for_each_keeper_and_frame_seen_or_not(ghost, match, tmp_path):
    assert "Simulated" in ghost("score", match, "--out", "scores.parquet").output
    scores = pd.read_parquet("scores.parquet")
    assert scores.groupby("player_name").size().to_dict() == {"=1+1": FRAMES, "Keeper 02": FRAMES}
    unseen = scores[scores["player_id"] == "101"][20:60]
    assert set(unseen["status"]) <= {"not_visible", "dead_ball"}
    assert unseen["ghost_gk_x"].notna().all()
    assert unseen["depth_offset_m"].isna().all()
    assert not scores["in_sample"].any()
    keepers = pd.read_parquet(match / "frames.parquet").query("player_id == '201'")
    his = scores[scores["player_id"] == "201"]
    assert (keepers["x"].to_numpy() - his["ghost_gk_pitch_x"]).abs().to_numpy() == pytest.approx(
        (his["gk_x"] - his["ghost_gk_x"]).abs().to_numpy(), abs=1e-3
    )
    assert [path.name for path in tmp_path.iterdir()] == ["scores.parquet"]


def test_csv_holds_the_same_figures_and_keeps_names_as_text(ghost, match):
    for out in ("scores.parquet", "new/scores.CSV"):
        ghost("score", match, "--out", out)
    csv, parquet = pd.read_csv("new/scores.CSV"), pd.read_parquet("scores.parquet")
    assert set(csv["player_name"]) == {"'=1+1", "Keeper 02"}
    numbers = list(parquet.select_dtypes("number"))
    pd.testing.assert_frame_equal(csv[numbers], parquet[numbers], check_dtype=False)


def test_smoothing_steadies_the_ghost(ghost, match):
    def jitter(*options):
        ghost("score", match, "--out", "scores.parquet", *options)
        return (
            pd.read_parquet("scores.parquet")
            .query("player_id == '201'")["ghost_gk_x"]
            .diff()
            .diff()
            .abs()
            .mean()
        )

    assert jitter("--smooth", 2) < 0.6 * jitter()


def test_a_training_match_is_marked_in_sample(ghost, shared_data):
    folder = shared_data / "aleague" / "1886347"
    assert "In-sample" in ghost("score", folder, "--out", "scores.parquet").output
    scores = pd.read_parquet("scores.parquet")
    assert scores["in_sample"].all()
    assert set(scores["game_id"]) == {json.loads((folder / "match.json").read_bytes())["match_id"]}


def test_a_match_report_needs_no_warehouse(ghost, match, tmp_path):
    assert ghost("report", match, "--out", "match.html").exit_code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["match.html"]
    assert "Keeper 02" in (tmp_path / "match.html").read_text(encoding="utf-8")


def test_a_match_with_no_keeper_says_so(ghost, match, tmp_path):
    file = shutil.copytree(match, tmp_path / "match") / "frames.parquet"
    pd.read_parquet(file).query("is_ball or (not is_goalkeeper and 40 < x < 65)").to_parquet(file)
    assert "keeper" in ghost("score", "match", "--out", "scores.csv", "--smooth", 1).output
    assert "graded" not in set(pd.read_csv("scores.csv")["status"])
    ghost("report", "match", "--out", "match.html")
    assert "No moment could be graded" in (tmp_path / "match.html").read_text(encoding="utf-8")


def test_the_season_report_is_the_page_that_the_pipeline_built(ghost, tmp_path):
    warehouse, out = Warehouse("warehouse"), tmp_path / "page.html"
    for file in (warehouse.tables / "grades" / "week.parquet", warehouse.reports / "season.html"):
        file.parent.mkdir(parents=True)
        file.write_text("keepers")
    assert "nfl.html has not been built" in ghost("report", "--nfl", "--out", out).output
    (warehouse.reports / "nfl.html").write_text("defenders")
    for options, page in (([], "keepers"), (["--nfl"], "defenders")):
        ghost("report", "--out", out, *options)
        assert out.read_text() == page


@pytest.mark.parametrize("name", ["frames.parquet", "events.csv"])
@pytest.mark.parametrize("scored", ["the same match", "another match"])
def test_a_match_file_is_never_overwritten(ghost, match, tmp_path, name, scored):
    copy = shutil.copytree(match, tmp_path / "match")
    source = copy if scored == "the same match" else match
    assert "match's own files" in ghost("score", source, "--out", copy / name).output
    assert (copy / name).read_bytes() == (match / name).read_bytes()


@pytest.mark.parametrize("name", ["scores.parquet", "scores.csv"])
def test_earlier_scores_beside_the_match_are_replaced(ghost, match, tmp_path, name):
    copy = shutil.copytree(match, tmp_path / "match")
    for _ in range(2):
        output = ghost("score", copy, "--out", copy / name).output
        assert "Wrote" in output
        assert "Model: the bundled one" in output


def test_scores_stay_out_of_the_warehouse_tables(ghost, match):
    out = Warehouse("warehouse").tables / "keeper_grades" / "mine.parquet"
    assert "warehouse's tables" in ghost("score", match, "--out", out).output
    assert not out.exists()


def test_an_output_that_fails_is_named_and_leaves_no_folder(ghost, match, tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot write file/scores.csv" in ghost("score", match, "--out", "file/scores.csv").output
    assert ghost("score", match, "--out", "new/scores.csv", "--model", "nothing").exit_code == 1
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "MATCH", "--out", "kept.xlsx"], "must end in .parquet or .csv"),
        (["score", "MATCH", "--out", "kept.csv", "--model", "nothing"], "nothing"),
        (["report", "MATCH", "--out", "kept.csv"], "must end in .html"),
        (["report", "--out", "kept.html"], "ghost run"),
        (["report", "--out", "kept.html", "--model", "full"], "needs a MATCH_DIR"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(ghost, match, tmp_path, arguments, cause):
    out = tmp_path / arguments[arguments.index("--out") + 1]
    out.write_text("earlier work")
    result = ghost(*(match if word == "MATCH" else word for word in arguments))
    assert result.exit_code != 0
    assert cause in result.output
    assert list(tmp_path.iterdir()) == [out]
    assert out.read_text() == "earlier work"
