"""StatsBomb's files, written here by hand, and the matches in kloppy's wheel."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from kloppy import statsbomb

from ghost_platform import compute_ghost_gk
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.rows.features import keeper_features
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import write_season
from ghost_platform.tracking.quality import quality_table
from ghost_platform.tracking.schemas import Events, Frames

KEEPER = {"name": "Goalkeeper"}


def event(seconds, kind, team, location=None, player=None, period=1, **more):
    return {
        "id": f"{kind} {period} {seconds}",
        "period": period,
        "timestamp": f"00:{seconds // 60:02.0f}:{seconds % 60:06.3f}",
        "type": {"name": kind},
        "team": {"id": team, "name": f"Club {team}"},
        "player": {"id": player or 10 * team + 9, "name": "Someone"},
        **({"location": location} if location else {}),
        **more,
    }


def eleven(team):
    return event(
        0, "Starting XI", team, tactics={"lineup": [{"player": {"id": 10 * team + 1}, "position": KEEPER}]}
    )


def shot(seconds, team, outcome="Saved", kind="Open Play", keeper=(118.05, 38.05), period=1, **more):
    seen = {"location": keeper, "player": {"id": 10 * (3 - team) + 1}, "position": KEEPER, "teammate": False}
    details = {
        "outcome": {"name": outcome},
        "type": {"name": kind},
        **({"freeze_frame": [seen]} if keeper else {}),
    }
    return event(seconds, "Shot", team, [108.05, 30.05, 0.5], period=period, shot=details | more)


def written(folder, events, frames=None):
    for name, content in (("events", [eleven(1), eleven(2), *events]), ("three-sixty", frames)):
        if content is not None:
            (folder / name).mkdir(exist_ok=True)
            (folder / name / "77.json").write_text(json.dumps(content))
    return load_match(folder)


def shots(match):
    return match.events[match.events.type == "shot"].reset_index(drop=True)


def test_both_teams_shots_face_their_own_goal_in_metres(tmp_path):
    match = written(tmp_path, [shot(10, 1), shot(2710, 2, period=2)])
    rows = keeper_features(match).dropna(subset="gk_x")
    # On the shooter's left, 12 yards out, level with the edge of the six-yard box.
    expected = [[1.833, 34 - 1.83, 11, 34 - 9.16]] * 2
    np.testing.assert_allclose(rows[["gk_x", "gk_y", "ball_x", "ball_y"]], expected, atol=0.01)
    assert (rows.player_id.tolist(), rows.time_seconds.tolist()) == (["21", "11"], [10, 2710])
    assert (match.info.match_id, match.info.feed, match.notes) == ("77", "statsbomb", ())
    assert Frames.validate(match.frames).vx.isna().all()


def test_own_goals_and_the_shoot_out_are_not_shots(tmp_path):
    own_goal = [event(50, "Own Goal Against", 1, [3, 40]), event(50, "Own Goal For", 2, [117, 40])]
    match = written(tmp_path, [shot(10, 1, "Goal"), *own_goal, shot(5, 2, "Goal", "Penalty", period=5)])
    listed = Events.validate(match.events)[["type", "team_id"]].to_numpy().tolist()
    assert listed == [["shot", "1"], ["goal", "1"], ["goal", "2"]]
    assert set(match.dropped) == {"shoot_out", "shoot_out_event"}


def test_shots_of_one_instant_keep_their_own_frames(tmp_path):
    match = written(tmp_path, [shot(10, 1), shot(10, 1, "Goal", keeper=(119.05, 44.05)) | {"id": "again"}])
    rows = shots(match).merge(keeper_features(match).dropna(subset="gk_x"), on="frame_id")
    assert rows.gk_y.round().tolist() == [32, 38]
    assert (rows.delivery[1], rows.score_diff.tolist()) == ("rebound", [0, 0])


def test_the_keeper_who_faces_a_penalty_comes_from_the_substitutions(tmp_path):
    change = event(
        20, "Substitution", 2, player=21, substitution={"replacement": {"id": 22, "name": "Second"}}
    )
    match = written(
        tmp_path, [shot(10, 1, kind="Penalty", keeper=None), change, shot(30, 1, kind="Penalty", keeper=None)]
    )
    assert (shots(match).keeper_id.tolist(), match.info.player_names["22"]) == (["21", "22"], "Second")


def test_the_keeper_in_goal_is_the_defenders_even_if_he_is_named_as_the_shooters(tmp_path):
    mistaken = shot(10, 1)
    mistaken["shot"]["freeze_frame"][0] |= {"teammate": True, "player": {"id": 11}}
    assert keeper_features(written(tmp_path, [mistaken])).dropna(subset="gk_x").player_id.tolist() == ["21"]


def test_the_balls_path_comes_from_the_pass_and_never_from_what_followed(tmp_path):
    cross = event(
        8,
        "Pass",
        1,
        [108.05, 70.05],
        17,
        duration=2,
        **{"pass": {"end_location": [108.05, 30.05], "cross": True}},
    )
    leaks = {"statsbomb_xg": 0.9, "one_on_one": True, "end_location": [119, 37], "technique": {"name": "Lob"}}
    save = event(10.4, "Goal Keeper", 2, [2, 42], 21)
    match = written(tmp_path, [cross, shot(10, 1, first_time=True)])
    row = keeper_features(match).dropna(subset="gk_x").iloc[0]
    assert row.ball_1000ms_ago_y > row.ball_500ms_ago_y > row.ball_y
    assert shots(match).loc[0, ["delivery", "delivery_seconds", "first_touch"]].tolist() == ["cross", 2, True]
    other = written(tmp_path, [cross, shot(10, 1, first_time=True, **leaks) | {"duration": 0.4}, save])
    pd.testing.assert_frame_equal(other.frames, match.frames)
    pd.testing.assert_frame_equal(other.events, match.events)


def test_a_360_frame_counts_once_and_its_keeper_is_named(tmp_path):
    def frame(of, actor, keeper, teammate):
        people = [(actor, True, False, teammate), (keeper, False, True, not teammate)]
        entries = [
            dict(zip(("location", "actor", "keeper", "teammate"), entry, strict=True)) for entry in people
        ]
        return {"event_uuid": of["id"], "freeze_frame": entries}

    dribble, beaten = event(5, "Dribble", 1, [100, 20]), event(5, "Dribbled Past", 2, [20, 60])
    turned, lost = event(7, "Duel", 2, [20, 60]), event(9, "Pass", 1)
    frames = [frame(each, [100, 20], [117, 38], True) for each in (dribble, beaten, turned, lost)]
    match = written(tmp_path, [dribble, beaten, turned, shot(10, 1)], frames)
    assert match.frames.query("time_seconds == 5").player_id.dropna().tolist() == ["19", "21"]
    assert match.dropped == {"duplicate_frame": 1, "frame_without_event": 2}
    measures = quality_table(match).set_index("measure").value
    assert (measures["frames"], measures["shots"], "minutes" in measures) == (2, 1, False)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([], "no shot and no 360 frame"),
        ([shot(10, 1) | {"timestamp": "soon"}], "event 3 cannot be read"),
        ([shot(10, 1), event(11, "Pass", 3, [1, 1])], "team 3 has events"),
        ([shot(10 * n, 1, keeper=(103, 34)) for n in range(12)], "not on the provider's own grid"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, events, cause):
    with pytest.raises(InputError, match=f"77.json: .*{cause}"):
        written(tmp_path, events)


@pytest.fixture
def download(tmp_path):
    """Four matches of two seasons in the open data's layout. The list has one more than is there."""
    root, entries = tmp_path / "data", []
    for folder in write_season(tmp_path / "season", format="statsbomb", weeks=2, shots_per_match=4):
        for kind in ("events", "lineups"):
            (root / kind).mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / f"{kind}_{folder.name}.json", root / kind / f"{folder.name}.json")
        entries += json.loads((folder / f"matches_{folder.name}.json").read_text())
    (root / "matches" / "1").mkdir(parents=True)
    for number, name, listed in ((27, "2015/2016", entries[:2]), (28, "2016/2017", entries[2:])):
        season = {"season": {"season_id": number, "season_name": name}, "kick_off": None}
        listed = [entry | season for entry in (*listed, entries[0] | {"match_id": 9999})]
        (root / "matches" / "1" / f"{number}.json").write_text(json.dumps(listed))
    return root


def test_a_download_is_found_from_any_part_of_it_and_from_its_zip(download, tmp_path):
    def found(path, **choice):
        return [(s.read_info().match_id, s.read_week(), set(s.roles)) for s in find_matches(path, **choice)]

    everything = found(download)
    assert [(match, week) for match, week, _ in everything[1:3]] == [
        ("1002", "2024-W32"),
        ("2001", "2024-W33"),
    ]
    assert (
        found(download / "events")
        == found(shutil.make_archive(tmp_path / "all", "zip", download))
        == everything
    )
    assert (
        found(download / "events" / "2001.json")
        == found(download / "lineups" / "2001.json")
        == everything[2:3]
    )
    assert (
        found(download, season="2015-16") == found(download, competition=1, season=["27"]) == everything[:2]
    )
    with pytest.raises(InputError, match=r"Simulated League \(1\) 2016/2017 \(28\)"):
        find_matches(download, competition="Premier League")


def test_one_matchs_change_is_not_anothers(download, tmp_path):
    def states():
        sources = find_matches(shutil.make_archive(tmp_path / "all", "zip", download))
        return [(source.fingerprints(), source.read_info()) for source in sources]

    before, listing = states(), download / "matches" / "1" / "27.json"
    entries = json.loads(listing.read_text())
    entries[0]["match_date"] = "2024-08-11"
    listing.write_text(json.dumps(entries))
    assert [old == new for old, new in zip(before, states(), strict=True)] == [False, True, True, True]


def test_an_empty_file_or_a_missing_list_fails_aloud(download):
    (download / "events" / "1001.json").write_text("[]")
    (download / "matches" / "1" / "28.json").unlink()
    first, _, third, _ = find_matches(download)
    with pytest.raises(InputError, match=r"1001.json: it is empty"):
        first.load()
    with pytest.raises(InputError, match="Add the matches file"):
        third.read_week()


def test_kloppy_reads_what_the_simulator_writes(download):
    dataset = statsbomb.load(*(download / kind / "1001.json" for kind in ("events", "lineups")))
    ours, theirs = load_match(download / "events" / "1001.json"), load_match(dataset)
    pd.testing.assert_frame_equal(ours.frames.drop(columns="game_id"), theirs.frames.drop(columns="game_id"))


@pytest.fixture(scope="module")
def real(kloppy_files):
    files = [kloppy_files / f"statsbomb_3788741_{kind}.json" for kind in ("event", "lineup", "360")]
    return load_match(files[0]), statsbomb.load(*files)


def test_a_real_match_has_the_positions_that_kloppy_gives(real):
    ours, dataset = real
    frames = ours.frames.set_index("frame_id")
    theirs = (
        dataset.filter(lambda e: "shot" in e.raw_event and e.event_name == "shot")
        .transform(to_coordinate_system="secondspectrum")
        .records
    )
    assert len(theirs) == len(shots(ours)) > 20
    for their_shot, our_shot in zip(theirs, shots(ours).itertuples(), strict=True):
        sign = 1 if our_shot.team_id == ours.info.home_team_id else -1
        players = frames.loc[our_shot.frame_id].set_index("player_id")
        for player, point in their_shot.freeze_frame.players_coordinates.items():
            place = players.loc[player.player_id, ["x", "y"]].tolist()
            assert place == pytest.approx([52.5 + sign * point.x, 34 + sign * point.y], abs=0.01)


def test_kloppys_dataset_gives_the_same_keepers_and_sane_ghosts_at_both_ends(real):
    ours, dataset = real
    keepers = [compute_ghost_gk(match).query("is_goalkeeper") for match in (ours, load_match(dataset))]
    both = keepers[0].merge(keepers[1], on=["period_id", "time_seconds", "player_id"])
    assert len(both) > 0.95 * len(keepers[0]) > 500
    np.testing.assert_allclose(both[["x_x", "y_x"]], both[["x_y", "y_y"]], atol=0.1)
    placed = keepers[0].query("ghost_gk_status == 'ok'")
    error = np.hypot(placed.x - placed.ghost_gk_pitch_x, placed.y - placed.ghost_gk_pitch_y)
    assert error.groupby(placed.x > 52.5).median().lt(3).tolist() == [True, True]
