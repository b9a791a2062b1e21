"""The game state as one keeper sees it. No feature reads a keeper's own row."""

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.rows.formation import (
    PLAYER_COLUMNS,
    SHAPE_FEATURES,
    outfield_players,
    shape_features,
)
from ghost_platform.goalkeeper.rows.history import CONTINUOUS_GAP_S, HISTORY_FEATURES, history_features
from ghost_platform.goalkeeper.rows.samples import locate_samples
from ghost_platform.goalkeeper.rows.shooting import SHOOTING_FEATURES, shooting_features
from ghost_platform.goalkeeper.rows.strikes import STRIKE_FEATURES, strike_features
from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.tracking.clock import event_times
from ghost_platform.tracking.geometry import GOAL_Y_M
from ghost_platform.tracking.match import Match

SILLY_KICKS_FEATURES = (
    *("ball_x", "ball_y", "ball_vx", "ball_vy", "ball_distance_to_goal", "ball_to_goal_angle", "ball_speed"),
    *("defensive_line_x", "defensive_line_depth", "defensive_line_width", "defensive_line_speed"),
    *("defenders_behind_ball", "deepest_defender_x", "defending_team_compactness", "defending_centroid_vx"),
    *("attackers_in_box", "nearest_attacker_to_goal_x", "attacker_centroid_x", "attacker_centroid_y"),
    *("ball_to_nearest_attacker_dist", "phase", "team_in_possession", "score_diff", "time_seconds"),
    *("period_id", "ball_in_own_half"),
)
FEATURES = tuple(
    dict.fromkeys(
        [
            *(*SILLY_KICKS_FEATURES, "ball_z", "continuous_tracking", *HISTORY_FEATURES, *SHAPE_FEATURES),
            *(*SHOOTING_FEATURES, *STRIKE_FEATURES, *PLAYER_COLUMNS),
        ]
    )
)
_COMPUTED = pd.Index(FEATURES).drop(["period_id", "time_seconds"])

RESTART_WINDOW_S = 10.0
PHASE_AFTER = {"corner": 1, "free_kick": 1, "goal_kick": 2}


def keeper_features(match: Match, sample_hz: float | None = None, grid: Grid | None = None) -> pd.DataFrame:
    """The rows of `keeper_samples`, with the features."""
    timeline = Timeline(match)
    samples, frame, team = locate_samples(timeline, sample_hz, grid)
    return pd.concat([samples, feature_table(timeline, frame, team)], axis=1)


def add_features(match: Match, samples: pd.DataFrame) -> pd.DataFrame:
    """`samples` of this match with the features added. NaN means unknown."""
    timeline = Timeline(match)
    features = feature_table(timeline, *_locate(timeline, samples))
    return pd.concat([samples, features.set_axis(samples.index)], axis=1)


def feature_table(timeline: Timeline, frame: np.ndarray, team: np.ndarray) -> pd.DataFrame:
    """The feed, the competition and the features of each team's keeper in each frame, but for the clock."""
    far = timeline.defends_far_goal(frame, team)
    players = outfield_players(timeline, frame, team, far)
    ball = _ball_features(timeline, frame, far)
    place = np.column_stack([ball["ball_x"], ball["ball_y"]])
    columns = {
        **ball,
        **dict(zip(HISTORY_FEATURES, history_features(timeline, frame, team), strict=True)),
        **_context(timeline, frame, team),
        **dict(zip(SHAPE_FEATURES, shape_features(players, place).T, strict=True)),
        **dict(zip(SHOOTING_FEATURES, shooting_features(players, place).T, strict=True)),
        **dict(zip(STRIKE_FEATURES, strike_features(timeline, frame, team), strict=True)),
        **dict(zip(PLAYER_COLUMNS, players.reshape(-1, len(PLAYER_COLUMNS)).T, strict=True)),
    }
    values = np.array([columns[name] for name in _COMPUTED.tolist()], np.float32)
    info, table = timeline.match.info, pd.DataFrame(values.T, columns=_COMPUTED, copy=False)
    source = pd.DataFrame({"feed": info.feed, "competition": info.competition}, table.index, dtype="str")
    return pd.concat([source, table], axis=1)


def _locate(timeline: Timeline, samples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    frame = timeline.find(samples["period_id"].to_numpy(), samples["frame_id"].to_numpy())
    team = timeline.teams.get_indexer(samples["team_id"])
    if (frame < 0).any() or (team < 0).any():
        raise InputError(
            f"Some samples name a frame or team that match {timeline.match.info.match_id} lacks."
        )
    return frame, team


def _ball_features(timeline: Timeline, frame: np.ndarray, far: np.ndarray) -> dict[str, np.ndarray]:
    row = timeline.ball_row[frame]
    x, y, vx, vy = timeline.goal_relative(row, far).T
    return {
        "ball_x": x,
        "ball_y": y,
        "ball_z": np.where(row >= 0, timeline.match.frames["z"].to_numpy()[row], np.nan),
        "ball_vx": vx,
        "ball_vy": vy,
        "ball_speed": np.hypot(vx, vy),
        "ball_distance_to_goal": np.hypot(x, y - GOAL_Y_M),
        "ball_to_goal_angle": np.arctan2(y - GOAL_Y_M, x),
        "ball_in_own_half": np.where(row >= 0, x < timeline.match.info.pitch_length / 2, np.nan),
    }


def _context(timeline: Timeline, frame: np.ndarray, team: np.ndarray) -> dict[str, np.ndarray]:
    holder, events = timeline.frame_codes("possession_team_id")[frame], timeline.match.events
    clock, unknown = timeline.clock[frame], np.full(len(frame), np.nan)
    gaps = np.diff(timeline.clock[timeline.outfield_counts.any(axis=0)])
    is_dense = len(gaps) > 0 and np.median(gaps) <= CONTINUOUS_GAP_S
    return {
        "continuous_tracking": np.full(len(frame), is_dense and not timeline.match.info.snapshots),
        "team_in_possession": np.where(holder >= 0, holder == team, np.nan),
        "phase": unknown if events is None else _phase(events, clock),
        "score_diff": unknown if events is None else _score_diff(events, clock, timeline.teams, team),
    }


def _phase(events: pd.DataFrame, clock: np.ndarray) -> np.ndarray:
    restarts = events[events["type"].isin(list(PHASE_AFTER))]
    times = np.append(-np.inf, event_times(restarts))
    phases = np.array([0, *(PHASE_AFTER[kind] for kind in restarts["type"])])
    order = np.argsort(times)
    latest = order[np.searchsorted(times[order], clock + 1e-6) - 1]
    return np.where(clock - times[latest] <= RESTART_WINDOW_S + 1e-6, phases[latest], 0)


def _score_diff(events: pd.DataFrame, clock: np.ndarray, teams: pd.Index, team: np.ndarray) -> np.ndarray:
    goals = events[events["type"] == "goal"]
    is_own = teams.get_indexer(goals["team_id"]) == team[:, None]
    return np.where(is_own, 1, -1).sum(axis=1, where=event_times(goals) < clock[:, None])
