"""A picture from which a person can check that each team has been put at the right end."""

from typing import Any

import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ghost_platform.tracking.geometry import (
    GOAL_HALF_WIDTH_M,
    PENALTY_AREA_DEPTH_M,
    PENALTY_AREA_HALF_WIDTH_M,
)
from ghost_platform.tracking.match import Match

_TEAM_COLOURS = ("#0072b2", "#d55e00")
_KEEPER_DOTS = 400


def plot_orientation(match: Match) -> Figure:
    """One pitch a period, in the match's own coordinates: keepers, mean outfield positions and shots.

    A team's keeper should be by the goal that is labelled as its own, and its shots by the other.
    """
    info = match.info
    periods = match.frames.groupby("period_id")
    columns = min(len(periods), 2)
    rows = -(-len(periods) // columns)
    figure = Figure(figsize=(6.2 * columns, 4.7 * rows + 0.8))
    # Fixed margins, since working them out would draw the figure twice.
    figure.subplots_adjust(0.1 / columns, 0.19 / rows, 0.99, 1 - 0.11 / rows, wspace=0.12)
    colours = dict(zip(match.frames["team_id"].cat.categories, _TEAM_COLOURS, strict=False))
    for place, (period, frames) in enumerate(periods, 1):
        ax = figure.add_subplot(rows, columns, place)
        _draw_pitch(ax, info.pitch_length, info.pitch_width)
        ax.set(title=f"Period {period}", xlabel="x (m)", ylabel="y (m)")
        for end in match.ends[match.ends["period_id"] == period].itertuples():
            _draw_team(ax, match, frames, end, colours[end.team_id])

    title = f"Match {info.match_id} ({info.provider}{', simulated' if info.simulated else ''})"
    figure.suptitle(title, fontweight="bold", parse_math=False)
    key = [(".", "keeper, over the period"), ("o", "outfield player, on average"), ("x", "ball at a shot")]
    handles = [Line2D([], [], marker=marker, linestyle="", color="#555", label=text) for marker, text in key]
    figure.legend(handles=handles, loc="lower center", ncols=3, frameon=False)
    return figure


def _draw_pitch(ax: Any, length: float, width: float) -> None:
    """A few lines. mplsoccer takes as long to import as four matches take to read."""
    boxes = [
        (length / 2, width / 2),
        (PENALTY_AREA_DEPTH_M, PENALTY_AREA_HALF_WIDTH_M),
        (-2, GOAL_HALF_WIDTH_M),
    ]
    outlines = [
        [
            (end + way * x, width / 2 + y)
            for x, y in ((0, -half), (depth, -half), (depth, half), (0, half), (0, -half))
        ]
        for end, way in ((0, 1), (length, -1))
        for depth, half in boxes
    ]
    ax.add_collection(LineCollection(outlines, colors="#b5b5b5", linewidths=1, zorder=1))
    ax.set(xlim=(-4, length + 4), ylim=(-4, width + 10), xticks=[0, length], yticks=[0, width], aspect=1)
    ax.set_frame_on(False)


def _draw_team(ax: Any, match: Match, frames: pd.DataFrame, end: Any, colour: str) -> None:
    info, far = match.info, end.defends_far_goal
    team = frames.loc[frames["team_id"] == end.team_id, ["player_id", "is_goalkeeper", "x", "y"]]
    keepers = team[team["is_goalkeeper"]]
    keepers = keepers.iloc[:: len(keepers) // _KEEPER_DOTS + 1]
    ax.scatter(keepers["x"], keepers["y"], s=8, color=colour, alpha=0.5, linewidths=0, zorder=2)
    means = team[~team["is_goalkeeper"]].groupby("player_id")[["x", "y"]].mean()
    ax.scatter(means["x"], means["y"], s=70, color=colour, edgecolors="white", zorder=3)

    if match.events is not None:
        events = match.events
        own = (events["period_id"] == end.period_id) & (events["team_id"] == end.team_id)
        shots = frames[frames["is_ball"] & frames["frame_id"].isin(events.loc[own, "frame_id"].dropna())]
        ax.scatter(shots["x"], shots["y"], s=36, marker="x", color=colour, zorder=4)

    name = info.team_names.get(end.team_id, end.team_id)[:28]
    ax.text(
        info.pitch_length if far else 0,
        info.pitch_width + 1.5,
        f"{name}\ndefends this goal",
        color=colour,
        ha="right" if far else "left",
        va="bottom",
        fontsize=9,
        parse_math=False,
    )
