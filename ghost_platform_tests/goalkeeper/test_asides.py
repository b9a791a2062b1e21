"""The moments that are kept out of a keeper's grades."""

import pandas as pd
import pytest

from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.match import MatchInfo
from ghost_platform_tests.tracking.scenes import scene


@pytest.fixture
def frames():
    """Twenty seconds in which nobody has the ball, which hangs 30 m from keeper 100's goal."""
    frames = scene(20, far=(False,)).assign(
        vx=0.0, vy=0.0, possession_team_id=2, ball_carrier_id=None, visibility=True
    )
    frames.loc[frames.is_ball, ["x", "y", "z"]] = 30, 34, 5
    frames.loc[frames.player_id == 100, ["x", "y"]] = 4, 34
    return frames


def spans(frames, *events, **options):
    """The first and last second of each reason."""
    columns = ["period_id", "time_seconds", "type", "team_id", "player_id"]
    match = build_match(
        MatchInfo("1"), frames, pd.DataFrame(list(events), columns=columns) if events else None
    )
    own = keeper_samples(match, **options).query("team_id == '1'")
    return {
        reason: (times.min(), times.max())
        for reason, times in own["time_seconds"].round(1).groupby(own["set_aside"])
    }


def ball_at(frames, second, x, z=0):
    frames.loc[frames.is_ball & (frames.time_seconds.round(1) == second), ["x", "y", "z"]] = x, 34, z


def test_a_touch_takes_the_way_to_the_ball_and_back_even_between_samples(frames):
    assert spans(frames) == {}
    ball_at(frames, 10.5, x=6)
    assert spans(frames) == {"around_touch": (7.0, 13.9)}
    assert spans(frames, sample_hz=1) == {"around_touch": (7.0, 13.0)}
    ball_at(frames, 10.5, x=6, z=5)
    assert spans(frames) == {}


def test_he_is_positioning_until_the_shot_that_he_saves(frames):
    ball_at(frames, 10.5, x=6)
    assert spans(frames, (1, 10.0, "shot", 2, 210)) == {"around_touch": (10.1, 13.9)}


def test_only_a_restart_that_he_takes_is_left_out(frames):
    assert spans(frames, (1, 2.0, "free_kick", 1, 100)) == {"around_touch": (0.0, 11.4)}
    assert spans(frames, (1, 2.0, "free_kick", 1, 104)) == {}


def test_a_ball_over_his_goal_line_is_no_attack(frames):
    ball_at(frames, 5.0, x=-1)
    assert spans(frames) == {"ball_out": (5.0, 6.9)}


def test_the_camera_needs_a_second_after_a_real_absence(frames):
    is_lost = frames.time_seconds.between(2, 4.95) | frames.time_seconds.between(10, 10.25)
    frames.loc[is_lost & (frames.player_id == 100), "visibility"] = False
    assert spans(frames) == {"just_seen": (5.0, 5.9)}
    cut = frames[~frames.time_seconds.between(2, 4.95)]
    assert spans(cut) == {"just_seen": (5.0, 5.9)}
    assert spans(cut.assign(visibility=True)) == {}
    assert spans(frames[frames.frame_id % 10 == 0]) == {}
