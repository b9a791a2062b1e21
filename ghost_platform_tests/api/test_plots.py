import pytest
from matplotlib.figure import Figure
from mplsoccer import Pitch, Standardizer, VerticalPitch

from ghost_platform import GhostGkModel, keeper_features, load_match, plot_ghost, plot_shot, score_shots
from ghost_platform.errors import InputError
from ghost_platform.simulation.soccer import simulate_match, write_season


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


@pytest.fixture(scope="module")
def shots_match(tmp_path_factory):
    size = {"weeks": 1, "matches_per_week": 1, "shots_per_match": 6}
    return load_match(write_season(tmp_path_factory.mktemp("shots"), format="statsbomb", **size)[0])


@pytest.mark.parametrize("kind", ["statsbomb", "opta", "uefa", "wyscout"])
@pytest.mark.parametrize("drawn", [Pitch, VerticalPitch])
def test_a_user_s_pitch_is_kept_with_its_coordinates(shots_match, kind, drawn):
    ax, shot = Figure().subplots(), score_shots(shots_match).iloc[0]
    drawn(kind, half=True, goal_type="box").draw(ax)
    before = len(ax.lines), ax.get_xlim(), ax.get_ylim()
    plot_ghost(shots_match, shot.frame_id, team_id=shot.team_id, period_id=shot.period_id, ax=ax)
    assert (len(ax.lines), ax.get_xlim(), ax.get_ylim()) == before
    ball = next(marks.get_offsets()[0] for marks in ax.collections if marks.get_label() == "Ball")
    expected = Standardizer("uefa", kind).transform([105 - shot.ball_x], [68 - shot.ball_y])
    assert ball.tolist()[:: -1 if drawn is VerticalPitch else 1] == pytest.approx(
        [x[0] for x in expected], abs=0.3
    )


def test_a_shot_is_chosen_by_its_row_or_its_number(shots_match):
    shot = score_shots(shots_match).iloc[2]
    for chosen in (shot, 2):
        ax = plot_shot(shots_match, chosen, ax=Figure().subplots())
        keeper = next(
            marks.get_offsets()[0] for marks in ax.collections if marks.get_label() == "Real keeper"
        )
        assert keeper.tolist() == pytest.approx([shot.gk_x, shot.gk_y], abs=1e-3)
    with pytest.raises(InputError, match="one of the 6 shots"):
        plot_shot(shots_match, 6)
