"""The match and season pages, driven in headless Chromium."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from ghost_platform import GhostGkModel, keeper_features
from ghost_platform.goalkeeper.grading.episodes import stadium_clock, unusual_episodes
from ghost_platform.goalkeeper.grading.grades import grade_rows
from ghost_platform.reports.goalkeeper.page import write_match_report, write_season_report
from ghost_platform.reports.goalkeeper.replay import region_runs
from ghost_platform.simulation.soccer import simulate_season

NAME = "</script><script>document.title='ran'</script><img src=x> =1+1 Müller"


@pytest.fixture(scope="module")
def model():
    return GhostGkModel.from_variant("default")


@pytest.fixture(scope="module")
def matches():
    def renamed(match):
        players, teams = (
            dict.fromkeys(names, NAME) for names in (match.info.player_names, match.info.team_names)
        )
        return replace(
            match, info=replace(match.info, player_names=players, team_names=teams, competition=NAME)
        )

    season = simulate_season(weeks=3, matches_per_week=1, teams=2, minutes=4, hz=5)
    return {match.info.match_id: renamed(match.to_match()) for match in season}


@pytest.fixture(scope="module")
def grades(matches, model):
    return pd.concat(grade_rows(model, keeper_features(match, 1)) for match in matches.values())


@pytest.fixture(scope="module")
def write_season(matches, model, tmp_path_factory):
    def write(grades, with_visibility=()):
        out, infos = tmp_path_factory.mktemp("pages") / "season.html", {g: m.info for g, m in matches.items()}
        return write_season_report(out, grades, infos, matches.get, lambda *_: model, with_visibility)

    return write


@pytest.fixture(scope="module")
def files(matches, model, grades, write_season, tmp_path_factory):
    out = tmp_path_factory.mktemp("pages") / "match.html"
    return {"match": write_match_report(out, matches["1001"], model), "season": write_season(grades)}


def test_each_period_is_replayed_by_the_model_that_graded_it(matches, model, grades, tmp_path):
    asked, own = [], grades[grades["game_id"] == "1001"].assign(density_level=0.95)

    def load_model(game, period):
        asked.append((game, period))
        return model

    write_season_report(
        tmp_path / "page.html", own, {"1001": matches["1001"].info}, matches.get, load_model, []
    )

    assert asked == [("1001", 1), ("1001", 2)]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if the page logs an error or asks for anything else."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", faults.append)

    def open_file(path):
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        expect(page.locator("#clock")).not_to_be_empty(timeout=30_000)
        return page

    yield open_file
    page.close()
    assert faults == []


@pytest.mark.parametrize("kind", ["match", "season"])
def test_the_replay_plays_and_jumps_and_names_stay_text(visit, files, kind):
    page = visit(files[kind])
    clock, keeper = page.locator("#clock"), page.locator("#real-keeper")
    start, place = clock.inner_text(), keeper.get_attribute("d")
    page.click("#play")
    expect(clock).not_to_have_text(start)
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Play")
    assert keeper.get_attribute("d") != place
    assert page.locator("#opponents").get_attribute("d").count("M") == 11

    page.locator("a[data-keeper]").last.click()
    expect(page.locator("#keeper article").first).to_be_hidden()
    watch = page.locator("#keeper article").last.locator("button").last
    # In one step, so that the clock is read before it moves on.
    jumped_to = watch.evaluate("button => (button.click(), document.getElementById('clock').textContent)")
    seconds = float(watch.get_attribute("data-seconds")) - 3
    assert jumped_to in (stadium_clock(1, seconds), stadium_clock(2, seconds))
    expect(page.locator("#replay")).to_be_in_viewport()
    expect(page.locator("#play")).to_have_text("Pause")

    for place in ("#readout", "#clip", "#chosen-keeper", ".league >> nth=0", ".verdict >> nth=0", "header"):
        expect(page.locator(place)).to_contain_text(NAME)
    assert page.title() == "Goalkeeper positioning"

    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_scrubbing_shows_the_scene_that_was_graded(visit, files, matches, model):
    page, rows = visit(files["match"]), keeper_features(matches["1001"])
    for view, (_, own) in enumerate(rows.groupby(["period_id", "team_id"])):
        frame = int(own["ball_x"].argmin())
        row, density = own.iloc[frame], model.predict_density(own.iloc[[frame]])[0]
        page.select_option("#clip", index=view)
        page.locator("#scrub").fill(str(frame))
        expect(page.locator("#clock")).to_have_text(stadium_clock(row.period_id, row.time_seconds))
        for mark, x, y in (("#real-keeper", row.gk_x, row.gk_y), ("#ball", row.ball_x, row.ball_y)):
            drawn = page.locator(mark).evaluate("path => [path.getBBox().x, 34 - path.getBBox().y]")
            assert drawn == pytest.approx([x, y], abs=0.06)
        ix, iy = np.nonzero(density.region(0.9))
        box = page.locator("#region-90").evaluate("path => [path.getBBox().x, 34 - path.getBBox().y]")
        assert box == pytest.approx([density.grid_x[ix.min()], density.grid_y[iy.max()]], abs=0.3)


def test_packed_regions_are_the_highest_density_regions(matches, model):
    densities = model.predict_density(keeper_features(matches["1001"], 0.1).dropna(subset="ball_x"))
    for density, regions in zip(densities, region_runs(densities.probabilities), strict=True):
        for level, runs in zip((0.5, 0.9), regions, strict=True):
            cells = np.concatenate([np.arange(*run) for run in runs.reshape(-1, 2)])
            # Summing in float32 may move the last cell.
            assert len(np.setxor1d(cells, np.flatnonzero(density.region(level)))) <= 1


def test_the_page_says_what_it_rests_on(files, grades):
    html = files["season"].read_text(encoding="utf-8")
    for words in ("typical positioning, not the best", "Simulated data", "counts as seen"):
        assert words in html
    assert "In-sample" not in html
    assert html.count(">Watch<") == len(unusual_episodes(grades)) > 0


def test_scant_in_sample_grades_are_marked_and_a_visibility_flag_is_trusted(write_season, grades, matches):
    html = write_season(grades[:5].assign(in_sample=True, density_level=0.5), list(matches)).read_text(
        "utf-8"
    )
    assert "In-sample" in html
    assert "Too little data" in html
    assert "never learned from" not in html
    assert "counts as seen" not in html


@pytest.mark.parametrize("rows", [0, 50])
def test_a_season_with_nothing_graded_says_so(write_season, grades, rows):
    ungraded = grades[:rows].assign(status="not_visible", density_level=np.float32("nan"))
    assert "No moment could be graded" in write_season(ungraded).read_text(encoding="utf-8")
