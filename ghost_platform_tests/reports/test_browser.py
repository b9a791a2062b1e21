"""The pages as a reader meets them, in Chromium and in Firefox."""

import numpy as np
import pytest
from selenium.webdriver import Keys

from ghost_platform import keeper_features, score_match, score_shots, unusual_episodes
from ghost_platform.goalkeeper.grading.episodes import stadium_clock
from ghost_platform.nfl import tables
from ghost_platform.nfl.leaderboards import MIN_PLAYS, player_table
from ghost_platform.providers.big_data_bowl.seasons import with_seasons
from ghost_platform_tests.reports.browsing import DESKTOP, NAME, PHONE, TABLET

EPISODE = "[data-gallery^=sweeping] .card"
SHOT = "[data-gallery^=shots] .card"


def column(page, table, key):
    cell = f"row.cells[document.querySelector('#{table} [data-key={key}]').cellIndex]"
    return page.run(f"all('#{table} tbody tr:not([hidden])').map(row => Number({cell}.dataset.value))")


def watch(page, card):
    page.click(card)
    page.until("element('replay').open")


def test_the_address_holds_the_keeper_so_back_and_links_work(page, league_page):
    page.open(league_page)
    titles = {page.driver.title}
    for player in ("101", "301"):
        page.choose("#chosen-player", player)
        page.until(f"!articles.get('{player}').hidden")
        titles.add(page.driver.title)
    assert len(titles) == 3
    page.driver.get("about:blank")
    for name, player in (("Keeper 03", "301"), ("Keeper 01", "101")):
        page.driver.back()
        page.until(f"document.querySelector('#chosen-player')?.value === '{player}'")
        assert page.texts("article h2") == [name]

    page.until("footage")
    link, figure = page.find(SHOT, 1).get_attribute("hash"), page.texts(f"{SHOT} b")[1].removeprefix("2.")
    page.open(league_page, link)
    page.until("element('replay').open")
    assert page.texts("#replay-title") == [f"Keeper 01: {figure}"]
    page.press(Keys.ESCAPE)
    page.until("!replay.card")
    assert page.driver.current_url.endswith("#player=101")


def test_the_league_sorts_filters_and_compares(page, league_page):
    page.open(league_page)
    for key in ("shots", "depth"):
        for descending in (False, True):
            page.click(f"#league [data-key={key}] button")
            values = column(page, "league", key)
            assert values == sorted(values, reverse=descending)
    page.choose(".filters select", "Cup")
    shown = page.texts("#league tbody a")
    assert len(shown) == 2
    page.driver.refresh()
    assert page.texts("#league tbody a") == shown

    page.open(league_page, "#player=101")
    assert page.texts("h3")[-2] == "Who positions most like him?"
    page.click(".people a[href*=against]")
    page.until("!element('comparison').hidden")
    assert page.texts("#comparison thead th") == [
        "Keeper 01",
        page.texts("article[data-player='101'] .people a")[0],
    ]
    assert "Defending: depth, m" in page.texts("#comparison tbody th")


def test_a_keeper_s_page_opens_with_goals_and_his_costliest_shots(page, league_page, league):
    page.open(league_page, "#player=101")
    shots = league.graded_shots.query("player_id == '101'").sort_values("positioning_goals", ascending=False)
    assert f"cost about {shots['positioning_goals'].sum():.1f} goals" in page.texts(".headline")[0]
    assert page.texts(f"{SHOT} b") == [
        f"{rank}.Cost {goals:.2f} goals" for rank, goals in enumerate(shots["positioning_goals"][:6], 1)
    ]
    worst = shots.iloc[0]
    for mark, name in (("player", "gk"), ("ball", "ball"), ("ghost", "ghost_gk"), ("safest", "safest")):
        left, top, width, height = page.box(f"[data-gallery='shots.101'] .card .{mark}")
        assert [left + width / 2, 34 - top - height / 2] == pytest.approx(
            worst[[f"{name}_x", f"{name}_y"]].tolist(), abs=0.06
        )
    page.click(".gallery > button")
    assert len(page.texts(SHOT)) == 18

    assert set(page.texts(".card .action")) == {"Enlarge"}
    watch(page, SHOT)
    assert page.texts("#play") == []


def test_an_episode_is_marked_steps_by_frames_and_stops_at_its_end(page, match_page, match):
    page.open(match_page)
    watch(page, EPISODE)
    his = f"player_id == '{page.run('replay.card.player')}'"
    episode = unusual_episodes(score_match(match)).query(f"{his} and task == 'sweeping'").iloc[0]
    end = episode.start_seconds + episode.duration_seconds
    now = "replay.reel.stage.seconds[replay.frame]"

    page.choose("#speed", "4")
    page.until("!replay.playing")
    assert page.run(now) == pytest.approx(end, abs=0.21)
    assert page.texts("#clock") == [stadium_clock(episode.period_id, page.run(now))]
    before = page.run(now)
    page.click("#step-back")
    page.press(Keys.ARROW_LEFT)
    assert page.run(now) == pytest.approx(before - 0.4, abs=0.01)
    marked, slider = (page.find(part).rect["width"] for part in ("#marked", "#scrub"))
    assert marked / slider == pytest.approx(
        episode.duration_seconds / (episode.duration_seconds + 3), abs=0.08
    )
    assert page.run("replay.last - replay.first") < slider / 3


def test_the_close_up_holds_a_keeper_who_is_far_from_his_ghost(page, match_page):
    page.open(match_page)
    watch(page, EPISODE)
    page.run("step(0); replay.reel.x[replay.reel.rowOfFrame.get(replay.frame)] = 70; drawFrame()")
    left, _, width, _ = map(float, page.find("#close-up").get_dom_attribute("viewBox").split())
    assert left < page.box("#close-up .ghost")[0] < page.box("#close-up .player")[0] == 70 < left + width


def test_a_shot_plays_its_build_up_and_ends_on_the_strike(page, match_page, match, goal_model):
    page.open(match_page)
    assert page.texts(f"{SHOT} .action")[0].endswith("Watch")
    watch(page, SHOT)
    his = f"player_id == '{page.run('replay.card.player')}'"
    shot = score_shots(match, goal_model=goal_model).query(his).nlargest(1, "positioning_goals").iloc[0]
    assert page.run("replay.last - replay.first") > 5
    page.run("step(999)")
    assert page.box("#close-up .player")[:2] == pytest.approx([shot.gk_x, 34 - shot.gk_y], abs=0.06)
    assert f"{shot.goal_chance:.0%} with him" in page.texts("#readout")[0]


def test_the_whole_match_replays_the_scenes_that_were_graded(page, match_page, match, model):
    page.open(match_page)
    for view, (_, own) in enumerate(keeper_features(match, 5).groupby(["period_id", "team_id"])):
        frame = int(own["ball_x"].argmin())
        row, density = own.iloc[frame], model.predict_density(own.iloc[[frame]])[0]
        page.click(".periods a", view)
        page.until("element('replay').open")
        page.run(f"element('scrub').value = {frame}; element('scrub').dispatchEvent(new Event('input'))")
        assert page.texts("#clock") == [stadium_clock(row.period_id, row.time_seconds)]
        for mark, x, y in (("player", row.gk_x, row.gk_y), ("ball", row.ball_x, row.ball_y)):
            assert page.box(f"#wide-view .{mark}")[:2] == pytest.approx([x, 34 - y], abs=0.06)
        ix, iy = np.nonzero(density.region(0.9))
        corner = [density.grid_x[ix.min()], 34 - density.grid_y[iy.max()]]
        assert page.box("#wide-view .region-90")[:2] == pytest.approx(corner, abs=0.3)
        assert page.find("#wide-view .others").get_dom_attribute("d").count("M") == 11
        page.click("#close")
        page.until("!replay.card")


def test_enter_plays_a_clip_and_space_pauses_it(page, match_page):
    page.open(match_page)
    page.find(".periods a").send_keys(Keys.ENTER)
    page.until("replay.playing && replay.frame > 1")
    page.press(Keys.SPACE)
    assert page.texts("#play") == ["Play"]
    assert page.run("replay.frame") > 1


def test_on_a_phone_the_controls_and_who_had_the_ball_are_on_screen(page, match_page):
    page.open(match_page, size=PHONE)
    assert page.texts(f"{EPISODE} small")[0].startswith("Opponents' ball")
    watch(page, EPISODE)
    for part in ("#play", "#step-on", "#clock", "#readout", "#wide-view", "#close-up", "#close"):
        assert page.is_on_screen(part), part
    page.run("setPlaying(true)")
    assert page.find("#play").rect["height"] <= page.find("#step-on").rect["height"] + 1


@pytest.mark.parametrize("name", ["match_page", "league_page", "nfl_page"])
def test_no_screen_is_wider_than_its_device_and_each_follows_dark_mode(page, request, name):
    page.open(request.getfixturevalue(name))
    assert page.run("getComputedStyle(document.body).backgroundColor") == "rgb(14, 20, 25)"
    first, second = page.run("[...articles.keys()]")[:2]
    for size in (DESKTOP, TABLET, PHONE):
        page.resize(size)
        for address in ("screen=overview", "screen=trust", f"player={first}&against={second}"):
            page.run(f"location.hash = '{address}'; show()")
            assert page.run("document.documentElement.scrollWidth") <= size[0], (size, address)


def test_names_stay_text(page, match_page):
    page.open(match_page)
    watch(page, EPISODE)
    for place in ("h1", "#league a", "article h2", ".headline p", "#replay-title", "#readout"):
        assert NAME in page.texts(place)[0]
    assert NAME in page.driver.title


def test_a4_holds_every_column_and_keeper_with_keys_and_no_controls(page, league_page):
    page.open(league_page)
    last_column = page.texts("#league tbody td:last-child small")
    text, sheet = page.printed(picture_of=2)
    assert all(figures in text for figures in last_column)
    assert all(f"Keeper 0{number}'s positioning" in text for number in range(1, 7))
    assert text.count("Chance of a goal") == 6 * 6
    assert not any(words in text for words in ("Enlarge", "Show more", "Compare", "Choose a"))
    assert np.median(sheet) > 240
    assert (np.abs(sheet.astype(int) - (0xF0, 0xA2, 0x02)).max(axis=2) < 12).sum() > 7 * 15
    page.until("articles.get('101').hidden")


def test_defenders_are_ranked_filtered_and_lead_to_their_plays(page, nfl_page, nfl_warehouse):
    values = with_seasons(nfl_warehouse.read(tables.PLAY_VALUES))
    players = player_table(values)
    regulars = players[players["plays"] >= MIN_PLAYS].sort_values("shrunk_delta")
    assert 0 < len(regulars) < len(players)
    page.open(nfl_page)
    assert page.texts("#defenders tbody a")[: len(regulars)] == regulars["defender"].tolist()
    page.choose(".filters select", "Cornerback")
    corners = players[players["position_group"] == "cornerback"]
    assert sorted(page.texts("#defenders tbody a")) == sorted(corners["defender"])

    page.click("#defenders tbody a")
    page.until("address().has('player')")
    own = values[values["defender_id"] == int(page.run("address().get('player')"))].sort_values("delta")
    for end, play in (("best", own.iloc[0]), ("worst", own.iloc[-1])):
        assert f"Game {play.game_id}, play {play.play_id} " in page.texts(f"[data-gallery^={end}] small")[0]
    watch(page, "[data-gallery^=worst] .card")
    defender = (
        nfl_warehouse.read(tables.POSITIONS)
        .merge(own.tail(1)[["game_id", "play_id"]])
        .query("role == 'def1'")
        .iloc[0]
    )
    assert page.box("#wide-view .player")[:2] == pytest.approx(
        [100 - defender.x_adj, -defender.y_adj], abs=0.06
    )
    assert {"Nearest defender", "Receiver", "Ghost"} <= set(page.texts("#replay .keys span"))
