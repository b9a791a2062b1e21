"""The NFL's page: leaderboards, each defender's plays, and how far to trust them."""

import base64
import io
from pathlib import Path

from matplotlib.figure import Figure

from ghost_platform.evaluation.folds import fallback_note
from ghost_platform.nfl import tables
from ghost_platform.nfl.leaderboards import (
    MIN_PLAYS,
    by_season,
    player_table,
    ranked,
    relation_table,
    team_table,
)
from ghost_platform.nfl.paper import verdict
from ghost_platform.nfl.validation import summarise
from ghost_platform.providers.big_data_bowl.seasons import with_seasons
from ghost_platform.reports.footage import pack
from ghost_platform.reports.nfl.cards import play_galleries
from ghost_platform.reports.nfl.figures import comparison_figure, epa_figure, yac_figure
from ghost_platform.reports.nfl.play import draw_play
from ghost_platform.reports.page import count, write_page
from ghost_platform.storage.warehouse import Warehouse


def write_season_page(warehouse: Warehouse, out: Path) -> Path:
    # Leaderboards are made afresh: those of a warehouse that no run has upgraded lack columns.
    values, plays = with_seasons(warehouse.read(tables.PLAY_VALUES)), warehouse.read(tables.PLAYS)
    players, teams, paper = player_table(values), team_table(values, plays), warehouse.read(tables.PAPER)
    relations, seasons = relation_table(values, players, teams), []
    if values["season"].nunique() > 1:
        seasons = (
            by_season(lambda own: ranked(player_table(own)), values).dropna(subset="rank").to_dict("records")
        )
    simulated, best = bool(warehouse.simulated), values.loc[values["delta"].idxmin()]
    players = ranked(players).assign(id=players["defender_id"].astype(str), name=players["defender"])
    galleries = play_galleries(warehouse, values.merge(plays[["game_id", "play_id", "description"]]))
    n_weeks = values["match_week"].nunique()
    notices = {
        "This season is simulated. None of its players or teams is real.": simulated,
        fallback_note(values["held_out"].iloc[0]): True,
    }
    figures = {
        "play": draw_play(warehouse, best["game_id"], best["play_id"]),
        "yac": yac_figure(players, simulated),
        "epa": epa_figure(teams, simulated),
        "comparison": comparison_figure(warehouse.read(tables.FEATURE_COMPARISON), simulated),
    }
    return write_page(
        "nfl/page.html",
        out,
        title="NFL ghosts: positioning at the catch",
        subtitle=f"{count(len(values), 'catch', 'catches')} in {count(n_weeks, 'week')}",
        notices=[notice for notice, applies in notices.items() if notice and applies],
        league_delta=values["delta"].mean(),
        min_plays=MIN_PLAYS,
        players=players.to_dict("records"),
        teams=teams.sort_values("shrunk_delta").to_dict("records"),
        galleries=galleries,
        footage=pack(galleries),
        figures={name: _data_url(figure) for name, figure in figures.items()},
        relations=relations.to_dict("records"),
        seasons=seasons,
        paper=paper.to_dict("records"),
        paper_verdict=verdict(paper) if len(paper) else [],
        scores=summarise(warehouse.read(tables.CV_SCORES), ["model", "method"]).to_dict("records"),
        exclusions=plays["excluded"].value_counts().to_dict(),
    )


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
