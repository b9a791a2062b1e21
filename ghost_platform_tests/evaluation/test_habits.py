"""Habits on seasons drawn from the model itself, where the truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghost_platform.evaluation.habits import fit_habits

SIZES = {"player": 0.3, "match": 0.2, "day": 0.15, "noise": 1.0}
KNOWN = SIZES | {f"{part}_doubt": 0.1 for part in ("player", "match", "day")}


def season(players, rounds, seed=0, rows=12, **sizes):
    random, sizes = np.random.default_rng(seed), SIZES | sizes
    player = np.concatenate([random.permutation(players) for _ in range(rounds)])
    match = np.arange(len(player)) // 2
    truth = random.normal(0, sizes["player"], players)
    day = truth[player] + random.normal(0, sizes["match"], len(match))[match]
    day += random.normal(0, sizes["day"], len(day))
    table = pd.DataFrame({"player_id": player, "game_id": match, "value": day}).iloc[
        np.arange(len(day)).repeat(rows)
    ]
    return table.assign(value=table["value"] + random.normal(0, sizes["noise"], len(table))), truth


def test_a_long_season_gives_back_the_sizes_and_the_habits():
    rows, truth = season(100, 38)
    fit = fit_habits(rows, "value")
    assert {part: fit.components[part] for part in SIZES} == pytest.approx(SIZES, rel=0.15)
    assert np.corrcoef(fit.players["habit"], truth)[0, 1] > 0.95
    assert json.loads(json.dumps(fit.components)) == fit.components


@pytest.mark.parametrize(("players", "rounds", "prior"), [(2, 1, KNOWN), (6, 3, None), (20, 10, None)])
def test_intervals_hold_the_truth_nine_times_in_ten_however_few_the_players(players, rounds, prior):
    held = []
    for seed in range(240 // players):
        rows, truth = season(players, rounds, seed)
        table = fit_habits(rows, "value", prior=prior).players
        held += list((table["low"] < truth) & (truth < table["high"]))
    assert 0.85 < np.mean(held) < 0.97


def test_it_agrees_with_the_textbook_equations():
    rows, _ = season(40, 30)
    fit = fit_habits(rows, "value")
    days, size = rows.groupby(["player_id", "game_id"], as_index=False).mean(), fit.components
    player, match = (pd.get_dummies(days[name]).to_numpy(float) for name in ("player_id", "game_id"))
    covariance = size["player"] ** 2 * player @ player.T + size["match"] ** 2 * match @ match.T + 1e4
    covariance += (size["day"] ** 2 + size["noise"] ** 2 / 12) * np.eye(len(days))
    habits = size["player"] ** 2 * player.T @ np.linalg.solve(covariance, days["value"])
    assert fit.players["habit"].to_numpy() == pytest.approx(habits, abs=0.005)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(-5, 5), st.floats(0.001, 100), st.integers(0, 99))
def test_a_shift_of_one_league_a_unit_and_the_order_of_rows_change_no_habit(shift, unit, seed):
    one, other = season(6, 4, seed)[0], season(6, 4, seed + 1)[0]
    other[["player_id", "game_id"]] += 100
    rows = pd.concat([one.assign(league="a"), other.assign(league=None)])
    moved = rows.assign(value=unit * (rows["value"] + shift * rows["league"].isna()))
    before, after = (
        fit_habits(table, "value", league="league").players for table in (rows, moved.sample(frac=1))
    )
    columns = ["habit", "low", "high"]
    np.testing.assert_allclose(after[columns] / unit, before[columns], atol=0.005)
    assert (after["league"] / unit - before["league"]).iloc[-1] == pytest.approx(shift, abs=0.005)


def test_the_matches_needed_would_settle_it():
    rows, _ = season(60, 38)
    early = fit_habits(rows[rows["game_id"] < 90], "value").players
    is_clear = (early["low"] > 0) | (early["high"] < 0)
    assert (early["matches_needed"] == 0).equals(is_clear)
    most = early["matches_needed"].max()
    later = fit_habits(rows[rows["game_id"] < 30 * (3 + most)], "value")
    width = later.players["high"] - later.players["low"]
    assert width.mean() == pytest.approx(later.components["player"], rel=0.3)


def test_an_interval_for_matches_ahead_holds_their_mean():
    rows, _ = season(200, 12)
    is_early = rows["game_id"] < 1000
    table = fit_habits(rows[is_early], "value", matches_ahead=2).players
    later = rows[~is_early].groupby("player_id")["value"].mean() - table["league"]
    assert 0.85 < later.between(table["low"], table["high"]).mean() < 0.95


def test_rows_that_say_nothing_give_no_habit():
    rows, _ = season(4, 2)
    assert fit_habits(rows.assign(value=np.nan), "value").players.empty
    assert fit_habits(rows.assign(value=1.0), "value").players["habit"].tolist() == [0] * 4
    alone = fit_habits(rows[rows["player_id"] == 0], "value", prior=KNOWN).players
    assert alone["habit"].item() == pytest.approx(0, abs=1e-9)
    assert alone["high"].item() > 1.6 * SIZES["player"]


@pytest.mark.parametrize(("day", "widening"), [(0.5, 0.4), (0.01, 0)])
def test_a_habit_drifts_no_more_than_days_differ(day, widening):
    rows, _ = season(40, 30, player=1, day=day, noise=0.1)
    fixed, drifting = (fit_habits(rows, "value", drift=drift) for drift in (0, 0.4))
    added = (drifting.players.eval("high - low") ** 2 - fixed.players.eval("high - low") ** 2) ** 0.5 / 3.29
    assert added.mean() == pytest.approx(widening * fixed.components["player"], abs=0.03)
