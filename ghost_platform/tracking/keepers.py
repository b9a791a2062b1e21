"""Who keeps goal: the roster's word first, else what the whole match shows."""

from collections.abc import Collection

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.rows import Rows

# A centre-back is often the deepest player on camera, but not this reliably and not this near his goal.
_LEAST_SHARE_DEEPEST = 0.8
_GREATEST_MEAN_DEPTH_M = 25.0


def mark_keepers(rows: Rows, keeper_ids: Collection[str]) -> None:
    """Flag the players that the match's information names as keepers."""
    if keeper_ids:
        rows.keeper[np.array([*(player in keeper_ids for player in rows.players), False])[rows.player]] = 1


def infer_keepers(rows: Rows, starts: np.ndarray, far: np.ndarray, length: float) -> list[str]:
    """Flag the players of unknown role who play as keepers, substitutes included; returns their ids."""
    unknown = (rows.keeper < 0) & (rows.player >= 0)
    if not unknown.any():
        return []
    depth = np.where(far[rows.period, rows.team], length - rows.x, rows.x)
    deepest = np.zeros(len(rows), bool)
    for side in (0, 1):
        own = np.where(rows.team == side, depth, np.inf)
        deepest |= (own == np.repeat(np.minimum.reduceat(own, starts[:-1]), np.diff(starts))) & (own < np.inf)

    player, size = rows.player[unknown], len(rows.players) + 1
    seen = np.bincount(player, minlength=size)
    is_keeper = (np.bincount(player, deepest[unknown], size) > _LEAST_SHARE_DEEPEST * seen) & (
        np.bincount(player, depth[unknown], size) < _GREATEST_MEAN_DEPTH_M * seen
    )
    rows.keeper[unknown & is_keeper[rows.player]] = 1
    if not (rows.keeper == 1).any() and not (rows.keeper[~rows.is_ball] == 0).any():
        raise InputError(
            "the data names no goalkeeper and nobody stands like one. Put their ids in a match.json beside "
            f'it, as in {{"goalkeepers": ["{rows.players[player[0]]}"]}}, or fill the is_goalkeeper column'
        )
    return [rows.players[code] for code in np.flatnonzero(is_keeper)]
