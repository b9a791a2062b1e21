import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.nfl import tables
from ghost_platform.nfl.catches import extract_catches
from ghost_platform.nfl.features import NEIGHBOURS, feature_names
from ghost_platform.providers.big_data_bowl.editions import find_weeks
from ghost_platform.providers.big_data_bowl.moments import read_week

QB, RECEIVER, DEFENDER = 1, 2, 3
RELEASE, CATCH, END = 30, 40, 48
EVENTS = {RELEASE: "pass_forward", CATCH: "pass_outcome_caught", END: "out_of_bounds"}


def row(frame, player, x, y, s=1.0, o=0.0, direction=0.0):
    team, position = {None: ("football", None), QB: ("away", "QB"), RECEIVER: ("away", "WR")}.get(
        player, ("home", "CB")
    )
    return {
        "time": f"2018-09-07T01:07:{frame:02d}.000Z",
        "x": x,
        "y": y,
        "s": s,
        "o": o,
        "dir": direction,
        "event": EVENTS.get(frame, "None"),
        "nflId": player,
        "displayName": f"Player {player}",
        "position": position,
        "frameId": frame,
        "team": team,
        "gameId": 7,
        "playId": 75,
        "playDirection": "left",
    }


def example():
    """The authors' worked example: a leftward play, 1st and 15 from the offence's own 20."""
    return pd.DataFrame(
        [
            row(RELEASE, QB, 96.43, 26.78, 0.84, 356.40, 333.39),
            row(RELEASE, RECEIVER, 80.69, 44.91, 3.11, 155.11, 297.88),
            row(RELEASE, None, 96.0, 27.0),
            row(CATCH, QB, 96.0, 27.0),
            row(CATCH, RECEIVER, 81.48, 50.13, 4.93, 326.77, 358.86),
            row(CATCH, DEFENDER, 81.74, 49.08, 7.94, 0.01, 347.39),
            row(CATCH, None, 81.6, 49.5),
            row(END, RECEIVER, 80.09, 54.09, 7.26, 334.19, 334.41),
        ]
    )


def write(folder, tracking, **changes):
    play = {
        "gameId": 7,
        "playId": 75,
        "playDescription": '(:35) Pass, "short" right.',
        "quarter": 1,
        "down": 1,
        "yardsToGo": 15,
        "possessionTeam": "AAA",
        "yardlineSide": "AAA",
        "yardlineNumber": 20,
        "gameClock": "14:52:00",
        "penaltyCodes": None,
        "passResult": "C",
        "epa": 0.26,
    }
    folder.mkdir(exist_ok=True)
    pd.DataFrame([play | changes]).to_csv(folder / "plays.csv", index=False)
    (folder / "games.csv").write_text(
        "gameId,gameDate,homeTeamAbbr,visitorTeamAbbr,week\n7,09/06/2018,HHH,AAA,1\n"
    )
    tracking.to_csv(folder / "week1.csv", index=False, na_rep="NA")
    return folder


def first_week(folder):
    return read_week(find_weeks(folder)["2018-01"])


def extract(folder, tracking, **changes):
    made = extract_catches(first_week(write(folder, tracking, **changes)))
    for table, rows in zip((tables.PLAYS, tables.CATCHES, tables.POSITIONS), made, strict=True):
        table.validate(rows)
    return made


def test_the_worked_example(tmp_path):
    catch = extract(tmp_path / "odd [name]*", example()).catches.iloc[0]
    expected = {
        "yac": 1.39,
        "rec_x_adj": 71.48,
        "rec_y_adj": -23.463,
        "rec_dir_endzone": 88.86,
        "rec_o_endzone": 56.77,
        "rec_x_adj_from_first_down": 6.48,
        "qb_x_adj_change": -15.74,
        "qb_dist_to_rec": 24.009,
        "qb_s": 0.84,
        "def1_x_adj_change": -0.26,
        "def1_dist_to_rec": 1.082,
        "def1_dir_wrt_rec_diff": 1.30,
        "def1_o_wrt_rec_diff": 13.92,
        "half_seconds": 1792,
    }
    assert catch[list(expected)].to_dict() == pytest.approx(expected, abs=0.005)
    assert (catch["defense"], catch["defender"], catch["simulated"]) == ("HHH", "Player 3", False)


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_a_play_has_the_same_features_in_both_directions(tmp_path_factory, seed):
    random = np.random.default_rng(seed)
    left = pd.concat([example(), pd.DataFrame([row(CATCH, 4, *random.uniform(20, 50, 2))])])
    left[["o", "dir"]] = random.uniform(0, 360, (len(left), 2))
    right = left.assign(x=120 - left["x"], y=160 / 3 - left["y"], playDirection="right")
    right[["o", "dir"]] = (left[["o", "dir"]] + 180) % 360
    pd.testing.assert_frame_equal(
        *(extract(tmp_path_factory.mktemp("play"), t).catches for t in (left, right))
    )


def untagged(frame):
    return lambda rows: rows.assign(event=rows["event"].mask(rows["frameId"] == frame, "None"))


@pytest.mark.parametrize(
    ("reason", "edit", "changes"),
    [
        ("not_completed", None, {"passResult": "I"}),
        ("penalty", None, {"penaltyCodes": "DH"}),
        ("no_game_state", None, {"yardlineSide": None}),
        ("no_catch", untagged(CATCH), {}),
        ("no_release", untagged(RELEASE), {}),
        ("no_receiver", lambda rows: rows[rows["team"] != "football"], {}),
        ("end_zone", lambda rows: rows.assign(x=rows["x"] - 72), {}),
        ("no_end", untagged(END), {}),
        ("no_end", None, {"playDescription": "A pass short right for 2 yards. Lateral to B for 9 yards."}),
        ("no_quarterback", lambda rows: rows[rows["nflId"] != QB], {}),
        ("no_defender", lambda rows: rows[rows["nflId"] != DEFENDER], {}),
        ("missing_features", lambda rows: rows.assign(o=rows["o"].mask(rows["nflId"] == DEFENDER)), {}),
    ],
)
def test_each_exclusion_has_its_reason(tmp_path, reason, edit, changes):
    made = extract(tmp_path, edit(example()) if edit else example(), **changes)
    assert made.plays["excluded"].tolist() == [reason]
    assert made.catches.empty


def test_repeated_rows_and_tags_change_nothing(tmp_path):
    later = [row(frame + 1, RECEIVER, 50, 20) | {"event": event} for frame, event in EVENTS.items()]
    arrival = row(CATCH - 2, RECEIVER, 50, 20) | {"event": "pass_arrived"}
    repeated = example().assign(time="2018-09-07T01:09:00.000Z", x=50)
    messy = pd.concat([repeated, example(), example(), pd.DataFrame([*later, arrival])])
    pd.testing.assert_frame_equal(extract(tmp_path, messy).catches, extract(tmp_path, example()).catches)


@pytest.mark.parametrize("event", ["lateral", "fumble", "fumble_defense_recovered", "handoff"])
def test_the_run_ends_when_the_receiver_gives_up_the_ball(tmp_path, event):
    rows = pd.concat([example(), pd.DataFrame([row(CATCH + 2, RECEIVER, 81, 50) | {"event": event}])])
    assert extract(tmp_path, rows).catches["yac"].tolist() == pytest.approx([0.48])


def test_the_arrival_stands_in_for_a_missing_catch_tag(tmp_path):
    rows = example().replace("pass_outcome_caught", "pass_arrived")
    assert extract(tmp_path, rows).catches["yac"].tolist() == pytest.approx([1.39])


def test_the_target_beats_the_player_nearest_the_ball(tmp_path):
    teammate = [row(frame, 9, 81.6, 49.5) | {"team": "away", "position": "TE"} for frame in EVENTS]
    rows = pd.concat([example(), pd.DataFrame(teammate)])
    assert extract(tmp_path, rows).catches["receiver_id"].tolist() == [9]
    (tmp_path / "targetedReceiver.csv").write_text(f"gameId,playId,targetNflId\n7,75,{RECEIVER}\n")
    catch = extract(tmp_path, rows).catches.iloc[0]
    assert (catch["receiver_id"], catch["off1_x_adj"]) == (RECEIVER, pytest.approx(71.6))


def test_a_team_is_the_same_under_either_of_its_codes(tmp_path):
    write(tmp_path, example(), possessionTeam="ARZ", yardlineSide="BLT")
    (tmp_path / "games.csv").write_text("gameId,homeTeamAbbr,visitorTeamAbbr,week\n7,BAL,ARI,1\n")
    catch = extract_catches(first_week(tmp_path)).catches.iloc[0]
    assert (catch["offense"], catch["defense"], catch["yards_to_goal"]) == ("ARI", "BAL", 20)


def test_midfield_and_an_empty_clock(tmp_path):
    changes = {"yardlineSide": None, "yardlineNumber": 50, "gameClock": None, "quarter": 4}
    catch = extract(tmp_path, example(), **changes).catches.iloc[0]
    assert (catch["yards_to_goal"], catch["half_seconds"]) == (50, 35)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace("playDirection", "way"), "line 1 lacks the column playDirection"),
        (lambda text: text.replace("81.48", "abc"), "line 6: x is 'abc', expected a number"),
        (lambda text: text.replace(",7,75,", ",7,75.5,"), "line 2: playId is '75.5', expected a whole"),
        (lambda text: text.replace(",7,75,", ",NA,NA,", 1), "has no gameId, playId or frameId"),
        (lambda text: text[:-20], "line 9 has 10 fields.*cut short"),
        (lambda text: "", "no line is a header"),
        (lambda text: text.splitlines()[0], "tracks none"),
        (lambda text: text.replace(",left", ",up"), "playDirection of left or right"),
        (lambda text: text.replace(",7,75,", ",8,75,"), "game 8, which games.csv does not list"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, edit, message):
    path = write(tmp_path, example()) / "week1.csv"
    path.write_text(edit(path.read_text()))
    with pytest.raises(InputError, match=rf"week1\.csv.*{message}"):
        first_week(tmp_path)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "Big Data Bowl 2021\n\n" + text,
        lambda text: text.replace("\n", "\n  \n"),
        lambda text: text.replace("\n", "\r\n", 1),
        lambda text: "\ufeff" + text.replace("gameId", "GAMEID"),
        lambda text: text.replace(",NA,", ", NA,").replace(",left", ", left"),
        lambda text: text.replace(",7,75,", ',"7.0","75.0",'),
        lambda text: text.replace(",", ";").replace(".", ","),
    ],
)
def test_files_as_people_save_them_give_the_same_catch(tmp_path, save):
    expected = extract(tmp_path, example()).catches
    for path in tmp_path.iterdir():
        path.write_bytes(save(path.read_text()).encode())
    pd.testing.assert_frame_equal(extract_catches(first_week(tmp_path)).catches, expected)


def test_packed_files_are_read_and_a_plain_copy_wins(tmp_path):
    expected = extract(tmp_path, example()).catches
    (tmp_path / "games.csv.zip").write_text("left over")
    for path in (tmp_path / "week1.csv", tmp_path / "plays.csv"):
        path.with_suffix(".csv.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    pd.testing.assert_frame_equal(extract_catches(first_week(tmp_path)).catches, expected)


def test_a_folder_without_the_files_says_which_are_missing(tmp_path):
    with pytest.raises(InputError, match=r"games\.csv, plays\.csv, week1\.csv"):
        find_weeks(tmp_path)


def test_simulated_catches_resemble_real_ones(catches):
    real = {
        "yac": (-0.5, 3.0, 12.7),
        "def1_dist_to_rec": (0.7, 2.7, 7.6),
        "def2_dist_to_rec": (3.5, 7.9, 13.8),
        "def1_s": (3.0, 5.6, 8.0),
    }
    for name, percentiles in real.items():
        assert catches[name].quantile([0.1, 0.5, 0.9]).tolist() == pytest.approx(
            percentiles, rel=0.15, abs=0.7
        )
    assert catches[feature_names(*NEIGHBOURS)].notna().all(axis=None)
    assert catches["simulated"].all()
