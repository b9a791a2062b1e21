from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.tracking.geometry import check_pitch, in_penalty_area, turn
from ghost_platform.tracking.weeks import match_week

metres = st.floats(-10, 130)


@given(metres, metres, st.booleans(), st.floats(90, 120), st.floats(45, 90))
def test_turning_there_and_back_changes_nothing(x, y, far, length, width):
    there = turn(x, y, far, length, width)
    assert turn(*there, far, length, width, to="pitch") == pytest.approx((x, y), abs=1e-9)


@given(metres, metres, st.floats(-9, 9), st.floats(-9, 9), st.booleans())
def test_a_velocity_turns_with_the_points_that_it_joins(x, y, vx, vy, far):
    moved = np.subtract(turn(x + vx, y + vy, far), turn(x, y, far))
    assert turn(vx, vy, far, vector=True) == pytest.approx(moved, abs=1e-9)


@pytest.mark.parametrize("length", [104, 106])
def test_distances_are_from_the_real_goal_line_and_never_clipped(length):
    assert turn(length - 11, 36, True, length, 70) == (11, 33)
    assert turn(length + 2, -1, True, length, 70) == (-2, 70)
    assert turn(11, 36, False, length, 70) == (11, 35)


def test_the_penalty_area_includes_its_lines():
    assert in_penalty_area([0, 16.5, 16.6, -0.1, 5], [34, 54, 34, 34, 55]).tolist() == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("size", "cause"), [((68, 105), "swapped"), ((10500, 6800), "in metres"), ((np.nan, 68), "impossible")]
)
def test_impossible_pitches_are_refused(size, cause):
    with pytest.raises(InputError, match=cause):
        check_pitch(*size)


@pytest.mark.parametrize(
    ("kickoff", "week"),
    [
        ("2024-11-26T00:00Z", "2024-W48"),
        ("2024-12-02T23:59Z", "2024-W48"),
        ("2024-12-03T00:00Z", "2024-W49"),
        ("2024-12-03T07:00+11:00", "2024-W48"),
        ("2024-12-30T20:00Z", "2024-W52"),
        ("2024-12-31T20:00Z", "2025-W01"),
    ],
)
def test_a_week_runs_from_tuesday_to_monday(kickoff, week):
    assert match_week(datetime.fromisoformat(kickoff)) == week
