"""What Sportec, SkillCorner and Gradient must all do."""

import bz2
import codecs
import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
from kloppy import pff, skillcorner, sportec

from benchmarks.ingestion import FILES
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.rows.features import FEATURES, keeper_features
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import simulate_match, write_match, write_season

every_provider = pytest.mark.parametrize("provider", ["sportec", "skillcorner", "gradient"])


def written(directory, provider, **settings):
    folder = write_match(simulate_match(**{"minutes": 0.2, "hz": 5} | settings), directory, provider)
    return folder, [next(folder.glob(pattern)) for pattern in FILES[provider]]


def assert_agrees_with_kloppy(match, provider, paths, **options):
    load = {"sportec": sportec.load_tracking, "skillcorner": skillcorner.load, "gradient": pff.load_tracking}
    files = dict(zip(("raw_data", "meta_data", "roster_meta_data"), map(str, paths), strict=False))
    dataset = load[provider](
        **files, coordinates=provider.replace("gradient", "pff"), only_alive=False, **options
    )
    theirs = pd.DataFrame(
        [
            (frame.period.id, frame.frame_id, who, frame.timestamp.total_seconds(), point.x, point.y)
            for frame in dataset
            for who, point in [
                ("ball", frame.ball_coordinates),
                *((player.player_id, data.coordinates) for player, data in frame.players_data.items()),
            ]
            if point and "anon" not in who
        ],
        columns=["period_id", "frame_id", "player_id", "time_seconds", "x", "y"],
    )
    ours = match.frames.astype({"player_id": "str"})
    ours = ours.assign(player_id=ours.player_id.mask(ours.is_ball, "ball")).dropna(subset="player_id")
    # kloppy reads Gradient's smoothed ball, and its extra time even where the teams' lists are swapped.
    if provider == "gradient":
        ours, theirs = (table.query("player_id != 'ball' and period_id < 3") for table in (ours, theirs))
    both = theirs.merge(ours, on=["period_id", "frame_id", "player_id"], suffixes=("_kloppy", ""))
    assert len(both) == len(theirs) == ours.frame_id.isin(theirs.frame_id).sum() > 100
    np.testing.assert_allclose(both.x - match.info.pitch_length / 2, both.x_kloppy, atol=1e-4)
    np.testing.assert_allclose(both.y - match.info.pitch_width / 2, both.y_kloppy, atol=1e-4)
    np.testing.assert_allclose(both.time_seconds, both.time_seconds_kloppy, atol=1e-5)
    assert list(match.info.team_names) == [str(team.team_id) for team in dataset.metadata.teams]
    assert match.info.kickoff == dataset.metadata.date


@pytest.mark.parametrize(
    ("provider", "names"),
    [
        ("sportec", "sportec_positional_w_referee.xml sportec_meta.xml"),
        ("skillcorner", "skillcorner_v3_raw_data.jsonl skillcorner_meta_data.json"),
        ("skillcorner", "skillcorner_structured_data.json skillcorner_match_data.json"),
        ("gradient", "pff_3812.jsonl pff_metadata_3812.json pff_rosters_3812.json"),
        ("gradient", "pff_10517.jsonl pff_metadata_10517.json pff_rosters_10517.json"),
    ],
)
def test_kloppys_samples_agree_with_kloppy(tmp_path, kloppy_files, provider, names):
    paths = [shutil.copy(kloppy_files / name, tmp_path) for name in names.split()]
    thinning = {"sample_rate": 1 / 50} if "structured" in names else {}
    match = load_match(tmp_path)
    assert_agrees_with_kloppy(match, provider, paths, **thinning)
    assert match.dropped.get("frame_of_swapped_lists") == (100 if "10517" in names else None)


def test_the_real_dfl_sample_agrees_with_kloppy(shared_data):
    folder = shared_data / "native" / "sportec"
    match = load_match(folder)
    assert_agrees_with_kloppy(
        match, "sportec", [folder / "sportec_tracking.xml", folder / "sportec_meta.xml"]
    )
    assert match.events[match.events.type == "goal"].team_id.tolist() == [match.info.away_team_id]
    assert not match.notes
    first = match.events[match.events.type == "shot"].iloc[0]
    assert first[["outcome", "body_part", "first_touch"]].tolist() == ["saved", "left_foot", True]


@every_provider
def test_kloppy_reads_what_the_simulator_writes(tmp_path, provider):
    folder, paths = written(tmp_path, provider, hz=25)
    assert_agrees_with_kloppy(load_match(folder), provider, paths)


@pytest.fixture(scope="module")
def eventful():
    match = simulate_match(minutes=10, hz=10, seed=5, pitch_length=104, pitch_width=66)
    assert match.events.type.nunique() == 6
    return match, keeper_features(match.to_match())


@every_provider
def test_one_match_gives_the_same_features_in_every_format(tmp_path, eventful, provider):
    simulated, expected = eventful
    match = load_match(write_match(simulated, tmp_path, provider))
    assert (match.info.simulated, match.info.kickoff, match.notes) == (True, simulated.info.kickoff, ())
    rows = keeper_features(match)
    assert rows.player_id.equals(expected.player_id)
    # Gradient says who has the ball only once it is back in play, and SkillCorner never says that it is out.
    in_play = expected.excluded != "dead_ball"
    rows, expected = rows[in_play], expected[in_play]
    unbroken = ["gk_x", "gk_y", "ball_x", "ball_y", "ball_z", "ball_vx", "ball_vy", "team_in_possession"]
    np.testing.assert_allclose(rows[unbroken], expected[unbroken], atol=0.02)
    # A centimetre can swap two players' order or tip a count, and a goal is stamped at its shot.
    same = np.isclose(rows[list(FEATURES)], expected[list(FEATURES)], rtol=1e-3, atol=0.05, equal_nan=True)
    assert same.mean(axis=0).min() > 0.99
    assert (rows.excluded.fillna("") == expected.excluded.fillna("")).mean() > 0.999


@every_provider
def test_without_an_event_file_score_and_phase_are_unknown(tmp_path, provider):
    folder, _ = written(tmp_path, provider)
    next(folder.glob("*events*")).unlink()
    assert keeper_features(load_match(folder))[["score_diff", "phase"]].isna().all(axis=None)


@every_provider
@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("", lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n")),
        (".gz", gzip.compress),
        (".bz2", bz2.compress),
    ],
)
def test_packing_makes_no_difference(tmp_path, provider, suffix, pack):
    folder, _ = written(tmp_path, provider)
    plain = load_match(folder)
    for path in list(folder.iterdir()):
        path.write_bytes(pack(path.read_bytes()))
        path.rename(f"{path}{suffix}")
    packed = load_match(folder)
    pd.testing.assert_frame_equal(packed.frames, plain.frames)
    pd.testing.assert_frame_equal(packed.events, plain.events)


@every_provider
def test_a_flat_folder_and_its_zip_group_into_matches(tmp_path, provider):
    flat = tmp_path / "it's [a] flat*"
    flat.mkdir()
    for folder in write_season(tmp_path / "season", format=provider, weeks=1, minutes=0.2, hz=5):
        shutil.copytree(folder, flat, dirs_exist_ok=True)
    for place in (flat, shutil.make_archive(tmp_path / "download", "zip", flat)):
        matches = [source.load() for source in find_matches(place)]
        assert [(m.info.match_id, m.frames.team_id.iloc[0]) for m in matches] == [
            ("1001", "1"),
            ("1002", "3"),
        ]
        assert all(match.events is not None for match in matches)


@every_provider
@pytest.mark.parametrize("damage", ["cut short", "corrupt"])
def test_damage_is_reported_with_its_file_and_line(tmp_path, provider, damage):
    folder, (tracking, *_) = written(tmp_path, provider)
    lines = tracking.read_text().split("\n")
    lines[49] = lines[49][:30] + ("<" if damage == "corrupt" else "")
    tracking.write_text("\n".join(lines[:50] if damage == "cut short" else lines))
    with pytest.raises(InputError, match=rf"{tracking.name}: .*line 50\b") as error:
        load_match(folder)
    assert damage == "corrupt" or "cut short" in str(error.value)


@every_provider
def test_a_git_lfs_pointer_is_called_one(tmp_path, provider):
    folder, (tracking, *_) = written(tmp_path, provider)
    tracking.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(InputError, match="Git LFS pointer"):
        load_match(folder)


@every_provider
@pytest.mark.parametrize("pattern", ["metadata", "events"])
def test_a_file_of_another_match_is_refused(tmp_path, provider, pattern):
    ours, other = write_season(tmp_path, format=provider, weeks=1, minutes=3, hz=1)
    pattern = FILES[provider][1] if pattern == "metadata" else "*events*"
    shutil.copy(next(other.glob(pattern)), next(ours.glob(pattern)))
    with pytest.raises(InputError, match=r"belongs to match|another match|does not play"):
        load_match(ours)


@every_provider
def test_missing_metadata_is_asked_for(tmp_path, provider):
    folder, (_, metadata, *_) = written(tmp_path, provider)
    metadata.unlink()
    with pytest.raises(InputError, match=f"this {provider} match needs"):
        load_match(folder)
