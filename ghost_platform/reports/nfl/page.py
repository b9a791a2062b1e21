"""The page of an NFL season: leaderboards, pictures of plays, and how far to trust them."""

import base64
import io
from pathlib import Path

from matplotlib.figure import Figure

from ghost_platform.evaluation.folds import fallback_note
from ghost_platform.nfl import tables
from ghost_platform.nfl.leaderboards import MIN_PLAYS
from ghost_platform.nfl.validation import summarise
from ghost_platform.reports.nfl.figures import comparison_figure, epa_figure, yac_figure
from ghost_platform.reports.nfl.play import draw_play
from ghost_platform.reports.page import write_page
from ghost_platform.storage.warehouse import Warehouse

_PLAYS_AT_EACH_END = 2


def write_season_page(warehouse: Warehouse, out: Path) -> Path:
    values, plays, players, teams = map(
        warehouse.read, (tables.PLAY_VALUES, tables.PLAYS, tables.PLAYERS, tables.TEAMS)
    )
    simulated = bool(warehouse.simulated)
    ranked = (
        values.merge(plays[["game_id", "play_id", "description"]]).sort_values("delta").to_dict("records")
    )
    pictured = [
        play | {"picture": _data_url(draw_play(warehouse, play["game_id"], play["play_id"]))}
        for play in ranked[:_PLAYS_AT_EACH_END] + ranked[-_PLAYS_AT_EACH_END:]
    ]
    figures = {
        "yac": yac_figure(players, simulated),
        "epa": epa_figure(teams, simulated),
        "comparison": comparison_figure(warehouse.read(tables.FEATURE_COMPARISON), simulated),
    }
    return write_page(
        "nfl.html",
        out,
        title="NFL ghosts: positioning at the catch",
        simulated=simulated,
        fold_note=fallback_note(values["held_out"].iloc[0]),
        weeks=values["week"].nunique(),
        catches=len(values),
        league_delta=values["delta"].mean(),
        min_plays=MIN_PLAYS,
        players=players.to_dict("records"),
        teams=teams.to_dict("records"),
        pictured=pictured,
        figures={name: _data_url(figure) for name, figure in figures.items()},
        relations=warehouse.read(tables.RELATIONS).to_dict("records"),
        scores=summarise(warehouse.read(tables.CV_SCORES), ["model", "method"]).to_dict("records"),
        exclusions=plays["excluded"].value_counts().to_dict(),
    )


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
