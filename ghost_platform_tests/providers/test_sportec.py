import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.providers.loading import load_match
from ghost_platform.providers.native.sportec_positions import read_frame_sets
from ghost_platform.simulation.soccer import simulate_match, write_match

FRAME_SET = re.compile(r"<FrameSet .*?</FrameSet>\n", re.DOTALL)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_match(simulate_match(minutes=0.2, hz=5), tmp_path_factory.mktemp("sportec"), "sportec")


@pytest.fixture(scope="module")
def clean(original):
    return load_match(original)


@pytest.fixture
def edited(original, tmp_path):
    def load(change, pattern="*positions*"):
        path = next(shutil.copytree(original, tmp_path / "match").glob(pattern))
        before = path.read_text()
        assert change(before) != before
        path.write_text(change(before))
        return load_match(path.parent)

    return load


def in_order(match):
    return match.frames.drop(columns="frame_id").sort_values(
        ["period_id", "time_seconds", "player_id"], ignore_index=True
    )


def with_sets_reversed(text):
    sets = FRAME_SET.findall(text)
    return FRAME_SET.sub(lambda _: sets.pop(), text)


RESPELLINGS = {
    "frame sets in another order": with_sets_reversed,
    "numbers repeat between halves": lambda text: re.sub(r'N="1000(\d\d)"', r'N="100\1"', text),
    "numbers run on": lambda text: re.sub(r'N="1000(\d\d)"', r'N="101\1"', text),
    "numbers step by 2": lambda text: re.sub(
        r'(N="10+)(\d\d)"', lambda n: f'{n[1]}{2 * int(n[2]):02}"', text
    ),
    "one line": lambda text: text.replace("\n", ""),
    "single quotes": lambda text: text.replace('"', "'"),
    "indented": lambda text: text.replace("<Frame ", "    <Frame "),
    "Y before X on one line": lambda text: re.sub(r'(N="10003" \S+) (X=\S+) (Y=\S+)', r"\1 \3 \2", text),
    "a frame in a comment": lambda text: re.sub(
        r'<Frame N="10003"(.*)', r'\g<0>\n<!--<Frame N="10099"\1-->', text
    ),
}


@pytest.mark.parametrize("respelling", RESPELLINGS)
def test_the_same_positions_written_otherwise(edited, clean, respelling):
    pd.testing.assert_frame_equal(in_order(edited(RESPELLINGS[respelling])), in_order(clean))


@given(
    points=st.lists(st.tuples(st.floats(-60, 60), st.floats(-40, 40)), min_size=1, max_size=6),
    order=st.permutations(["N", "T", "X", "Y", "S"]),
)
def test_the_table_reading_agrees_with_the_xml_parser(tmp_path_factory, points, order):
    frames = [
        {"N": n, "T": f"t{n}", "X": f"{x:.3g}", "Y": f"{y:.2f}", "S": 0} for n, (x, y) in enumerate(points)
    ]
    lines = ["<Frame " + " ".join(f'{name}="{frame[name]}"' for name in order) + "/>" for frame in frames]
    path, found = tmp_path_factory.mktemp("sets") / "positions.xml", []
    for separator in ("\n", ""):
        path.write_text(f"<Positions><FrameSet>{separator.join(lines)}</FrameSet></Positions>")
        found += read_frame_sets(path)
    np.testing.assert_equal(*map(tuple, found))


def test_a_clip_keeps_its_place_in_the_period(edited):
    frames = edited(lambda text: re.sub(r'<Frame N="10+0\d".*\n', "", text)).frames
    assert frames.groupby("period_id").time_seconds.min().tolist() == [2, 2]


def test_officials_and_a_shoot_out_are_counted_and_left_out(edited, clean):
    def with_extras(text):
        first = FRAME_SET.search(text)[0]
        referee = first.replace('TeamId="1" PersonId="101"', 'TeamId="referee" PersonId="9"')
        return text.replace(first, first + referee + first.replace("firstHalf", "penalty"))

    match = edited(with_extras)
    assert match.dropped == {"official": 30, "shoot_out": 30}
    assert len(match.frames) == len(clean.frames)


def test_zero_is_a_position_and_an_absent_one_is_not(edited):
    def change(text):
        text = re.sub(r'(N="10003" \S+) X=\S+ Y=\S+(.*BallStatus)', r'\1 X="0.00" Y="0.00"\2', text)
        return re.sub(r'(N="10004" \S+) X=\S+ Y=\S+(.*BallStatus)', r"\1\2", text)

    ball = edited(change).frames.query("is_ball").set_index("frame_id")
    assert ball.loc[10003, ["x", "y"]].tolist() == [52.5, 34]
    assert 10004 not in ball.index


def test_keepers_are_inferred_where_the_roster_has_other_codes(edited):
    frames = edited(lambda text: text.replace('"TW"', '"XX"'), "*matchinformation*").frames
    assert set(frames.player_id[frames.is_goalkeeper]) == {"101", "201"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda text: re.sub(r'(N="100003" \S+) X=\S+', r'\1 X="abc"', text, count=1),
            "line 747: X is 'abc'",
        ),
        (lambda text: text.replace("firstHalf", "thirdHalf"), "GameSection is 'thirdHalf'"),
        (lambda text: text[: text.index("</FrameSet>") + 12], "cut short"),
        (lambda text: FRAME_SET.sub("", text), "there are no frames"),
    ],
)
def test_bad_positions_are_named(edited, change, message):
    with pytest.raises(InputError, match=f"positions.*{message}"):
        edited(change)


@pytest.mark.parametrize("pattern", ["*positions*", "*matchinformation*", "*events*"])
def test_entities_are_never_expanded(edited, pattern):
    def with_entity(text):
        text = text.replace("<PutDataRequest", '<!DOCTYPE a [<!ENTITY id "1001">]><PutDataRequest', 1)
        return text.replace('MatchId="1001"', 'MatchId="&id;"')

    with pytest.raises(InputError, match=f"{pattern.strip('*')}.*DOCTYPE"):
        edited(with_entity, pattern)


def test_swapped_pitch_sides_are_refused(edited):
    with pytest.raises(InputError, match=r"matchinformation.*swapped"):
        edited(lambda text: text.replace('X="105.00" PitchY="68.00"', 'X="68" PitchY="105"'), "*matchinfo*")


def test_goals_count_for_the_right_team_and_only_in_play(edited):
    scored = '<ShotAtGoal Team="1" Player="110"><SuccessfulShot/></ShotAtGoal>'
    actions = {
        "15:00:01": f"<Penalty>{scored}</Penalty>",
        "15:00:02": '<GoalDisallowed Team="1"/>',
        "15:00:03": f"<Delete>{scored}</Delete>",
        "15:15:08": '<OwnGoal Team="1" Player="103"/>',
        "15:20:00": f"<Penalty>{scored}</Penalty>",
    }
    extra = "".join(f'<Event EventTime="2024-08-10T{at}Z">{action}</Event>' for at, action in actions.items())
    match = edited(lambda text: text.replace("</PutDataRequest>", f"{extra}</PutDataRequest>"), "*events*")
    goals = match.events[match.events.type == "goal"]
    assert goals[["period_id", "time_seconds", "team_id"]].to_numpy().tolist() == [[1, 1, "1"], [2, 2, "2"]]
    assert match.notes == ("the events' goals add up to 1:1, but the result was 0:0",)
