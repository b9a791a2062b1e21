import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.grading.deterrence import deterrent_values
from ghost_platform.goalkeeper.grading.threat import physical_threat

GRID = Grid()
# The ball, and where a typical keeper stands for it.
SCENES = [((14, 34), (3, 34)), ((18, 46), (2.5, 35.7)), ((25, 28), (4, 33)), ((45, 34), (11, 34))]


def state(ball, keeper, **changes):
    line = 0.7 * ball[0]
    names = ["ball_x", "ball_y", "gk_x", "gk_y", "defensive_line_x", "nearest_attacker_to_goal_x"]
    return (
        pd.DataFrame([[*ball, *keeper, line, line]], columns=names)
        .assign(team_in_possession=0)
        .assign(**changes)
    )


def cloud(centre, width=1.0, grid=GRID):
    squares = (grid.x[:, None] - centre[0]) ** 2 + (grid.y - centre[1]) ** 2
    cells = (1 + squares / (6 * width**2)) ** -4
    return (cells / cells.sum()).astype(np.float32)[None]


def value(ball, keeper, ghost, **changes):
    return deterrent_values(state(ball, keeper, **changes), cloud(ghost), GRID, physical_threat)[0]


@pytest.mark.parametrize(("ball", "ghost"), SCENES)
@pytest.mark.parametrize("side", [-1, 1])
def test_a_keeper_off_the_ball_to_goal_line_is_worse_than_the_ghost(ball, ghost, side):
    aside = [value(ball, (ghost[0], ghost[1] + side * metres), ghost) for metres in (3, 5)]
    assert value(ball, ghost, ghost) < 0 < aside[0] < aside[1]


@pytest.mark.parametrize(("ball", "ghost"), SCENES)
@pytest.mark.parametrize("share", [0.7, 1.2])
def test_a_keeper_stranded_far_off_his_line_is_worse_than_the_ghost(ball, ghost, share):
    depth = max(share * ball[0], ghost[0] + 13)
    assert value(ball, (depth, 34 + (ball[1] - 34) * depth / ball[0]), ghost) > 0.01


def test_a_keeper_on_his_line_gives_up_the_space_behind_a_high_defence():
    assert value((55, 34), (1, 34), (15, 34)) > 0


def test_there_is_no_value_while_his_own_team_has_the_ball():
    assert np.isnan(value((20, 34), (4, 34), (4, 34), team_in_possession=1))


def test_an_unknown_line_or_possession_still_gives_a_value():
    assert value((20, 34), (4, 39), (4, 34), team_in_possession=np.nan, defensive_line_x=np.nan) > 0


@pytest.mark.parametrize("grid", [GRID, Grid(52.5)])
@pytest.mark.parametrize("width", [0.3, 1.0, 5.0])
def test_the_ghost_is_averaged_over_its_whole_density(grid, width):
    rows = state((22, 40), (4, 35))
    density = 0.8 * cloud((4, 35), width, grid) + 0.2 * cloud((15, 28), width, grid)
    x, y = (axis.ravel() for axis in np.meshgrid(grid.x, grid.y, indexing="ij"))
    every_cell = physical_threat(rows, np.zeros(len(x), int), x, y) @ density.ravel()
    expected = physical_threat(rows, [0], [4], [35]) - every_cell
    assert deterrent_values(rows, density, grid, physical_threat) == pytest.approx(expected, abs=0.002)


def test_a_user_can_pass_a_threat():
    def metres_from_ball(rows, row, x, y):
        return rows["ball_x"].to_numpy()[row] - x

    rows = pd.concat([state((20, 34), (12, 34)), state((50, 34), (14, 34))])
    densities = np.concatenate([cloud((10, 34)), cloud((15, 34))])
    assert deterrent_values(rows, densities, GRID, metres_from_ball) == pytest.approx([-2, 1], abs=0.01)
    with pytest.raises(InputError, match="one value a position"):
        deterrent_values(rows, densities, GRID, lambda *_: 1.0)


@given(*[st.floats(-5, 110), st.floats(-5, 73)] * 2)
def test_the_threat_is_a_chance_and_the_same_in_a_mirror(ball_x, ball_y, x, y):
    rows = pd.concat([state((ball_x, ball_y), (x, y)), state((ball_x, 68 - ball_y), (x, y))])
    threat, mirrored = physical_threat(rows, [0, 1], [x, x], [y, 68 - y])
    assert 0 <= threat <= 1
    assert threat == pytest.approx(mirrored)
