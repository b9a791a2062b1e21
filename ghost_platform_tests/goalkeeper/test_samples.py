import numpy as np
import pandas as pd
import pytest

from ghost_platform import keeper_features, load_match
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.goalkeeper.rows.schemas import KeeperFeatures
from ghost_platform.simulation.soccer import simulate_match
from ghost_platform.simulation.soccer_settings import Habit
from ghost_platform.tracking.assembly import build_match
from ghost_platform_tests.tracking.scenes import scene

INFO = simulate_match(minutes=0.2).info


def reasons(frames, team="1", **options):
    samples = keeper_samples(build_match(INFO, frames), **options)
    return samples[samples.team_id == team].set_index("time_seconds").excluded


def still_scene(seconds=2.0):
    return scene(seconds, far=(False,)).assign(vx=0.0, vy=0.0, possession_team_id=2, ball_carrier_id=210)


def test_planted_rushes_are_removed_and_a_high_keeper_is_kept():
    simulated = simulate_match(minutes=20, hz=25, rushes_per_hour=40, habits={1: Habit(depth_m=5.0)})
    samples = keeper_samples(simulated.to_match())
    is_rush, near_planted = samples.excluded == "sweeper_rush", np.zeros(len(samples), bool)
    assert len(simulated.rushes) >= 5
    for rush in simulated.rushes.itertuples():
        own = (samples.team_id == rush.team_id) & (samples.period_id == rush.period_id)
        during = own & samples.time_seconds.between(rush.start_seconds, rush.end_seconds)
        assert is_rush[during].any()
        assert samples.excluded[samples.gk_x[during].idxmax()] in ("sweeper_rush", "dead_ball")
        near_planted |= own & samples.time_seconds.between(rush.start_seconds - 2, rush.end_seconds + 4)
    stands_high = (samples.team_id == "1") & (samples.gk_x > 16.5) & ~near_planted
    assert stands_high.sum() > 2000
    assert is_rush[stands_high].mean() < 0.01


@pytest.mark.parametrize(
    ("keeper_x", "ball_x", "speed", "holder", "is_rush"),
    [
        (20, 24, 0, 2, True),
        (20, 35, 4, 2, True),
        (20, 35, 3.9, 2, False),
        (20, 35, -6, 2, False),
        (20, 41, 6, 2, False),
        (20, 24, 0, 1, False),
        (16, 19, 6, 2, False),
    ],
)
def test_a_rush_takes_one_second_before_and_three_after(keeper_x, ball_x, speed, holder, is_rush):
    frames = still_scene(8)
    now = frames.time_seconds == 3.0
    frames.loc[now, "possession_team_id"] = holder
    frames.loc[now & (frames.player_id == 100), ["x", "y", "vx"]] = keeper_x, 34, speed
    frames.loc[now & frames.is_ball, ["x", "y"]] = ball_x, 34
    dropped = reasons(frames).dropna()
    assert dropped.index.round(1).tolist() == ([t / 10 for t in range(20, 61)] if is_rush else [])
    assert reasons(frames, sample_hz=0.5).notna().tolist() == [False, is_rush, is_rush, is_rush]


def test_each_exclusion_is_named():
    frames = still_scene(8).assign(visibility=True, ball_state="alive")
    at, keeper = frames.time_seconds.eq, frames.player_id == 100
    frames.loc[at(1), "ball_state"] = "dead"
    frames.loc[at(2) & keeper, "visibility"] = False
    frames.loc[at(3), "ball_carrier_id"] = 100
    frames.loc[at(4) & keeper, "y"] = 55
    gone = (at(5) & frames.is_ball) | (at(6) & frames.player_id.between(203, 210)) | (at(7) & keeper)
    assert reasons(frames[~gone]).dropna().tolist() == [
        *("dead_ball", "not_visible", "on_ball", "outside_grid", "no_ball", "too_few_players", "not_visible")
    ]


def test_an_untracked_keeper_keeps_his_row_and_a_substitute_takes_over():
    frames = still_scene(3)
    frames.loc[(frames.player_id == 100) & (frames.time_seconds >= 2), "player_id"] = 199
    frames = frames[~((frames.player_id == 100) & (frames.time_seconds >= 1))]
    own = keeper_samples(build_match(INFO, frames), sample_hz=1).query("team_id == '1'")
    assert own.player_id.tolist() == ["100", "100", "199"]
    assert own.gk_x.isna().tolist() == [False, True, False]


def test_a_deeper_grid_keeps_a_sweeper():
    frames = still_scene()
    frames.loc[frames.player_id == 100, "x"] = 33
    assert set(reasons(frames)) == {"outside_grid"}
    assert reasons(frames, grid=Grid(52.5)).isna().all()


@pytest.mark.parametrize("hz", [10, 25, 29.97])
def test_thinning_goes_by_time(hz):
    times = reasons(scene(6, hz, far=(False,)), sample_hz=1).index
    assert np.floor(times + 1e-3).tolist() == [0, 1, 2, 3, 4, 5]


def test_a_rate_of_zero_is_refused():
    with pytest.raises(InputError, match="sample_hz"):
        reasons(still_scene(), sample_hz=0)


def test_the_real_season_has_the_rows_that_the_referee_scores(shared_data):
    rows = pd.concat(keeper_features(load_match(folder)) for folder in (shared_data / "aleague").iterdir())
    assert KeeperFeatures.validate(rows).excluded.isna().sum() == 14_000
