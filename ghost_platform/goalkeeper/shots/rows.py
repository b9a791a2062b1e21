"""One row for every shot: the event, the keeper who faced it, and his features as the ball is struck."""

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.tracking.events import no_events
from ghost_platform.tracking.match import Match

WITHOUT_SCENE = ("penalty", "no_frame")
REASONS = (*WITHOUT_SCENE, "no_ball", "not_visible", "outside_grid")
OF_EVENT = ["period_id", "frame_id", "time_seconds", "shot_type", "body_part", "outcome"]
# Tracking puts a keeper who is on his line a little behind it.
BEHIND_LINE_M = 1.0


def shot_rows(match: Match, features: pd.DataFrame) -> pd.DataFrame:
    """The match's shots, each with its row of the match's `keeper_features`.

    `team_id` and `player_id` are the keeper's. `excluded` says why a shot cannot be learned from or graded.
    """
    events = no_events() if match.events is None else match.events
    shots, info = events[events["type"] == "shot"].reset_index(drop=True), match.info
    teams = match.frames["team_id"].array.categories.tolist()
    facing = shots["team_id"].map(dict(zip(teams, teams[::-1], strict=True))).astype("str")

    struck = np.flatnonzero(features["is_shot"] == 1)
    frames = zip(
        *(features[name].array[struck] for name in ("period_id", "frame_id", "team_id")), strict=True
    )
    places = dict(zip(frames, struck, strict=True))
    row = np.array(
        [
            places.get(key, -1)
            for key in zip(shots["period_id"], shots["frame_id"].fillna(-1), facing, strict=True)
        ],
        int,
    )
    is_penalty = (shots["shot_type"] == "penalty").to_numpy()
    scenes = features.reset_index(drop=True).reindex(np.where(is_penalty, -1, row)).set_axis(shots.index)

    is_on_line = scenes["gk_x"].between(-BEHIND_LINE_M, 0) & Grid().contains(0, scenes["gk_y"])
    reason = scenes["excluded"].mask(is_on_line & (scenes["excluded"] == "outside_grid"))
    own = {
        "game_id": info.match_id,
        **{name: shots[name] for name in OF_EVENT},
        "team_id": facing,
        "player_id": scenes["player_id"].fillna(shots["keeper_id"]),
        "shooter_id": shots["player_id"],
        "is_goal": shots["outcome"] == "goal",
        "excluded": reason.mask(row < 0, "no_frame").mask(is_penalty, "penalty"),
        "feed": info.feed,
        "competition": pd.Series(info.competition, shots.index, "str"),
        "provider": info.provider,
        "simulated": info.simulated,
    }
    rest = scenes.drop(columns=[*own, "set_aside", "match_week"], errors="ignore")
    return pd.concat([pd.DataFrame(own, shots.index), rest], axis=1)
