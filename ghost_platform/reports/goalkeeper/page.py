"""The goalkeeper page for one match or a season: which moments it shows, and which of them it can play."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.goalkeeper.grading.situations import DEFENDING
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import add_features
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.reports.footage import pack
from ghost_platform.reports.goalkeeper import trust
from ghost_platform.reports.goalkeeper.cards import card_galleries, clip_of, frames_of, still_scenes
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.keepers import keeper_pages
from ghost_platform.reports.goalkeeper.moments import SHOT, Moment, moments
from ghost_platform.reports.goalkeeper.replay import Reels
from ghost_platform.reports.goalkeeper.wording import leagues_in_words, match_name, period_name
from ghost_platform.reports.page import count, write_page
from ghost_platform.tracking.match import Match

# These keep a season's page small enough to send, and quick to build.
MOST_SHOTS, MOST_CLIPS = 15_000, 120
LONGEST_CLIP_S = 25.0


def write_match_report(
    out: Path, findings: Findings, match: Match, model: KeeperModel, goal: GoalModel | None
) -> Path:
    """The page for one match, with all of it in the replay."""
    shown, info, reels = moments(findings), match.info, Reels()
    samples = keeper_samples(match, grid=model.grid).merge(frames_of(shown))
    stills = still_scenes([(model, add_features(match, samples))] if shown else [])
    reel_of, periods = {}, []
    for period, rows in [] if findings.has_only_shots else findings.tally.periods.groupby("period_id"):
        teams, start, end = rows["team_id"], rows["start"].min(), rows["end"].max()
        for team, reel in reels.add(match, model, period, [(team, start, end) for team in teams]).items():
            reel_of[period, team] = reel
            title = f"{period_name(period)}, {findings.team_name(team)}'s goal"
            clip = {"reel": reel, "start": start, "end": end}
            periods.append(
                {"id": f"period.{period}.{team}", "title": title, "about": match_name(info), "clip": clip}
            )
    clips = {
        moment: clip_of(moment, reel_of[moment.period_id, moment.team_id], moment.end)
        for moment in shown
        if findings.tracked_matches
    }
    has_visibility = match.frames["visibility"].notna().any()
    return _write(
        out,
        findings,
        card_galleries(findings, shown, stills, clips) | {"periods": periods},
        reels,
        subtitle=match_name(info),
        **trust.model_origins([info], model.metadata, goal.metadata if goal else None),
        **trust.page_trust(findings, [info.match_id] if has_visibility else [], match.notes),
    )


def write_season_report(
    out: Path,
    findings: Findings,
    load_rows: Callable[[pd.DataFrame], Iterable[tuple[KeeperModel, pd.DataFrame]]],
    load_match: Callable[[str], Match],
    load_model: Callable[[str, int], KeeperModel],
    with_visibility: Collection[str],
    goal: GoalModel | None = None,
) -> Path:
    """The page for many matches. Only those with a clip in it are loaded.

    Args:
        load_rows: Takes rows of `FRAME_KEYS`, and gives their feature rows with the models of their folds.
        load_model: Takes a game id and a period, and gives the model that graded it.
        with_visibility: The matches whose data says when a player was off camera.
        goal: The goal model, if it was fitted on other matches.
    """
    shown, reels = moments(findings, MOST_SHOTS), Reels()
    clips: dict[Moment, dict] = {}
    # Every keeper gets his first shot and his first defending episode before any gets a second.
    playable = [moment for moment in shown if moment.game_id in findings.tracked_matches]
    playable.sort(key=lambda moment: moment.rank + 2 * (moment.kind not in (SHOT, DEFENDING)))
    filmed: dict[str, dict[int, list[Moment]]] = defaultdict(lambda: defaultdict(list))
    for moment in playable[:MOST_CLIPS]:
        filmed[moment.game_id][moment.period_id].append(moment)
    for game, periods in filmed.items():
        match = load_match(game)
        for period, own in periods.items():
            ends = {moment: min(moment.end, moment.lead_in + LONGEST_CLIP_S) for moment in own}
            spans = [(moment.team_id, moment.lead_in, end) for moment, end in ends.items()]
            reel_of = reels.add(match, load_model(game, period), period, spans)
            clips |= {
                m: clip_of(m, reel_of[m.team_id], end) for m, end in ends.items() if m.team_id in reel_of
            }
    infos = findings.infos.values()
    return _write(
        out,
        findings,
        card_galleries(findings, shown, still_scenes(load_rows(frames_of(shown))), clips),
        reels,
        subtitle=leagues_in_words(infos) or count(len(infos), "match", "matches"),
        **trust.model_origins(infos, None, goal.metadata if goal else None),
        **trust.page_trust(findings, with_visibility),
    )


def _write(
    out: Path, findings: Findings, galleries: dict[str, list[dict]], reels: Reels, **context: Any
) -> Path:
    return write_page(
        "goalkeeper/page.html",
        out,
        title="Goalkeeper positioning",
        findings=findings,
        galleries=galleries,
        footage=pack(galleries, reels.stages, reels.reels),
        **keeper_pages(findings),
        **context,
    )
