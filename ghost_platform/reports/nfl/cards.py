"""Each defender's best and worst plays, as cards with a scene for the page to draw."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.nfl import tables
from ghost_platform.nfl.features import FIELD_WIDTH
from ghost_platform.reports.footage import points, region_runs
from ghost_platform.reports.nfl.play import ARROW_SECONDS, down_and_distance
from ghost_platform.storage.warehouse import Warehouse

PLAYS_AT_EACH_END = 3
_KEY = ["game_id", "play_id"]


def play_galleries(warehouse: Warehouse, values: pd.DataFrame) -> dict[str, list[dict]]:
    """Under `best.<defender>` and `worst.<defender>`. `values` is `nfl_play_values` with each description."""
    deltas = values.groupby("defender_id")["delta"]
    from_best, from_worst = deltas.rank(method="first"), deltas.rank(method="first", ascending=False)
    values = values.assign(
        end=np.where(from_best <= from_worst, "best", "worst"), rank=np.minimum(from_best, from_worst)
    )
    chosen = values[values["rank"] <= PLAYS_AT_EACH_END]
    states = warehouse.read(
        tables.CATCHES, columns=[*_KEY, "offense", "down", "yards_to_go", "yards_to_goal"]
    )
    surfaces = warehouse.read(
        tables.PLAY_SURFACES, columns=[*_KEY, "cell_x_adj", "cell_y_adj", "cell_probability"]
    )
    players = warehouse.read(tables.POSITIONS).merge(chosen[_KEY])
    step = ARROW_SECONDS * players["s"] * np.exp(1j * np.radians(players["dir"]))
    x, y = _on_screen(players["x_adj"], players["y_adj"])
    places = np.column_stack([x, x + np.real(step), y, y - np.imag(step)])
    marks = (
        players["role"]
        .map({"rec": "ball", "def1": "player"})
        .fillna(players["side"].map({"defense": "own", "offense": "others"}))
    )
    marks, rows_of = marks.to_numpy(), players.groupby(_KEY).indices

    galleries = defaultdict(list)
    for play in chosen.merge(states).merge(surfaces).sort_values("rank").to_dict("records"):
        rows = rows_of[play["game_id"], play["play_id"]]
        scene = _players(marks[rows], places[rows]) | _ghost(play)
        galleries[f"{play['end']}.{play['defender_id']}"].append(_words(play) | {"scene": scene})
    return dict(galleries)


def _on_screen(x_adj: Any, y_adj: Any) -> tuple[Any, Any]:
    return 100 - x_adj, -y_adj


def _players(marks: np.ndarray, places: np.ndarray) -> dict[str, list[float]]:
    """`places` holds each player's x now and soon, and then his y."""
    scene = {
        mark: points([places[marks == mark, 0]], [places[marks == mark, 2]])[0]
        for mark in ("own", "others", "ball", "player")
    }
    moving = places[np.isfinite(places).all(axis=1)]
    return scene | {"arrows": points([moving[:, :2].ravel()], [moving[:, 2:].ravel()])[0]}


def _ghost(play: dict) -> dict:
    x, y = _on_screen(play["cell_x_adj"].astype(float), play["cell_y_adj"].astype(float))
    ix, iy, probability = (
        np.rint(x - x.min()).astype(int),
        np.rint(y.max() - y).astype(int),
        play["cell_probability"],
    )
    cells = np.zeros((1, ix.max() + 1, iy.max() + 1))
    cells[0, ix, iy] = probability
    first_down = _on_screen(play["yards_to_goal"] - play["yards_to_go"], 0)[0]
    return {
        "ghost": points([[x[probability.argmax()]]], [[y[probability.argmax()]]])[0],
        "regions": [runs.tolist() for runs in region_runs(cells)[0]],
        "grid": {"ny": cells.shape[2], "cell": 1},
        "corner": [round(x.min() - 0.5, 2), round(y.max() + 0.5, 2)],
        "line": points([[first_down, first_down]], [[-FIELD_WIDTH / 2, FIELD_WIDTH / 2]])[0],
    }


def _words(play: dict) -> dict:
    delta = play["delta"]
    figure = f"{abs(delta):.2f} points {'better' if delta < 0 else 'worse'}"
    return {
        "id": f"{play['game_id']}.{play['play_id']}",
        "player": str(play["defender_id"]),
        "title": f"{play['defender']}: {figure} than his ghost",
        "rank": f"{play['rank']:.0f}.",
        "figure": figure,
        "tone": "below" if delta < 0 else "above",
        "finding": play["description"],
        "about": f"Game {play['game_id']}, play {play['play_id']} · Week {play['week']} · "
        f"{down_and_distance(play)} · {play['yac']:.0f} yd run, {play['expected_yac']:.0f} expected",
    }
