import pytest
from matplotlib.figure import Figure

from ghost_platform import GhostGkModel, keeper_features, plot_ghost
from ghost_platform.errors import InputError
from ghost_platform.simulation.soccer import simulate_match


@pytest.fixture(scope="module")
def match():
    return simulate_match(minutes=1, hz=5, pitch_width=64).to_match()


@pytest.mark.parametrize("team", ["1", "2"])
def test_the_keeper_ball_and_ghost_are_drawn_from_his_goal(match, team):
    rows = keeper_features(match).query("team_id == @team").nsmallest(1, "ball_x")
    row, ghost = rows.iloc[0], GhostGkModel.from_variant("default").predict(rows)[0]
    ax = plot_ghost(match, row.frame_id, team_id=team, period_id=row.period_id, ax=Figure().subplots())
    marks = {marks.get_label(): marks.get_offsets() for marks in ax.collections}
    # On a pitch 64 m wide the middle of the goal is at 32 m, not 34.
    for label, (x, y) in {
        "Real keeper": (row.gk_x, row.gk_y),
        "Ball": (row.ball_x, row.ball_y),
        "Ghost": ghost,
    }.items():
        assert marks[label][0].tolist() == pytest.approx([x, y - 2], abs=1e-3)
    assert (len(marks["Team-mates"]), len(marks["Opponents"])) == (10, 11)


def test_an_unknown_frame_is_named(match):
    with pytest.raises(InputError, match="frame 999999"):
        plot_ghost(match, 999999)
