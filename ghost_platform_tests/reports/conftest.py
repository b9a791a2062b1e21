"""Simulated pages, and real browsers to open them in."""

import os
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from selenium import webdriver

from ghost_platform import (
    GhostGkModel,
    keeper_features,
    load_match,
    match_report,
    score_match,
    score_shots,
    summarise,
    unusual_episodes,
)
from ghost_platform.api.scoring import shot_features
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.goalkeeper.shots.summaries import summarise_shots
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.page import write_season_report
from ghost_platform.reports.goalkeeper.tally import Tally
from ghost_platform.reports.nfl.page import write_season_page
from ghost_platform.simulation import soccer
from ghost_platform.simulation.soccer_settings import Habit
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform_tests.reports.browsing import NAME, Page

TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def model():
    return GhostGkModel.from_variant("default")


@pytest.fixture(scope="session")
def match():
    """A tracked match in which every name is hostile."""
    match = soccer.simulate_match(minutes=8, hz=10, seed=1).to_match()
    players, teams = (
        dict.fromkeys(names, NAME) for names in (match.info.player_names, match.info.team_names)
    )
    return replace(match, info=replace(match.info, player_names=players, team_names=teams, competition=NAME))


@pytest.fixture(scope="session")
def shot_matches(tmp_path_factory):
    """Six keepers' shots. The first stands deep, and one match is a cup tie."""
    size = {"weeks": 4, "teams": 6, "matches_per_week": 3, "shots_per_match": 120}
    folders = soccer.write_season(
        tmp_path_factory.mktemp("shots"), format="statsbomb", habits={1: Habit(depth_m=-1.5)}, **size
    )
    matches = list(map(load_match, folders))
    cup = replace(matches[1], info=replace(matches[1].info, competition="Cup", season=None))
    return {match.info.match_id: match for match in (*matches, cup)}


@pytest.fixture(scope="session")
def goal_model(shot_matches):
    goal = GoalModel().fit(pd.concat(map(shot_features, shot_matches.values()), ignore_index=True))
    goal.metadata["training_matches"] = []
    return goal


@pytest.fixture(scope="session")
def find(model):
    def findings(matches, goal=None, change=lambda grades: grades):
        grades = change(pd.concat(score_match(match) for match in matches.values()))
        shots = pd.concat(
            (score_shots(match, goal_model=goal) for match in matches.values()), ignore_index=True
        )
        infos = {game: match.info for game, match in matches.items()}
        return Findings(
            infos,
            Tally.of([grades], shots),
            summarise(grades),
            unusual_episodes(grades),
            shots,
            summarise_shots(shots),
        )

    return findings


@pytest.fixture(scope="session")
def write_season(model, tmp_path_factory):
    def write(findings, matches, load=None, load_model=lambda *_: model, with_visibility=()):
        def load_rows(frames):
            return [(model, pd.concat(map(keeper_features, matches.values())).merge(frames))]

        out = tmp_path_factory.mktemp("pages") / "season.html"
        return write_season_report(out, findings, load_rows, load or matches.get, load_model, with_visibility)

    return write


@pytest.fixture(scope="session")
def league(find, shot_matches, goal_model):
    return find(shot_matches, goal_model)


@pytest.fixture(scope="session")
def league_page(write_season, league, shot_matches):
    return write_season(league, shot_matches, load=lambda game: pytest.fail(f"{game} has no clip to load"))


@pytest.fixture(scope="session")
def match_page(match, goal_model, tmp_path_factory):
    return match_report(match, tmp_path_factory.mktemp("pages") / "match.html", goal_model=goal_model)


@pytest.fixture(scope="session")
def nfl_warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nfl")
    with tarfile.open(TESTS / "released" / "format-1-warehouse.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Warehouse(next(folder.rglob("warehouse.json")).parent)


@pytest.fixture(scope="session")
def nfl_page(nfl_warehouse):
    return write_season_page(nfl_warehouse, nfl_warehouse.root.parent / "nfl.html")


def program(*names):
    path = os.pathsep.join([os.environ["PATH"], str(TESTS.parent / ".tools" / "browsers" / "bin")])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or pytest.skip(f"{names[0]} is not installed; .ci/install-browsers installs it")


@pytest.fixture(scope="session", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def browser(request):
    """Each browser prefers dark pages. Naming both programs keeps Selenium from downloading any."""
    if request.param == "chromium":
        options, start = webdriver.ChromeOptions(), webdriver.Chrome
        options.binary_location = program("chromium", "chromium-browser")
        options.arguments.extend(["--headless", "--no-sandbox", "--force-dark-mode"])
        service = webdriver.ChromeService(program("chromedriver"))
    else:
        options, start = webdriver.FirefoxOptions(), webdriver.Firefox
        options.binary_location = program("firefox-esr", "firefox")
        options.add_argument("-headless")
        options.set_preference("ui.systemUsesDarkTheme", 1)
        service = webdriver.FirefoxService(program("geckodriver"))
    options.enable_bidi = True
    with start(options, service) as driver:
        # Safari lacked this until 17.4.
        driver.script.add_preload_script("() => { delete Map.groupBy; delete Object.groupBy; }")
        yield driver


@pytest.fixture
def page(browser):
    """Fails the test if a script raises an error, or the page asks for anything but itself."""
    errors = []
    handler = browser.script.add_javascript_error_handler(errors.append)
    page = Page(browser)
    yield page
    browser.script.remove_javascript_error_handler(handler)
    assert [error.text for error in errors] == []
    assert [
        url
        for url in page.run("performance.getEntriesByType('resource').map(r => r.name)")
        if url.startswith("http")
    ] == []
