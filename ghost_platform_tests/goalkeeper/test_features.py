from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, QhullError

from ghost_platform.goalkeeper.learning.inputs import feature_matrix, ghost_inputs
from ghost_platform.goalkeeper.rows.features import FEATURES, SILLY_KICKS_FEATURES, keeper_features
from ghost_platform.goalkeeper.rows.formation import SHAPE_FEATURES, shape_features
from ghost_platform.goalkeeper.rows.history import HISTORY_FEATURES
from ghost_platform.simulation.soccer import simulate_match
from ghost_platform.tracking.assembly import build_match
from ghost_platform_tests.tracking.scenes import EVENTS, scene

SIMULATED = simulate_match(minutes=2, hz=5, pitch_length=104, pitch_width=66)
INFO = replace(SIMULATED.info, pitch_length=105, pitch_width=68)
# With nothing given, possession and velocities are derived too, and must not read the keeper either.
RAW = SIMULATED.frames.drop(columns=["possession_team_id", "ball_carrier_id"], errors="ignore")


def features_of(frames):
    return keeper_features(build_match(SIMULATED.info, frames, SIMULATED.events))


def test_the_cards_features_on_a_known_scene():
    frames = scene(far=(False,)).assign(vx=1.5, vy=-2.0)
    row = keeper_features(build_match(INFO, frames, EVENTS)).iloc[0]
    expected = {
        "ball_x": 50.5,
        "ball_y": 50,
        "ball_vx": 1.5,
        "ball_vy": -2,
        "ball_speed": 2.5,
        "ball_distance_to_goal": np.hypot(50.5, 16),
        "ball_to_goal_angle": np.arctan2(16, 50.5),
        "ball_in_own_half": 1,
        "defensive_line_x": 31.25,
        "defensive_line_depth": 7.5,
        "defensive_line_width": 45,
        "defensive_line_speed": 1.5,
        "defending_centroid_vx": 1.5,
        "deepest_defender_x": 27.5,
        "defenders_behind_ball": 10,
        "defending_team_compactness": 0,
        "attackers_in_box": 0,
        "nearest_attacker_to_goal_x": 55,
        "attacker_centroid_x": 66.25,
        "attacker_centroid_y": 35.5,
        "ball_to_nearest_attacker_dist": np.hypot(7, 3),
        "phase": 0,
        "team_in_possession": 1,
        "score_diff": 0,
        "time_seconds": 0,
        "period_id": 1,
    }
    assert set(expected) == set(SILLY_KICKS_FEATURES)
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)


def test_the_score_crosses_periods_and_the_phase_does_not():
    rows = keeper_features(build_match(INFO, scene(12), EVENTS), sample_hz=1)
    first, second = (rows.query("team_id == '1' and period_id == @period") for period in (1, 2))
    assert first.score_diff.tolist() == [0, 0] + [-1] * 10
    assert set(second.score_diff) == {-1}
    assert first.phase.tolist() == second.phase.tolist() == [0] + [1] * 10 + [0]
    assert keeper_features(build_match(INFO, scene()))[["phase", "score_diff"]].isna().all(axis=None)


@given(st.floats(-4, 12), st.floats(-15, 15), st.booleans())
def test_no_feature_reads_a_keeper(forward, sideways, half_hidden):
    moved = RAW.copy()
    inward = np.sign(52 - moved.x)
    moved.loc[moved.is_goalkeeper, "x"] += (inward * forward * np.sin(moved.time_seconds) ** 2).astype(
        "float32"
    )
    moved.loc[moved.is_goalkeeper, "y"] += np.float32(sideways)
    if half_hidden:
        moved = moved[~(moved.is_goalkeeper & (moved.frame_id % 2 == 0))]
    pd.testing.assert_frame_equal(features_of(moved)[list(FEATURES)], features_of(RAW)[list(FEATURES)])


def test_both_ends_of_the_pitch_agree():
    turned = features_of(RAW.assign(x=104 - RAW.x, y=66 - RAW.y))
    pd.testing.assert_frame_equal(turned, features_of(RAW), atol=0.02, rtol=0)


def test_mirroring_the_inputs_is_mirroring_the_scene():
    inputs = ghost_inputs()
    mirrored, plain = (
        inputs(feature_matrix(features_of(f), inputs.features)) for f in (RAW.assign(y=66 - RAW.y), RAW)
    )
    np.testing.assert_allclose(mirrored, plain * inputs.signs, atol=0.02)


@pytest.mark.parametrize("hz", [1, 10, 29.97])
def test_history_does_not_depend_on_the_frame_rate(hz):
    frames = scene(12, hz)
    frames.loc[frames.period_id == 1, "x"] += frames.time_seconds
    rows = keeper_features(build_match(INFO, frames)).query("team_id == '1'")
    last, speed = rows.query("period_id == 1").iloc[-1], 1.02
    assert last.ball_x - last.ball_4000ms_ago_x == pytest.approx(4 * speed, abs=1e-3)
    expected = speed * 4 * (1 - np.exp(-last.time_seconds / 4))
    assert [last.ball_trend_4s_x, last.defending_trend_4s_x] == pytest.approx([expected] * 2, abs=1e-3)
    assert rows.query("period_id == 2").iloc[0][list(HISTORY_FEATURES)].isna().all()
    assert last.continuous_tracking == 1


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=3, max_size=10))
def test_compactness_is_the_convex_hulls_area(points):
    players = np.full((1, 2, 10, 4), np.nan)
    players[0, 0, : len(points), :2] = sorted(points, key=lambda point: point[0])
    try:
        area = ConvexHull(points).volume
    except QhullError:
        area = 0
    computed = shape_features(players, np.zeros((1, 2)))[
        0, SHAPE_FEATURES.index("defending_team_compactness")
    ]
    assert computed == pytest.approx(area, abs=1e-4)
