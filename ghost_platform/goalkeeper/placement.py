"""The ghost columns for a match's keepers, and which keeper's row belongs to a frame or an action."""

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.features import add_features
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.samples import WITHOUT_GHOST
from ghost_platform.goalkeeper.timeline import match_clock
from ghost_platform.tracking.geometry import turn
from ghost_platform.tracking.ids import normalise_ids
from ghost_platform.tracking.match import Match

GHOST_COLUMNS = (
    "ghost_gk_x",
    "ghost_gk_y",
    "ghost_gk_density_spread",
    "ghost_gk_pitch_x",
    "ghost_gk_pitch_y",
)
STATUSES = ("ok", *WITHOUT_GHOST, "no_frame")
LINK_TOLERANCE_S = 0.2


def place_ghosts(
    model: KeeperModel, match: Match, samples: pd.DataFrame, linked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """GHOST_COLUMNS and an index into STATUSES for each position in `samples`, where -1 is no frame."""
    is_linked = linked >= 0
    status = np.full(len(linked), STATUSES.index("no_frame"))
    status[is_linked] = pd.Index(WITHOUT_GHOST).get_indexer(samples["excluded"])[linked[is_linked]] + 1
    rows = add_features(match, samples.iloc[linked[status == 0]])
    ghosts = np.empty((len(rows), 3))
    for batch, densities in model.iter_densities(rows):
        ghosts[batch, :2], ghosts[batch, 2] = densities.points, densities.spread

    far = match.ends["defends_far_goal"].to_numpy()[_lookup(match.ends, rows, "period_id")]
    on_pitch = turn(
        ghosts[:, 0], ghosts[:, 1], far, match.info.pitch_length, match.info.pitch_width, to="pitch"
    )
    values = np.full((len(linked), len(GHOST_COLUMNS)), np.nan)
    values[status == 0] = np.column_stack([ghosts, *on_pitch])
    return values, status


def link_keepers(samples: pd.DataFrame, keepers: pd.DataFrame) -> np.ndarray:
    """The position in `samples` of each keeper's period, frame and team, or -1."""
    return _lookup(samples, keepers, "period_id", "frame_id")


def link_actions(samples: pd.DataFrame, actions: pd.DataFrame) -> np.ndarray:
    """The position in `samples` of the other team's keeper in the frame nearest to each action, or -1."""
    linked, acting = np.full(len(actions), -1), normalise_ids(actions["team_id"])
    for team, positions in samples.groupby("team_id").indices.items():
        clock, first = np.unique(match_clock(samples.iloc[positions]), return_index=True)
        against = np.flatnonzero(acting.notna() & (acting != team if team in acting.categories else True))
        moments = match_clock(actions.iloc[against])
        nearest = pd.Index(clock).get_indexer(moments, "nearest", tolerance=LINK_TOLERANCE_S + 1e-6)
        linked[against] = np.where(nearest >= 0, positions[first[nearest]], -1)
    return linked


def _lookup(table: pd.DataFrame, wanted: pd.DataFrame, *numbers: str) -> np.ndarray:
    """The first row of `table` with the team and the numbers of each wanted row, or -1."""
    teams = pd.Index(table["team_id"].unique())

    def keys(rows: pd.DataFrame) -> np.ndarray:
        # One integer for each row: a match has two teams and fewer than 128 periods.
        key = teams.get_indexer(rows["team_id"]) + 1
        for name, stride in zip(numbers, (4, 512), strict=False):
            key = key + stride * rows[name].to_numpy(np.int64)
        return key

    known, first = np.unique(keys(table), return_index=True)
    return np.append(first, -1)[pd.Index(known).get_indexer(keys(wanted))]
