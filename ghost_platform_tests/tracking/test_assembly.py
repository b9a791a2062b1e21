"""What real tables do to ids, order, units and time, and what must come out all the same."""

import numpy as np
import pandas as pd
import pandera.errors
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.tracking.ids import normalise_ids
from ghost_platform.tracking.quality import quality_table
from ghost_platform.tracking.schemas import Events, Frames, Matches, Quality, match_row
from ghost_platform_tests.tracking.scenes import EVENTS, assert_same, build, far_ends, keepers, scene


@pytest.fixture(scope="module")
def clean():
    return build(scene(), EVENTS)


def measures(match):
    return quality_table(match).set_index("measure")["value"]


def test_every_table_passes_its_schema(clean):
    assert set(Frames.validate(clean.frames).columns) == set(Frames.to_schema().columns)
    assert Events.validate(clean.events).type.tolist() == ["free_kick", "goal", "corner"]
    assert Matches.validate(pd.DataFrame([match_row(clean.info)])).kickoff.isna().all()
    assert set(Quality.validate(quality_table(clean)).game_id) == {"7"}


@pytest.mark.parametrize(
    "spoil",
    [lambda f: f[::-1], lambda f: f.assign(is_ball=False), lambda f: f.assign(x=f.x * 100)],
    ids=["order", "team", "units"],
)
def test_the_frames_schema_refuses_a_spoilt_table(clean, spoil):
    with pytest.raises(pandera.errors.SchemaError):
        Frames.validate(spoil(clean.frames))


def test_the_input_is_left_alone_and_each_row_can_be_traced_to_it():
    raw = scene().astype({"x": "float32"}).assign(vx=np.float32("nan"), vy=np.float32("nan"), speed=1.0)
    raw = raw.sample(frac=1, random_state=0)
    before = raw.copy()
    match = build(raw)
    pd.testing.assert_frame_equal(raw, before)
    np.testing.assert_array_equal(raw.x.iloc[match.source_rows], match.frames.x)


@pytest.mark.parametrize("kind", ["Int64", "float32", "str", "object", "category", "string"])
def test_ids_of_any_type_compare_equal(clean, kind):
    raw = scene().astype({"player_id": kind, "team_id": kind, "frame_id": kind, "period_id": kind})
    assert_same(build(raw, EVENTS.astype({"team_id": "float64"})), clean)


def test_id_spellings():
    ids = normalise_ids([7, 7.0, "7", " 7.0 ", 0, "007", None, np.nan, "nan", 2**60 + 1])
    assert ids.astype(object)[:6].tolist() == ["7", "7", "7", "7", "0", "007"]
    assert ids[6:9].isna().all()
    assert ids[9] == str(2**60 + 1)


def test_frame_ids_may_be_words(clean):
    raw = scene()
    match = build(raw.assign(frame_id="f" + raw.frame_id.astype(str)))
    np.testing.assert_array_equal(match.frames.vx, clean.frames.vx)


@given(st.integers(0, 2**32 - 1))
def test_row_order_makes_no_difference(clean, seed):
    def canonical(frames):
        return frames.sort_values(["frame_id", "player_id"], ignore_index=True)

    match = build(scene().sample(frac=1, random_state=seed))
    assert match.frames.frame_id.is_monotonic_increasing
    pd.testing.assert_frame_equal(canonical(match.frames), canonical(clean.frames))


def test_frame_numbers_may_repeat_between_halves_or_run_against_time(clean):
    raw = scene()
    for numbers in (raw.frame_id % 100_000, -raw.frame_id):
        match = build(raw.assign(frame_id=numbers))
        assert not match.dropped
        np.testing.assert_array_equal(match.frames.x, clean.frames.x)


def test_the_first_of_a_repeated_frame_is_kept_and_the_rest_counted(clean):
    raw = scene()
    again = raw[raw.frame_id == 100_003].assign(x=40.0)
    match = build(pd.concat([raw, *[again] * 15]), EVENTS)
    assert_same(match, clean)
    assert measures(match)["duplicate"] == 15 * 23


@pytest.mark.parametrize("missing", [(np.nan, np.nan, 0), (0, 0, -10), (-9999, -9999, 0), (np.inf, 3, 0)])
def test_a_missing_ball_is_missing(missing):
    raw = scene().assign(z=0.0)
    raw.loc[raw.is_ball & (raw.frame_id == 100_003), ["x", "y", "z"]] = missing
    match = build(raw)
    assert not match.frames.query("frame_id == 100_003").is_ball.any()
    assert match.frames.vx.abs().max() < 0.03
    assert sum(match.dropped.values()) == 1


def test_zero_is_a_value_and_the_ball_may_leave_the_pitch():
    raw = scene().replace({"player_id": {100: 0}, "team_id": {1: 0}})
    raw.loc[0, ["x", "y"]] = 0.0
    raw.loc[22, ["x", "y"]] = 111.0, -4.0
    match = build(raw)
    assert match.frames.loc[0, ["player_id", "team_id", "x", "y"]].tolist() == ["0", "0", 0, 0]
    assert match.frames.loc[22, ["x", "y"]].tolist() == [111, -4]


@pytest.mark.parametrize("rows", [23, None], ids=["one frame", "a clip"])
@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda x, y: (x / 105, y / 68), "0-1"),
        (lambda x, y: (x * 100, y * 100), "centimetres"),
        (lambda x, y: (x - 52.5, y - 34), "centre spot"),
        (lambda x, y: (x / 1.05, y / 0.68), "0-100"),
        (lambda x, y: (y, x), "swapped"),
    ],
)
def test_other_units_are_refused_with_the_likely_cause(convert, cause, rows):
    raw = scene()[:rows]
    x, y = convert(raw.x, raw.y)
    with pytest.raises(InputError, match=cause):
        build(raw.assign(x=x, y=y))


def test_officials_and_objects_of_no_team_are_dropped_and_anonymous_players_kept():
    raw = scene().astype({"team_id": object})
    for player, team in ((101, "referee"), (102, None)):
        raw.loc[raw.player_id == player, "team_id"] = team
    raw.loc[raw.player_id.isin([103, 104, 200]), "player_id"] = np.nan
    match = build(raw)
    assert match.dropped == {"official": 40, "no_team": 40}
    assert measures(match)["anonymous_rows"] == 80
    assert keepers(match) == ["100", "unnamed keeper of 2"]


def test_a_live_ball_without_players_is_kept_and_counted():
    raw = scene().assign(ball_state="Alive")
    match = build(raw[raw.is_ball | (raw.frame_id > 100_004)])
    assert measures(match)[["frames", "alive_without_players"]].tolist() == [40, 5]


def test_the_detection_flag_is_kept_and_no_flag_is_not_false(clean):
    raw = scene()
    match = build(raw.assign(visibility=np.where(raw.is_ball, None, raw.player_id != 100)))
    assert measures(match)["keeper_seen_share"] == 0.5
    assert match.frames.visibility.isna().equals(match.frames.is_ball)
    assert np.isnan(measures(clean)["keeper_seen_share"])


def test_a_second_half_on_the_match_clock_starts_at_zero(clean):
    raw, events = scene(), EVENTS.copy()
    for table in (raw, events):
        table.loc[table.period_id == 2, "time_seconds"] += 2700
    assert_same(build(raw, events), clean)
    assert_same(build(raw, EVENTS), clean)


def test_a_clip_of_stoppage_time_keeps_its_clock():
    raw = scene().query("period_id == 2")
    assert build(raw.assign(time_seconds=raw.time_seconds + 2760)).frames.time_seconds.min() == 2760


def test_a_shoot_out_is_left_out():
    match = build(scene(far=[False, True, True, False, False]))
    assert match.dropped == {"shoot_out": 460}
    assert far_ends(match) == [False, True, True, False]


def test_keepers_capped_at_one_depth_are_reported():
    raw = scene(seconds=100, far=[False])
    own = raw.player_id == 100
    raw.loc[own, "x"] = np.random.default_rng(0).uniform(2, 34, own.sum())
    assert "keeper_pile_up_share" not in measures(build(raw))
    raw.loc[own, "x"] = raw.x[own].clip(upper=27.5)
    pile = quality_table(build(raw)).set_index("measure").loc["keeper_pile_up_share"]
    assert pile.value == pytest.approx(0.1, abs=0.02)
    assert "27.5 m" in pile.detail


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.drop(columns="x"), "lacks the column x"),
        (lambda f: f[:0], "no rows"),
        (lambda f: f.assign(x=np.nan), "no_position"),
        (lambda f: f.assign(game_id=f.period_id), "2 values of game_id"),
        (lambda f: f.assign(x=f.x.astype(object).mask(f.index == 5, "n/a?")), "row 5: x is 'n/a\\?'"),
        (lambda f: f.assign(time_seconds=f.time_seconds.mask(f.index == 3)), "row 3: time_seconds is empty"),
        (lambda f: f.assign(time_seconds=f.time_seconds + 1.7e9), "time of day"),
        (lambda f: f.assign(frame_id=1), "one instant"),
        (lambda f: f.assign(period_id=f.period_id + 0.5), "a whole number"),
        (lambda f: f.assign(team_id=f.team_id.mask(f.index == 3, 9)), "3 teams"),
        (lambda f: f.assign(possession_team_id="home"), "possession_team_id is 'home'"),
        (lambda f: f.assign(ball_state="out"), "alive or dead"),
        (lambda f: f.assign(is_ball="maybe"), "true or false"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(spoil, message):
    with pytest.raises(InputError, match=message):
        build(spoil(scene()))


def test_event_types_may_be_spelt_freely_and_other_types_are_reported(clean):
    events = pd.concat([EVENTS.assign(type=["Free Kick", "GOAL", "corner-kick"]), EVENTS.assign(type="pass")])
    match = build(scene(), events)
    assert_same(match, clean)
    assert "pass (3)" in match.notes[-1]


@pytest.mark.parametrize("teams", [[1, 3, 1], [1, None, 1]])
def test_a_goal_must_belong_to_a_team_on_the_pitch(teams):
    with pytest.raises(InputError, match=r"row 1: team_id .* expected 1 or 2"):
        build(scene(), EVENTS.assign(team_id=teams))


@pytest.mark.parametrize(
    ("rows", "n_keepers"),
    [("is_ball", 0), ("not is_ball", 2), ("team_id != 2", 1), ("not is_goalkeeper", 0), ("index == 0", 1)],
)
def test_any_part_of_a_match_is_a_valid_match(rows, n_keepers):
    raw = scene().query(rows)
    match = build(raw)
    assert len(Frames.validate(match.frames)) == len(raw)
    assert measures(match)["keepers"] == n_keepers


def test_equal_ids_in_different_objects_are_one_id():
    column = pd.Series(["".join(["1", "7"]), None, "17", float("nan"), str(17), "4"] * 2, dtype=object)
    ids = normalise_ids(column[::-1])
    assert ids.categories.tolist() == ["17", "4"] and ids.codes.tolist() == [1, 0, -1, 0, -1, 0] * 2
