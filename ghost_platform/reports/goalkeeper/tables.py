"""Arranges summaries and episodes as the goalkeeper page shows them."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.evaluation.resampling import MIN_CLUSTERS
from ghost_platform.goalkeeper.grading.grades import GRADED
from ghost_platform.goalkeeper.grading.summaries import summarise
from ghost_platform.reports.goalkeeper import wording
from ghost_platform.tracking.geometry import GOAL_Y_M, PITCH_LENGTH_M, PITCH_WIDTH_M
from ghost_platform.tracking.match import MatchInfo

MAP_COLUMNS, MAP_ROWS = 6, 3
_CELL_WIDTH_M, _CELL_HEIGHT_M = PITCH_LENGTH_M / MAP_COLUMNS, PITCH_WIDTH_M / MAP_ROWS


def page_tables(
    grades: pd.DataFrame, episodes: pd.DataFrame, infos: Mapping[str, MatchInfo]
) -> dict[str, Any]:
    """The template's `keepers` and `teams`, deepest first, and what it needs to draw them."""
    player_names = ChainMap(*(dict(info.player_names) for info in infos.values()))
    team_names = ChainMap(*(dict(info.team_names) for info in infos.values()))
    graded = grades[grades["status"] == GRADED]
    summary = summarise(graded)
    teams_of = graded.groupby("player_id")["team_id"].unique()
    keepers = []
    for overall in _deepest_first(summary):
        player = overall["player_id"]
        name = player_names.get(player, player)
        own = summary[summary["player_id"] == player].groupby("split", sort=False)
        splits = {split: rows.to_dict("records") for split, rows in own}
        keepers.append(
            {
                "name": name,
                "team": " / ".join(team_names.get(team, team) for team in teams_of[player]),
                "overall": overall,
                "verdict": wording.verdict(name, overall, splits.get("ball_zone", [])),
                "cells": [],
                "splits": list(splits.values()),
                "episodes": [
                    _worded(episode, infos[episode["game_id"]])
                    for episode in episodes[episodes["player_id"] == player].to_dict("records")
                ],
            }
        )
    teams = _deepest_first(summarise(graded, "team_id"))
    whole = summary[summary["split"] == "all"]
    return {
        "keepers": keepers,
        "teams": [{"name": team_names.get(row["team_id"], row["team_id"]), "overall": row} for row in teams],
        "axis_m": np.fmax(1.4 * whole[["depth_offset_m", "near_post_offset_m"]].abs().max(axis=None), 1),
        "axis_value": np.fmax(2 * whole["deterrent_value"].abs().max(), 0.002),
        "situations": wording.SITUATION_WORDS,
        "min_matches": MIN_CLUSTERS,
        "block_minutes": 3,
    }


def _deepest_first(summary: pd.DataFrame) -> list[dict]:
    return summary[summary["split"] == "all"].sort_values("depth_offset_m").to_dict("records")


def _map_cells(rows: pd.DataFrame) -> pd.Series:
    column = (rows["ball_x"] // _CELL_WIDTH_M).clip(0, MAP_COLUMNS - 1)
    row = (rows["ball_y"] // _CELL_HEIGHT_M).clip(0, MAP_ROWS - 1)
    return (column * MAP_ROWS + row).astype(int)


def _placed(cell: dict) -> dict:
    column, row = divmod(int(cell["situation"]), MAP_ROWS)
    left, top = column * _CELL_WIDTH_M, GOAL_Y_M - (row + 1) * _CELL_HEIGHT_M
    box = {"left": left, "top": top, "width": _CELL_WIDTH_M, "height": _CELL_HEIGHT_M}
    return cell | {name: round(metres, 2) for name, metres in box.items()}


def _worded(episode: dict, info: MatchInfo) -> dict:
    return episode | {
        "when": f"{episode['clock']}, {wording.period_name(episode['period_id'])}",
        "match": wording.match_name(info),
        "offsets": wording.offsets_in_words(episode["depth_offset_m"], episode["near_post_offset_m"]),
    }
