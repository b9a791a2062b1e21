"""The field's coordinates and the features of the paper's Table 2, for real defenders and ghosts alike.

Distances are in yards, speeds in yards a second and angles in degrees. The names are the paper's.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

FIELD_LENGTH, FIELD_WIDTH, GOAL_LINE_X = 120, 160 / 3, 110

# x_adj, y_adj, s, dir and o as numbers, columns or arrays that broadcast against each other.
type Pose = Mapping[str, Any] | pd.DataFrame

_OWN = ["x_adj", "y_adj", "dir_endzone", "o_endzone", "s"]
_APART = ["x_adj_change", "y_adj_change", "dist_to_rec"]
_NEIGHBOUR = [*_OWN, *_APART, "dir_wrt_rec_diff", "o_wrt_rec_diff"]
NEIGHBOURS = ("def1", "def2", "off1", "off2")
_NAMES = {"rec": [*_OWN, "x_adj_from_first_down"], "qb": ["s", *_APART]} | dict.fromkeys(
    NEIGHBOURS, _NEIGHBOUR
)


def feature_names(*neighbours: str) -> list[str]:
    """The receiver's and the quarterback's features, then those of each neighbour, such as "def1"."""
    return [f"{role}_{name}" for role in ("rec", "qb", *neighbours) for name in _NAMES[role]]


GHOST_FEATURES = feature_names()
YAC_FEATURES = feature_names("def1")
POSITION_FEATURE = "def1_position_group"
# In the order of their codes.
POSITION_GROUPS = {
    "cornerback": ["CB", "DB"],
    "safety": ["FS", "SS", "S"],
    "linebacker": ["LB", "ILB", "MLB", "OLB"],
    "other": [],
}


def position_codes(positions: pd.Series) -> pd.Series:
    """The number of each listed position's group."""
    codes = {position: code for code, group in enumerate(POSITION_GROUPS.values()) for position in group}
    return positions.map(codes).astype(float).fillna(len(POSITION_GROUPS) - 1)


def wrap(degrees: Any) -> Any:
    """The same angle, between -180 and 180."""
    return degrees - 360 * np.rint(degrees / 360)


def to_poses(tracked: pd.DataFrame) -> pd.DataFrame:
    """Replace the provider's x, y, dir and o by those of a play that runs toward x_adj = 0.

    Angles become signed: 0 is toward the target end zone, and positive is toward the offence's left.
    """
    leftward = tracked["leftward"]
    return tracked.drop(columns=["x", "y", "leftward"]).assign(
        x_adj=GOAL_LINE_X - tracked["x"].mask(leftward, FIELD_LENGTH - tracked["x"]),
        y_adj=tracked["y"].mask(leftward, FIELD_WIDTH - tracked["y"]) - FIELD_WIDTH / 2,
        dir=wrap(90 - tracked["dir"] - 180 * leftward),
        o=wrap(90 - tracked["o"] - 180 * leftward),
    )


def distance(player: Pose, other: Pose) -> Any:
    return np.hypot(other["x_adj"] - player["x_adj"], other["y_adj"] - player["y_adj"])


def bearing(player: Pose, receiver: Pose) -> Any:
    """The signed angle from the player to the receiver. x_adj falls toward the end zone, hence its sign."""
    return np.degrees(np.arctan2(receiver["y_adj"] - player["y_adj"], player["x_adj"] - receiver["x_adj"]))


def role_features(role: str, player: Pose, receiver: Pose) -> dict[str, Any]:
    """The features of one role that follow from its pose and the receiver's."""
    toward = bearing(player, receiver).astype(player["dir"].dtype)
    features = {
        "x_adj": player["x_adj"],
        "y_adj": player["y_adj"],
        "dir_endzone": abs(wrap(player["dir"])),
        "o_endzone": abs(wrap(player["o"])),
        "s": player["s"],
        "x_adj_change": receiver["x_adj"] - player["x_adj"],
        "y_adj_change": abs(receiver["y_adj"] - player["y_adj"]),
        "dist_to_rec": distance(player, receiver),
        "dir_wrt_rec_diff": abs(wrap(player["dir"] - toward)),
        "o_wrt_rec_diff": abs(wrap(player["o"] - toward)),
    }
    return {f"{role}_{name}": values for name, values in features.items() if name in _NAMES[role]}
