"""Draws one catch as the paper's Figures 2 to 4 do, with the offence running to the right."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ghost_platform.errors import InputError
from ghost_platform.nfl import tables
from ghost_platform.nfl.features import FIELD_WIDTH
from ghost_platform.nfl.models import YAC_YARDS
from ghost_platform.reports.page import signed
from ghost_platform.storage.tables import Table
from ghost_platform.storage.warehouse import Warehouse

INK, OFFENSE, DEFENSE, FIRST_DOWN, TURF = "#17222b", "#0b69a8", "#e69f00", "#b8a000", "#f1f5f0"
NEAREST = "#c1272d"
_LEAST_REACH = 7.0
ARROW_SECONDS = 0.4


def draw_play(warehouse: Warehouse, game_id: int, play_id: int) -> Figure:
    """The picture of a catch that the warehouse has valued."""

    def rows(table: Table, week: int | None = None) -> pd.DataFrame:
        parts = [part for part in warehouse.headers(table) if week in (None, int(part[-2:]))]
        found = warehouse.read(table, parts)
        return found[(found["game_id"] == game_id) & (found["play_id"] == play_id)]

    name, listed = f"Play {play_id} of game {game_id}", rows(tables.PLAYS)
    if listed.empty:
        raise InputError(f"{name} is not in {warehouse.root}. The table nfl_play_values lists the catches.")
    if pd.notna(reason := listed["excluded"].iloc[0]):
        raise InputError(f"{name} has no picture, because it was left out: {reason}.")
    week = listed["week"].iloc[0]
    parts = [
        listed,
        *(rows(table, week) for table in (tables.CATCHES, tables.PLAY_VALUES, tables.PLAY_SURFACES)),
    ]
    if any(part.empty for part in parts):
        raise InputError(f"{name} has not been valued yet. `ghost nfl run DIR` does that.")
    play = {column: value for part in parts for column, value in part.iloc[0].items()}
    return _figure(play, rows(tables.POSITIONS, week))


def _figure(play: dict, players: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(12.5, 6.2), layout="constrained")
    (run, place, worth), (gains, *bars) = figure.subplots(2, 3, height_ratios=[4, 1])
    reach = max(_LEAST_REACH, abs(play["cell_x_adj"] - play["rec_x_adj"]).max() + 1.5)
    _field(run, play, players, max(reach, 14), "How far will he run?", ahead=0.4)
    _gains(gains, play, run)

    _field(place, play, players[players["role"] != "def1"], reach, "Where would a typical defender be?")
    cells = pd.DataFrame({name: play[f"cell_{name}"] for name in ("x_adj", "y_adj", "probability")})
    grid = cells.pivot(index="y_adj", columns="x_adj", values="probability")
    edges = (np.append(axis, axis[-1] + 1) - 0.5 for axis in (grid.columns, grid.index))
    mesh = place.pcolormesh(*edges, grid, cmap="Greens", vmin=0, zorder=1)
    _colour_bar(bars[0], mesh, "the ghost's probability of each square yard").xaxis.set_major_formatter(
        "{x:.1%}"
    )

    _field(worth, play, players, reach, "What is each spot worth?")
    sizes = (130 / reach) ** 2 * (0.06 + cells["probability"] / cells["probability"].max())
    dots = worth.scatter(
        cells["x_adj"], cells["y_adj"], sizes, play["cell_epv"], cmap="cividis", lw=0, zorder=2
    )
    _colour_bar(
        bars[1], dots, "the offence's expected value with the ghost there;\nlarger dots are likelier spots"
    )

    figure.legend(*run.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.suptitle(_headline(play), parse_math=False)
    return figure


def down_and_distance(play: dict) -> str:
    down = ["1st", "2nd", "3rd", "4th"][play["down"] - 1]
    to_go = "goal" if play["yards_to_go"] >= play["yards_to_goal"] else play["yards_to_go"]
    return f"{play['offense']} {down} and {to_go}"


def _headline(play: dict) -> str:
    return (
        f"{play['defender']} ({play['defense']}): δ = {signed(play['delta'], 2)}. The catch is worth "
        f"{signed(play['epv'], 2)} to the offence with him there, and "
        f"{signed(play['ghost_epv'], 2)} with his ghost.\n"
        f"{'SIMULATED game' if play['simulated'] else 'Game'} {play['game_id']}, play {play['play_id']}, "
        f"week {play['week']}: {down_and_distance(play)}"
    )


def _field(axes: Axes, play: dict, players: pd.DataFrame, reach: float, title: str, ahead: float = 0) -> None:
    """The field within `reach` yards of the receiver, or of a point `ahead` of him by that share of it."""
    x, y, side = play["rec_x_adj"] - ahead * reach, play["rec_y_adj"], FIELD_WIDTH / 2
    axes.fill_between([-10, 110], -side, side, color=TURF, edgecolor="grey", zorder=0)
    axes.fill_between([-10, 0], -side, side, color="#d8e2d6", edgecolor="grey", zorder=0)
    axes.vlines(range(0, 101, 5), -side, side, color="#c5d0c6", lw=0.8, zorder=1.5)
    line = play["yards_to_goal"] - play["yards_to_go"]
    axes.vlines(line, -side, side, color=FIRST_DOWN, lw=2.5, zorder=1.5, label="First-down line")
    role, attacking = players["role"], players["side"] == "offense"
    for label, chosen, colour, marker, size in (
        ("Receiver", role == "rec", OFFENSE, "*", 260),
        ("Offence", attacking & (role != "rec"), OFFENSE, "o", 70),
        ("Nearest defender", role == "def1", NEAREST, "D", 80),
        ("Defence", ~attacking & (role != "def1"), DEFENSE, "s", 65),
    ):
        group = players[chosen]
        axes.scatter(
            group["x_adj"], group["y_adj"], size, colour, marker=marker, ec="white", zorder=4, label=label
        )
    step = ARROW_SECONDS * players["s"] * np.exp(1j * np.radians(players["dir"]))
    arrows = players["x_adj"], players["y_adj"], -np.real(step), np.imag(step)
    axes.quiver(*arrows, angles="xy", scale_units="xy", scale=1, width=0.005, color=INK, zorder=3)
    axes.set(xlim=(x + reach, x - reach), ylim=(y - reach, y + reach), yticks=[], title=title)
    axes.set_box_aspect(1)
    axes.set_xlabel("yards to the goal line")
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 5, 10], integer=True))


def _gains(axes: Axes, play: dict, field: Axes) -> None:
    """The density of yards after the catch, lined up under the field."""
    axes.bar(YAC_YARDS, play["yac_probability"], 0.9, color=OFFENSE, alpha=0.7)
    axes.axvline(play["rec_x_adj_from_first_down"], color=FIRST_DOWN, lw=2.5)
    axes.axvline(play["yac"], color=INK, ls=":")
    label = f"yards after the catch: {play['expected_yac']:.1f} expected, {play['yac']:.1f} run (dotted)"
    axes.set(xlim=play["rec_x_adj"] - np.array(field.get_xlim()), xlabel=label)
    axes.set_box_aspect(1 / 4)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)


def _colour_bar(axes: Axes, colours: ScalarMappable, label: str) -> Axes:
    axes.set_axis_off()
    bar = axes.inset_axes((0.08, 0.7, 0.84, 0.2))
    axes.figure.colorbar(colours, bar, orientation="horizontal", label=label, ticks=MaxNLocator(5))
    return bar
