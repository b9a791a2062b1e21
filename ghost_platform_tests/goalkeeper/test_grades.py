from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.report import DEEP_KEEPER, holds_zero, league_table
from ghost_platform import GhostGkModel, GhostGkSettings, keeper_features, load_match
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.grading.episodes import unusual_episodes
from ghost_platform.goalkeeper.grading.grades import grade_rows
from ghost_platform.goalkeeper.grading.summaries import summarise
from ghost_platform.goalkeeper.grading.tables import KeeperEpisodes, KeeperGrades, KeeperSummaries
from ghost_platform.simulation.soccer import simulate_season
from ghost_platform.simulation.soccer_settings import Habit


@pytest.fixture(scope="module")
def model():
    return GhostGkModel.from_variant("default")


@pytest.fixture(scope="module")
def rows():
    (match,) = simulate_season(weeks=1, matches_per_week=1, minutes=8, hz=5, rushes_per_hour=60)
    return keeper_features(match.to_match(), sample_hz=1)


@pytest.fixture(scope="module")
def grades(model, rows):
    return grade_rows(model, rows)


def test_every_table_meets_its_schema_even_when_empty(model, rows, grades):
    for table in (grades, grade_rows(model, rows[:0])):
        assert len(KeeperGrades.validate(table)) == len(table)
        assert KeeperSummaries.validate(summarise(table)).empty == table.empty
        assert KeeperEpisodes.validate(unusual_episodes(table)).empty == table.empty


@pytest.mark.parametrize("reason", ["not_visible", "on_ball", "sweeper_rush", "dead_ball", "no_ball"])
def test_an_excluded_keeper_is_not_graded(model, rows, reason):
    grades = grade_rows(model, rows[:20].assign(excluded=reason))
    assert (grades["status"] == reason).all()
    assert grades[["depth_offset_m", "density_level", "deterrent_value"]].isna().all(axis=None)
    assert grades["ghost_gk_x"].isna().tolist() == [reason == "no_ball"] * 20


def test_rows_are_chosen_by_the_game_and_not_by_where_he_stood(model, rows, grades):
    far_out = rows.assign(gk_x=np.float32(45), excluded=rows["excluded"].fillna("outside_grid"))
    moved = grade_rows(model, far_out)
    assert moved["status"].equals(grades["status"])
    graded = moved[moved["status"] == "graded"]
    assert (graded["depth_offset_m"] > 15).all()
    assert (graded["density_level"] == 1).all()


def test_a_ghost_at_the_edge_of_the_grid_grades_no_one(model, rows):
    shallow = copy(model)
    shallow.grid = Grid(depth_m=15)
    grades = grade_rows(shallow, rows)
    live = grades[grades["status"].isin(["graded", "ghost_at_edge"])]
    is_skipped = live["status"] == "ghost_at_edge"
    assert is_skipped[live["ghost_gk_x"] > 14].mean() == 1
    assert is_skipped[live["ghost_gk_x"] < 5].mean() < 0.05


def test_the_near_post_is_on_the_side_of_the_ball(model, rows, grades):
    nearer = rows.assign(gk_y=rows["gk_y"] + np.where(rows["ball_y"] > 34, 1, -1))
    change = grade_rows(model, nearer)["near_post_offset_m"] - grades["near_post_offset_m"]
    assert change[rows["ball_y"] != 34].dropna().to_numpy() == pytest.approx(1, abs=1e-4)


def test_only_matches_that_the_model_trained_on_are_in_sample(model, rows, grades):
    assert not grades["in_sample"].any()
    assert grade_rows(model, rows[:5].assign(game_id=model.metadata["training_matches"][0]))[
        "in_sample"
    ].all()


def test_a_missing_column_is_named(model, rows):
    with pytest.raises(InputError, match="gk_x"):
        grade_rows(model, rows.drop(columns="gk_x"))


def test_moving_a_real_keeper_two_metres_moves_his_offset_by_two(model, shared_data):
    match = load_match(shared_data / "aleague" / "1886347")
    frames, team = match.frames, match.ends["team_id"].iloc[0]
    far = frames["period_id"].map(
        match.ends.query("team_id == @team").set_index("period_id")["defends_far_goal"]
    )
    step = np.where(far, -2, 2) * (frames["is_goalkeeper"] & (frames["team_id"] == team))
    moved = replace(match, frames=frames.assign(x=(frames["x"] + step).astype("float32")))
    before, after = (
        summarise(grade_rows(model, keeper_features(version)), "team_id")
        .query("split == 'all'")
        .set_index("team_id")
        for version in (match, moved)
    )
    change = after["depth_offset_m"] - before["depth_offset_m"]
    assert change.pop(team) == pytest.approx(2, abs=0.02)
    assert change.item() == 0


def test_a_keeper_planted_deeper_is_measured_so():
    table = league_table(
        GhostGkSettings.quick(), folds=2, weeks=6, minutes=6, habits={1: Habit(depth_m=-1.5)}
    )
    assert table.loc[DEEP_KEEPER, "depth_offset_m"] == pytest.approx(-1.5, abs=0.2)
    assert table["depth_offset_m"].idxmin() == DEEP_KEEPER
    assert table.index[table["depth_offset_m_high"] < 0].tolist() == [DEEP_KEEPER]


@pytest.mark.parametrize("seasons", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_without_habits_intervals_hold_zero_at_least_nine_times_in_ten(seasons):
    table = pd.concat(
        league_table(GhostGkSettings.quick(), folds=2, weeks=4, minutes=4, habits={}, seed=seed)
        for seed in range(seasons)
    )
    share = np.mean([holds_zero(table, measure) for measure in ("depth_offset_m", "near_post_offset_m")])
    assert share >= 0.9
