import bz2
import copy
import json

import pandas as pd
import pytest

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import write_season
from ghost_platform.tracking.quality import quality_table


@pytest.fixture
def folder(tmp_path):
    return write_season(tmp_path, format="gradient", weeks=1, matches_per_week=1, minutes=0.1)[0]


def edited(folder, change, name="1001.jsonl"):
    path = folder / name
    is_lines = path.suffix == ".jsonl"
    content = (
        list(map(json.loads, path.read_text().splitlines())) if is_lines else json.loads(path.read_text())
    )
    change(content)
    path.write_text("\n".join(map(json.dumps, content)) if is_lines else json.dumps(content))
    return load_match(folder)


def test_the_download_is_read_as_it_arrives(tmp_path):
    download = tmp_path / "download"
    places = {"Metadata": "metadata_", "Rosters": "rosters_", "Event Data": "events_", "Tracking Data": ""}
    for folder in write_season(tmp_path / "season", format="gradient", weeks=1, minutes=0.1, hz=5):
        for place, prefix in places.items():
            (download / place).mkdir(parents=True, exist_ok=True)
            data = next(folder.glob(f"{prefix}{folder.name}.json*")).read_bytes()
            name, data = (
                (f"{folder.name}.json", data) if prefix else (f"{folder.name}.jsonl.bz2", bz2.compress(data))
            )
            (download / place / name).write_bytes(data)
    sources = find_matches(download)
    assert [(source.load().info.match_id, len(source.files)) for source in sources] == [
        ("1001", 4),
        ("1002", 4),
    ]


def test_of_a_repeated_frame_the_first_is_kept_whole(folder):
    def repeat(frames):
        other = copy.deepcopy(frames[10])
        other["homePlayersSmoothed"][3]["x"] += 5
        frames[10]["balls"] = []
        frames[10]["awayPlayersSmoothed"] *= 2
        frames[11:11] = [other] * 15

    clean = load_match(folder).frames.query("frame_id == 10 and not is_ball")
    match = edited(folder, repeat)
    assert match.dropped == {"duplicate_frame": 15, "duplicate": 11}
    assert match.frames.query("frame_id == 10").x.tolist() == clean.x.tolist()


def test_wrong_direction_flags_are_reported_and_not_believed(folder):
    def flip(metadata):
        metadata[0]["homeTeamStartLeft"] ^= True

    clean, match = load_match(folder), edited(folder, flip, "metadata_1001.json")
    pd.testing.assert_frame_equal(match.ends, clean.ends)
    assert sum("other ends" in note for note in match.notes) == 2
    assert not clean.notes


def test_estimated_keepers_and_empty_frames_are_excluded(folder):
    def change(frames):
        frames[5]["homePlayersSmoothed"][0]["visibility"] = "ESTIMATED"
        frames[6]["homePlayersSmoothed"] = None
        frames[7]["balls"][0].update(x=None, y=None)

    samples = keeper_samples(edited(folder, change)).query("team_id == '1' and 5 <= frame_id <= 7")
    assert samples.excluded.tolist() == ["not_visible", "too_few_players", "no_ball"]


def test_ball_state_and_possession_hold_until_the_next_event(folder):
    def change(frames):
        for frame in frames:
            frame["game_event"] = None
        frames[5]["game_event"] = {"game_event_type": "OTB", "player_id": "101", "home_ball": True}
        frames[10]["game_event"] = {"game_event_type": "SUB", "player_id": "205", "home_ball": False}
        frames[20]["game_event"] = {"game_event_type": "OUT", "home_ball": False}

    ball = edited(folder, change).frames.query("is_ball").set_index("frame_id")
    assert ball.ball_state[[4, 5, 19, 20, 89, 90]].cat.codes.tolist() == [-1, 0, 0, 1, 1, -1]
    assert set(ball.possession_team_id.loc[5:89]) == {"1"}
    assert ball.ball_carrier_id[5] == "101"


def test_keepers_piled_at_the_cap_are_reported(folder):
    def cap(frames):
        for keeper in (frame["homePlayersSmoothed"][0] for frame in frames[:60]):
            keeper["x"] = 25.0 if keeper["x"] > 0 else -25.0

    assert quality_table(edited(folder, cap)).detail.str.contains("27.5 m from goal").any()


def test_a_shirt_outside_the_roster_is_an_anonymous_player(folder):
    match = edited(folder, lambda frames: frames[3]["awayPlayersSmoothed"][4].update(jerseyNum=77))
    assert match.notes == ("team 2: positions of shirts that are not in the roster: 1",)
    assert match.frames.query("player_id.isna() and not is_ball").team_id.tolist() == ["2"]


def test_two_players_in_one_shirt_are_refused(folder):
    with pytest.raises(InputError, match=r"rosters_1001.json: two players of team 1 wear shirt 1"):
        edited(folder, lambda roster: roster[1].update(shirtNumber=1), "rosters_1001.json")


def test_the_pitch_is_the_one_in_use_on_the_day(folder):
    def relay(metadata):
        metadata[0]["stadium"]["pitches"].insert(0, {"length": 100, "width": 64, "endDate": "2020-06-30"})

    assert edited(folder, relay, "metadata_1001.json").info.pitch_length == 105


def test_goals_count_for_the_right_team_and_only_in_play(folder):
    def row(seconds, period, kind, set_piece="O", **action):
        spell = {
            "gameEventType": "OTB",
            "period": period,
            "teamId": 1.0,
            "playerId": 104,
            "setpieceType": set_piece,
        }
        return {
            "startTime": seconds,
            "eventTime": seconds + 0.25,
            "gameEvents": spell,
            "possessionEvents": {"possessionEventType": kind, **action},
        }

    added = [
        row(1, 1, "SH", shotOutcomeType="G", nonEvent=True),
        row(2, 1, "CH", "F"),
        row(2, 1, "SH", "F", shotOutcomeType="G", bodyType="L"),
        row(4, 2, "RE", shotOutcomeType="G"),
        row(60, 2, "SH", "P", shotOutcomeType="G"),
    ]
    events = edited(folder, lambda rows: rows.extend(added), "events_1001.json").events
    assert events.type.tolist() == ["free_kick", "shot", "goal", "goal"]
    assert events.team_id.tolist() == ["1", "1", "1", "2"]
    assert events.time_seconds[[0, 1, 3]].tolist() == pytest.approx([2, 2.25, 1.25], abs=0.01)
    assert events.loc[1, ["shot_type", "outcome", "body_part"]].tolist() == ["free_kick", "goal", "left_foot"]


def test_the_measured_ball_is_read_and_not_the_smoothed_one(folder):
    def snap(frames):
        for frame in frames:
            frame["ballsSmoothed"] = frame["homePlayersSmoothed"][0]

    expected = load_match(folder).frames
    pd.testing.assert_frame_equal(edited(folder, snap).frames, expected)


@pytest.mark.parametrize("minutes", [0.1, 1], ids=["few carriers", "many"])
def test_a_period_whose_lists_are_swapped_is_left_out(tmp_path, minutes):
    def swap(frames):
        for frame in (frame for frame in frames if frame["period"] == 2):
            home, away = "homePlayersSmoothed", "awayPlayersSmoothed"
            frame[home], frame[away] = frame[away], frame[home]

    (folder,) = write_season(tmp_path, format="gradient", weeks=1, matches_per_week=1, minutes=minutes, hz=5)
    match = edited(folder, swap)
    assert (set(match.frames.period_id), match.dropped) == ({1}, {"frame_of_swapped_lists": 150 * minutes})
