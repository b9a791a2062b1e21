"""Poorer copies of the training rows, so that one model also serves freeze frames and broadcast frames."""

import numpy as np

from ghost_platform.goalkeeper.learning.inputs import MODEL_FEATURES
from ghost_platform.goalkeeper.rows.formation import OUTFIELD, PLAYER_COLUMNS, SHAPE_FEATURES, shape_features
from ghost_platform.goalkeeper.rows.history import HISTORY_FEATURES, TEAM_TRENDS
from ghost_platform.goalkeeper.rows.strikes import SHOT_DETAILS

COLUMN = {name: index for index, name in enumerate(MODEL_FEATURES)}
_VELOCITIES = [name for name in MODEL_FEATURES if name.endswith(("_vx", "_vy", "speed"))]
_BALL = [name for name in MODEL_FEATURES if "ball" in name]
# What a feed may lack, and the share of poorer copies that lack it.
_LOSSES = [
    ([*_VELOCITIES, *HISTORY_FEATURES], 0.4),
    (HISTORY_FEATURES, 0.1),
    (_VELOCITIES, 0.3),
    (SHOT_DETAILS, 0.3),
    (["phase"], 0.5),
    (["ball_z"], 0.5),
    (["team_in_possession"], 0.15),
    (_BALL, 0.03),
]
# Possession that is inferred from positions is sometimes wrong.
MISREAD_POSSESSION_SHARE = 0.1
BROADCAST_SHARE = 0.55
# The least and the most, along the pitch and across it.
CAMERA_REACH_M = ((14.0, 20.0), (40.0, 70.0))
CAMERA_OFFSET_M = 5.0
MOST_MISSED_SHARE = 0.25


def degraded(features: np.ndarray, players: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A copy of the rows' MODEL_FEATURES, each degraded at random. `players` holds their PLAYER_COLUMNS."""
    rows = features.copy()
    on_camera = np.flatnonzero(random.random(len(rows)) < BROADCAST_SHARE)
    rows[on_camera] = _as_broadcast(rows[on_camera], players[on_camera], random)
    is_misread, holder = random.random(len(rows)) < MISREAD_POSSESSION_SHARE, COLUMN["team_in_possession"]
    rows[is_misread, holder] = 1 - rows[is_misread, holder]
    for names, share in _LOSSES:
        lacking = np.flatnonzero(random.random(len(rows)) < share)
        rows[lacking[:, None], [COLUMN[name] for name in names]] = np.nan
    return rows


def _as_broadcast(rows: np.ndarray, players: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Keep the players whom a camera that follows the ball would show, and describe the teams again."""
    ball = rows[:, [COLUMN["ball_x"], COLUMN["ball_y"]]]
    players, size = players.reshape(-1, 2, OUTFIELD, 4), (len(rows), 1, 1)
    middle = (ball + random.normal(0, CAMERA_OFFSET_M, ball.shape))[:, None, None]
    reach = random.uniform(*CAMERA_REACH_M, (*size, 2))
    is_shown = np.square((players[..., :2] - middle) / reach).sum(axis=-1) < 1
    is_shown &= random.random(is_shown.shape) > random.uniform(0, MOST_MISSED_SHARE, size)
    shown_first = np.argsort(~is_shown, axis=2, kind="stable")[..., None]
    players = np.take_along_axis(np.where(is_shown[..., None], players, np.nan), shown_first, axis=2)

    columns = [*shape_features(players, ball).T, *players.reshape(-1, len(PLAYER_COLUMNS)).T]
    for name, values in zip([*SHAPE_FEATURES, *PLAYER_COLUMNS], columns, strict=True):
        if name in COLUMN:
            rows[:, COLUMN[name]] = values
    rows[:, [COLUMN[name] for name in TEAM_TRENDS]] = np.nan
    return rows
