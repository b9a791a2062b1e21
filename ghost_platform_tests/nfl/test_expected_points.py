import pandas as pd
import pytest

from ghost_platform.errors import InputError
from ghost_platform.nfl.expected_points import end_spot_points, expected_points, load_utility


def test_the_published_expected_points(shared_data):
    checks = pd.read_csv(shared_data / "nfl" / "expected_points_checks.csv")
    states = checks[["down", "ydstogo", "yardline_100", "half_seconds_remaining", "goal_to_go"]]
    assert len(checks) == 200
    assert expected_points(*states.to_numpy().T) == pytest.approx(checks["ep"].to_numpy(), abs=1e-10)


@pytest.mark.parametrize(
    ("down", "to_go", "to_goal", "spot", "expected"),
    [
        (1, 10, 30, 0.0, 7),
        (4, 10, 30, -1.5, 7),
        (1, 10, 98, 100.0, -2),
        (3, 6, 50, 44.0, expected_points(1, 10, 44, 600, 0)),
        (2, 6, 20, 7.5, expected_points(1, 7.5, 7.5, 600, 1)),
        (2, 6, 50, 47.0, expected_points(3, 3, 47, 600, 0)),
        (2, 6, 50, 44.1, expected_points(3, 1, 44.1, 600, 0)),
        (1, 8, 8, 12.0, expected_points(2, 12, 12, 600, 1)),
        (4, 6, 50, 45.0, -expected_points(1, 10, 55, 600, 0)),
        (4, 10, 92, 95.0, -expected_points(1, 5, 5, 600, 1)),
    ],
)
def test_the_state_after_each_kind_of_end(down, to_go, to_goal, spot, expected):
    end = {"down": down, "yards_to_go": to_go, "yards_to_goal": to_goal, "end_yards_to_goal": spot}
    assert end_spot_points(pd.DataFrame([end]).assign(half_seconds=600))[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["no_such_module:value", "math:nothing", "math:pi", "not a name"])
def test_a_utility_that_cannot_be_loaded_is_named(name):
    with pytest.raises(InputError, match=name):
        load_utility(name)
