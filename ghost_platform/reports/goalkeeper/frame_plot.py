"""Draws one frame on the user's mplsoccer pitch, or on a new one with the defended goal on the left."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.densities import GhostGkDensities
from ghost_platform.reports.goalkeeper.user_pitch import Placing, pitch_placing
from ghost_platform.reports.goalkeeper.wording import goals_in_words, offsets_in_words, shot_in_words
from ghost_platform.tracking.geometry import GOAL_HALF_WIDTH_M, GOAL_Y_M, turn
from ghost_platform.tracking.match import Match

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The colours and shapes of the replay, which stay apart without colour vision.
INK, GHOST, KEEPER, TEAM_MATE, TURF, LINES = "#17222b", "#0b69a8", "#f0a202", "#93a1ab", "#f1f5f0", "#b0bfb2"
SAFEST = "#00875a"
NARROWEST_VIEW_M, SHOT_MARGIN_M = 45.0, 9.0


def draw_frame(
    match: Match,
    row: pd.Series,
    ghost: GhostGkDensities,
    ax: Axes | None = None,
    shot: pd.Series | None = None,
) -> Axes:
    """`row` is one keeper's feature row, `ghost` his one density, and `shot` its row of `keeper_shots`."""
    frames, length, width = match.frames, match.info.pitch_length, match.info.pitch_width
    objects = frames[(frames["period_id"] == row["period_id"]) & (frames["frame_id"] == row["frame_id"])]
    far = match.ends.set_index(["period_id", "team_id"])["defends_far_goal"][row["period_id"], row["team_id"]]
    if ax is None or (place := pitch_placing(ax, length, width)) is None:
        ax, place = _new_pitch(ax, length, width, row["ball_x"])
        if shot is not None:
            _zoom(ax, place, row)
    x, y = place(*turn(objects["x"], objects["y"], far, length, width))

    density = ghost[0]
    for level, alpha in ((0.9, 0.2), (0.5, 0.4)):
        # The empty border closes a region that touches the goal line.
        cells = np.pad(density.probabilities, 1).T
        axes = (np.pad(axis, 1, "reflect", reflect_type="odd") for axis in (density.grid_x, density.grid_y))
        least = density.probabilities[density.region(level)].min()
        ax.contourf(
            *place(*np.meshgrid(*axes)),
            cells,
            levels=[0.999 * least, 1.0],
            colors=GHOST,
            alpha=alpha,
            zorder=2,
        )
    for level, alpha in ((0.5, 0.52), (0.9, 0.2)):
        ax.fill([], [], color=GHOST, alpha=alpha, linewidth=0, label=f"Ghost's {level:.0%} region")

    is_ball, is_own = objects["is_ball"].to_numpy(), (objects["team_id"] == row["team_id"]).to_numpy()
    is_keeper = is_own & objects["is_goalkeeper"].to_numpy()
    keeper = "Keeper (off camera)" if row["excluded"] == "not_visible" else "Real keeper"
    ax.scatter(*place(*ghost.points[0]), s=45, marker="x", color=INK, label="Ghost", zorder=4)
    marks: list[tuple[str, np.ndarray, dict[str, Any]]] = [
        (keeper, is_keeper, {"s": 90, "color": KEEPER, "edgecolor": INK}),
        ("Team-mates", is_own & ~is_keeper, {"s": 80, "color": TEAM_MATE}),
        ("Opponents", ~is_own & ~is_ball, {"s": 60, "color": INK, "marker": "s"}),
        ("Ball", is_ball, {"s": 45, "color": "white", "edgecolor": INK}),
    ]
    for label, is_kind, style in marks:
        ax.scatter(x[is_kind], y[is_kind], label=label, zorder=3, **style)
    if shot is not None:
        _add_shot(ax, place, shot)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def _new_pitch(ax: Axes | None, length: float, width: float, ball_x: float) -> tuple[Axes, Placing]:
    """The view stops just past the ball."""
    from mplsoccer import Pitch

    hidden_m = max(length - max(ball_x + 12, NARROWEST_VIEW_M), -3)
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
    # mplsoccer measures from the touchline.
    return ax, lambda x, y: (np.asarray(x), np.asarray(y) + width / 2 - GOAL_Y_M)


def _zoom(ax: Axes, place: Placing, row: pd.Series) -> None:
    """To the goal, the keeper and the ball."""
    x, y = place([0, row["gk_x"], row["ball_x"]], [GOAL_Y_M, row["gk_y"], row["ball_y"]])
    ax.set(xlim=(-3, x.max() + SHOT_MARGIN_M), ylim=(y.min() - SHOT_MARGIN_M, y.max() + SHOT_MARGIN_M))


def _add_shot(ax: Axes, place: Placing, shot: pd.Series) -> None:
    posts = GOAL_Y_M - GOAL_HALF_WIDTH_M, GOAL_Y_M + GOAL_HALF_WIDTH_M
    ax.fill(*place([shot["ball_x"], 0, 0], [shot["ball_y"], *posts]), color=INK, alpha=0.07, linewidth=0)
    title = [
        shot_in_words(shot),
        f"He stood {offsets_in_words(shot['depth_offset_m'], shot['near_post_offset_m'])}",
    ]
    if pd.notna(shot["positioning_goals"]):
        safest = place(shot["safest_x"], shot["safest_y"])
        ax.scatter(
            *safest, s=60, marker="D", color="none", edgecolor=SAFEST, lw=2, label="Safest place", zorder=4
        )
        chances = f"{shot['goal_chance']:.0%} with him, {shot['ghost_goal_chance']:.0%} with the ghost"
        title.append(f"{goals_in_words(shot['positioning_goals'])}: {chances}")
    ax.set_title("\n".join(title), fontsize=11)
