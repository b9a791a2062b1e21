import numpy as np
import pandas as pd
import pytest

from ghost_platform.evaluation.means import group_means, pooled_means


def pooled(weeks, losses):
    scores = pd.DataFrame({"match_week": weeks, "zone": np.arange(len(weeks)) % 2, "loss": losses})
    return pooled_means(group_means(scores, ["match_week", "zone"], ["loss"]), ["loss"])


def test_the_mean_is_over_rows_not_over_weeks():
    assert pooled(list("aaab"), [1, 1, 1, 5])["loss"] == 2


@pytest.mark.parametrize("frames_a_week", [1, 100])
def test_the_error_is_that_of_the_weeks_however_many_frames_they_hold(frames_a_week):
    losses = pd.Series([1.0, 2.0, 6.0])
    result = pooled(np.repeat(list("abc"), frames_a_week), np.repeat(losses.to_numpy(), frames_a_week))
    assert result == pytest.approx({"rows": 3 * frames_a_week, "loss": 3, "loss_se": losses.sem()})


def test_one_week_has_no_standard_error():
    assert np.isnan(pooled(list("aa"), [1, 2])["loss_se"])
