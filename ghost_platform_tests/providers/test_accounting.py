"""What is in a file equals what is kept plus what is counted, and no file is passed over in silence."""

import json
import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kloppy import pff

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import simulate_match, write_match

PLAYED = simulate_match(minutes=0.1, hz=2)
TABLE = PLAYED.frames.astype(dict.fromkeys(["player_id", "team_id"], "str"))
OBJECTS = 23
# For each frame: whether it is outside the periods, is written twice, or has a stranger for its last player.
FAULTS = st.lists(st.sampled_from(["", "outside", "twice", "stranger"]), min_size=10, max_size=10)


def frames(faults):
    """Each frame as it is to be written: its number, period, time, fault, 22 players and ball."""
    for ball, points, fault in zip(
        PLAYED.ball.itertuples(), PLAYED.centred_positions(), ["", *faults, ""], strict=True
    ):
        *players, spot = points.round(2).tolist()
        people = [(place // 11, place % 11 + 1, *xy) for place, xy in enumerate(players)]
        if fault == "stranger":
            people[-1] = (2, *people[-1][1:])
        period = 0 if fault == "outside" else ball.period_id
        yield from [(ball.frame_id, period, ball.time_seconds, people, spot)] * (1 + (fault == "twice"))


def tracab(folder, faults):
    periods = "".join(
        f'<period iId="{p}" iStartFrame="{200 * p}" iEndFrame="{200 * p + 150}"/>' for p in (1, 2)
    )
    (folder / "meta.xml").write_text(f"<TracabMetaData><match>{periods}</match></TracabMetaData>")
    lines = [
        f"{200 * period + 12 * number}:"
        + "".join(
            f"{(1, 0, 7)[side]},1,{shirt},{100 * x:.0f},{100 * y:.0f},1.0;" for side, shirt, x, y in people
        )
        + f":{100 * ball[0]:.0f},{100 * ball[1]:.0f},0,1.0,H,Alive;:"
        for number, period, _, people, ball in frames(faults)
    ]
    (folder / "raw.dat").write_text("\n".join(lines))


def stats_perform(folder, faults):
    teams = [{"id": side, "position": side} for side in ("home", "away")]
    (folder / "ma1.json").write_text(json.dumps({"matchInfo": {"contestant": teams}}))
    lines = [
        f"{number};{1000 * time:.0f},{period},0:"
        + "".join(
            f"{(0, 1, 9)[side]},{side}p{shirt},{shirt},{x + 52.5},{34 - y};" for side, shirt, x, y in people
        )
        + f":{ball[0] + 52.5},{34 - ball[1]},0;"
        for number, period, time, people, ball in frames(faults)
    ]
    (folder / "ma25.txt").write_text("\n".join(lines))


def second_spectrum(folder, faults):
    (folder / "meta.json").write_text('{"ssiId": "9", "homePlayers": []}')
    lines = [
        {"frameIdx": number, "period": period, "gameClock": time, "ball": {"xyz": [*ball, 0]}}
        | {
            f"{name}Players": [
                {"playerId": f"{name}-{shirt}.", "xyz": None if side == 2 else [x, y, 0]}
                for side, shirt, x, y in people
                if (side > 0) == (name == "away")
            ]
            for name in ("home", "away")
        }
        for number, period, time, people, ball in frames(faults)
    ]
    (folder / "raw.jsonl").write_text("\n".join(map(json.dumps, lines)))


def signality(folder, faults):
    (folder / "meta.json").write_text('{"team_home_name": "A", "team_away_name": "B"}')
    (folder / "venue.json").write_text('{"pitch_size": [105, 68]}')
    listed = [
        {"utc_time": 0, "match_time": 1000 * time, "idx": number, "phase": period, "state": "running"}
        | {"ball": {"position": [*ball, 0]}}
        | {
            group: [
                {"jersey_number": shirt, "position": [x, y]} for side, shirt, x, y in people if side == place
            ]
            for place, group in enumerate(("home_team", "away_team", "referees"))
        }
        for number, period, time, people, ball in frames(faults)
    ]
    (folder / "p1.json").write_text(json.dumps(listed))


def metrica(folder, faults):
    """Its CSV has no frame outside a period, so that fault is left out."""
    faults = [fault.replace("outside", "") for fault in faults]
    for team, name in enumerate(("Home", "Away")):
        lines = [
            ",,," + f"{name},," * 11 + ",",
            ",,," + "".join(f"{shirt},," for shirt in range(1, 12)) + ",",
        ]
        lines.append("Period,Frame,Time [s]," + "Player,," * 11 + "Ball,")
        for number, period, time, people, ball in frames(faults):
            own = [(None, None) if side == 2 else (x, y) for side, _, x, y in people[11 * team :][:11]]
            cells = [
                "NaN,NaN" if x is None else f"{x / 105 + 0.5:.5f},{0.5 - y / 68:.5f}" for x, y in (*own, ball)
            ]
            lines.append(",".join([str(period), str(12 * number + 1), str(time), *cells]))
        (folder / f"{name}.csv").write_text("\n".join(lines))


def frames_table(folder, faults):
    rows = [
        (1, period or 5, number, time, *who, x + 52.5, y + 34)
        for number, period, time, people, ball in frames(faults)
        for *who, x, y in [
            *(
                (f"{side}.{shirt}x", ("A", "B", None)[side], False, shirt == 1, x, y)
                for side, shirt, x, y in people
            ),
            (None, None, True, False, *ball),
        ]
    ]
    pd.DataFrame(rows, columns=TABLE.columns[:10]).to_csv(folder / "frames.csv", index=False)


def json_lines(provider, player_lists, stranger):
    def write(folder, faults):
        path = next(write_match(PLAYED, folder, provider).glob("*.jsonl"))
        lines = []
        for line, fault in zip(path.read_text().splitlines(), ["", *faults, ""], strict=True):
            frame = json.loads(line) | ({"period": None} if fault == "outside" else {})
            frame[player_lists][-1] |= stranger if fault == "stranger" else {}
            lines += [json.dumps(frame)] * (1 + (fault == "twice"))
        path.write_text("\n".join(lines))

    write.__name__ = provider
    return write


def sportec(folder, faults):
    """Its frames belong to a half by their set, so only repeats can be written."""
    path = next(write_match(PLAYED, folder, "sportec").glob("*positions*"))
    lines = path.read_text().splitlines()
    numbers = sorted({int(line.split('"')[1]) for line in lines if "<Frame " in line})
    twice = [f'<Frame N="{n}"' for n, fault in zip(numbers[1:], faults, strict=False) if fault == "twice"]
    path.write_text("".join(f"{line}\n" * (1 + any(start in line for start in twice)) for line in lines))


@pytest.mark.parametrize(
    "write",
    [
        *(tracab, stats_perform, second_spectrum, signality, metrica, frames_table, sportec),
        json_lines("skillcorner", "player_data", {"player_id": 5}),
        json_lines("gradient", "awayPlayersSmoothed", {"x": None}),
    ],
    ids=lambda write: write.__name__,
)
@settings(max_examples=6)
@given(faults=FAULTS)
def test_what_is_written_is_kept_or_counted(tmp_path_factory, write, faults):
    folder = tmp_path_factory.mktemp("match")
    write(folder, faults)
    match = load_match(folder)
    counted = sum(count * (OBJECTS if "frame" in why else 1) for why, count in match.dropped.items())
    assert len(match.frames) + counted == OBJECTS * (12 + faults.count("twice"))
    assert len(match.frames) >= OBJECTS * (12 - faults.count("outside")) - faults.count("stranger")


def test_epts_lines_are_kept_under_any_format_block_and_counted_under_none(tmp_path, kloppy_files):
    metadata = (kloppy_files / "epts_metrica_metadata.xml").read_text()
    start, end = metadata.index("<DataFormatSpecification "), metadata.index("</DataFormatSpecifications>")
    blocks = [
        metadata[start:end].replace('"892"', f'"{last}"').replace('startFrame="1"', f'startFrame="{first}"')
        for first, last in ((1, 100), (101, 460), (461, 689))
    ]
    (tmp_path / "meta.xml").write_text(metadata[:start] + "".join(blocks) + metadata[end:])
    shutil.copy(kloppy_files / "epts_metrica_tracking.txt", tmp_path)
    match = load_match(tmp_path)
    assert (match.frames.frame_id.nunique(), match.dropped["frame_without_format"]) == (90, 10)


@pytest.fixture
def folder(tmp_path):
    return write_match(simulate_match(minutes=4, hz=1), tmp_path)


def test_files_that_were_renamed_by_a_browser_or_a_script_are_used(folder):
    expected = load_match(folder)
    (folder / "events.csv").rename(folder / "events (1).csv")
    (folder / "match.json").rename(folder / "match_1001.json")
    match = load_match(folder)
    assert (match.info, match.notes) == (expected.info, ())
    pd.testing.assert_frame_equal(match.events, expected.events)


def test_beside_the_file_itself_a_copy_is_only_named(folder):
    shutil.copy(folder / "events.csv", folder / "events (1).csv")
    assert load_match(folder).notes == (
        "events (1).csv was not read: it is taken for another version of events.csv",
    )


def test_files_and_keys_that_are_not_read_are_named(folder):
    (folder / "events.csv").rename(folder / "events.xlsx")
    (folder / "lineup.json").write_text("{}")
    (folder / "match.json").write_text('{"matchId": 5, "pitchLength": 104.5, "venue": "Park"}')
    match = load_match(folder)
    assert (match.info.match_id, match.info.pitch_length) == ("5", 104.5)
    assert [note.split()[0] for note in match.notes] == ["events.xlsx", "lineup.json", "match.json:"]
    assert match.notes[-1].endswith("venue")
    (folder / "match.json").write_text('{"pitch_lenght": 100}')
    with pytest.raises(InputError, match='did you mean "pitch_length"'):
        load_match(folder)


def test_of_a_seasons_events_a_match_takes_its_own(folder):
    expected, events = load_match(folder).events, pd.read_csv(folder / "events.csv")
    pd.concat([events.assign(game_id=game) for game in (1000, 1001)]).to_csv(
        folder / "events.csv", index=False
    )
    pd.testing.assert_frame_equal(load_match(folder).events, expected)


def test_of_gradients_versions_of_an_event_file_the_shallowest_is_read(tmp_path):
    played, root = write_match(PLAYED, tmp_path, "gradient"), tmp_path / "download"
    places = ["Metadata", "Rosters", "Event Data", "Event Data/March 14, 2025", "Event Data/May 1, 2025"]
    for place, kind in zip(places, ["metadata", "rosters", *["events"] * 3], strict=True):
        (root / place).mkdir(parents=True)
        shutil.copy(played / f"{kind}_1001.json", root / place / "1001.json")
    (root / "Tracking Data").mkdir()
    shutil.copy(played / "1001.jsonl", root / "Tracking Data")
    for path in (root, root / "Tracking Data" / "1001.jsonl"):
        (source,) = find_matches(path)
        assert source.roles["events"] == [root / "Event Data" / "1001.json"]
        assert sum("another version" in note for note in source.load().notes) == 2


def test_gradients_smoothed_ball_is_not_believed_on_its_way_to_a_keeper(tmp_path):
    played = write_match(PLAYED, tmp_path, "gradient")
    listed = [json.loads(line) for line in (played / "1001.jsonl").read_text().splitlines()]
    for frame, carrier in zip(listed, [5, None, None, 0, None, 6], strict=False):
        place = {"x": 1.5, "y": 33} if carrier is None else frame["homePlayersSmoothed"][carrier]
        frame["ballsSmoothed"] |= {axis: place[axis] for axis in "xy"}
    (played / "1001.jsonl").write_text("\n".join(map(json.dumps, listed)))
    files = [played / name for name in ("metadata_1001.json", "rosters_1001.json", "1001.jsonl")]
    match = load_match(pff.load_tracking(*files, only_alive=False))
    assert match.frames.query("is_ball and period_id == 1").frame_id.tolist() == [0, 3, 4, 5]
    assert match.dropped == {"ball_astray": 2}
