"""Data that parses and is wrong is put right, left out and counted, or refused with its cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import find_matches
from ghost_platform.simulation.soccer import simulate_match
from ghost_platform.simulation.soccer_settings import Habit
from ghost_platform.tracking.assembly import build_match
from ghost_platform_tests.tracking.scenes import keepers

PLAYED = simulate_match(minutes=30, hz=4)
CLEAN = PLAYED.to_match()
RAW = PLAYED.frames.astype({"player_id": "str"})
X, Y, TIME = RAW.x, RAW.y, RAW.time_seconds
ALL, BALL, KEEPER = X.notna(), RAW.is_ball, RAW.player_id == "101"
SPELL = (RAW.period_id == 1) & TIME.between(300, 420)
OTHER_TEAM = RAW.team_id.map({"1": "2", "2": "1"}).astype(RAW.team_id.dtype)


def moved(rows, x, y):
    return RAW.assign(x=X.mask(rows, x), y=Y.mask(rows, y))


def late(seconds, rows=BALL):
    x, y = (axis[BALL].shift(4 * seconds).bfill().reindex(RAW.index) for axis in (X, Y))
    return moved(rows, x, y)


def read(frames, events=None):
    return build_match(PLAYED.info, frames, events)


def left_out(match):
    return ~RAW.index.isin(match.source_rows)


@settings(max_examples=8)
@given(st.integers(0, 999), st.floats(-3, 6), st.floats(-3, 3), st.sampled_from([0.3, 1, 5]))
def test_odd_keepers_and_sparse_frames_raise_no_alarm(seed, depth, near_post, hz):
    match = simulate_match(minutes=20, hz=hz, seed=seed, habits={1: Habit(depth, near_post)}).to_match()
    assert (match.dropped, match.notes) == ({}, ())


def test_real_matches_raise_no_alarm(shared_data):
    for source in (*find_matches(shared_data / "aleague"), *find_matches(shared_data / "dfl")):
        match = source.load()
        assert (match.dropped, match.notes) == ({}, ())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: moved(ALL, X / 0.9144, Y / 0.9144), "like yards"),
        (lambda: moved(ALL, X * 120 / 105, Y * 80 / 68), "120 x 80 grid"),
        (lambda: moved(ALL, X * 100 / 105, Y * 64 / 68), r"about 10[01] x 6[45].*pitch_length"),
        (lambda: moved(RAW.possession_team_id == "1", 105 - X, 68 - Y), "turned to face"),
        (lambda: moved(RAW.team_id == "1", 105 - X, 68 - Y), "both keepers stand at one end"),
        (lambda: moved(BALL, 105 - X, Y), "mirrored along"),
        (lambda: moved(BALL & (RAW.period_id == 2), X, 68 - Y), "period 2 .* mirrored across"),
        (lambda: moved(BALL, X / 0.9144, Y / 0.9144), "measured in yards"),
        (lambda: moved(BALL, X * 100, Y * 100), "other units"),
        (lambda: moved(BALL, 40, 30), "frozen"),
        (lambda: late(5), r"about (4\.5|5|5\.5) s late"),
        (lambda: late(200), "another period or match"),
        (lambda: RAW.assign(time_seconds=TIME / 60), "minutes"),
        (lambda: CLEAN.frames[2300:2323].assign(vx=lambda f: f.vx * 18), "km/h"),
    ],
)
def test_a_wrong_match_is_refused_with_the_cause(spoil, cause):
    with pytest.raises(InputError, match=cause):
        read(spoil())


@pytest.mark.parametrize(
    ("spoil", "wrong", "reason"),
    [
        (lambda: RAW.assign(team_id=RAW.team_id.mask(SPELL, OTHER_TEAM)), SPELL, "teams_swapped"),
        (
            lambda: RAW.assign(team_id=RAW.team_id.mask(SPELL & ~RAW.is_goalkeeper, OTHER_TEAM)),
            SPELL,
            "teams_swapped",
        ),
        (lambda: moved(SPELL, 105 - X, 68 - Y), SPELL, "teams_swapped"),
        (lambda: moved(KEEPER & SPELL, 0, 0), KEEPER & SPELL, "no_position"),
        (lambda: moved(KEEPER & SPELL, 52.5, 34), KEEPER & SPELL, "no_position"),
        (lambda: moved(BALL & SPELL, 0, 0), BALL & SPELL, "no_position"),
        (lambda: moved(KEEPER & SPELL, X[KEEPER & SPELL].iloc[0], 33), KEEPER & SPELL, "frozen"),
        (lambda: moved(BALL & SPELL, 30, 10), BALL & SPELL, "frozen"),
    ],
)
def test_exactly_the_wrong_part_is_left_out_and_counted(spoil, wrong, reason):
    match = read(spoil())
    np.testing.assert_array_equal(left_out(match), wrong)
    assert match.dropped == {reason: wrong.sum()}
    pd.testing.assert_frame_equal(match.ends, CLEAN.ends)


@pytest.mark.parametrize("spoil", [lambda: moved(BALL & SPELL, X, 68 - Y), lambda: late(5, BALL & SPELL)])
def test_a_ball_that_is_wrong_for_a_spell_is_left_out(spoil):
    match = read(spoil())
    assert list(match.dropped) == ["ball_astray"]
    assert left_out(match)[BALL & SPELL & (RAW.ball_state == "alive")].mean() > 0.9
    assert left_out(match)[BALL & ~SPELL].mean() < 0.03


@pytest.mark.parametrize("flagged", ["103", "110"])
@pytest.mark.parametrize("alone", [True, False])
def test_an_outfielder_who_is_flagged_as_keeper_is_not_one(flagged, alone):
    match = read(
        RAW.assign(is_goalkeeper=(RAW.is_goalkeeper & ~(KEEPER & alone)) | (RAW.player_id == flagged))
    )
    assert (keepers(match), flagged in match.notes[0]) == (["101", "201"], True)
    pd.testing.assert_frame_equal(match.ends, CLEAN.ends)


def test_a_substitute_keeper_counts_only_once_he_has_left_the_bench():
    comes_on = KEEPER & (RAW.period_id == 2) & (TIME > 400)
    bench = RAW[KEEPER & ~comes_on].assign(player_id="112", x=45 + TIME % 1, y=-2.0)
    match = read(pd.concat([RAW.assign(player_id=RAW.player_id.mask(comes_on, "112")), bench]))
    assert match.dropped == {"on_bench": len(bench)}
    assert (match.frames.player_id == "112").sum() == comes_on.sum()


def test_a_keeper_who_comes_up_for_a_corner_stays():
    assert not read(moved(KEEPER & SPELL & (TIME < 320), 52.5 - 0.9 * (X - 52.5), Y)).dropped


@pytest.mark.parametrize("factors", [(3.6, 3.6), (-1, -1), (1, -1), (0.25, 0.25)])
def test_velocities_that_do_not_fit_the_positions_are_put_right(factors):
    match = read(CLEAN.frames.assign(vx=CLEAN.frames.vx * factors[0], vy=CLEAN.frames.vy * factors[1]))
    np.testing.assert_allclose(match.frames[["vx", "vy"]], CLEAN.frames[["vx", "vy"]], atol=1e-3)
    assert "velocities" in match.notes[0]


@pytest.mark.parametrize("value", [np.inf, 1e30])
@pytest.mark.parametrize("column", ["z", "vx"])
def test_an_impossible_value_never_reaches_a_model(column, value):
    frames = CLEAN.frames.copy()
    frames.loc[BALL & TIME.between(5, 6), column] = value
    assert read(frames).frames[column].abs().max() < 50


@pytest.mark.parametrize(
    ("clock", "cause"),
    [
        (lambda t: t / 60, "minutes"),
        (lambda t: t + 40, r"about [34]\d s late"),
        (lambda t: t * 0.4, "frame rate"),
    ],
)
def test_events_on_another_clock_are_refused(clock, cause):
    with pytest.raises(InputError, match=cause):
        read(RAW, PLAYED.events.assign(time_seconds=clock(PLAYED.events.time_seconds)))


@pytest.mark.parametrize(
    "write",
    [
        lambda t: pd.to_timedelta(t, "s"),
        lambda t: t.map(lambda s: f"{s // 60:02.0f}:{s % 60:05.2f}"),
        lambda t: pd.to_timedelta(t, "s").astype("str"),
    ],
)
def test_events_may_run_on_from_45_minutes_as_text_or_durations(write):
    running = PLAYED.events.time_seconds + 2700 * (PLAYED.events.period_id - 1)
    pd.testing.assert_frame_equal(
        read(RAW, PLAYED.events.assign(time_seconds=write(running))).events, CLEAN.events
    )
