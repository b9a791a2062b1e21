"""Every feed's shots get their frame, keeper, kind and outcome."""

import numpy as np
import pandas as pd
import pytest

from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import simulate_match
from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.schemas import Events
from ghost_platform_tests.tracking.scenes import build, scene

STRIKE = 100_060


def attack(path=((0, 70, 50), (3, 70, 50), (4.5, 88, 40), (6, 89, 39), (6.7, 105, 35))):
    """109 passes, and 110 shoots at 6 s. `path` is the ball's, as times and places."""
    raw = scene(seconds=12, far=[False])
    times, *axes = zip(*path, strict=True)
    for who, span in (
        (raw.is_ball, (0, 12)),
        (raw.player_id == 109, (0, 3)),
        (raw.player_id == 110, (4.5, 6)),
    ):
        for name, values in zip("xy", axes, strict=True):
            raw.loc[who, name] = np.interp(raw.time_seconds[who].clip(*span), times, values)
    return raw


def events(*rows, **columns):
    table = pd.DataFrame(rows, columns=["time_seconds", "type", "team_id", "player_id"])
    return table.assign(period_id=1, **columns)


@pytest.mark.parametrize("shooter", [110, None, 104], ids=["named", "unnamed", "misnamed"])
@pytest.mark.parametrize("stamp", [2.5, 6.0, 7.5, 10.5])
def test_the_strike_is_found_however_the_event_is_stamped(stamp, shooter):
    (shot,) = build(attack(), events((stamp, "shot", 1, shooter))).events.itertuples()
    assert (shot.frame_id, shot.time_seconds, shot.keeper_id, shot.shot_type) == (
        STRIKE,
        stamp,
        "200",
        "open_play",
    )


def test_most_strikes_of_a_match_are_found_through_seconds_of_error():
    played = simulate_match(minutes=45)
    shots = played.events.query("type == 'shot'")
    error = np.random.default_rng(0).uniform(-4, 4, len(shots))
    found = build_match(
        played.info, played.frames, shots.assign(time_seconds=shots.time_seconds + error)
    ).events
    seconds = played.ball.time_seconds.reindex(found.frame_id).to_numpy()
    assert (np.abs(seconds - shots.time_seconds) < 0.2).mean() > 0.8


def test_a_shot_has_no_frame_where_the_strike_shows_no_players_or_no_ball():
    raw, shot = attack(), events((6.0, "shot", 1, 110))
    for kept in (raw.is_ball | (raw.time_seconds == 4.5), ~raw.is_ball):
        assert build(raw[kept], shot).events.frame_id.isna().all()
    assert build(raw[raw.is_ball | (raw.time_seconds == 6)], shot).events.frame_id.tolist() == [STRIKE]


def test_a_goal_marks_its_shot_and_is_never_stamped_before_the_strike():
    table = Events.validate(build(attack(), events((4.0, "shot", 1, 110), (4.0, "goal", 1, 110))).events)
    assert (table.outcome[0], table.time_seconds.tolist()) == ("goal", [4.0, 6.0])
    stated = build(attack(), events((4.0, "shot", 1, 110), outcome="Goal")).events
    pd.testing.assert_frame_equal(stated, table)
    own_goal = build(attack(), events((6.0, "shot", 1, 110), (7.0, "goal", 1, 205))).events
    assert own_goal.outcome.isna().all()


def test_a_rebound_gets_a_frame_of_its_own():
    raw = attack([(0, 88, 40), (2, 88, 40), (2.7, 103, 36), (4.5, 89, 39), (6, 89, 39), (6.7, 105, 35)])
    found = build(raw, events((4.0, "shot", 1, None), (4.5, "shot", 1, None))).events
    assert found.frame_id.tolist() == [100_020, STRIKE]
    assert found.loc[1, ["delivery", "delivery_x", "delivery_seconds"]].tolist() == ["rebound", 88, 4]


def test_set_pieces_are_told_from_the_header_that_meets_one():
    def kind(raw, restart):
        listed = [(6.0, restart, 1, None)] * bool(restart) + [(6.0, "shot", 1, 110)]
        return build(raw, events(*listed)).events.shot_type.iloc[-1]

    assert kind(attack([(6, 82, 40), (7, 105, 35)]), "free_kick") == "free_kick"
    assert kind(attack([(4.5, 105, 68), (6, 97, 36), (6.5, 105, 34)]), "corner") == "open_play"
    spot = attack([(6, 94, 34), (6.5, 105, 36)])
    assert kind(spot, None) == "open_play"
    spot.loc[spot.player_id.between(201, 210) | (spot.player_id == 109), "x"] = 87.0
    assert kind(spot, None) == "penalty"


def test_a_shots_details_are_read_in_any_spelling_and_strange_words_are_named():
    details = {"body_part": "Left Foot", "shot_type": "Free-kick", "first_touch": "yes", "outcome": "fail"}
    match = build(attack(), events((1.0, "throw_in", 1, 103), (6.0, "shot", 1, 110), **details))
    assert match.events.loc[1, list(details)[:3]].tolist() == ["left_foot", "free_kick", True]
    assert match.events.loc[0, list(details)].isna().all()
    assert "outcome was left unknown" in match.notes[0]


def test_a_shoot_out_has_no_shots():
    listed = events((6.0, "shot", 1, 110), (6.5, "goal", 1, 110)).assign(period_id=5)
    match = build(attack(), listed)
    assert (len(Events.validate(match.events)), match.dropped) == (0, {"shoot_out_event": 2})


def test_real_strikes_are_where_the_actions_say_the_shots_were(shared_data):
    match = load_match(shared_data / "dfl")
    said = pd.read_parquet(shared_data / "dfl" / "actions.parquet").query("type_id == 11")
    ball = match.frames[match.frames.is_ball].set_index("frame_id").loc[match.events.frame_id.dropna()]
    apart = np.hypot(
        abs(ball.x.to_numpy() - 52.5) - abs(said.start_x - 52.5),
        abs(ball.y.to_numpy() - 34) - abs(said.start_y - 34),
    )
    assert apart.max() < 3
