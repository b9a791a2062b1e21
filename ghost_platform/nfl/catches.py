"""From a week's plays to one row of features for each catch, and a reason for each play that is left out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ghost_platform.nfl.features import (
    NEIGHBOURS,
    YAC_FEATURES,
    bearing,
    distance,
    feature_names,
    position_codes,
    role_features,
    to_poses,
    wrap,
)
from ghost_platform.providers.big_data_bowl.moments import Week
from ghost_platform.providers.big_data_bowl.seasons import with_seasons

KEY = ["game_id", "play_id"]
_STATE = ["down", "yards_to_go", "yards_to_goal", "half_seconds"]


class WeekTables(NamedTuple):
    plays: pd.DataFrame  # NflPlays
    catches: pd.DataFrame  # NflCatches
    positions: pd.DataFrame  # NflPositions


def extract_catches(week: Week) -> WeekTables:
    plays = week.plays.set_index(KEY)
    poses = to_poses(week.moments).set_index(KEY)
    at_release, at_catch, at_end = (poses[poses["moment"] == name] for name in ("release", "catch", "end"))

    receiver = _receiver(at_catch, plays)
    quarterback = _quarterback(at_release, receiver)
    positions = _with_roles(at_catch, receiver, quarterback)
    neighbours = {role: positions[positions["role"] == role].reindex(plays.index) for role in NEIGHBOURS}

    features = role_features("rec", receiver, receiver)
    features["rec_x_adj_from_first_down"] = receiver["x_adj"] - (
        plays["yards_to_goal"] - plays["yards_to_go"]
    )
    features |= role_features("qb", quarterback, _same_player(at_release, receiver))
    for role, player in neighbours.items():
        features |= role_features(role, player, receiver)
    defender = neighbours["def1"]
    catches = plays[["week", "offense", "defense", *_STATE]].assign(
        simulated=week.simulated,
        receiver_id=receiver["player_id"],
        defender_id=defender["player_id"],
        defender=defender["name"],
        position=defender["position"],
        def1_position_group=position_codes(defender["position"]),
        yac=receiver["x_adj"] - _same_player(at_end, receiver)["x_adj"],
        **{name: features[name] for name in feature_names(*NEIGHBOURS)},
        def1_dir_offset=wrap(defender["dir"] - bearing(defender, receiver)),
        def1_o_offset=wrap(defender["o"] - bearing(defender, receiver)),
    )

    plays["excluded"] = _exclusions(plays, catches, quarterback)
    catches = catches[plays["excluded"].isna()]
    whole = ["down", "yards_to_go", "yards_to_goal", "half_seconds", "receiver_id", "defender_id"]
    shown = ["role", "side", "player_id", "name", "x_adj", "y_adj", "s", "dir", "o"]
    made = (
        plays[["week", "offense", "defense", "description", "epa", "excluded"]],
        catches.astype(dict.fromkeys(whole, "int64")),
        catches[["week"]].join(positions[shown], how="inner"),
    )
    return WeekTables(*(with_seasons(rows.reset_index()) for rows in made))


def _exclusions(plays: pd.DataFrame, catches: pd.DataFrame, quarterback: pd.DataFrame) -> pd.Series:
    """The first reason that applies to each play, or null for a catch."""
    state_known = (
        plays["down"].between(1, 4)
        & plays["yards_to_goal"].between(0, 100)
        & plays[["defense", *_STATE]].notna().all(axis=1)
    )
    reasons = {
        "not_completed": ~plays["completed"],
        "penalty": plays["penalty"],
        "no_game_state": ~state_known,
        "no_tracking": ~plays["tracked"],
        "no_catch": plays["catch_frame"].isna(),
        "no_release": ~(plays["release_frame"] <= plays["catch_frame"]),
        "no_receiver": catches["receiver_id"].isna(),
        "end_zone": catches["rec_x_adj"] <= 0,
        "no_end": catches["yac"].isna(),
        "no_quarterback": quarterback["player_id"].isna(),
        "no_defender": catches["defender_id"].isna(),
        "missing_features": ~np.isfinite(catches[YAC_FEATURES]).all(axis=1),
    }
    applies = pd.DataFrame(reasons)
    return applies.idxmax(axis=1).where(applies.any(axis=1)).astype("str")


def _receiver(at_catch: pd.DataFrame, plays: pd.DataFrame) -> pd.DataFrame:
    """The target, or where none is named the offensive player nearest the ball. One row for each play."""
    offense = _offense(at_catch)
    target = plays["target_id"].reindex(offense.index)
    eligible = (offense["player_id"] == target) | (target.isna() & offense["distance"].notna())
    return _nearest(offense[eligible]).reindex(plays.index)


def _quarterback(at_release: pd.DataFrame, receiver: pd.DataFrame) -> pd.DataFrame:
    """Of the quarterbacks on the field, the one nearest the ball. He cannot be the receiver."""
    offense = _offense(at_release)
    eligible = (offense["position"] == "QB") & ~_is_player(offense, receiver)
    return _nearest(offense[eligible]).reindex(receiver.index)


def _with_roles(at_catch: pd.DataFrame, receiver: pd.DataFrame, quarterback: pd.DataFrame) -> pd.DataFrame:
    """Name the players rec, qb, and by their distance to the receiver def1, def2, ... and off1, off2, ..."""
    players = at_catch[(at_catch["side"] != "ball") & at_catch.index.isin(receiver.index)]
    players = players.assign(distance=distance(players, receiver.reindex(players.index)))
    players = players.sort_values([*KEY, "distance", "player_id"])
    group = players["side"].str[:3]
    group = group.mask(_is_player(players, receiver), "rec").mask(_is_player(players, quarterback), "qb")
    rank = players.groupby([*KEY, group.to_numpy()]).cumcount() + 1
    return players.assign(role=group + rank.astype("str").mask(group.isin(["rec", "qb"]), ""))


def _offense(poses: pd.DataFrame) -> pd.DataFrame:
    """The offensive players, with their distance to the ball."""
    players = poses[poses["side"] == "offense"]
    ball = poses[poses["side"] == "ball"].groupby(KEY).head(1)
    return players.assign(distance=distance(players, ball.reindex(players.index)))


def _nearest(players: pd.DataFrame) -> pd.DataFrame:
    return players.sort_values(["distance", "player_id"]).groupby(KEY).head(1)


def _is_player(poses: pd.DataFrame, player: pd.DataFrame) -> np.ndarray:
    return poses["player_id"].to_numpy() == player["player_id"].reindex(poses.index).to_numpy()


def _same_player(poses: pd.DataFrame, player: pd.DataFrame) -> pd.DataFrame:
    """Each play's `player` at another moment."""
    return poses[_is_player(poses, player)].reindex(player.index)
