import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ghost_platform import (
    GhostGkModel,
    add_ghost_gk,
    compute_ghost_gk,
    keeper_features,
    load_match,
    score_match,
)
from ghost_platform.errors import ArtifactError, InputError
from ghost_platform.simulation.soccer import simulate_match, write_match

SIMULATED = simulate_match(minutes=1, hz=5, pitch_length=104, pitch_width=66)
MATCH, FRAMES = SIMULATED.to_match(), SIMULATED.frames
BARE = {"pitch_length": 104, "pitch_width": 66, "events": SIMULATED.events}
POINT = ["ghost_gk_x", "ghost_gk_y"]


def test_keeper_rows_get_the_models_ghost():
    ghosts, model = compute_ghost_gk(MATCH), GhostGkModel.from_variant("default")
    keepers, densities = ghosts[ghosts.is_goalkeeper], model.predict_density(keeper_features(MATCH))
    keepers = keepers.sort_values(["period_id", "frame_id", "team_id"])
    np.testing.assert_allclose(keepers[POINT], densities.points, atol=1e-4)
    np.testing.assert_allclose(keepers.ghost_gk_density_spread, densities.spread, rtol=1e-3)
    assert set(keepers.ghost_gk_status) == {"ok"}
    assert ghosts[~ghosts.is_goalkeeper].filter(like="ghost_").isna().all(axis=None)
    far = keepers.x > 52
    np.testing.assert_allclose(
        keepers.ghost_gk_pitch_x, keepers.ghost_gk_x.mask(far, 104 - keepers.ghost_gk_x)
    )
    np.testing.assert_allclose(
        keepers.ghost_gk_pitch_y - 33, np.where(far, -1, 1) * (keepers.ghost_gk_y - 34)
    )


def test_bare_frames_keep_their_rows_order_index_and_ids():
    ids = ["player_id", "team_id", "possession_team_id", "ball_carrier_id"]
    numeric = FRAMES.astype(dict.fromkeys(ids, float)).assign(game_id=1, note="mine")
    two_games = pd.concat([numeric, numeric.assign(game_id=2)]).sample(frac=1, random_state=0)
    before = two_games.copy()
    events = pd.concat([SIMULATED.events.assign(game_id=game) for game in (1, 2)])
    ghosts = compute_ghost_gk(two_games, **BARE | {"events": events})
    pd.testing.assert_frame_equal(two_games, before)
    pd.testing.assert_frame_equal(ghosts[before.columns], before)
    for game in (1, 2):
        own = ghosts[ghosts.game_id == game].sort_index()
        np.testing.assert_allclose(own[POINT], compute_ghost_gk(MATCH)[POINT], atol=0.05)
    assert compute_ghost_gk(ghosts, **BARE | {"events": None}).columns.is_unique


def test_moving_or_losing_the_keeper_does_not_move_the_ghost():
    is_keeper = FRAMES.is_goalkeeper
    moved = FRAMES.assign(x=FRAMES.x.mask(is_keeper, FRAMES.x + 3 * np.sign(52 - FRAMES.x)))
    moved.loc[is_keeper & (FRAMES.frame_id % 3 == 0), ["x", "y"]] = np.nan
    ghosts = (compute_ghost_gk(frames, **BARE).filter(like="ghost_") for frames in (moved, FRAMES))
    pd.testing.assert_frame_equal(*ghosts)


def test_the_status_says_why_there_is_no_ghost():
    frames = FRAMES.head(3 * 23).drop([22, *range(24, 33)])
    keepers = compute_ghost_gk(frames, **BARE).query("is_goalkeeper")
    assert keepers.ghost_gk_status.tolist() == ["no_ball"] * 2 + ["too_few_players"] * 2 + ["ok"] * 2
    assert keepers.ghost_gk_x.isna().tolist() == [True] * 4 + [False] * 2


def test_a_freeze_frame_gets_a_ghost_near_its_goal():
    keepers = compute_ghost_gk(FRAMES.tail(23), **BARE).query("is_goalkeeper")
    assert (np.hypot(keepers.ghost_gk_pitch_x - keepers.x, keepers.ghost_gk_pitch_y - keepers.y) < 10).all()


def test_an_action_takes_the_other_teams_ghost_in_the_nearest_frame():
    home, away = SIMULATED.info.home_team_id, SIMULATED.info.away_team_id
    actions = pd.DataFrame(
        {
            "game_id": [int(MATCH.info.match_id)] * 3 + [5],
            "period_id": [2, 1, 1, 1],
            "time_seconds": [10.06, 3.95, 31.0, 4.0],
            "team_id": [int(home), int(away), int(home), 77],
        },
        index=[9, 9, 3, 1],
    )
    added, ghosts = add_ghost_gk(actions, FRAMES, **BARE), compute_ghost_gk(MATCH).query("is_goalkeeper")
    expected = ghosts.set_index(["period_id", "time_seconds", "team_id"]).loc[
        [(2, 10.0, away), (1, 4.0, home)]
    ]
    np.testing.assert_allclose(added[POINT].head(2), expected[POINT], atol=1e-4)
    assert added.ghost_gk_status.tolist() == ["ok", "ok", "no_frame", "no_frame"]
    pd.testing.assert_frame_equal(added[actions.columns], actions)
    for bad, cause in [
        (actions.assign(team_id=77), "team_id is '77'"),
        (actions.assign(game_id=5), "No action is of a tracked match"),
        (actions.drop(columns="period_id"), "lacks the column period_id"),
    ]:
        with pytest.raises(InputError, match=cause):
            add_ghost_gk(bad, MATCH)


def actions_at(frames, **columns):
    """The home side acts in each of some frames of the ball."""
    table = frames[["game_id", "period_id", "time_seconds"]].assign(team_id="1", **columns)
    return table.reset_index(drop=True)


def test_an_action_gets_the_real_keeper_and_his_grades():
    grades = score_match(MATCH).query("team_id == '2' and status == 'graded'")[::20]
    added = add_ghost_gk(actions_at(grades), MATCH)
    same = ["gk_x", "gk_y", "depth_offset_m", "near_post_offset_m", "density_level"]
    np.testing.assert_allclose(added[same], grades[same], atol=1e-3)
    assert set(added.gk_player_id) == {"201"}
    unseen = add_ghost_gk(actions_at(grades), FRAMES.assign(visibility=~FRAMES.is_goalkeeper), **BARE)
    assert unseen[[*same, "gk_player_id"]].isna().all(axis=None)
    assert set(unseen.ghost_gk_status) == {"ok"}


def test_the_tolerance_says_how_far_an_actions_frame_may_be():
    action = actions_at(SIMULATED.ball[:1]).assign(time_seconds=30.5)
    statuses = [add_ghost_gk(action, MATCH, tolerance_seconds=s).ghost_gk_status[0] for s in (0.5, 1)]
    assert statuses == ["no_frame", "ok"]
    with pytest.raises(InputError, match="tolerance_seconds"):
        add_ghost_gk(action, MATCH, tolerance_seconds=-1)


def test_a_shot_takes_the_frame_of_its_strike():
    played = simulate_match(minutes=10, hz=5)
    shots = played.events.query("type == 'shot'").assign(game_id=1001)
    late = shots.assign(time_seconds=shots.time_seconds + 2)
    on_time, stamped_late = (add_ghost_gk(s, played.frames, events=s) for s in (shots, late))
    assert (stamped_late.gk_x == on_time.gk_x).mean() >= 0.75
    assert not (add_ghost_gk(late, played.frames).gk_x == on_time.gk_x).any()


@pytest.mark.parametrize("frames_run_on", [False, True])
def test_actions_may_run_on_from_45_minutes(frames_run_on):
    def running(table):
        return table.assign(time_seconds=table.time_seconds + 2700 * (table.period_id == 2))

    actions = actions_at(SIMULATED.ball[5::40])
    added = add_ghost_gk(running(actions), running(FRAMES) if frames_run_on else FRAMES, **BARE)
    np.testing.assert_allclose(added[POINT], add_ghost_gk(actions, MATCH)[POINT], atol=1e-3)


@pytest.mark.parametrize(("clock", "cause"), [(lambda t: t / 60, "minutes"), (lambda t: t + 25, "2. s late")])
def test_actions_on_another_clock_are_refused(clock, cause):
    played = simulate_match(minutes=24, hz=1)
    ball = played.ball[played.ball.ball_state == "alive"][::10]
    actions = actions_at(ball, start_x=105 - ball.x, start_y=68 - ball.y)
    assert set(add_ghost_gk(actions, played.frames).ghost_gk_status) == {"ok"}
    with pytest.raises(InputError, match=cause):
        add_ghost_gk(actions.assign(time_seconds=clock(actions.time_seconds)), played.frames)


def test_a_status_names_the_true_cause():
    spell = (FRAMES.period_id == 1) & FRAMES.time_seconds.between(10, 12)
    frames = FRAMES.assign(x=FRAMES.x.mask(spell, 104 - FRAMES.x))
    actions = actions_at(SIMULATED.ball[5:106:50]).assign(team_id=["1", "1", None])
    assert add_ghost_gk(actions, frames, **BARE).ghost_gk_status.tolist() == [
        "ok",
        "teams_swapped",
        "no_team",
    ]
    statuses = compute_ghost_gk(frames, **BARE).ghost_gk_status[FRAMES.is_goalkeeper]
    assert (statuses == "teams_swapped").equals(spell[FRAMES.is_goalkeeper])


@pytest.mark.parametrize("convert", [lambda table: table, pa.Table.from_pandas], ids=["pandas", "arrow"])
def test_a_table_will_do_for_a_match(convert):
    match = load_match(convert(FRAMES), **BARE | {"events": convert(SIMULATED.events)})
    pd.testing.assert_frame_equal(match.frames, MATCH.frames)
    assert len(score_match(convert(FRAMES[:230]))) == len(keeper_features(convert(FRAMES[:230]))) == 20
    assert len(add_ghost_gk(convert(actions_at(SIMULATED.ball[:3])), convert(FRAMES))) == 3
    with pytest.raises(InputError, match="actions must be a pandas, polars or Arrow table, not a list"):
        add_ghost_gk([], MATCH)


def test_a_match_prints_as_a_summary():
    assert repr(MATCH).startswith(
        "<Match 1001: Team 01 v Team 02, 2024-08-10, frames (simulated), 300 frames, "
    )


def test_unknown_models_say_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("GHOST_WAREHOUSE", str(tmp_path))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    with pytest.raises(ArtifactError, match="ghost run"):
        GhostGkModel.from_variant("full")
    with pytest.raises(ArtifactError, match="No model at defualt"):
        compute_ghost_gk(MATCH, "defualt")


def test_predicting_loads_no_training_library(tmp_path):
    program = (
        "import sys, ghost_platform as ghost;"
        f"ghost.compute_ghost_gk(ghost.load_match({str(write_match(SIMULATED, tmp_path))!r}));"
        "print(sorted({'dagster', 'mlflow', 'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
