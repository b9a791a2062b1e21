"""Arranges each keeper's figures and sentences as his page shows them."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.grades import GRADED, OFFSETS
from ghost_platform.goalkeeper.grading.similarity import profile_distances
from ghost_platform.goalkeeper.grading.situations import ATTACKS, BUILD_UP, DEFENDING, SWEEPING
from ghost_platform.reports.goalkeeper import verdicts, wording
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.tally import CELL_HEIGHT_M, CELL_WIDTH_M
from ghost_platform.tracking.geometry import GOAL_Y_M

SITUATIONS_OF = {DEFENDING: (DEFENDING, *ATTACKS), SWEEPING: (SWEEPING,), BUILD_UP: (BUILD_UP,)}
MOST_SIMILAR = 3
# The widest few intervals run off their axis, or all the others would be dots.
AXIS_QUANTILE = 0.95
FEWEST_MAP_SECONDS = 15


def keeper_pages(findings: Findings) -> dict[str, Any]:
    """The template's `players`, those whose positioning saves most (or the deepest) first, and its scales."""
    keepers, is_season = _keepers(findings), len(findings.infos) > 1
    situations, shots = _by_keeper(findings.summaries), _by_keeper(findings.shot_summaries)
    cells, left_out = _by_keeper(_map_cells(findings)), _by_keeper(_left_out_shots(findings))
    distances = profile_distances(findings.summaries) if is_season else pd.DataFrame()
    for player, keeper in keepers.items():
        rows, own_shots = (
            {row["situation"]: row for row in situations[player]},
            next(iter(shots[player]), None),
        )
        others = [other for other in keepers.values() if other is not keeper]
        keeper.update(
            rows=rows,
            tasks=_tasks(rows),
            other_rows=[row for row in rows.values() if row["split"] in ("ball_zone", "phase", "all")],
            shots=own_shots,
            left_out=left_out[player],
            headline=verdicts.headline(keeper["name"], own_shots, rows.get(DEFENDING) or rows.get("all")),
            cells=cells[player],
            similar=_similar(keeper, keepers, distances),
            club_mates=[other for other in others if other["teams"] & keeper["teams"]],
        )
    return {
        "players": [keepers[player] for player in _order(findings, list(keepers))],
        "is_season": is_season,
        "leagues": wording.league_names(findings.infos.values()),
        "axis_m": {
            (situation, name): _axis(rows, name)
            for situation, rows in findings.summaries.groupby("situation")
            for name in OFFSETS
        },
        "axis_goals": {
            name: _axis(findings.shot_summaries, name) for name in ("positioning", "shot_stopping")
        },
        "situation_words": wording.SITUATION_WORDS,
    }


def _tasks(rows: dict[str, dict]) -> dict[str, dict]:
    tasks = {task: [rows[name] for name in names if name in rows] for task, names in SITUATIONS_OF.items()}
    return {task: {"rows": own, "verdict": verdicts.of_task(own)} for task, own in tasks.items() if own}


def _order(findings: Findings, players: list[str]) -> pd.Index:
    if findings.has_goal_model:
        habits = findings.shot_summaries.set_index("player_id")["positioning_per_100_shots"]
    else:
        defending = findings.summaries[findings.summaries["situation"] == DEFENDING]
        habits = defending.set_index("player_id")["depth_offset_m_habit"]
    return habits.reindex(players).sort_values(kind="stable").index


def _axis(rows: pd.DataFrame, measure: str) -> float:
    """How far from zero the intervals of a measure are drawn."""
    ends = rows.filter(regex=f"{measure}.*_(low|high)$").abs().max(axis=1)
    return float(np.fmax(ends.quantile(AXIS_QUANTILE), 0.1))


def _keepers(findings: Findings) -> dict[str, dict]:
    keys = ["player_id", "team_id", "game_id"]
    seen = pd.concat([findings.graded[keys], findings.graded_shots[keys]]).drop_duplicates()
    keepers = {}
    for player, own in seen.groupby("player_id"):
        teams = own["team_id"].unique()
        keepers[player] = {
            "id": player,
            "name": findings.player_name(player),
            "teams": set(teams),
            "team": " / ".join(map(findings.team_name, teams)),
            "leagues": wording.league_names(findings.infos[game] for game in own["game_id"]),
            "matches": own["game_id"].nunique(),
        }
    return keepers


def _by_keeper(table: pd.DataFrame) -> dict[str, list[dict]]:
    rows = defaultdict(list)
    for row in table.to_dict("records"):
        rows[row["player_id"]].append(row)
    return rows


def _left_out_shots(findings: Findings) -> pd.DataFrame:
    shots = findings.shots[findings.shots["status"] != GRADED]
    return (
        shots.groupby(["player_id", shots["status"].map(wording.status_words)])
        .size()
        .reset_index(name="shots")
    )


def _similar(keeper: dict, keepers: dict[str, dict], distances: pd.DataFrame) -> dict[str, list[dict]]:
    """The nearest profiles in his own competition and in the others."""
    lists = defaultdict(list)
    nearest = distances.loc[keeper["id"]].dropna().sort_values().index if keeper["id"] in distances else []
    for other in map(keepers.__getitem__, nearest):
        is_rival = other["leagues"] == keeper["leagues"] or set(other["leagues"]) & set(keeper["leagues"])
        lists["In his competition" if is_rival else "In the others"].append(other)
    return {heading: others[:MOST_SIMILAR] for heading, others in sorted(lists.items())}


def _map_cells(findings: Findings) -> pd.DataFrame:
    """Each keeper's mean offsets with the ball in each part of the pitch."""
    rows = findings.graded[:0] if findings.has_only_shots else findings.graded
    left, top = rows["column"] * CELL_WIDTH_M, GOAL_Y_M - (rows["row"] + 1) * CELL_HEIGHT_M
    totals = (
        rows.assign(left=left, top=top).groupby(["player_id", "left", "top"])[[*OFFSETS, "seconds"]].sum()
    )
    totals = totals[totals["seconds"] >= FEWEST_MAP_SECONDS]
    cells = totals[list(OFFSETS)].div(totals["seconds"], axis=0).reset_index()
    return cells.assign(width=CELL_WIDTH_M, height=CELL_HEIGHT_M)
