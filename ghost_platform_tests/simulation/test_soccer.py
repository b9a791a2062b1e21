import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import simulate_match, simulate_season, write_season
from ghost_platform.simulation.soccer_settings import Habit

ONE_MATCH = {"weeks": 1, "matches_per_week": 1, "minutes": 0.5}


@pytest.fixture(scope="module")
def full():
    return simulate_match(hz=5)


def during_a_rush(samples, rushes, margin=0.0):
    inside = np.zeros(len(samples), bool)
    for rush in rushes.itertuples():
        same = (samples.period_id == rush.period_id) & (samples.player_id == rush.player_id)
        inside |= same & samples.time_seconds.between(rush.start_seconds - margin, rush.end_seconds + margin)
    return inside


def test_the_seed_settles_the_match():
    first, again, other = (simulate_match(minutes=1, seed=seed).frames for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not np.allclose(first.x, other.x)


def test_the_frame_rate_only_samples_the_match():
    slow, fast = (simulate_match(minutes=2, hz=hz) for hz in (5, 25))
    np.testing.assert_allclose(slow.centred_positions(), fast.centred_positions()[::5], atol=1e-4)
    pd.testing.assert_frame_equal(slow.events, fast.events)


def test_play_is_believable(full):
    counts = full.events.type.value_counts()
    assert 15 < counts["shot"] < 50
    assert 0 < counts["goal"] < 8
    assert min(counts[kind] for kind in ("corner", "free_kick", "goal_kick", "throw_in")) > 5
    assert 0.1 < (full.ball.ball_state == "dead").mean() < 0.4
    assert 0.4 < (full.ball.possession_team_id == "1").mean() < 0.6
    first_half = np.split(full.centred_positions(), 2)[0]
    speeds = np.linalg.norm(np.diff(first_half[:, :-1], axis=0), axis=2) * full.hz
    assert 1.5 < speeds.mean() < 2.5
    assert np.quantile(speeds, 0.999) < 9


def test_the_carrier_is_at_the_ball(full):
    positions, carrier = full.centred_positions(), full.ball.ball_carrier_id.cat.codes.to_numpy()
    (carried,) = np.nonzero(carrier >= 0)
    gaps = np.linalg.norm(positions[carried, carrier[carried]] - positions[carried, -1], axis=1)
    assert len(carried) > len(carrier) / 4
    assert np.quantile(gaps, 0.99) < 1.5


def test_teams_change_ends_and_goals_go_in_at_the_right_one(full):
    far = full.to_match().ends.set_index(["period_id", "team_id"]).defends_far_goal
    assert far[1, "1"] == far[2, "2"] != far[2, "1"] == far[1, "2"] == full.home_starts_left
    for goal in full.events[full.events.type == "goal"].itertuples():
        ball = full.ball[full.ball.period_id == goal.period_id]
        x, y = (np.interp(goal.time_seconds, ball.time_seconds, ball[axis]) for axis in "xy")
        assert (x, y) == pytest.approx((0 if far[goal.period_id, goal.team_id] else 105, 34), abs=4)


def test_habits_move_the_keeper_by_what_they_say():
    plain, planted = (
        keeper_samples(simulate_match(minutes=20, hz=5, habits=habits).to_match())
        for habits in ({}, {1: Habit(depth_m=-1.5), 2: Habit(near_post_m=0.8)})
    )
    usable = plain.excluded.isna() & planted.excluded.isna()
    deep, near = (usable & (plain.player_id == keeper) for keeper in ("101", "201"))
    assert (planted.gk_x - plain.gk_x)[deep].mean() == pytest.approx(-1.5, abs=0.08)
    assert (planted.gk_x - plain.gk_x)[near].mean() == pytest.approx(0, abs=0.01)
    wide = near & ((plain.gk_y - 34).abs() > 1.5)
    assert ((planted.gk_y - plain.gk_y) * np.sign(plain.gk_y - 34))[wide].mean() == pytest.approx(
        0.8, abs=0.08
    )


def test_a_keepers_noise_is_correlated_in_time():
    quiet, noisy = (simulate_match(minutes=30, hz=1, keeper_noise_m=metres) for metres in (0, 0.6))
    noise = pd.Series((noisy.centred_positions() - quiet.centred_positions())[:, 0, 0])
    assert noise.std() == pytest.approx(0.6, abs=0.15)
    assert noise.autocorr(1) > 0.8
    assert abs(noise.autocorr(20)) < 0.2


@pytest.mark.parametrize("hz", [10, 25])
def test_the_filter_removes_the_rushes_and_keeps_a_keeper_who_stands_high(hz):
    match = simulate_match(minutes=20, hz=hz, rushes_per_hour=60)
    samples = keeper_samples(match.to_match())
    assert match.rushes.player_id.value_counts().min() >= 4
    assert (samples.excluded[during_a_rush(samples, match.rushes)] == "sweeper_rush").all()
    calm = samples[~during_a_rush(samples, match.rushes, margin=1)]
    high = calm[(calm.player_id == "201") & (calm.gk_x > 16.5)]
    assert high.excluded.isna().sum() > 60 * hz
    assert not (calm.excluded == "sweeper_rush").any()


@given(
    minutes=st.floats(0.1, 2),
    hz=st.floats(0.1, 60),
    seed=st.integers(0, 999),
    rushes=st.sampled_from([0, 240]),
)
def test_any_settings_give_a_whole_match(minutes, hz, seed, rushes):
    match = simulate_match(minutes=minutes, hz=hz, seed=seed, rushes_per_hour=rushes)
    assert (np.abs(match.centred_positions()) < (58, 39)).all()
    assert match.frames.groupby("frame_id").size().eq(23).all()
    assert rushes or match.rushes.empty


@pytest.mark.parametrize("teams", [2, 5, 6])
def test_everyone_meets_everyone_once_in_a_round_robin(teams):
    weeks = teams - 1 + teams % 2
    season = list(simulate_season(teams=teams, weeks=weeks, matches_per_week=teams // 2, minutes=0.1, hz=1))
    assert len({frozenset(match.squads) for match in season}) == len(season) == teams * (teams - 1) // 2
    assert set(Counter((m.info.round, team) for m in season for team in m.squads).values()) == {1}


def test_a_written_season_loads_as_simulated_with_its_truth(tmp_path):
    folders = write_season(tmp_path, weeks=2, matches_per_week=1, minutes=2)
    assert [source.read_week() for source in find_matches(tmp_path)] == ["2024-W32", "2024-W33"]
    expected, loaded = simulate_match(minutes=2), load_match(folders[0])
    pd.testing.assert_frame_equal(loaded.frames, expected.to_match().frames)
    assert loaded.info.simulated
    truth = json.loads((folders[0] / "truth.json").read_text())
    assert truth["habits"]["101"] == {"depth_m": -1.5, "near_post_m": 0}
    assert truth["rushes"] == expected.rushes.to_dict("records") != []


def test_writing_again_replaces_only_what_was_simulated(tmp_path):
    (folder,) = write_season(tmp_path, **ONE_MATCH)
    (folder / "notes.md").write_text("mine")
    write_season(tmp_path, format="gradient", **ONE_MATCH)
    assert load_match(folder).info.provider == "gradient"
    assert (folder / "notes.md").read_text() == "mine"


def test_a_real_match_is_never_overwritten(tmp_path):
    (tmp_path / "1001").mkdir()
    (tmp_path / "1001" / "match.json").write_text("mine")
    with pytest.raises(InputError, match="not simulated"):
        write_season(tmp_path, **ONE_MATCH)
    assert (tmp_path / "1001" / "match.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teams": 1}, "teams=1"),
        ({"minuets": 3}, "minuets"),
        ({"format": "opta"}, "choose from frames"),
        ({"habits": {9: Habit(1)}}, "numbered 1 to 4"),
        ({"habits": {1: Habit(float("nan"))}}, "limit is 10 m"),
    ],
)
def test_bad_settings_are_named(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        write_season(tmp_path, **ONE_MATCH | settings)
