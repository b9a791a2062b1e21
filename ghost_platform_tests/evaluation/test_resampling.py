import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ghost_platform.evaluation.resampling import resampled_means, split_half_stability


def league(players, matches, habit=0.0, unevenness=0.0):
    """One row per player and match; a match has its own noise, and a short one has more."""
    rng = np.random.default_rng(matches)
    rows = pd.MultiIndex.from_product([range(players), range(matches)], names=["player", "match"])
    minutes = rng.lognormal(0, unevenness, len(rows))
    noise = rng.normal(size=len(rows)) * np.sqrt(0.5 + 0.5 / minutes)
    habits = np.repeat(rng.normal(0, habit, players), matches)
    return rows.to_frame(index=False).assign(minutes=minutes, value=habits + noise)


@pytest.mark.parametrize("unevenness", [0.0, 0.6])
@pytest.mark.parametrize("matches", [3, 4, 8, 30])
def test_intervals_hold_the_truth_nine_times_in_ten(matches, unevenness):
    rows = league(2000, matches, unevenness=unevenness)
    means = resampled_means(rows, ["player"], "value", "match", "minutes")
    assert 0.88 <= ((means.low < 0) & (means.high > 0)).mean() <= 0.94


def test_equal_clusters_give_students_interval_however_often_rows_repeat():
    rows = league(1, 6)
    means = resampled_means(pd.concat([rows] * 50), ["player"], "value", "match")
    expected = stats.ttest_1samp(rows.value, 0).confidence_interval(0.9)
    assert means.loc[0, ["low", "high"]].tolist() == pytest.approx(list(expected))


def test_nulls_are_ignored_and_two_clusters_give_no_interval():
    rows = pd.DataFrame({"player": "a", "match": [1, 2, 3], "value": [1.0, 3.0, None]})
    means = resampled_means(rows, ["player"], "value", "match").loc["a"]
    assert (means["mean"], means.clusters) == (2, 2)
    assert np.isnan(means.low)


@pytest.mark.parametrize(("habit", "expected"), [(0.0, 0.0), (1.0, 0.8)])
def test_stability_tells_habits_from_noise(habit, expected):
    correlation, players = split_half_stability(league(1000, 8, habit), ["player"], "value", "match")
    assert (correlation, players) == (pytest.approx(expected, abs=0.07), 1000)


def test_stability_needs_two_clusters_a_group():
    correlation, players = split_half_stability(league(20, 1), ["player"], "value", "match")
    assert np.isnan(correlation)
    assert players == 0
