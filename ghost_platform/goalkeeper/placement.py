"""The ghost columns for chosen frames of a match, and the frame that belongs to an action."""

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import feature_table
from ghost_platform.goalkeeper.rows.samples import WITHOUT_GHOST, frames_without_ghost
from ghost_platform.goalkeeper.rows.timeline import Timeline, match_clock

GHOST_COLUMNS = (
    *("ghost_gk_x", "ghost_gk_y", "ghost_gk_density_spread"),
    *("ghost_gk_pitch_x", "ghost_gk_pitch_y"),
)
STATUSES = ("ok", "no_frame", *WITHOUT_GHOST)
LINK_TOLERANCE_S = 0.2


def place_ghosts(
    model: KeeperModel, timeline: Timeline, frame: np.ndarray, team: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """GHOST_COLUMNS and an index into STATUSES for the keeper of each team and frame; -1 is neither."""
    obstacles = [(frame < 0) | (team < 0), *(lacks[frame] for lacks in frames_without_ghost(timeline))]
    status = np.select(obstacles, list(range(1, len(STATUSES))))
    frame, team = frame[status == 0], team[status == 0]
    ghosts = np.empty((len(frame), 3))
    for batch, densities in model.iter_densities(feature_table(timeline, frame, team)):
        ghosts[batch, :2], ghosts[batch, 2] = densities.points, densities.spread

    on_pitch = timeline.turn(ghosts[:, 0], ghosts[:, 1], timeline.defends_far_goal(frame, team), to="pitch")
    values = np.full((len(status), len(GHOST_COLUMNS)), np.nan)
    values[status == 0] = np.column_stack([ghosts, *on_pitch])
    return values, status


def nearest_frames(timeline: Timeline, actions: pd.DataFrame) -> np.ndarray:
    """The frame with players that is nearest in time to each action, or -1 if none is near enough."""
    with_players = np.flatnonzero(timeline.outfield_counts.any(axis=1))
    clock, first = np.unique(timeline.clock[with_players], return_index=True)
    nearest = pd.Index(clock).get_indexer(match_clock(actions), "nearest", tolerance=LINK_TOLERANCE_S + 1e-6)
    return np.append(with_players[first], -1)[nearest]
