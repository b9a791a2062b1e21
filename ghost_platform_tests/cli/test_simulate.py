import json

import pytest
from click.testing import CliRunner

from ghost_platform.cli import main
from ghost_platform.providers.loading import load_match


def simulate(folder, options):
    small = ["--weeks", "1", "--matches-per-week", "1", "--minutes", "0.2"]
    return CliRunner().invoke(main, ["simulate", "soccer", str(folder), *small, *options.split()])


@pytest.mark.parametrize(
    ("options", "frames"), [("", 120), ("--format sportec", 300), ("--format sportec --hz 10", 120)]
)
def test_a_format_has_its_own_frame_rate_unless_one_is_given(tmp_path, options, frames):
    result = simulate(tmp_path, options)
    assert "Wrote 1 simulated match" in result.output
    assert load_match(tmp_path).frames.is_ball.sum() == frames


@pytest.mark.parametrize(
    ("options", "depths"), [("", [-1.5, 2.5]), ("--no-habits", [0, 0]), ("--habit 2 -0.5 0", [0, -0.5])]
)
def test_habits_can_be_set_and_switched_off(tmp_path, options, depths):
    simulate(tmp_path, options)
    habits = json.loads((tmp_path / "1001" / "truth.json").read_text())["habits"]
    assert [habit["depth_m"] for habit in habits.values()] == depths


@pytest.mark.parametrize(("options", "message"), [("--teams 1", "--teams"), ("--habit 7 1 0", "Team 7")])
def test_a_bad_option_is_one_message(tmp_path, options, message):
    result = simulate(tmp_path, options)
    assert result.exit_code
    assert message in result.output
    assert not any(tmp_path.iterdir())
