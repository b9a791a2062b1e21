import numpy as np
import pandas as pd
import pytest
from scipy.stats import gaussian_kde

from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings
from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.goalkeeper.rows.features import keeper_features
from ghost_platform.goalkeeper.validation.baselines import Baselines, _count_shared, _weighted_kde
from ghost_platform.goalkeeper.validation.scoring import SCORING
from ghost_platform.simulation.soccer import simulate_season
from ghost_platform.training.rows import StoredRows

SETTINGS = KeeperSettings.quick()


def keeper_folds(rows):
    return GHOST.folds(rows, SETTINGS)["default"]


def latest_fold(rows):
    return GHOST.folds(rows, SETTINGS.model_copy(update={"max_rows": 1}))["full"][0]


def validate_fold(rows, fold, settings, folder):
    rows.to_parquet(stored := folder.with_suffix(".parquet"), row_group_size=500)
    return GHOST.validate(StoredRows(stored, GHOST.outline), fold, settings, "default", folder)


@pytest.fixture(scope="module")
def rows():
    season = simulate_season(weeks=3, matches_per_week=1, minutes=8, hz=2, habits={})
    weeks = [
        keeper_features(match.to_match(), sample_hz=1).assign(match_week=f"W{week}", provider="frames")
        for week, match in enumerate(season)
    ]
    return pd.concat(weeks, ignore_index=True)


@pytest.fixture(scope="module")
def validated(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fold") / "model"
    return validate_fold(rows, latest_fold(rows), SETTINGS, folder), KeeperModel.load(folder)


def test_the_scores_are_those_of_the_saved_model_on_the_held_out_week(rows, validated):
    scores, model = validated
    week = rows.query("match_week == 'W2' and excluded.isna()")
    errors = np.hypot(*(model.predict(week) - week[["gk_x", "gk_y"]].to_numpy()).T)

    GHOST.scores_table.validate(scores)
    GHOST.summary_table.validate(SCORING.summarise(scores))
    assert model.metadata["training_weeks"] == ["W0", "W1"]
    assert SCORING.headline(scores)["error_m"] == pytest.approx(errors.mean())
    assert scores.groupby("method").rows.sum().tolist() == [len(week)] * 5


def test_the_ghost_beats_the_baselines_that_ignore_the_game(validated):
    gaps = SCORING.baseline_gaps(validated[0])

    assert set(gaps) == {"unconditional", "geometric", "fixed_gaussian", "shared_leaves"}
    assert gaps["unconditional"] > max(1, gaps["geometric"] + 0.5, gaps["fixed_gaussian"] + 0.5)


def test_held_out_keepers_touch_no_fit_and_samples_compare_like_with_like(
    rows, validated, tmp_path, monkeypatch
):
    scores, model = validated
    fold = latest_fold(rows)
    moved = rows.assign(gk_y=rows.gk_y.mask(fold.holds_out(rows) & rows.excluded.isna(), 34))
    again = validate_fold(moved, fold, SETTINGS, tmp_path / "moved")
    # Areas depend on the densities alone, so they change only if a fit saw the moved keepers.
    np.testing.assert_array_equal(again.area_90_m2, scores.area_90_m2)
    assert (again.error_y_m != scores.error_y_m).all()
    np.testing.assert_array_equal(
        KeeperModel.load(tmp_path / "moved").predict(rows[:9]), model.predict(rows[:9])
    )

    monkeypatch.setattr(type(GHOST), "baseline_rows", (12_000, 100))
    summary = SCORING.summarise(validate_fold(rows, fold, SETTINGS, tmp_path / "sampled"))
    counts = summary.query("breakdown == 'overall'").set_index("method").rows
    assert counts.pop("ghost") == SCORING.headline(scores)["rows"]
    assert counts.tolist() == [100] * 5


def test_folds_fall_back_on_matches_then_periods(rows):
    assert {fold.column for fold in keeper_folds(rows.assign(match_week="W0"))} == {"game_id"}
    assert [fold.held_out for fold in keeper_folds(rows.query("match_week == 'W0'"))] == [("1",), ("2",)]
    unusable = rows.assign(excluded=rows.excluded.mask(rows.match_week == "W2", "not_visible"))
    assert latest_fold(unusable).name == "W1"


def test_the_geometric_rule_recovers_a_keeper_who_follows_one(rows, validated):
    rows = rows[rows.excluded.isna()]
    step = 1 + 0.15 * rows.ball_distance_to_goal.clip(upper=100)
    keepers = rows.assign(
        gk_x=step * np.cos(rows.ball_to_goal_angle), gk_y=34 + 0.5 * step * np.sin(rows.ball_to_goal_angle)
    )

    points = Baselines(keepers[::2], validated[1]).geometric(keepers[1::2]).points

    assert np.abs(points - keepers[1::2][["gk_x", "gk_y"]].to_numpy()).mean() < 0.02


def test_the_cards_density_equals_scipys_weighted_kernel_estimate():
    random, grid = np.random.default_rng(0), Grid()
    positions = random.multivariate_normal([15, 34], [[9, 4], [4, 6]], 300) // 0.5 * 0.5 + 0.25
    known = (positions[:, 0] // random.uniform(3, 9, (20, 1))).astype(np.uint8)
    weights = (known == known[:, :1]).sum(axis=0)
    centres = np.stack(np.meshgrid(grid.x, grid.y, indexing="ij")).reshape(2, -1)
    expected = gaussian_kde(positions.T, "scott", weights)(centres)

    density = _weighted_kde(_count_shared(known.T[:1].copy(), known), positions, grid)

    assert np.abs(density.ravel() - expected / expected.sum()).sum() < 0.005


def test_the_full_model_is_not_judged_on_a_last_week_of_a_few_rows():
    weeks = np.repeat([f"W{week}" for week in range(10)], [*[900] * 9, 19])
    rows = pd.DataFrame(
        {"match_week": weeks, "game_id": weeks, "period_id": 1, "feed": "a", "excluded": None}
    )
    [fold] = GHOST.folds(rows, KeeperSettings(max_rows=100))["full"]
    assert fold.held_out == ("W7", "W8", "W9")
