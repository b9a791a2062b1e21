"""Summaries, episodes and smoothing, on grades written by hand."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform import similar_keepers
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.grading.episodes import unusual_episodes
from ghost_platform.goalkeeper.grading.repeatability import repeatability
from ghost_platform.goalkeeper.grading.smoothing import smooth_grades
from ghost_platform.goalkeeper.grading.summaries import habit_components, summarise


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
    return pd.DataFrame(usual | times | {"frame_id": np.arange(seconds * hz)} | changes)


def summary(*parts):
    return summarise(pd.concat(parts)).set_index("situation")


def test_means_are_over_time_whatever_the_frame_rate():
    whole = summary(play(600, depth_offset_m=1.0), play(600, hz=25, game_id="2", depth_offset_m=3.0)).loc[
        "all"
    ]
    assert whole[["matches", "minutes", "depth_offset_m"]].tolist() == pytest.approx([2, 20, 2])


def league(habits, rounds, seed=0, first=0, **changes):
    """Ten half-minutes of defending a match, with the sizes of match, day and noise of real seasons."""
    random = np.random.default_rng(seed)
    keeper = np.concatenate([random.permutation(len(habits)) for _ in range(rounds)])
    game = np.arange(len(keeper)) // 2
    day = (
        np.asarray(habits)[keeper]
        + random.normal(0, 0.15, len(game))[game]
        + random.normal(0, 0.15, len(game))
    )
    return play(
        10 * len(keeper),
        player_id=(first + keeper).astype(str).repeat(10),
        team_id=(first + keeper).astype(str).repeat(10),
        game_id=(1000 * first + game).astype(str).repeat(10),
        time_seconds=np.tile(60.0 * np.arange(10), len(keeper)),
        ball_x=10.0,
        depth_offset_m=day.repeat(10) + random.normal(0, 1, 10 * len(keeper)),
        near_post_offset_m=random.normal(0, 1, 10 * len(keeper)),
        **changes,
    )


def defending(grades, **options):
    table = summarise(grades, **options).query("situation == 'defending'").set_index("player_id")
    return table.assign(is_clear=(table["depth_offset_m_low"] > 0) | (table["depth_offset_m_high"] < 0))


def test_defending_comes_first_and_each_situation_says_what_it_rests_on():
    sweeping = [play(600, game_id=str(game)) for game in range(2)]
    table = summary(
        *sweeping, play(600, period_id=2, ball_x=10.0), play(9, period_id=3, team_in_possession=1.0)
    )
    assert list(table["basis"].items())[:3] == [
        ("defending", "one_match"),
        ("sweeping", "matches"),
        ("build_up", "too_little"),
    ]
    assert table.loc["build_up", "unusual_share":].isna().all()
    assert table.loc["attack_in_box", "frames"] == 600


def test_a_habit_is_found_and_what_a_league_shares_is_not():
    habits = np.zeros(20)
    habits[0] = -1
    other = league(np.full(20, 0.7), 12, seed=1, first=20, competition="B")
    table = defending(pd.concat([league(habits, 12, competition="A"), other]))
    assert table.index[table["is_clear"]].tolist() == ["0"]
    assert table.loc["0", "depth_offset_m"] < table.loc["0", "depth_offset_m_habit"] < -0.6
    assert table.loc["25", "depth_offset_m_league"] == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("habits", [(0.7, 0.7), (-3, 3)])
def test_one_match_gives_no_clear_verdict(habits):
    table = defending(league(habits, 1))
    assert not table["is_clear"].any()
    assert (table["depth_offset_m_matches_needed"] > 0).all()


def test_a_model_s_components_say_how_much_one_match_means():
    match = league((-0.5, 0.5), 1)
    alike, unlike = (
        json.loads(json.dumps(habit_components(league(np.linspace(-size, size, 30), 15))))
        for size in (0.05, 1)
    )
    assert unlike["defending"]["depth_offset_m"]["player"] == pytest.approx(0.6, rel=0.2)
    little, much = (
        defending(match, components=sizes).loc["1", "depth_offset_m_habit"] for sizes in (alike, unlike)
    )
    assert 0 < 2 * little < much


def test_groups_may_have_several_keys_and_one_match_s_part_is_only_described():
    grades = league((0, 1), 4)
    by_team = defending(grades, by=["player_id", "team_id"])
    assert by_team.drop(columns="team_id").equals(defending(grades))
    by_match = defending(grades, by=["player_id", "game_id"])
    means = grades.groupby(["player_id", "game_id"])["depth_offset_m"].mean()
    assert by_match["depth_offset_m"].tolist() == pytest.approx(means.tolist())
    assert by_match["depth_offset_m_low"].isna().all()
    with pytest.raises(InputError, match="lack club"):
        summarise(grades, "club")


def test_an_arrow_table_serves_as_well():
    grades = league((0, 1), 3, density_level=0.95)
    for function in (summarise, unusual_episodes):
        pd.testing.assert_frame_equal(function(pa.table(grades)), function(grades))
        with pytest.raises(InputError, match="not a list"):
            function([grades])


def test_repeatability_is_across_matches_and_net_of_the_league():
    plain = pd.concat(
        [league(np.full(30, size), 10, seed=size, first=30 * size, competition=size) for size in (0, 2)]
    )
    assert abs(repeatability(plain, "depth_offset_m")["repeats"]) < 0.3
    assert np.isnan(repeatability(league(np.arange(30), 1), "depth_offset_m")["repeats"])
    coached = league(np.linspace(-1, 1, 15).repeat(2), 10)
    found = repeatability(coached.assign(team_id=coached["player_id"].astype(int) // 2), "depth_offset_m")
    assert found == pytest.approx({"repeats": 0.9, "keepers": 30, "club_mates": 0.95, "pairs": 15}, abs=0.07)


def test_the_most_similar_keeper_is_one_who_is_known_to_be_alike():
    habits = [0, 0.05, *np.linspace(0.6, 1.5, 4), *np.linspace(-0.6, -1.5, 4)]
    grades = pd.concat([league(habits, 30), league([0, 0], 1, first=10)])
    names = {"0": "Petr Čech", "1": "Jan Oblak", "2": "Jan Novák"}
    grades["player_name"] = grades["player_id"].map(names)
    found = similar_keepers("cech", grades)
    assert found["player_name"][:2].tolist() == ["Petr Čech", "Jan Oblak"]
    assert found["distance"].is_monotonic_increasing
    for name, message in (("jan", "2 keepers match"), ("Oblack", r"Did you mean Jan Oblak \(1\)")):
        with pytest.raises(InputError, match=message):
            similar_keepers(name, grades)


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
    assert episodes["rank"].tolist() == [1, 2, 1]
    assert unusual_episodes(grades, per_keeper=1)["task"].tolist() == ["defending", "sweeping"]


def test_an_episode_s_label_describes_the_spell_and_not_its_peak():
    grades = play(10, ball_x=20.0, density_level=0.95, depth_offset_m=1.0)
    grades.loc[9, ["ball_x", "depth_offset_m"]] = 5, 11
    assert unusual_episodes(grades)[["ball_zone", "depth_offset_m"]].to_numpy().tolist() == [
        ["outside_box", 2]
    ]


def test_a_keeper_who_moves_for_a_pass_as_his_team_wins_the_ball_is_not_defending():
    won = play(6, ball_x=20.0, density_level=0.95, team_in_possession=[0, 0, 1, 1, 1, 1])
    assert unusual_episodes(won)["task"].tolist() == ["build_up"]
    lost = won.assign(team_in_possession=[1, 1, 1, 1, 0, 0])
    assert unusual_episodes(lost)["task"].tolist() == ["defending", "build_up"]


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
