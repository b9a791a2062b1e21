"""The other providers of tracking, on the samples in kloppy's wheel."""

import gzip
import json
import re
import shutil

import pandas as pd
import pytest
from kloppy import hawkeye, metrica, tracab

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.loading import load_match
from ghost_platform.tracking.schemas import Frames
from ghost_platform_tests.tracking.scenes import keepers

TRACAB = ["tracab_raw.dat", "tracab_meta.xml"]
METRICA_CSV = ["metrica_home.csv", "metrica_away.csv"]
EPTS = ["epts_metrica_tracking.txt", "epts_metrica_metadata.xml"]
SPECTRUM = ["second_spectrum_fake_data.jsonl", "second_spectrum_fake_metadata.json"]
STATS = ["statsperform_tracking_ma25.txt", "statsperform_tracking_ma1.xml"]
SIGNALITY = [
    *("signality_p1_raw_data_subset.json", "signality_p2_raw_data_subset.json"),
    *("signality_meta_data.json", "signality_venue_information.json"),
]
HAWKEYE = [
    "hawkeye_2_46.football.samples.ball",
    "hawkeye_2_46.football.samples.centroids",
    "hawkeye_meta.xml",
]


@pytest.fixture
def download(tmp_path, kloppy_files):
    def copy(names):
        for name in names:
            (tmp_path / name).write_bytes((kloppy_files / name).read_bytes())
        return tmp_path

    return copy


# Each position is a player's first, worked out from the raw file and the provider's axes.
@pytest.mark.parametrize(
    ("names", "provider", "week", "n_keepers", "position"),
    [
        (TRACAB, "tracab", "2023-W50", 2, (52.5 - 19.47, 34 + 20.2)),
        (["tracab_raw.json", "tracab_meta.json"], "tracab", "2023-W50", 2, (52.5 - 19.47, 34 + 20.2)),
        (["tracab_raw.dat", "tracab_meta_3.xml"], "tracab", "2023-W50", 2, (52.5 - 19.47, 34 + 20.2)),
        (["tracab_raw.dat", "tracab_meta_4.xml"], "tracab", "2023-W21", 2, (52.5 - 19.47, 34 + 20.2)),
        (METRICA_CSV, "metrica", None, 2, (0.32648 * 105, (1 - 0.65322) * 68)),
        (EPTS, "metrica", "2021-W37", 0, (0.30602 * 105, (1 - 0.97029) * 68)),
        (SPECTRUM, "second_spectrum", "1900-W04", 1, (52.4256 + 47.0839, 33.9852 - 23.9397)),
        (STATS, "stats_perform", "2020-W34", 2, (52.803, 68 - 23.617)),
        (SIGNALITY, "signality", "2024-W40", 2, (52.41 + 6.31, 34.2035 - 7.13)),
    ],
)
def test_samples_load_with_their_axes(download, names, provider, week, n_keepers, position):
    (source,) = find_matches(download(names))
    match = source.load()
    frames = Frames.validate(match.frames)
    assert (match.info.provider, len(keepers(match)), match.events) == (provider, n_keepers, None)
    assert (match.info.kickoff and source.read_week()) == week
    assert set(frames.period_id) == {1, 2}
    assert (frames[["x", "y"]].head(23) - list(position)).abs().max(axis=1).min() < 0.001


def test_hawkeye_takes_its_pitch_from_the_metadata_and_its_clock_from_the_minute(download):
    folder = download(HAWKEYE)
    match = load_match(folder)
    x, y, z = json.loads((folder / HAWKEYE[0]).read_text())["samples"]["ball"][0]["pos"]
    ball = match.frames[match.frames.is_ball].iloc[0]
    assert (ball.x, ball.y, ball.z) == pytest.approx((53 + x, 34.5 + y, z), abs=1e-4)
    assert (ball.period_id, round(ball.time_seconds), keepers(match)) == (2, 0, ["487494", "487708"])
    (folder / HAWKEYE[1]).unlink()
    with pytest.raises(InputError, match=r"no \.samples\.centroids file"):
        load_match(folder)


@pytest.fixture(scope="module")
def write_minute(kloppy_files):
    """Writes the first two seconds of the sample as any minute, with the ball only from `ball_from` on."""
    feeds = [json.loads((kloppy_files / name).read_text()) for name in HAWKEYE[:2]]
    balls = [sample for sample in feeds[0]["samples"]["ball"] if sample["time"] < 2]
    people = [person for person in feeds[1]["samples"]["people"] if person["centroid"][0]["time"] < 2]

    def write(folder, name, period, minute, ball_from=0, **ball_facts):
        shown = [ball | ball_facts for ball in balls if ball["time"] >= ball_from]
        paths = [folder / f"match_{name}.football.samples.{kind}" for kind in ("ball", "centroids")]
        for path, feed, samples in zip(paths, feeds, ({"ball": shown}, {"people": people}), strict=True):
            sequences = {"segment": period, "match-minute": minute}
            path.write_text(json.dumps(feed | {"sequences": sequences, "samples": samples}))
        return paths

    return write


def test_hawkeye_agrees_with_kloppy_and_keeps_the_state_of_play(tmp_path, write_minute):
    ball, people = write_minute(tmp_path, "1_7", 1, 7, play="Out")
    ours = load_match(tmp_path).frames
    theirs = load_match(hawkeye.load([ball], [people], pitch_length=105, pitch_width=68)).frames
    first, second = (
        frames.sort_values(["time_seconds", "player_id"], ignore_index=True)[
            ["time_seconds", "player_id", "team_id", "is_goalkeeper", "x", "y"]
        ].astype({"player_id": "str", "team_id": "str"})
        for frames in (ours[ours.time_seconds < 361], theirs[theirs.time_seconds < 361])
    )
    pd.testing.assert_frame_equal(first, second, atol=1e-3)
    assert set(ours.ball_state.dropna()) == {"dead"}
    assert ours.possession_team_id.iloc[0] == "1888609"


def test_hawkeye_minutes_without_the_ball_added_time_and_the_warm_up(tmp_path, write_minute):
    write_minute(tmp_path, "0_1", 0, 1)
    write_minute(tmp_path, "1_43", 1, 43)
    write_minute(tmp_path, "1_44", 1, 44, ball_from=60)
    write_minute(tmp_path, "1_45", 1, 45, ball_from=1.9)
    write_minute(tmp_path, "1_45_1", 1, 45)
    frames = Frames.validate(load_match(tmp_path).frames)
    players = frames[~frames.is_ball]
    by_minute = players.groupby(players.time_seconds // 60).size()
    assert by_minute.to_dict() == dict.fromkeys(range(42, 46), 22 * 101)


def test_second_spectrum_without_opta_ids_keeps_everyone_apart(download):
    folder = download(SPECTRUM)
    expected = load_match(folder).frames
    metadata = folder / SPECTRUM[1]
    metadata.write_text(re.sub(r'([oO]ptaId": )[^,]+', r"\1null", metadata.read_text()))
    frames = load_match(folder).frames
    pd.testing.assert_frame_equal(frames[["x", "y", "is_goalkeeper"]], expected[["x", "y", "is_goalkeeper"]])
    assert (frames.team_id.nunique(), frames.player_id.nunique()) == (2, expected.player_id.nunique())


def test_tracab_that_starts_with_an_empty_pitch(download):
    path = download(TRACAB) / TRACAB[0]
    expected = load_match(path).frames
    path.write_text("1800000::0,0,0,0.00,H,Dead;:\n" + path.read_text())
    pd.testing.assert_frame_equal(load_match(path).frames, expected)


def test_a_flat_folder_of_several_providers(download):
    sources = find_matches(download(TRACAB + METRICA_CSV + EPTS + SPECTRUM + STATS + SIGNALITY))
    assert sorted((source.provider, len(source.files)) for source in sources) == [
        *[("metrica", 2), ("metrica", 2), ("second_spectrum", 2)],
        *[("signality", 4), ("stats_perform", 2), ("tracab", 2)],
    ]


@pytest.mark.parametrize("names", [TRACAB, METRICA_CSV, EPTS, STATS, SIGNALITY], ids=lambda names: names[0])
def test_packing_a_byte_order_mark_and_crlf_make_no_difference(download, names):
    folder = download(names)
    plain = load_match(folder).frames
    for path in list(folder.iterdir()):
        saved = b"\xef\xbb\xbf" + re.sub(rb"\r?\n", b"\r\n", path.read_bytes()) + b"\r\n"
        path.with_name(path.name + ".gz").write_bytes(gzip.compress(saved, 1))
        path.unlink()
    pd.testing.assert_frame_equal(load_match(folder).frames, plain)


@pytest.mark.parametrize("names", [TRACAB, METRICA_CSV, EPTS, SPECTRUM, STATS], ids=lambda names: names[0])
@pytest.mark.parametrize("damage", [lambda line: line[:90], lambda line: line.replace(b".", b"?")])
def test_a_damaged_line_is_named(download, names, damage):
    path = download(names) / names[0]
    lines = path.read_bytes().splitlines()
    number = 2 if names == TRACAB else 4  # a frame with players, within a period
    lines[number - 1] = damage(lines[number - 1])
    path.write_bytes(b"\n".join(lines))
    with pytest.raises(InputError, match=f"{names[0]}: line {number}[ ,]"):
        load_match(path)


def test_two_formats_share_their_metadata_and_rival_metadata_is_refused(download):
    folder = download([*TRACAB, "tracab_raw.json"])
    (folder / "tracab_raw.dat.gz").write_bytes(gzip.compress((folder / TRACAB[0]).read_bytes()))
    first, second = (source.load().frames for source in find_matches(folder))
    assert first.x.equals(second.x)
    with pytest.raises(InputError, match=r"could be tracab_meta\.xml or tracab_meta_4\.xml"):
        load_match(download(["tracab_meta_4.xml"]) / TRACAB[0])


def test_missing_metadata_and_entities_are_refused(download):
    folder = download(TRACAB)
    metadata = folder / TRACAB[1]
    metadata.write_text('<!DOCTYPE a [<!ENTITY e "1">]>' + metadata.read_text())
    with pytest.raises(InputError, match=r"tracab_meta\.xml: XML with a DOCTYPE"):
        load_match(folder)
    metadata.unlink()
    with pytest.raises(InputError, match="needs its metadata"):
        load_match(folder)


def test_match_json_and_events_csv_go_with_any_provider(download):
    folder = download(EPTS)
    (folder / "match.json").write_text('{"kickoff": "2025-03-07", "goalkeepers": ["Track_5"]}')
    (folder / "events.csv").write_text("period_id,time_seconds,type,team_id\n1,1.0,goal,TEAM_B\n")
    (source,) = find_matches(folder)
    match = source.load()
    assert (source.read_week(), keepers(match), len(match.events)) == ("2025-W10", ["Track_5"], 1)


def test_metrica_csv_events_are_put_on_the_period_clock_with_own_goals_credited(download):
    folder = download(METRICA_CSV)
    (folder / "match.json").write_text('{"home_team": {"name": "H"}, "away_team": {"name": "A"}}')
    (folder / "RawEventsData.csv").write_text(
        "Team,Type,Subtype,Period,Start Frame,Start Time [s],From\n"
        "Home,PASS,,1,1,0.04,Player1\n"
        "Home,BALL LOST,GOAL KICK-INTERCEPTION,1,2,0.08,Player11\n"
        "Away,SHOT,HEAD-ON TARGET-GOAL,2,145005,5800.2,Player 26\n"
        "Away,BALL OUT,WOODWORK-GOAL,2,145006,5800.24,Player25\n"
    )
    assert load_match(folder).events.iloc[:, :5].round(2).to_numpy().tolist() == [
        [1, 0.08, "goal_kick", "H", "H_11"],
        [2, 0.08, "shot", "A", "A_26"],
        [2, 0.08, "goal", "A", "A_26"],
        [2, 0.12, "goal", "H", "A_25"],
    ]


def test_metrica_json_events(download):
    counts = load_match(download([*EPTS, "metrica_events.json"])).events.type.value_counts()
    assert counts[["shot", "goal", "corner", "free_kick"]].tolist() == [20, 2, 8, 28]


def test_the_shared_epts_sample(shared_data):
    assert keepers(load_match(shared_data / "native" / "metrica_epts")) == ["P3578", "P3595"]


@pytest.mark.parametrize("coordinates", [None, "tracab", "secondspectrum", "sportvu", "opta", "statsbomb"])
def test_a_dataset_in_any_coordinates_is_the_same_match(download, coordinates):
    folder = download(TRACAB)
    dataset = tracab.load(folder / TRACAB[1], folder / TRACAB[0], coordinates=coordinates)
    columns = ["frame_id", "player_id", "is_goalkeeper", "x", "y", "z", "possession_team_id", "ball_state"]
    got, expected = load_match(dataset).frames[columns], load_match(folder).frames[columns]
    pd.testing.assert_frame_equal(got, expected, atol=0.02)
    assert expected.z.max() == pytest.approx(0.18)


def test_a_dataset_turned_to_face_the_attack_is_turned_back(download):
    folder = download(TRACAB)
    dataset = tracab.load(folder / TRACAB[1], folder / TRACAB[0]).transform(to_orientation="BALL_OWNING_TEAM")
    frames = load_match(dataset).frames
    assert frames[frames.is_goalkeeper].groupby("player_id").x.std().max() < 10


def test_a_metrica_dataset_keeps_the_axes_of_its_files(download):
    folder = download(METRICA_CSV)
    dataset = metrica.load_tracking_csv(*(folder / name for name in METRICA_CSV))
    pd.testing.assert_series_equal(load_match(dataset).frames.y, load_match(folder).frames.y)


def test_other_objects_are_refused():
    with pytest.raises(InputError, match="not dict"):
        load_match({})


def test_a_side_and_shirt_is_one_person_home_and_away_and_not_in_another_club(download):
    folder = download(SIGNALITY)
    facts = json.loads((folder / SIGNALITY[2]).read_text())
    home, away = facts["team_home_name"], facts["team_away_name"]
    first = load_match(folder)
    by_club = dict(first.frames[first.frames.is_goalkeeper][["team_id", "player_id"]].to_numpy())
    assert all(keeper.startswith(f"{club}_") for club, keeper in by_club.items())
    assert set(by_club.values()) <= set(first.info.player_names)

    (folder / SIGNALITY[2]).write_text(
        json.dumps(facts | {"team_home_name": "Third", "team_away_name": home})
    )
    shirts = {club: keeper.rpartition("_")[2] for club, keeper in by_club.items()}
    assert set(keepers(load_match(folder))) == {f"Third_{shirts[home]}", f"{home}_{shirts[away]}"}


@pytest.mark.parametrize(
    ("facts", "club"),
    [
        ({}, "9_home"),
        ({"home_team": {"name": "Ajax"}}, "Ajax"),
        ({"home_team": {"id": 5, "name": "Ajax"}}, "5"),
    ],
)
def test_sides_are_named_for_the_club_or_else_the_match(download, facts, club):
    folder = download(METRICA_CSV)
    (folder / "match.json").write_text(json.dumps({"match_id": 9} | facts))
    (folder / "events.csv").write_text(
        "period_id,time_seconds,type,team_id,player_id\n1,0,corner,home,home_11"
    )
    match = load_match(folder)
    assert set(keepers(match)) == {f"{club}_11", "9_away_25"}
    assert match.events[["team_id", "player_id"]].to_numpy().tolist() == [[club, f"{club}_11"]]
    assert set(match.ends.team_id) == {club, "9_away"} == {match.info.home_team_id, match.info.away_team_id}
    Frames.validate(match.frames)


@pytest.mark.parametrize("line_end", ["\r", "\r\n", ""])
def test_no_line_end_silently_loses_tracab_frames(kloppy_files, tmp_path, line_end):
    shutil.copy(kloppy_files / "tracab_meta.xml", tmp_path)
    lines = (kloppy_files / "tracab_raw.dat").read_text().splitlines()
    (tmp_path / "raw.dat").write_text("\n".join(lines))
    expected = load_match(tmp_path).frames
    (tmp_path / "raw.dat").write_text(line_end.join(lines), newline="")
    if line_end:
        pd.testing.assert_frame_equal(load_match(tmp_path).frames, expected)
    else:
        with pytest.raises(InputError, match="line 1 is cut short or damaged"):
            load_match(tmp_path)
