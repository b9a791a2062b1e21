"""Ends, keepers, velocities and possession, where the provider gives none."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.providers.loading import load_match
from ghost_platform.tracking.quality import quality_table
from ghost_platform_tests.tracking.scenes import build, far_ends, keepers, scene


def ball(match):
    return match.frames[match.frames.is_ball].reset_index(drop=True)


def with_ball_path(points, hz=10):
    """One period in which the ball visits `points`, a frame each."""
    raw = scene(seconds=len(points) / hz, hz=hz, far=[False])
    raw.loc[raw.is_ball, ["x", "y"]] = np.array(points, float)
    return raw


def test_ends_come_from_positions_and_wrong_flags_are_reported():
    far = [False, True, True, False]
    alternating = {(period, "1"): period % 2 == 0 for period in (1, 2, 3, 4)}
    match = build(scene(far=far), declared_ends=alternating)
    assert far_ends(match) == far
    assert far_ends(match, "2") == [not end for end in far]
    assert [note[:8] for note in match.notes] == ["period 3", "period 4"]


def test_ends_are_settled_on_the_whole_period_and_thin_evidence_is_named():
    raw = scene(seconds=20, far=[False])
    raw.loc[(raw.player_id == 100) & (raw.time_seconds < 1), "x"] = 103.0  # up for a corner
    whole = build(raw)
    assert (far_ends(whole), whole.notes) == ([False], ())
    assert "thin" in build(raw[raw.time_seconds < 1]).notes[0]


def test_without_keepers_the_outfield_settles_the_ends():
    raw = scene()
    match = build(raw[~raw.is_goalkeeper])
    assert (far_ends(match), keepers(match)) == ([False, True], [])
    assert sum("thin" in note for note in match.notes) == 2


def test_frames_turned_to_face_the_attack_are_refused():
    raw = scene(seconds=200, hz=1, far=[False])
    with pytest.raises(InputError, match="change ends within period 1"):
        build(raw.assign(x=raw.x.mask(raw.time_seconds % 20 < 10, 105 - raw.x)))


def test_one_frame_is_enough():
    match = build(scene(far=[True])[:23])
    assert (far_ends(match), match.notes) == ([True], ())
    assert ball(match).loc[0, ["possession_team_id", "ball_carrier_id"]].tolist() == ["1", "110"]
    assert match.frames.vx.isna().all()
    assert quality_table(match).set_index("measure").value["frames"] == 1


def test_keepers_are_inferred_from_play_not_from_shirts_substitutes_included():
    raw = scene().drop(columns="is_goalkeeper").replace({"player_id": {100: 31, 105: 1}})
    raw.loc[(raw.player_id == 200) & (raw.period_id == 2), "player_id"] = 212
    assert keepers(build(raw)) == ["200", "212", "31"]


def test_the_roster_comes_first():
    raw = scene().drop(columns="is_goalkeeper")
    known = raw.assign(is_goalkeeper=np.where(raw.team_id == 1, raw.player_id == 101, None))
    assert keepers(build(known)) == ["101", "200"]
    named = build(raw, goalkeeper_ids=("101", "200"))
    assert keepers(named) == ["101", "200"]


def test_a_centre_back_is_not_taken_for_a_keeper_who_is_off_camera():
    raw = scene().drop(columns="is_goalkeeper")
    assert keepers(build(raw[raw.player_id != 100])) == ["200"]


def test_a_long_match_with_no_keeper_asks_for_match_json():
    raw = scene(seconds=160)
    with pytest.raises(InputError, match=r"match\.json"):
        build(raw[~raw.is_goalkeeper].drop(columns="is_goalkeeper"))


def test_overlapping_keepers_ten_players_and_no_keeper_are_all_valid():
    raw = scene()
    substitute = raw.query("player_id == 100 and frame_id >= 100_008").assign(player_id=112)
    gone = raw.eval("(player_id == 100 and frame_id > 100_009) or (player_id == 200 and period_id == 2)")
    match = build(pd.concat([raw[~gone], substitute]))
    assert (keepers(match), far_ends(match), match.dropped) == (["100", "112", "200"], [False, True], {})
    values = quality_table(match).set_index("measure").value
    assert values[["crowded_frames", "keeper_share"]].tolist() == [2, 0.75]


@pytest.mark.parametrize("hz", [1, 10, 25, 29.97])
def test_velocities_work_in_time_at_any_rate_and_never_cross_a_period(hz):
    raw = scene(seconds=3, hz=hz)
    frames = build(raw.assign(frame_id=2 * raw.frame_id)).frames
    sign = np.where(frames.period_id == 1, 1, -1)
    np.testing.assert_allclose(frames[["vx", "vy"]], np.outer(sign, [0.02, 0.01]), atol=1e-4)


@given(st.sets(st.integers(0, 39), max_size=15), st.integers(0, 99))
def test_velocities_equal_a_plain_statement_of_the_rule(lost, seed):
    x = 50 + np.random.default_rng(seed).normal(0, 0.5, 40).cumsum()
    raw = with_ball_path(np.c_[x, np.full(40, 30)])
    got = ball(build(raw[~(raw.is_ball & (raw.frame_id - 100_000).isin(lost))]))
    time, x = got.time_seconds.to_numpy(), got.x.to_numpy()
    run = np.r_[0, np.diff(time) > 0.25].cumsum()
    for row, vx in enumerate(got.vx):
        window = np.flatnonzero((run == run[row]) & (abs(time - time[row]) <= 0.35))
        first, last = window[0], window[-1]
        expected = (x[last] - x[first]) / (time[last] - time[first]) if last > first else np.nan
        assert vx == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_a_jump_is_not_a_velocity_and_given_velocities_are_kept():
    raw = with_ball_path([(10, 30)] * 10 + [(90, 30)] * 10)
    raw.loc[raw.player_id == 101, ["vx", "vy"]] = 3.0, 0.0
    match = build(raw)
    assert ball(match).vx.isna().tolist() == [False] * 7 + [True] * 6 + [False] * 7
    assert set(match.frames.query("player_id == '101'").vx) == {3}


def test_possession_lasts_through_a_pass_that_flies_past_an_opponent():
    # From player 110 at (50, 50), over the toes of 209 at (57.5, 53), to 210 at (55, 58).
    passing = np.linspace((50, 50), (65, 56), 11)
    path = [(50, 50)] * 8 + list(passing) + list(np.linspace((65, 56), (55, 58), 8)) + [(55, 58)] * 8
    got = ball(build(with_ball_path(path)))
    assert set(got.possession_team_id[:25]) == {"1"}
    assert got.ball_carrier_id[10:24].isna().all()
    assert got.iloc[-1][["possession_team_id", "ball_carrier_id"]].tolist() == ["2", "210"]


def test_a_ball_held_in_the_box_is_the_defenders():
    got = ball(build(with_ball_path([(55, 58)] * 10 + [(5, 36)] * 10)))
    assert got.possession_team_id.iloc[[0, -1]].tolist() == ["2", "1"]
    assert got.ball_carrier_id.iloc[-1] == "100"


def test_given_possession_wins_and_a_null_one_is_not_a_dead_ball():
    raw = with_ball_path([(50, 50)] * 5 + [(40, 3)] * 5)
    raw.loc[raw.is_ball & (raw.frame_id < 100_006), "possession_team_id"] = 2
    frames = build(raw).frames
    assert len(frames) == len(raw)
    assert set(frames.possession_team_id) == {"2"}
    assert frames.ball_state.isna().all()


@given(st.floats(0.1, 52), st.floats(0, 68), st.integers(0, 99))
def test_moving_a_keeper_changes_no_other_row(x, y, seed):
    wander = np.random.default_rng(seed).normal(0, 0.3, (20, 2)).cumsum(axis=0)
    raw = with_ball_path([(55, 58)] * 5 + list(wander + np.array([x, y])))
    moved = raw.copy()
    moved.loc[moved.player_id == 100, ["x", "y"]] = x, y
    first, second = (build(t).frames.query("player_id != '100'") for t in (raw, moved))
    pd.testing.assert_frame_equal(
        first.drop(columns="ball_carrier_id"), second.drop(columns="ball_carrier_id")
    )


def test_on_a_real_match_given_values_stay_and_derived_ones_agree(shared_data):
    folder = shared_data / "aleague" / "1886347"
    raw = pd.read_parquet(folder / "frames.parquet")
    given = raw.vx.notna().to_numpy()
    match = load_match(folder)
    assert (match.source_rows == np.arange(len(raw))).all()
    np.testing.assert_array_equal(match.frames.vx[given], raw.vx[given])

    derived = build(raw.drop(columns=["vx", "vy", "possession_team_id", "ball_carrier_id"])).frames
    balls = given & raw.is_ball
    assert (derived.vx - raw.vx)[balls].abs().median() < 0.3
    assert (derived.possession_team_id.astype("str") == raw.possession_team_id)[balls].mean() > 0.8
    assert keepers(build(raw.drop(columns="is_goalkeeper"))) == keepers(match)
