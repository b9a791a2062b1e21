"""Sportscode clips, read back by kloppy."""

from dataclasses import replace

import pytest
from click.testing import CliRunner
from kloppy import sportscode

from ghost_platform import load_match, match_report, score_match, score_shots, unusual_episodes
from ghost_platform.cli import main
from ghost_platform.simulation.soccer import write_season
from ghost_platform_tests.reports.browsing import NAME


def spans(file, ending):
    codes = [code for code in sportscode.load(file).codes if code.code.endswith(ending)]
    return [second.total_seconds() for code in codes for second in (code.timestamp, code.end_timestamp)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_season(
        tmp_path_factory.mktemp("video"), weeks=1, matches_per_week=1, minutes=8, hz=5, seed=1
    )[0]


@pytest.mark.parametrize("offsets", [("1=20.5", "2=1:00:30"), ("20.5", "60:30")])
def test_clips_are_at_the_times_of_the_video(folder, tmp_path, offsets):
    out, kick_off = tmp_path / "clips.xml", {1: 20.5, 2: 3630}
    options = [f"--video-offset={offset}" for offset in offsets]
    assert CliRunner().invoke(main, ["report", str(folder), "--out", str(out), *options]).exit_code == 0
    scores = score_match(folder)
    shots = score_shots(folder).query("status == 'graded'").drop(columns="time_seconds")
    shots = shots.merge(scores[["period_id", "frame_id", "team_id", "time_seconds"]])
    strikes = sorted(shots["period_id"].map(kick_off) + shots["time_seconds"])
    assert set(shots["period_id"]) == {1, 2}
    assert spans(out, "shots faced") == pytest.approx(
        [second for at in strikes for second in (at - 8, at + 3)]
    )
    episodes = unusual_episodes(scores).query("task == 'sweeping'")
    starts = sorted(episodes["period_id"].map(kick_off) + episodes["start_seconds"] - 3)
    assert spans(out, "sweeping")[::2] == pytest.approx(starts)


def test_without_offsets_the_periods_follow_each_other_and_names_stay_text(folder, tmp_path):
    match = load_match(folder)
    match = replace(
        match, info=replace(match.info, player_names=dict.fromkeys(match.info.player_names, NAME + "\x07"))
    )
    half = match.frames.query("period_id == 1")["time_seconds"].max()
    plain, given = (
        match_report(match, tmp_path / f"{len(offsets)}.xml", video_offsets=offsets)
        for offsets in ({}, {1: 0, 2: half})
    )
    assert plain.read_bytes() == given.read_bytes()
    assert all(code.code.startswith(NAME) for code in sportscode.load(plain).codes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out=a.xml", "--video-offset=3=10"], "period 3"),
        (["--out=a.xml", "--video-offset=soon"], "2=48:30"),
        (["--out=a.xml", "--video-offset=1=0", "--video-offset=1=5"], "twice"),
        (["--out=a.html", "--video-offset=10"], "ends in .xml"),
    ],
)
def test_a_bad_offset_is_named(folder, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["report", str(folder), *options])
    assert result.exit_code != 0
    assert message in result.output
    assert list(tmp_path.iterdir()) == []
