import numpy as np
import pandas as pd
import pytest

from ghost_platform import GhostGkModel, GhostGkSettings, keeper_features
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.validation.scoring import score_model
from ghost_platform.simulation.soccer import simulate_season, write_season
from ghost_platform_tests.orchestration.seasons import ghost


@pytest.fixture(scope="module")
def matches():
    season = simulate_season(weeks=7, matches_per_week=1, teams=14, minutes=15, hz=1, habits={})
    return [keeper_features(match.to_match()).query("excluded.isna()") for match in season]


@pytest.fixture(scope="module")
def model(matches):
    return GhostGkModel(GhostGkSettings.quick()).fit(pd.concat(matches[:3]))


def on_another_feed(rows):
    """A feed whose keepers follow the ball across much further."""
    return rows.assign(feed="other", gk_y=rows.gk_y + 0.1 * (rows.ball_y - 34))


def test_one_match_teaches_a_feed_and_the_model_is_left_as_it_was(model, matches, tmp_path, capsys):
    taught, unseen = (on_another_feed(rows) for rows in matches[3:5])
    before = score_model(model, unseen).mean(numeric_only=True)
    model.adapt(taught).save(tmp_path / "adapted")
    adapted = GhostGkModel.load(tmp_path / "adapted")
    after = score_model(adapted, unseen).mean(numeric_only=True)

    assert after.error_m < 0.85 * before.error_m
    assert after.cover_90 == pytest.approx(0.9, abs=0.05)
    assert not adapted.is_new_feed(unseen).any() and adapted.is_new_feed(matches[0]).all()
    assert taught.game_id.iloc[0] in adapted.metadata["training_matches"]
    assert score_model(model, unseen).mean(numeric_only=True).equals(before)
    assert f"{adapted.metadata['adaptation']['after']['error_m']:.2f}" in capsys.readouterr().out


def test_a_shared_offset_is_taken_as_far_as_the_keepers_are_many(model, matches):
    def taken(rows):
        moved = rows.assign(feed="other", gk_x=rows.gk_x + 0.5)
        return np.median(model.adapt(moved, quiet=True).predict(rows)[:, 0] - model.predict(rows)[:, 0])

    assert taken(matches[3]) + 0.1 < taken(pd.concat(matches[3:])) < 0.7


def test_several_feeds_at_once_are_refused(model, matches):
    with pytest.raises(InputError, match="frames and other"):
        model.adapt(pd.concat([matches[3], on_another_feed(matches[4])]))


def test_the_command_writes_a_model_and_never_replaces_one_unasked(tmp_path):
    write_season(tmp_path / "data", weeks=2, matches_per_week=1, minutes=4, hz=2)
    printed = ghost("adapt", tmp_path / "data", "--out", tmp_path / "model").output
    assert "before" in printed and "Whole matches were held out" in printed
    metadata = GhostGkModel.load(tmp_path / "model").metadata
    assert (metadata["feeds"], metadata["simulated"]) == (["frames"], True)
    assert "--overwrite" in ghost("adapt", tmp_path / "data", "--out", tmp_path / "model", status=1).output
