import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.api.nfl import value_season
from ghost_platform.density import RFCDE
from ghost_platform.errors import InputError
from ghost_platform.nfl import counterfactuals, leaderboards, serving
from ghost_platform.nfl.counterfactuals import ForestRatio
from ghost_platform.nfl.expected_points import end_spot_points
from ghost_platform.nfl.features import GHOST_FEATURES, YAC_FEATURES
from ghost_platform.nfl.models import FIELD_X, FIELD_Y, GhostModel, YacModel, load_model
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.trajectories import Trajectories
from ghost_platform.nfl.validation import season_folds
from ghost_platform.nfl.valuation import value_catches

SETTINGS = NflSettings(n_trees=25, draws=16)


@pytest.fixture(scope="module")
def unseen(catches):
    return catches[catches["week"] > 3]


@pytest.fixture(scope="module")
def models(catches):
    return [kind(SETTINGS).fit(catches[catches["week"] <= 3]) for kind in (YacModel, GhostModel)]


@pytest.fixture(scope="module")
def values(catches):
    return value_season(catches, SETTINGS)


def def1_features(catch, x, y, speed, direction_offset, facing_offset):
    def apart(angle):
        return abs((angle + 180) % 360 - 180)

    dx, dy = x - catch["rec_x_adj"], catch["rec_y_adj"] - y
    bearing = math.degrees(math.atan2(dy, dx))
    return {
        "def1_x_adj": x,
        "def1_y_adj": y,
        "def1_s": speed,
        "def1_dist_to_rec": math.hypot(dx, dy),
        "def1_x_adj_change": -dx,
        "def1_y_adj_change": abs(dy),
        "def1_dir_endzone": apart(bearing + direction_offset),
        "def1_o_endzone": apart(bearing + facing_offset),
        "def1_dir_wrt_rec_diff": apart(direction_offset),
        "def1_o_wrt_rec_diff": apart(facing_offset),
    }


def plain_delta(catch, yac, ghost, trajectories):
    """Equations 4 to 6 as the paper states them: a density for every cell and draw."""
    gains = np.arange(-10, math.floor(catch["rec_x_adj"]) + 3)
    points = end_spot_points(pd.DataFrame(catch | {"end_yards_to_goal": catch["rec_x_adj"] - gains}))

    def expected_values(rows):
        densities = yac.forest.predict_density([[row[name] for name in YAC_FEATURES] for row in rows], gains)
        return [points @ density / density.sum() for density in densities]

    origin = (catch["rec_x_adj"], catch["rec_y_adj"]) if ghost.settings.ghost_target == "offset" else (0, 0)
    axes = FIELD_X - origin[0], FIELD_Y - origin[1]
    places = ghost.forest.predict_density([[catch[name] for name in GHOST_FEATURES]], axes)[0]
    total = mass = 0.0
    for (i, j), density in np.ndenumerate(places):
        distance = math.hypot(FIELD_X[i] - catch["rec_x_adj"], FIELD_Y[j] - catch["rec_y_adj"])
        if distance <= catch["def2_dist_to_rec"]:
            draws = trajectories.at(np.array([distance]))[:, 0].T
            ghosts = [catch | def1_features(catch, FIELD_X[i], FIELD_Y[j], *draw) for draw in draws]
            total += density * np.mean(expected_values(ghosts))
            mass += density
    return expected_values([catch])[0] - total / mass


@pytest.mark.parametrize(
    ("target", "donors", "draws"), [("offset", "distance", 100), ("absolute", "uniform", 7)]
)
def test_fast_delta_equals_the_plain_loops(catches, models, unseen, target, donors, draws, monkeypatch):
    monkeypatch.setattr(counterfactuals, "FEWEST_PAIRS", 10**6)
    settings = SETTINGS.model_copy(update={"ghost_target": target, "donors": donors, "draws": draws})
    yac, ghost = models[0], GhostModel(settings).fit(catches[catches["week"] <= 3])
    near = unseen[unseen["def2_dist_to_rec"].between(3, 6)]
    # Beside the goal line the normaliser matters, and beside the sideline the grid ends.
    extremes = [near["rec_x_adj"].idxmin(), near["rec_y_adj"].idxmax(), near["down"].idxmax(), near.index[0]]
    chosen = near.loc[extremes]
    trajectories = Trajectories(ghost.donors, draws, donors == "distance", settings.seed)
    plain = [plain_delta(catch, yac, ghost, trajectories) for catch in chosen.to_dict("records")]
    assert value_catches(chosen, yac, ghost, settings).values["delta"].tolist() == pytest.approx(
        plain, abs=1e-5
    )
    assert np.abs(plain).max() > 0.01


@given(st.integers(1, 150), st.integers(1, 140), st.lists(st.integers(0, 2), min_size=3, max_size=3))
def test_rows_sent_together_get_the_weights_that_they_get_alone(n_cells, n_draws, kinds):
    random = np.random.default_rng([n_cells, n_draws])
    X = random.integers(0, 9, (150, 3))
    forest = RFCDE(4, bandwidth=1, min_samples_leaf=2, random_state=0).fit(X, X.sum(axis=1))
    # Halves fall exactly on thresholds.
    columns = [random.integers(0, 18, [(1, 1), (n_cells, 1), (n_cells, n_draws)][kind]) / 2 for kind in kinds]
    ratio, plays = ForestRatio(forest), [columns, [8.5 - column[::2] for column in columns]]
    terms = random.uniform(0.5, 2, (2, len(ratio.responses), 2))
    for play, own, found in zip(plays, terms, ratio(plays, terms), strict=True):
        weights = forest.weights(np.stack(np.broadcast_arrays(*play), axis=-1).reshape(-1, 3))
        sums = weights @ own[np.searchsorted(ratio.responses, X.sum(axis=1))]
        np.testing.assert_allclose(found.ravel(), sums[:, 0] / sums[:, 1], rtol=1e-5)


def test_sharing_out_a_large_forest_hardly_moves_delta(catches, models, unseen, monkeypatch):
    settings = NflSettings()
    yac = YacModel(settings).fit(catches[catches["week"] <= 3])
    shared = value_catches(unseen[:40], yac, models[1], settings).values["delta"]
    monkeypatch.setattr(counterfactuals, "FEWEST_PAIRS", 10**6)
    whole = value_catches(unseen[:40], yac, models[1], settings).values["delta"]
    assert 0 < (shared - whole).std() < 0.02 * whole.std()


def test_planted_defenders_are_recovered(season, values):
    truth = pd.read_csv(season / "truth.csv").set_index("nflId")["room"]
    players = leaderboards.player_table(values).set_index("defender_id").sort_values("adjusted_delta")
    good, bad = truth.nsmallest(2).index, truth.nlargest(2).index
    quarter = len(players) // 4
    assert set(good) <= set(players.index[:quarter])
    assert set(bad) <= set(players.index[-quarter:])
    assert (players.loc[good, "adjusted_delta_high"] < 0).all()
    assert (players.loc[bad, "adjusted_delta_low"] > 0).all()
    assert np.log(truth).corr(players["adjusted_delta"]) > 0.8

    fluke = values[:1].assign(defender_id=-1, delta=-1.0)
    ranks = leaderboards.ranked(leaderboards.player_table(pd.concat([values, fluke], ignore_index=True)))
    assert ranks["defender_id"].iloc[0] in good
    assert ranks.set_index("defender_id").loc[-1, ["rank", "shrunk_delta"]].tolist() == pytest.approx(
        [np.nan, 0], abs=0.3, nan_ok=True
    )


def test_delta_averages_zero_when_defenders_are_drawn_from_the_ghost(models, unseen):
    yac, ghost = models
    random = np.random.default_rng(0)
    fresh = Trajectories(ghost.donors, 50, True, seed=1)
    rows = []
    places = ghost.cells(unseen, unseen["def2_dist_to_rec"].to_numpy())
    for catch, cells in zip(unseen.to_dict("records"), places, strict=True):
        cell = random.choice(len(cells.probability), p=cells.probability)
        x, y = cells.x_adj[cell], cells.y_adj[cell]
        draws = fresh.at(np.hypot([x - catch["rec_x_adj"]], y - catch["rec_y_adj"]))
        rows.append(catch | def1_features(catch, x, y, *draws[:, 0, random.integers(50)]))
    delta = value_catches(pd.DataFrame(rows), yac, ghost, SETTINGS).values["delta"]
    assert abs(delta.mean()) < 3 * delta.sem() < 0.025
    assert delta.std() > 0.1


def test_a_weeks_own_outcomes_never_reach_its_values(catches, values):
    altered = catches.assign(yac=catches["yac"].mask(catches["week"] == 2, 30.0))
    again = value_season(altered, SETTINGS)
    same, other = (again.loc[again["week"] == week, "delta"] for week in (2, 3))
    assert same.tolist() == values.loc[same.index, "delta"].tolist()
    assert (other != values.loc[other.index, "delta"]).all()


def test_a_users_utility_replaces_expected_points(models, unseen):
    def yards(ends):
        return ends["rec_x_adj"] - ends["end_yards_to_goal"]

    valued = value_catches(unseen.head(5), *models, SETTINGS, yards).values
    assert valued["epv"].tolist() == pytest.approx(valued["expected_yac"].tolist())
    for broken in (lambda ends: [1.0], lambda ends: ends["no_such_column"], lambda ends: ends["yac"] / 0):
        with pytest.raises(InputError, match="utility"):
            value_catches(unseen.head(5), *models, SETTINGS, broken)


@pytest.mark.parametrize(("radius", "count"), [(0.01, 1), (np.nan, 121 * 57)])
def test_the_grid_is_never_empty_and_is_whole_with_no_second_defender(models, unseen, radius, count):
    catch = unseen.head(1).assign(def2_dist_to_rec=radius, rec_x_adj=40.3, rec_y_adj=29.0)
    values, surfaces = value_catches(catch, *models, SETTINGS)
    assert len(surfaces["cell_probability"].iloc[0]) == count
    assert np.isfinite(values["delta"]).all()


def test_the_ghost_is_widened_as_far_as_unseen_weeks_ask(catches):
    def widening(offsets):
        rows = catches.assign(
            **{f"def1_{a}_adj": catches[f"rec_{a}_adj"] + offsets["xy".index(a)] for a in "xy"}
        )
        return GhostModel(NflSettings(n_trees=100)).fit(rows).metadata["widening"]

    random, shape = np.random.default_rng(0), (2, len(catches))
    assert widening(random.uniform(-4, 4, shape)) < widening(random.standard_t(2, shape).clip(-25, 25))


def test_a_ghost_that_knows_the_position_stands_where_that_position_does(catches, unseen):
    deep = catches.assign(def1_x_adj=catches["def1_x_adj"] - 6 * (catches["def1_position_group"] == 2))
    ghost = GhostModel(SETTINGS.model_copy(update={"ghost_position": True})).fit(deep)
    corner, backer = (ghost.predict(unseen.assign(def1_position_group=code))[:, 0].mean() for code in (0, 2))
    assert corner - backer > 3


def test_planted_skill_repeats_from_one_season_to_the_next(values):
    seasons = values.assign(season=2018 + values["week"] % 2)
    shuffled = seasons.assign(delta=np.random.default_rng(0).permutation(seasons["delta"]))
    found = []
    for rows in (seasons, shuffled):
        boards = leaderboards.player_table(rows), leaderboards.team_table(rows, rows.assign(epa=0.0))
        relations = leaderboards.relation_table(rows, *boards).set_index("relation")
        found.append(relations.loc["season-to-season δ: defenders", "r"])
    assert found[0] > 0.5 > found[1]


def test_weighted_donors_come_from_near_the_cells_distance(models):
    donors = models[1].donors.assign(def1_s=models[1].donors["def1_dist_to_rec"])
    weighted, uniform = (Trajectories(donors, 200, by, 0).at(np.array([1.0, 6.0]))[0] for by in (True, False))
    assert np.median(weighted, axis=1) == pytest.approx([1, 6], abs=0.1)
    assert np.median(uniform, axis=1) == pytest.approx(donors["def1_s"].median(), abs=0.7)


def test_saved_models_value_and_answer_the_same(models, unseen, tmp_path):
    rows = unseen.head(3)
    for model in models:
        model.save(tmp_path / model.name)
    reloaded = [load_model(tmp_path / model.name) for model in models]
    pd.testing.assert_frame_equal(
        *(value_catches(rows, *pair, SETTINGS).values for pair in (models, reloaded))
    )
    for model in models:
        answer = serving.load(tmp_path / model.name)
        answers = answer(rows[model.features].assign(qb_s=np.nan), density=True)
        packed = answer(rows[model.features], density=True, packed=True)
        assert {*answers, *packed} == set(serving.OUTPUTS[model.name])
        assert [np.sum(grid) for grid in answers["probabilities"]] == pytest.approx([1, 1, 1])
        with pytest.raises(InputError, match="rec_x_adj"):
            answer(rows[model.features].assign(rec_x_adj=np.nan))


def test_one_week_falls_back_on_games_and_too_few_catches_are_refused(catches):
    week = catches[catches["week"] == 1]
    valued = value_season(week.groupby("game_id").head(60), SETTINGS)
    assert (len(valued), set(valued["held_out"])) == (180, {"game_id"})
    for few in (week.head(0), week.head(1), catches.groupby("week").head(20)):
        with pytest.raises(InputError, match="Too few catches"):
            season_folds(few)


def test_tables_add_up_and_relate(values):
    plays = values.assign(epa=values["delta"] * 2)
    players, teams = leaderboards.player_table(values), leaderboards.team_table(values, plays)
    assert players["total_delta"].sum() == pytest.approx(values["delta"].sum())
    assert teams["total_yac"].sum() == pytest.approx(values["yac"].sum())
    centred = (players["adjusted_delta"] * players["plays"]).groupby(players["position_group"]).sum()
    assert centred.to_dict() == pytest.approx({"cornerback": 0, "linebacker": 0, "safety": 0}, abs=1e-9)
    assert teams["adjusted_delta"] @ teams["plays"] == pytest.approx(0, abs=1e-9)
    r = leaderboards.relation_table(values, players, teams).set_index("relation")["r"]
    assert r["total δ with total EPA: teams"] == pytest.approx(1)
    assert r["split-half δ: defenders"] > 0.5
    assert r["mean δ with mean YAC: defenders"] > 0.5
