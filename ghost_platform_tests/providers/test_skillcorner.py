import json
import shutil

import pandas as pd
import pytest

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.providers.loading import load_match
from ghost_platform.providers.native.skillcorner_events import COLUMNS
from ghost_platform.simulation.soccer import simulate_match, write_match


@pytest.fixture
def folder(tmp_path):
    return write_match(simulate_match(minutes=0.2), tmp_path, "skillcorner")


def edited(folder, change):
    path = next(folder.glob("*.jsonl"))
    frames = [json.loads(line) for line in path.read_text().splitlines()]
    change(frames)
    path.write_text("\n".join(map(json.dumps, frames)))
    return load_match(folder)


def test_the_detection_flag_is_kept(folder):
    match = edited(folder, lambda frames: frames[7]["player_data"][0].update(is_detected=False))
    unseen = keeper_samples(match).query("excluded == 'not_visible'")
    assert unseen[["frame_id", "player_id"]].to_numpy().tolist() == [[7, "101"]]


def test_frames_without_possession_keep_an_unknown_ball_state(folder):
    def change(frames):
        for frame in frames[30:50]:
            frame["possession"] = {"player_id": None, "group": None}

    frames = edited(folder, change).frames
    assert frames.frame_id.nunique() == 120
    assert frames.ball_state.isna().all()


def test_a_lost_ball_is_missing_and_zero_is_a_value(folder):
    def change(frames):
        frames[1]["ball_data"].update(x=None, y=None, z=None)
        frames[2]["ball_data"].update(x=0, y=0, z=-10)
        frames[3]["ball_data"].update(x=0, y=0, z=0)
        frames[4]["ball_data"] = None

    ball = edited(folder, change).frames.query("is_ball and 0 < frame_id < 5")
    assert ball[["frame_id", "x", "y", "z"]].to_numpy().tolist() == [[3, 52.5, 34, 0]]


def test_the_second_half_starts_at_zero_and_role_zero_keeps_goal(folder):
    match = load_match(folder)
    assert match.frames.groupby("period_id").time_seconds.min().tolist() == [0, 0]
    assert match.info.goalkeeper_ids == ("101", "201")


def test_a_keeper_listed_as_a_substitute_is_inferred(folder):
    path = folder / "1001_match.json"
    facts = json.loads(path.read_text())
    facts["players"].append(facts["players"][0] | {"id": 199, "player_role": {"id": 17}})
    path.write_text(json.dumps(facts))

    def substitute(frames):
        for frame in frames[60:]:
            frame["player_data"][0]["player_id"] = 199

    frames = edited(folder, substitute).frames
    assert set(frames.player_id[frames.is_goalkeeper]) == {"101", "199", "201"}


@pytest.mark.parametrize("kind", [str, float])
def test_ids_of_any_type_compare_equal(folder, kind):
    def change(frames):
        for player in (player for frame in frames for player in frame["player_data"]):
            player["player_id"] = kind(player["player_id"])

    clean = load_match(folder)
    pd.testing.assert_frame_equal(edited(folder, change).frames, clean.frames)


def test_a_file_cut_between_lines_is_noted(folder):
    def cut(frames):
        del frames[100:]

    assert "the tracking stops at frame 99 of 119; is the file cut short?" in edited(folder, cut).notes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frames: frames[4].update(timestamp="soon"), "frame 4 is at 'soon'"),
        (lambda frames: frames[4].pop("frame"), "line 5 is not a frame"),
        (lambda frames: frames[4]["player_data"][0].update(x="left"), "line 5: x is 'left'"),
    ],
)
def test_bad_values_are_named(folder, change, message):
    with pytest.raises(InputError, match=f"extrapolated.jsonl: .*{message}"):
        edited(folder, change)


def test_the_2020_match_keeps_anonymous_players_and_skips_officials(tmp_path, kloppy_files):
    shutil.copy(kloppy_files / "skillcorner_match_data.json", tmp_path / "match_data.json")
    tracking = shutil.copy(
        kloppy_files / "skillcorner_structured_data.json", tmp_path / "structured_data.json"
    )
    match = load_match(tmp_path)
    frames = match.frames
    assert match.dropped == {"official": 28_716, "frame_outside_periods": 12_469}
    assert (frames.player_id.isna() & ~frames.is_ball).sum() == 9_673
    assert match.notes == ("9,673 positions are of players whose team is known but not their identity",)
    assert frames.visibility.all()
    assert set(frames.player_id[frames.is_goalkeeper]) == {"6627", "9252"}

    tracking.write_bytes(tracking.read_bytes()[:2_000_000])
    with pytest.raises(InputError, match=r"structured_data.json: line 1, column .*cut short"):
        load_match(tmp_path)


def test_the_real_sample_has_both_seen_and_extrapolated_players(shared_data):
    frames = load_match(shared_data / "native" / "skillcorner").frames
    lines = (shared_data / "native" / "skillcorner" / "skillcorner_tracking.jsonl").read_text().splitlines()
    players = [player for line in lines for player in json.loads(line)["player_data"]]
    ours = frames[~frames.is_ball]
    assert ours.visibility.tolist() == [player["is_detected"] for player in players]
    assert (ours.y - 34).tolist() == pytest.approx([player["y"] for player in players], abs=1e-4)


@pytest.mark.parametrize("separator", [",", ";"])
def test_restarts_and_goals_go_to_the_right_team(folder, separator):
    spell = "player_possession"
    rows = [
        (1001, spell, 1, 10, 15, 1, 105, "pass", "corner_against", None, 0, 0),
        (1001, "on_ball_engagement", 1, 10, 15, 2, 205, None, "corner_for", None, 0, 0),
        (1001, spell, 1, 20, 25, 1, 103, "clearance", None, None, 0, 0),
        (1001, spell, 1, 40, 45, 1, 110, "pass", "goal_against", None, 0, 1),
        (1001, spell, 2, 70, 80, 1, 111, "shot", "free_kick_for", "goal_for", 0, 1),
    ]
    pd.DataFrame(rows, columns=COLUMNS).to_csv(folder / "1001_dynamic_events.csv", sep=separator, index=False)
    assert load_match(folder).events.iloc[:, :5].fillna("").to_numpy().tolist() == [
        [1, 1.0, "corner", "2", ""],
        [1, 2.5, "goal", "2", ""],
        [2, 1.0, "free_kick", "1", ""],
        [2, 2.0, "shot", "1", "111"],
        [2, 2.0, "goal", "1", "111"],
    ]


def test_an_event_file_without_rows_is_not_a_goalless_match(folder):
    (folder / "1001_dynamic_events.csv").write_text(",".join(COLUMNS) + "\n")
    with pytest.raises(InputError, match=r"dynamic_events.csv: there are no player possessions"):
        load_match(folder)


def write_spells(folder, rows, **columns):
    rows = [(1001, "player_possession", *row) for row in rows]
    table = pd.DataFrame(rows, columns=COLUMNS).assign(**columns)
    table.to_csv(folder / "1001_dynamic_events.csv", index=False)
    return load_match(folder)


def test_a_goal_is_stamped_at_its_mark_though_the_score_runs_ahead_and_the_stoppage_is_dead(folder):
    rows = [
        (1, 0, 2, 1, 104, "pass", None, None, 0, 0),
        (1, 4, 6, 1, 105, "pass", None, None, 1, 0),
        (1, 8, 10, 1, 110, "shot", None, "goal_for", 1, 0),
        (1, 50, 55, 2, 210, "pass", "goal_against", None, 0, 1),
    ]
    match = write_spells(folder, rows, is_header=[False, False, True, False])
    assert match.events.iloc[:, :5].to_numpy().tolist() == [
        [1, 1, kind, "1", "110"] for kind in ("shot", "goal")
    ]
    assert match.events.loc[0, ["outcome", "body_part"]].tolist() == ["goal", "head"]
    dead = match.frames.time_seconds[match.frames.ball_state == "dead"]
    assert (dead.min(), dead.max()) == pytest.approx((2, 4), abs=0.11)


def test_events_keep_their_own_clock_where_the_tracking_is_numbered_at_another_rate(folder):
    rows = [(2, 900, 905, 1, 104, "pass", None, None, 0, 0), (2, 910, 930, 1, 110, "shot", None, None, 0, 0)]
    assert write_spells(folder, rows, time_end=["45:00.5", "45:03.0"]).events.time_seconds.tolist() == [3]
