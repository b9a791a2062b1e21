"""Summaries, episodes and smoothing, on grades written by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.grading.episodes import unusual_episodes
from ghost_platform.goalkeeper.grading.smoothing import smooth_grades
from ghost_platform.goalkeeper.grading.summaries import summarise


def play(seconds, hz=1, **changes):
    usual = {
        "game_id": "1",
        "period_id": 1,
        "team_id": "A",
        "player_id": "a",
        "status": "graded",
        "ball_x": 50.0,
        "ball_y": 40.0,
        "team_in_possession": 0.0,
        "phase": 0.0,
        "gk_x": 10.0,
        "gk_y": 34.0,
        "ghost_gk_x": 10.0,
        "ghost_gk_y": 34.0,
        "density_level": 0.5,
        "depth_offset_m": 0.0,
        "near_post_offset_m": 0.0,
        "deterrent_value": 0.0,
    }
    times = {"time_seconds": np.arange(seconds * hz) / hz, "duration_seconds": 1 / hz}
    return pd.DataFrame(usual | times | changes)


def summary(*parts):
    return summarise(pd.concat(parts)).set_index("situation")


def test_means_are_over_time_whatever_the_frame_rate():
    whole = summary(play(600, depth_offset_m=1.0), play(600, hz=25, game_id="2", depth_offset_m=3.0)).loc[
        "all"
    ]
    assert whole[["matches", "minutes", "depth_offset_m"]].tolist() == pytest.approx([2, 20, 2])


def test_each_situation_says_what_its_interval_rests_on():
    matches = [play(600, game_id=str(game), depth_offset_m=float(game)) for game in range(3)]
    table = summary(*matches, play(600, period_id=2, ball_x=10.0), play(9, period_id=3, ball_x=90.0))
    zones = table[table["split"] == "ball_zone"]
    assert zones["basis"].to_dict() == {
        "box": "time_blocks",
        "middle_third": "matches",
        "far_third": "too_little",
    }
    assert table.loc["middle_third", "depth_offset_m_high"] == pytest.approx(1 + 2.92 / np.sqrt(3), abs=0.001)
    assert table.loc["far_third", "depth_offset_m":].isna().all()


@pytest.mark.parametrize("bias", [-0.2, 0.2])
def test_an_error_that_the_whole_league_shares_is_not_a_habit(bias):
    noise = np.random.default_rng(0).normal(0, 0.2, (200, 12))
    noise[0] -= 1.5
    keeper, game = np.indices(noise.shape).reshape(2, -1).astype(str)
    rows = play(noise.size, player_id=keeper, game_id=game, depth_offset_m=bias + noise.ravel())
    table = summarise(rows.assign(duration_seconds=60.0)).query("split == 'all'").set_index("player_id")
    is_clear = (table["depth_offset_m_low"] > 0) | (table["depth_offset_m_high"] < 0)
    assert is_clear.pop("0")
    assert 0.01 < is_clear.mean() < 0.1


def test_ungraded_rows_and_unknown_situations_are_left_out():
    table = summary(
        play(600, phase=np.nan, deterrent_value=np.nan), play(600, period_id=2, status="not_visible")
    )
    assert table.loc["all", "minutes"] == 10
    assert "phase" not in set(table["split"])
    assert table["deterrent_value"].isna().all()


def test_episodes_near_goal_come_first_with_the_stadium_clock():
    grades = play(600, period_id=2)
    for start, end, ball_x in ((70, 74, 10), (76, 77, 10), (200, 260, 60), (400, 401, 25)):
        grades.loc[start:end, ["density_level", "depth_offset_m", "ball_x"]] = 0.99, -3, ball_x
    episodes = unusual_episodes(grades)
    assert episodes[["clock", "duration_seconds", "ball_zone"]].to_numpy().tolist() == [
        ["46:10", 8, "box"],
        ["51:40", 2, "outside_box"],
        ["48:20", 61, "middle_third"],
    ]
    assert unusual_episodes(grades, per_keeper=1)["clock"].tolist() == ["46:10", "48:20"]


def test_an_episode_ends_with_its_period():
    grades = pd.concat([play(2, density_level=1.0), play(2, period_id=2, density_level=1.0)])
    assert unusual_episodes(grades)["period_id"].tolist() == [1, 2]


def test_smoothing_removes_jitter_without_lag():
    path = np.arange(250) / 25
    smoothed = smooth_grades(play(10, hz=25, ghost_gk_x=path + 0.5 * (-1) ** np.arange(250)), 1.0)
    assert smoothed["ghost_gk_x"][12:-12].to_numpy() == pytest.approx(path[12:-12], abs=0.03)
    assert smoothed["depth_offset_m"].equals(10 - smoothed["ghost_gk_x"])


@given(st.floats(0, 30), st.integers(0, 99))
def test_smoothing_never_crosses_a_gap_a_period_or_a_keeper(seconds, seed):
    runs = [
        play(2, hz=10, ghost_gk_x=1.0),
        play(2, hz=10, ghost_gk_x=2.0, time_seconds=2.5 + np.arange(20) / 10),
        play(1, hz=10, ghost_gk_x=np.nan, time_seconds=4.5 + np.arange(10) / 10),
        play(2, hz=10, ghost_gk_x=3.0, time_seconds=5.5 + np.arange(20) / 10),
        play(2, hz=10, ghost_gk_x=4.0, period_id=2),
        play(2, hz=10, ghost_gk_x=5.0, player_id="b"),
        play(2, hz=10, ghost_gk_x=6.0, game_id="2"),
    ]
    grades = pd.concat(runs).sample(frac=1, random_state=seed)
    np.testing.assert_allclose(smooth_grades(grades, seconds)["ghost_gk_x"], grades["ghost_gk_x"])


@pytest.mark.parametrize("seconds", [-1, np.nan])
def test_a_window_must_be_a_length_of_time(seconds):
    with pytest.raises(InputError, match="window"):
        smooth_grades(play(5), seconds)
