"""What the goalkeeper pages say, and what they load to say it."""

import base64
import gzip
import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform import keeper_features, match_report, score_match, unusual_episodes
from ghost_platform.reports.footage import region_runs
from ghost_platform.reports.goalkeeper import verdicts
from ghost_platform.reports.goalkeeper.moments import moments
from ghost_platform.reports.goalkeeper.trust import model_origins
from ghost_platform.reports.page import side, signed


def words(file):
    html = re.sub(r"<(script|style).*?</\1>", "", file.read_text("utf-8"), flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def galleries(file):
    packed = re.search(r'id="footage"[^>]*>([^<]*)', file.read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))["galleries"]


@pytest.fixture(scope="module")
def matches(match):
    return {match.info.match_id: match}


def test_a_match_s_page_has_the_episodes_and_means_of_its_scores(match_page, match):
    scores = score_match(match)
    episodes = unusual_episodes(scores)
    cards = [
        card
        for name, own in galleries(match_page).items()
        if not name.startswith(("shots", "periods"))
        for card in own
    ]
    assert [card["clip"]["marked"][0] for card in cards] == episodes["start_seconds"].tolist()
    for depth in scores.query("team_in_possession == 1").groupby("player_id")["depth_offset_m"].mean():
        assert f'data-value="{depth:.3g}'[:-1] in match_page.read_text("utf-8")


def test_one_match_is_described_with_no_mark_of_significance(match_page):
    assert not re.search(r'class="(interval|below">\d|above">\d)', match_page.read_text("utf-8"))
    for said in (
        "One match cannot show a habit",
        "typical positioning, not the best",
        "Simulated data",
        "deterrent value",
    ):
        assert said in words(match_page)


def test_without_a_goal_model_shots_are_in_metres_and_the_deterrent_value_is_gone(match, tmp_path):
    file = match_report(replace(match, notes=("9 rows were odd",)), tmp_path / "page.html")
    assert "no goal model" in words(file)
    assert "deterrent" not in words(file).lower()
    assert "For the analyst: how the files were read 9 rows were odd." in words(file)
    shots = [card for name, own in galleries(file).items() if name.startswith("shots") for card in own]
    assert {card["figure"][-14:] for card in shots} == {"from the ghost"}


def test_snapshots_are_counted_in_frames_and_shots(league_page, match_page):
    assert not re.search(r"\d min\b|Minutes", words(league_page))
    assert re.search(r"Defending \d+ shots", words(league_page))
    assert re.search(r"Defending [\d.]+ min", words(match_page))


def test_a_page_names_the_model_s_leagues_and_says_when_the_feed_is_new(match, league_page):
    metadata = {
        "competitions": ["A", "B", "C"],
        "feeds": ["optical"],
        "training_matches": ["1"],
        "simulated": False,
    }
    known, new = (
        model_origins([replace(match.info, feed=feed)], metadata, metadata)
        for feed in ("optical", "broadcast")
    )
    assert "A, B and C" in known["origin"]
    assert known["model_notices"] == []
    assert "(broadcast) is new to the ghost" in new["model_notices"][0]
    assert "new to the goal model" in new["model_notices"][1]
    assert "learned from this page's 12 matches of Cup and " in words(league_page)


@given(st.floats(-0.02, 0.02), st.floats(0, 0.02))
def test_an_interval_is_clear_exactly_when_its_printed_ends_are(low, width):
    ends = signed(low, 2)[0] + signed(low + width, 2)[0]
    assert bool(side(low, low + width)) == (ends in ("++", 2 * "\N{MINUS SIGN}"))


def test_a_sentence_names_the_largest_clear_finding_of_its_table():
    def row(situation, depth, near_post, margin=0.2):
        habits = {"depth_offset_m": depth, "near_post_offset_m": near_post}
        ends = {"": 0, "_habit": 0, "_low": -margin, "_high": margin}
        figures = {name + end: habit + shift for name, habit in habits.items() for end, shift in ends.items()}
        return {
            "situation": situation,
            "basis": "matches",
            "matches": 9,
            "depth_offset_m_matches_needed": 4,
        } | figures

    rows = [row("defending", 0.3, 0.1), row("attack_in_box", 2, 0, margin=3), row("attack_wide", 0.4, -0.7)]
    assert verdicts.of_task(rows).endswith(
        "0.70\N{NO-BREAK SPACE}m toward the far post against an attack out wide."
    )
    assert verdicts.of_task(rows[1:2]).endswith("No habit is clear. About 4 more matches would settle it.")


def test_past_the_limit_keepers_share_the_pictures_and_keep_the_shots_that_mattered(league):
    every, kept = (
        [moment for moment in moments(league, most) if moment.player_id == "101"] for most in (None, 60)
    )
    costs = league.graded_shots.query("player_id == '101'")["positioning_goals"]
    assert len(every) == len(costs)
    assert {moment.frame_id for moment in kept} == set(
        league.shots["frame_id"][costs.abs().nlargest(10).index]
    )


def test_each_period_is_replayed_by_the_model_that_graded_it(find, write_season, matches, model):
    asked = []
    file = write_season(find(matches), matches, load_model=lambda *fold: asked.append(fold) or model)
    assert sorted(asked) == [("1001", 1), ("1001", 2)]
    assert all(card["clip"] for own in galleries(file).values() for card in own)


def test_packed_regions_are_the_highest_density_regions(match, model):
    densities = model.predict_density(keeper_features(match, 0.1).dropna(subset="ball_x"))
    for density, regions in zip(densities, region_runs(densities.probabilities), strict=True):
        for level, runs in zip((0.5, 0.9), regions, strict=True):
            cells = np.concatenate([np.arange(*run) for run in runs.reshape(-1, 2)])
            # Summing in float32 may move the last cell.
            assert len(np.setxor1d(cells, np.flatnonzero(density.region(level)))) <= 1


def test_scant_in_sample_grades_are_marked_and_a_visibility_flag_is_trusted(find, write_season, matches):
    scant = {game: replace(match, events=None) for game, match in matches.items()}
    findings = find(
        scant, change=lambda grades: grades.query("status == 'graded'")[:5].assign(in_sample=True)
    )
    said = words(write_season(findings, scant, with_visibility=list(scant)))
    assert "In-sample" in said
    assert "too little data" in said
    assert "never learned from" not in said
    assert "counts as seen" not in said


@pytest.mark.parametrize("rows", [0, 50])
def test_a_season_with_nothing_graded_says_so(find, write_season, matches, rows):
    blind = {game: replace(match, events=None) for game, match in matches.items()}
    findings = find(
        blind, change=lambda grades: grades[:rows].assign(status="not_visible", density_level=np.nan)
    )
    assert "No moment could be graded" in words(write_season(findings, blind))
