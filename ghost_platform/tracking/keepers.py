"""Who keeps goal: the roster's word first, else what the whole match shows."""

from collections.abc import Collection

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.rows import Rows

# A centre-back is often the player on camera nearest his goal, but not this reliably and not this near.
_LEAST_SHARE_NEAREST = 0.8
_GREATEST_MEAN_DISTANCE_M = 25.0
_CLIP_FRAMES = 3000


def mark_keepers(rows: Rows, keeper_ids: Collection[str]) -> None:
    """Flag the players that the match's information names as keepers."""
    if keeper_ids:
        rows.keeper[np.array([*(player in keeper_ids for player in rows.players), False])[rows.player]] = 1


def infer_keepers(rows: Rows, starts: np.ndarray, far: np.ndarray, length: float, width: float) -> list[str]:
    """Flag the players of unknown role who play as keepers, substitutes included; returns their ids."""
    unknown = (rows.keeper < 0) & (rows.player >= 0)
    if not unknown.any():
        return []
    to_goal = np.hypot(np.where(far[rows.period, rows.team], length - rows.x, rows.x), rows.y - width / 2)
    to_goal[rows.keeper == 1] = -1  # nobody is taken for a keeper beside a known one
    nearest = np.zeros(len(rows), bool)
    for side in (0, 1):
        own = np.where(rows.team == side, to_goal, np.inf)
        nearest |= (own == np.repeat(np.minimum.reduceat(own, starts[:-1]), np.diff(starts))) & (own < np.inf)

    player, size = rows.player[unknown], len(rows.players) + 1
    seen = np.bincount(player, minlength=size)
    is_keeper = (np.bincount(player, nearest[unknown], size) > _LEAST_SHARE_NEAREST * seen) & (
        np.bincount(player, to_goal[unknown], size) < _GREATEST_MEAN_DISTANCE_M * seen
    )
    rows.keeper[unknown & is_keeper[rows.player]] = 1
    return [rows.players[code] for code in np.flatnonzero(is_keeper)]


def note_absent_keepers(rows: Rows, n_frames: int) -> list[str]:
    """A clip or a team may lack a keeper. A long match with no roles and no keeper in sight is refused."""
    keeping = set(rows.team[rows.keeper == 1].tolist())
    advice = 'list them in a match.json beside the data, as in {"goalkeepers": ["12", "31"]}'
    if not keeping and n_frames > _CLIP_FRAMES and (rows.keeper[~rows.is_ball] < 0).all():
        raise InputError(f"the data names no goalkeeper and nobody stands like one; {advice}")
    return [
        f"team {team} has no goalkeeper in the data; if keepers were tracked, {advice}"
        for code, team in enumerate(rows.teams)
        if code not in keeping
    ]
