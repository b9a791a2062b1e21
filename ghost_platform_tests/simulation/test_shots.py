import json

import numpy as np
import pandas as pd
import pytest

from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import simulate_match, simulate_shots, write_match, write_season
from ghost_platform.simulation.soccer_settings import Habit

LEAGUE = {"weeks": 30, "shots_per_match": 500, "habits": {1: Habit(depth_m=-1.5), 2: Habit(depth_m=1.5)}}


def keepers_at_shots(match):
    shots = match.events[match.events.type == "shot"][["period_id", "frame_id", "keeper_id"]]
    return shots.rename(columns={"keeper_id": "player_id"}).merge(keeper_samples(match), how="left")


def test_planted_costs_are_goals_that_were_really_conceded():
    season = list(simulate_shots(**LEAGUE))
    shots = pd.concat(m.shots.assign(keeper=np.take(list(m.habits), 1 - m.shots.side)) for m in season)
    truth = pd.concat(pd.DataFrame(m.truth()["costs"]).T for m in season).groupby(level=0).sum()
    conceded = (shots.is_goal - shots.league_goal_chance).groupby(shots.keeper).sum()
    assert 0.08 < shots.is_goal.mean() < 0.16
    assert truth.positioning_goals["101"] > 200 > -100 > truth.positioning_goals["201"]
    assert abs(truth.positioning_goals.sum()) < 20
    np.testing.assert_array_less((conceded - truth.positioning_goals).abs(), 3 * np.sqrt(0.1 * truth.shots))


def test_statsbombs_files_hold_the_planted_keepers_and_their_truth(tmp_path):
    (folder,) = write_season(tmp_path, format="statsbomb", weeks=1, matches_per_week=1)
    planted, match = next(simulate_shots()), load_match(folder)
    keepers = planted.players[np.arange(25), 11 * (1 - planted.shots.side)]
    read = keepers_at_shots(match)
    np.testing.assert_allclose(read.gk_x + 1j * (read.gk_y - 34), keepers, atol=0.07)
    assert (match.events.outcome.dropna() == "goal").tolist() == planted.shots.is_goal.tolist()
    assert (match.info.simulated, match.info.kickoff, match.notes) == (True, planted.info.kickoff, ())
    assert json.loads((folder / "truth.json").read_text())["costs"] == planted.truth()["costs"]


@pytest.mark.parametrize("seed", [0, 3])
def test_a_tracked_match_has_the_same_keepers_as_snapshots(tmp_path, seed):
    simulated = simulate_match(minutes=20, seed=seed)
    tracked = keeper_samples(simulated.to_match())
    read = keepers_at_shots(load_match(write_match(simulated, tmp_path, "statsbomb")))
    keys = {"on": "time_seconds", "by": ["period_id", "player_id"], "direction": "nearest"}
    both = pd.merge_asof(read.sort_values("time_seconds"), tracked.sort_values("time_seconds"), **keys)
    assert len(both) > 3
    np.testing.assert_allclose(both[["gk_x_x", "gk_y_x"]], both[["gk_x_y", "gk_y_y"]], atol=0.3)
