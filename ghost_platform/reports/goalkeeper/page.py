"""The goalkeeper page for one match or a season: which rows are graded, and which clips go with them."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.deterrence import Threat
from ghost_platform.goalkeeper.grading.episodes import unusual_episodes
from ghost_platform.goalkeeper.grading.grades import GRADED
from ghost_platform.goalkeeper.grading.threat import physical_threat
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import add_features, keeper_features
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.reports.goalkeeper.replay import REPLAY_HZ, Footage, pack
from ghost_platform.reports.goalkeeper.tables import page_tables
from ghost_platform.reports.goalkeeper.trust import page_trust
from ghost_platform.reports.goalkeeper.wording import count, match_name, period_name
from ghost_platform.reports.page import write_page
from ghost_platform.tracking.match import Match, MatchInfo

# These keep a season's page small enough to send.
MOST_CLIPS = 120
LONGEST_EPISODE_CLIP_S = 20.0
CLIP_MARGIN_S = 5.0


def write_match_report(out: Path, match: Match, model: KeeperModel, threat: Threat = physical_threat) -> Path:
    """The page for one match, with all of it in the replay."""
    info = match.info
    footage = Footage.of(match, model, keeper_features(match, REPLAY_HZ, model.grid), threat)
    grades, clip_of_period = footage.grades, {}
    clips: list[dict] = []
    for period, teams in grades.groupby("period_id")["team_id"].unique().items():
        labels = {team: f"{period_name(period)}, {info.team_names.get(team, team)}'s goal" for team in teams}
        clip_of_period[period] = len(clips)
        clips.append(footage.clip(period, labels))
    episodes = unusual_episodes(grades)
    episodes["clip"] = episodes["period_id"].map(clip_of_period)
    infos = {info.match_id: info}
    with_visibility = list(infos) if match.frames["visibility"].notna().any() else []
    trained_on = count(len(model.metadata["training_matches"]), "match", "matches")
    league = (
        f"The ghost is the average keeper of the {trained_on} that it learned from. If those are of another "
        "league, part of each offset is the difference between the leagues."
    )
    notes = [league, *match.notes]
    return write_page(
        "goalkeeper/page.html",
        out,
        title="Goalkeeper positioning",
        subtitle=match_name(info),
        replay=pack(clips),
        **page_tables(grades, episodes, infos),
        **page_trust(grades, infos, with_visibility, model.metadata["simulated"], notes),
    )


def write_season_report(
    out: Path,
    grades: pd.DataFrame,
    infos: Mapping[str, MatchInfo],
    load_match: Callable[[str], Match],
    load_model: Callable[[str, int], KeeperModel],
    with_visibility: Collection[str],
) -> Path:
    """The page for many matches, with the most unusual episodes in the replay.

    `load_match` takes a game id. `load_model` takes one and a period, and gives the model that graded it.
    `with_visibility` lists the matches whose data says when a player was off camera.
    """
    infos = {game: infos[game] for game in grades["game_id"].unique()}
    episodes = unusual_episodes(grades)
    # Every keeper gets his first clip before any gets his second.
    shown = episodes.groupby("player_id").cumcount().sort_values(kind="stable").index[:MOST_CLIPS]
    clips = {}
    for game, of_match in episodes.loc[shown].groupby("game_id"):
        match = load_match(game)
        # With a single match, each period has a fold of its own.
        for period, of_period in of_match.groupby("period_id"):
            clips.update(_episode_clips(match, load_model(game, period), of_period))
    episodes["clip"] = pd.Series({episode: number for number, episode in enumerate(sorted(clips))}, dtype=int)
    seasons = {" ".join(filter(None, (info.competition, info.season))) for info in infos.values()}
    keepers = grades.loc[grades["status"] == GRADED, "player_id"].nunique()
    facts = [*sorted(seasons), count(len(infos), "match", "matches"), count(keepers, "keeper", "keepers")]
    return write_page(
        "goalkeeper/page.html",
        out,
        title="Goalkeeper positioning",
        subtitle=" · ".join(filter(None, facts)),
        replay=pack([clips[episode] for episode in sorted(clips)]) if clips else None,
        **page_tables(grades, episodes, infos),
        **page_trust(grades, infos, with_visibility),
    )


def _episode_clips(match: Match, model: KeeperModel, episodes: pd.DataFrame) -> dict[int, dict]:
    episodes = episodes.assign(
        start=episodes["start_seconds"] - CLIP_MARGIN_S,
        end=episodes["start_seconds"]
        + episodes["duration_seconds"].clip(upper=LONGEST_EPISODE_CLIP_S)
        + CLIP_MARGIN_S,
    )
    samples = keeper_samples(match, REPLAY_HZ, model.grid)
    is_shown = np.zeros(len(samples), bool)
    for episode in episodes.itertuples():
        is_his = (samples["team_id"] == episode.team_id) & (samples["period_id"] == episode.period_id)
        is_shown |= (is_his & samples["time_seconds"].between(episode.start, episode.end)).to_numpy()
    footage = Footage.of(match, model, add_features(match, samples[is_shown]), physical_threat)
    clips = {}
    for episode in episodes.itertuples():
        keeper = match.info.player_names.get(episode.player_id, episode.player_id)
        label = f"{keeper}, {episode.clock}, {match_name(match.info)}"
        clips[episode.Index] = footage.clip(
            episode.period_id, {episode.team_id: label}, episode.start, episode.end
        )
    return clips
