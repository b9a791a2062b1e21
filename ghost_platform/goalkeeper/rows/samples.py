"""Which keepers and frames there are, where each keeper stood, and why a row must not be learned from."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.rows.asides import ASIDES, aside_codes
from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.tracking.clock import PERIOD_SPAN_S
from ghost_platform.tracking.geometry import in_penalty_area
from ghost_platform.tracking.match import Match

# A row gets the first reason that applies, so `outside_grid` means that nothing else is wrong.
WITHOUT_GHOST = ("no_ball", "too_few_players")
REASONS = (*WITHOUT_GHOST, "dead_ball", "not_visible", "sweeper_rush", "on_ball", "outside_grid")
FEWEST_OUTFIELD_PLAYERS = 3

RUSH_CONTACT_M = 5.0
RUSH_RANGE_M = 20.0
RUSH_SPEED_M_S = 4.0
RUSH_BEFORE_S, RUSH_AFTER_S = 1.0, 3.0


def keeper_samples(match: Match, sample_hz: float | None = None, grid: Grid | None = None) -> pd.DataFrame:
    """Each keeper in each frame with players: his position and `excluded`: a reason, or null.

    A keeper who is missing from a frame still has his row, without a position. `sample_hz` keeps the first
    such frame of each interval and every shot, after rushes and touches have been found at the full rate.
    """
    return locate_samples(Timeline(match), sample_hz, grid)[0]


def locate_samples(
    timeline: Timeline, sample_hz: float | None, grid: Grid | None
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """`keeper_samples`, with each row's frame and team."""
    if sample_hz is not None and not sample_hz > 0:
        raise InputError(f"sample_hz must be above 0, got {sample_hz}.")
    match, frames = timeline.match, timeline.match.frames
    frame, team, row = _keepers(timeline)
    far = timeline.defends_far_goal(frame, team)
    keeper, ball = timeline.goal_relative(row, far), timeline.goal_relative(timeline.ball_row[frame], far)
    player = _player_codes(timeline, team, row)

    dead = frames["ball_state"].array.categories.get_loc("dead")
    is_dead = timeline.frame_codes("ball_state")[frame] == dead
    is_seen = (row >= 0) & frames["visibility"].to_numpy(bool, na_value=True)[row]
    has_ball = timeline.frame_codes("possession_team_id")[frame] == team
    is_rushing = _is_defending_outside_area(keeper, ball) & ~has_ball & ~is_dead & is_seen
    # However he came to be there, his place at a shot is what the shot is judged by.
    is_calm = timeline.shot_faced[frame, team] < 0
    applies = [
        *(lacks[frame] for lacks in frames_without_ghost(timeline)),
        is_dead & is_calm,
        ~is_seen,
        _around(is_rushing, timeline.clock[frame], team) & is_calm,
        (timeline.frame_codes("ball_carrier_id")[frame] == player) & is_calm,
        ~(grid or Grid()).contains(keeper[:, 0], keeper[:, 1]),
    ]
    reason = np.select(applies, list(range(len(REASONS))), -1)
    aside = aside_codes(timeline, frame, team, player, np.where(is_seen[:, None], keeper, np.nan), ball)

    kept = slice(None) if sample_hz is None else _thin(timeline, frame, sample_hz)
    frame = frame[kept]
    samples = pd.DataFrame(
        {
            "game_id": _labels([match.info.match_id], np.zeros(len(frame), int)),
            "period_id": timeline.period[frame],
            "frame_id": timeline.frame_id[frame],
            "time_seconds": timeline.time[frame],
            "team_id": _labels(timeline.teams, team[kept]),
            "player_id": _labels(frames["player_id"].array.categories, player[kept]),
            "gk_x": keeper[kept, 0],
            "gk_y": keeper[kept, 1],
            "excluded": _labels(REASONS, reason[kept]),
            "set_aside": _labels(ASIDES, aside[kept]),
        },
        copy=False,
    )
    return samples, frame, team[kept]


def frames_without_ghost(timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the frames for each reason in WITHOUT_GHOST. At a shot, few players mean a one-on-one."""
    is_sparse = timeline.outfield_counts.min(axis=0) < FEWEST_OUTFIELD_PLAYERS
    return timeline.ball_row < 0, is_sparse & (np.maximum(*timeline.shot_faced.T[[0, -1]]) < 0)


def is_usable(rows: pd.DataFrame, grid: Grid) -> np.ndarray:
    """The rows that may train or score a model on `grid`, whichever grid they were sampled for."""
    is_sound = rows["excluded"].isna() | rows["excluded"].isin(["outside_grid"])
    return is_sound.to_numpy() & grid.contains(rows["gk_x"], rows["gk_y"])


def _keepers(timeline: Timeline) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each keeper's frame, team and row in the frames table, which is -1 where he is not tracked."""
    row = np.flatnonzero(timeline.is_keeper)
    frame, team = timeline.frame_of(row), timeline.team[row]
    is_untracked = np.zeros((len(timeline.clock), len(timeline.teams)), bool)
    is_untracked[timeline.outfield_counts.any(axis=0)] = is_untracked[frame] = True
    is_untracked[frame, team] = False
    more_frames, more_teams = np.nonzero(is_untracked)
    frame, team = np.append(frame, more_frames), np.append(team, more_teams)
    order = np.lexsort([team, frame])
    return frame[order], team[order], np.append(row, np.full(len(more_frames), -1))[order]


def _player_codes(timeline: Timeline, team: np.ndarray, row: np.ndarray) -> np.ndarray:
    """An untracked keeper is the one last tracked for his team, or else the first."""
    codes = timeline.match.frames["player_id"].array.codes
    player = np.full(len(row), -1)
    for code in range(len(timeline.teams)):
        own = np.flatnonzero(team == code)
        tracked = own[row[own] >= 0]
        if len(tracked):
            latest = np.maximum(np.searchsorted(tracked, own, side="right") - 1, 0)
            player[own] = codes[row[tracked[latest]]]
    return player


def _is_defending_outside_area(keeper: np.ndarray, ball: np.ndarray) -> np.ndarray:
    to_ball = ball[:, :2] - keeper[:, :2]
    distance = np.hypot(*to_ball.T)
    runs_at_ball = (keeper[:, 2:] * to_ball).sum(axis=1) >= RUSH_SPEED_M_S * distance
    is_engaged = (distance <= RUSH_CONTACT_M) | (runs_at_ball & (distance < RUSH_RANGE_M))
    # A keeper who is behind his goal line is fetching the ball, not sweeping.
    return is_engaged & ~in_penalty_area(keeper[:, 0], keeper[:, 1]) & (keeper[:, 0] >= 0)


def _around(is_rushing: np.ndarray, clock: np.ndarray, team: np.ndarray) -> np.ndarray:
    """The rows from just before a keeper's rush until he has had time to recover."""
    team_clock = clock + team * (clock.max(initial=0) + PERIOD_SPAN_S)
    rushes = np.sort(team_clock[is_rushing])
    earliest = np.searchsorted(rushes, team_clock - RUSH_AFTER_S - 1e-6)
    return earliest < np.searchsorted(rushes, team_clock + RUSH_BEFORE_S + 1e-6)


def _thin(timeline: Timeline, frame: np.ndarray, sample_hz: float) -> np.ndarray:
    # The nudge keeps a time such as 2.9999999 in the interval that it was meant for.
    interval = np.floor((timeline.time[frame] + 1e-4) * sample_hz)
    is_first = (np.diff(interval, prepend=-np.inf) != 0) | (np.diff(timeline.period[frame], prepend=-1) != 0)
    return np.isin(frame, frame[is_first]) | (timeline.shot_faced[frame] >= 0).any(axis=1)


def _labels(names: object, codes: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(pa.array(names, pa.large_string()).take(pa.array(codes, mask=codes < 0)), dtype="str")
