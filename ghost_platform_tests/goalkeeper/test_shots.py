import dataclasses

import numpy as np
import pandas as pd
import pytest

from ghost_platform import (
    GhostGkModel,
    GhostGkSettings,
    GoalModel,
    keeper_features,
    score_match,
    score_shots,
    shot_features,
    summarise_shots,
)
from ghost_platform.errors import ArtifactError, InputError
from ghost_platform.goalkeeper.learning.training import choose_rows
from ghost_platform.goalkeeper.rows.shooting import SHOOTING_FEATURES, shooting_features
from ghost_platform.goalkeeper.shots import serving
from ghost_platform.goalkeeper.shots.summaries import shot_components
from ghost_platform.goalkeeper.shots.values import GOALS, value_shots
from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import simulate_season, write_season
from ghost_platform.tracking.assembly import build_match

HABITS = {1: (-1.5, 0), 2: (1.0, 0)}


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shots")
    write_season(
        folder, format="statsbomb", weeks=6, teams=6, matches_per_week=3, shots_per_match=250, habits=HABITS
    )
    return sorted(path.parent for path in folder.rglob("truth.json"))


@pytest.fixture(scope="module")
def shots(season):
    return pd.concat(map(shot_features, season), ignore_index=True)


@pytest.fixture(scope="module")
def ghost(shots):
    return GhostGkModel(GhostGkSettings.quick()).fit(shots)


@pytest.fixture(scope="module")
def goal(shots):
    return GoalModel().fit(shots)


@pytest.fixture(scope="module")
def valued(shots, ghost, goal):
    return value_shots(shots, ghost, goal)


def test_moving_the_keeper_changes_his_chance_and_not_the_ghosts(season, ghost, goal):
    match = load_match(season[0])
    frames = match.frames
    moved = dataclasses.replace(
        match, frames=frames.assign(y=frames.y + 2.5 * frames.is_goalkeeper.astype("f4"))
    )
    before, after = (score_shots(each, ghost, goal_model=goal) for each in (match, moved))
    both = (before.status == "graded") & (after.status == "graded")
    assert both.mean() > 0.9
    np.testing.assert_allclose(after.ghost_goal_chance[both], before.ghost_goal_chance[both], atol=1e-6)
    assert (after.goal_chance - before.goal_chance)[both].mean() > 0.02


def test_planted_costs_are_recovered_apart_from_shot_stopping(season, valued):
    truths = [pd.read_json(folder / "truth.json", typ="series")["costs"] for folder in season]
    truth = pd.concat(pd.DataFrame(costs).T for costs in truths).groupby(level=0).sum()
    planted = 100 * truth.positioning_goals / truth.shots
    found = summarise_shots(valued).set_index("player_id").loc[planted.index]
    assert planted.max() > 3
    np.testing.assert_allclose(found.positioning_per_100_shots, planted, atol=1.5)
    worst, best = found.loc[planted.idxmax()], found.loc[planted.idxmin()]
    assert best.positioning_per_100_shots < 0 < worst.positioning_per_100_shots_low
    assert (found.shot_stopping_per_100_shots_low * found.shot_stopping_per_100_shots_high < 0).all()
    parts = found[["ghost_goals", "positioning_goals", "shot_stopping_goals"]].sum(axis=1)
    np.testing.assert_allclose(parts, found.goals)


def test_one_match_gets_no_verdict(valued):
    one = summarise_shots(valued[valued.game_id == valued.game_id[0]], shot_components(valued))
    assert (one.positioning_per_100_shots_low * one.positioning_per_100_shots_high <= 0).all()


def test_the_ghosts_chance_and_the_safest_place_follow_from_every_cell(shots, valued, ghost, goal):
    rows = shots[valued.status == "graded"].head(12)
    x, y = (axis.ravel() for axis in np.meshgrid(ghost.grid.x, ghost.grid.y, indexing="ij"))
    for row, density in enumerate(ghost.predict_density(rows)):
        chances, shot = goal.chance(rows, row, x, y), valued.loc[rows.index[row]]
        assert shot.ghost_goal_chance == pytest.approx(chances @ density.probabilities.ravel(), abs=1e-3)
        cell = np.where(density.region(0.9).ravel(), chances, 1).argmin()
        assert [shot.safest_x, shot.safest_y, shot.safest_goal_chance] == pytest.approx(
            [x[cell], y[cell], chances[cell]], abs=1e-5
        )


def test_the_chance_is_smooth_in_his_place_and_the_same_in_a_mirror(shots, goal):
    path = np.linspace(0, 1, 501)
    for row in range(20):
        chances = goal.chance(shots.head(20), row, 20 * path, 30 + 8 * path)
        # Steps four times as long bend a smooth curve 16 times as much, a kink 4 times, and a jump no more.
        fine, coarse = (np.abs(np.diff(chances[::step], 2)).max() for step in (1, 4))
        assert coarse > 8 * fine
    rows = shots[shots.excluded.isna()].head(200)
    across = [name for name in goal.features if name.endswith("_y")]
    sides = [name for name in goal.features if name.endswith("_side")]
    mirrored = rows.assign(**(68 - rows[across]), **-rows[sides])
    np.testing.assert_allclose(goal.predict(mirrored), goal.predict(rows), atol=1e-5)


def test_a_shot_from_a_feed_without_details_is_still_valued(shots, goal):
    rows = shots[shots.excluded.isna()]
    bare = rows.assign(**{n: np.nan for n in goal.features if n.startswith("shot_") or "_ago_" in n})
    assert goal.predict(bare).mean() == pytest.approx(rows.is_goal.mean(), abs=0.015)


def test_a_saved_goal_model_outlives_its_code_and_is_served(shots, goal, tmp_path, monkeypatch):
    rows = shots.loc[shots.excluded.isna(), goal.features].head(50)
    goal.save(tmp_path / "goal")
    monkeypatch.setattr("ghost_platform.goalkeeper.shots.inputs.GOAL_HALF_WIDTH_M", 9)
    monkeypatch.setattr("ghost_platform.goalkeeper.shots.inputs.SHOOTING_FEATURES", ("wind_speed",))
    answer = serving.load(tmp_path / "goal")
    np.testing.assert_array_equal(answer(rows)["goal_chance"], goal.predict(rows))
    with pytest.raises(InputError, match="gk_x is null"):
        answer(rows.assign(gk_x=np.nan))
    with pytest.raises(ArtifactError, match="does not hold a goalkeeper model"):
        GhostGkModel.load(tmp_path / "goal")


def test_too_few_shots_give_metres_only(season, shots, ghost):
    with pytest.raises(InputError, match="needs 1,000 shots"):
        GoalModel().fit(shots.head(900))
    scored = score_shots(season[0], ghost)
    assert scored[GOALS].isna().all().all()
    assert scored.depth_offset_m.notna().equals(scored.status == "graded")
    summary = summarise_shots(scored)
    assert summary.positioning_goals.isna().all() and summary.depth_offset_m.notna().all()


def test_the_goal_model_is_the_shot_in_the_threat(season, ghost, goal):
    keys = ["period_id", "frame_id", "team_id"]
    values = score_shots(season[0], ghost, goal_model=goal).query("status == 'graded'")
    physical, learned = (
        values.merge(score_match(season[0], ghost, goal_model=g), on=keys) for g in (None, goal)
    )
    misses = [
        (table.deterrent_value - table.positioning_goals).abs().median() for table in (learned, physical)
    ]
    assert misses[0] < misses[1] / 3


@pytest.fixture(scope="module")
def tracked():
    return next(iter(simulate_season(weeks=1, matches_per_week=1, minutes=40, hz=2))).to_match()


def test_every_shot_has_a_row_and_a_reason(tracked):
    events, frames = tracked.events.copy(), tracked.frames
    penalty, lost, unseen, alone, *_ = events.index[events.type == "shot"]
    events.loc[penalty, "shot_type"], events.loc[lost, "frame_id"] = "penalty", None
    at = {
        n: (frames.frame_id == events.frame_id[n]) & (frames.period_id == events.period_id[n])
        for n in (unseen, alone)
    }
    is_outfield = ~frames.is_ball & ~frames.is_goalkeeper
    kept = frames[
        ~(at[unseen] & frames.is_goalkeeper)
        & ~(at[alone] & is_outfield & (frames.player_id != events.player_id[alone]))
    ]
    scored = score_shots(dataclasses.replace(tracked, frames=kept.reset_index(drop=True), events=events))
    assert len(scored) == (events.type == "shot").sum()
    assert scored.status.tolist()[:4] == ["penalty", "no_frame", "not_visible", "graded"]
    assert scored.player_id.notna().all()
    assert (scored.team_id.to_numpy() != events.team_id[events.type == "shot"].to_numpy()).all()
    assert score_shots(build_match(tracked.info, frames.head(2300))).empty


def test_the_ghost_does_not_see_the_shots_own_flight(tracked, ghost):
    rows = keeper_features(tracked, 0.1).query("is_shot == 1")
    assert len(rows) == tracked.events.frame_id.notna().sum()
    model = GhostGkModel(GhostGkSettings.quick()).fit(keeper_features(tracked, 0.2))
    after = [name for name in rows if name.startswith("ball_") and name.endswith(("_vx", "_vy", "speed"))]
    np.testing.assert_array_equal(model.predict(rows.assign(**dict.fromkeys(after, 25))), model.predict(rows))


def test_shots_may_fill_half_of_the_cap():
    rows = pd.DataFrame({"is_shot": np.arange(5000) % 50 == 0, "player_id": "a", "game_id": "1"})
    chosen = choose_rows(rows.assign(gk_x=5, gk_y=34, excluded=None), GhostGkSettings(max_rows=300))
    assert (len(chosen), rows.is_shot[chosen].sum()) == (300, 100)


def test_a_defender_blocks_the_side_that_he_stands_on():
    players = np.full((3, 2, 10, 4), np.nan)
    players[:, 1, 0, :2] = 12, 34
    players[1, 0, 0, :2], players[2, 0, 0, :2] = (6, 35), (15, 34)
    found = shooting_features(players, np.tile([12, 34], (3, 1)))
    clear, blocked, behind = (dict(zip(SHOOTING_FEATURES, row, strict=True)) for row in found)
    assert clear["unblocked_share"] == clear["unscreened_share"] == behind["unblocked_share"] == 1
    assert blocked["unblocked_share"] < 0.7 and blocked["unblocked_side"] < 0
    assert [scene["defenders_in_cone"] for scene in (clear, blocked, behind)] == [0, 1, 0]
    assert behind["pressure_ahead"] < 0 < blocked["pressure_ahead"]
