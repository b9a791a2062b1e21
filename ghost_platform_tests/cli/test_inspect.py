import json

from click.testing import CliRunner

from ghost_platform.cli import main
from ghost_platform.reports.orientation import plot_orientation
from ghost_platform_tests.tracking.scenes import EVENTS, build, scene


def test_a_bad_match_is_reported_after_the_good_one_and_names_stay_text(tmp_path):
    data, warehouse = tmp_path / "data", tmp_path / "warehouse"
    for name, scale in (("bad", 100), ("good", 1)):
        (data / name).mkdir(parents=True)
        scene(far=[False]).eval(f"x = x * {scale}").to_parquet(data / name / "frames.parquet")
    team = {"id": 1, "name": r"[/bold] $\frac$"}
    (data / "good" / "match.json").write_text(json.dumps({"match_id": "../up", "home_team": team}))

    result = CliRunner().invoke(main, ["inspect", str(data), "--warehouse", str(warehouse)])
    assert result.exit_code == 1
    for words in (team["name"], "frame_rate_hz", "no date", "1 of 2 matches", "centimetres"):
        assert words in result.output
    assert list(tmp_path.rglob("*.png")) == [warehouse / "inspect" / "good-orientation.png"]


def test_each_team_is_labelled_at_the_end_where_its_keeper_stands():
    figure = plot_orientation(build(scene(), EVENTS.assign(type="shot"), team_names={"1": "Team 01"}))
    labels = [
        {text.get_text().split("\n")[0]: text.get_position()[0] for text in ax.texts} for ax in figure.axes
    ]
    assert labels == [{"Team 01": 0, "2": 105}, {"Team 01": 105, "2": 0}]
