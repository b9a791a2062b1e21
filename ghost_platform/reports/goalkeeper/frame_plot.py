"""Draws one frame on an mplsoccer pitch, with the defended goal on the left."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.densities import GhostGkDensities
from ghost_platform.tracking.geometry import GOAL_Y_M, turn
from ghost_platform.tracking.match import Match

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The colours and shapes of the replay, which stay apart without colour vision.
INK, GHOST, KEEPER, TEAM_MATE, TURF, LINES = "#17222b", "#0b69a8", "#f0a202", "#93a1ab", "#f1f5f0", "#b0bfb2"
NARROWEST_VIEW_M = 45.0


def draw_frame(match: Match, row: pd.Series, ghost: GhostGkDensities, ax: "Axes | None" = None) -> "Axes":
    """`row` is one keeper's feature row and `ghost` his one density. The view stops just past the ball."""
    from mplsoccer import Pitch

    frames, length, width = match.frames, match.info.pitch_length, match.info.pitch_width
    objects = frames[(frames["period_id"] == row["period_id"]) & (frames["frame_id"] == row["frame_id"])]
    far = match.ends.set_index(["period_id", "team_id"])["defends_far_goal"][row["period_id"], row["team_id"]]
    x, y = turn(objects["x"], objects["y"], far, length, width)
    shift = width / 2 - GOAL_Y_M  # mplsoccer measures from the touchline.

    hidden_m = max(length - max(row["ball_x"] + 12, NARROWEST_VIEW_M), -3)
    pitch = Pitch(
        "custom",
        pitch_length=length,
        pitch_width=width,
        pad_right=-hidden_m,
        goal_type="box",
        pitch_color=TURF,
        line_color=LINES,
        linewidth=1.2,
    )
    if ax is None:
        _, ax = pitch.draw(figsize=(10, 7))
    else:
        pitch.draw(ax)

    density = ghost[0]
    for level, alpha in ((0.9, 0.2), (0.5, 0.4)):
        # The empty border closes a region that touches the goal line.
        cells = np.pad(density.probabilities, 1).T
        axes = (
            np.pad(axis, 1, "reflect", reflect_type="odd")
            for axis in (density.grid_x, density.grid_y + shift)
        )
        least = density.probabilities[density.region(level)].min()
        ax.contourf(*axes, cells, levels=[0.999 * least, 1.0], colors=GHOST, alpha=alpha, zorder=2)
    for level, alpha in ((0.5, 0.52), (0.9, 0.2)):
        ax.fill([], [], color=GHOST, alpha=alpha, linewidth=0, label=f"Ghost's {level:.0%} region")

    is_ball, is_own = objects["is_ball"].to_numpy(), (objects["team_id"] == row["team_id"]).to_numpy()
    is_keeper = is_own & objects["is_goalkeeper"].to_numpy()
    keeper = "Keeper (off camera)" if row["excluded"] == "not_visible" else "Real keeper"
    ghost_x, ghost_y = ghost.points[0]
    ax.scatter(ghost_x, ghost_y + shift, s=45, marker="x", color=INK, label="Ghost", zorder=4)
    marks: list[tuple[str, np.ndarray, dict[str, Any]]] = [
        (keeper, is_keeper, {"s": 90, "color": KEEPER, "edgecolor": INK}),
        ("Team-mates", is_own & ~is_keeper, {"s": 80, "color": TEAM_MATE}),
        ("Opponents", ~is_own & ~is_ball, {"s": 60, "color": INK, "marker": "s"}),
        ("Ball", is_ball, {"s": 45, "color": "white", "edgecolor": INK}),
    ]
    for label, is_kind, style in marks:
        ax.scatter(x[is_kind], y[is_kind] + shift, label=label, zorder=3, **style)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
