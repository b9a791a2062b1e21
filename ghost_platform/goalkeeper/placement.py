"""The ghost columns for chosen frames of a match, the real keeper's beside them, and an action's frame."""

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.grades import GRADED, keeper_levels, offsets
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import feature_table
from ghost_platform.goalkeeper.rows.samples import WITHOUT_GHOST, frames_without_ghost
from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.tracking.clock import event_times

GHOST_COLUMNS = (
    *("ghost_gk_x", "ghost_gk_y", "ghost_gk_density_spread"),
    *("ghost_gk_pitch_x", "ghost_gk_pitch_y"),
)
KEEPER_COLUMNS = ("gk_x", "gk_y", "depth_offset_m", "near_post_offset_m", "density_level")
STATUSES = ("ok", "no_frame", *WITHOUT_GHOST, "no_team", "teams_swapped")
LINK_TOLERANCE_S = 0.2


def place_ghosts(
    model: KeeperModel,
    timeline: Timeline,
    frame: np.ndarray,
    team: np.ndarray,
    clock: np.ndarray,
    keeper: np.ndarray | None = None,
) -> pd.DataFrame:
    """GHOST_COLUMNS and `status`, an index into STATUSES, for each frame and team, either of which may be -1.

    Args:
        clock: The moment of each on `one_clock`, which tells why a frame is missing.
        keeper: Each real keeper's row in the frames, or -1, for KEEPER_COLUMNS too.
    """
    obstacles = {
        "teams_swapped": (frame < 0) & _in_spans(clock, timeline.match.bad_spans),
        "no_frame": frame < 0,
        "no_team": team < 0,
        **{
            why: lacks[frame]
            for why, lacks in zip(WITHOUT_GHOST, frames_without_ghost(timeline), strict=True)
        },
    }
    status = np.select(list(obstacles.values()), [STATUSES.index(why) for why in obstacles])
    placed, far = np.flatnonzero(status == 0), timeline.defends_far_goal(frame, team)
    features = feature_table(timeline, frame[placed], team[placed])
    ghosts, levels = np.full((len(status), 3), np.nan), np.full(len(status), np.nan)
    real = None if keeper is None else timeline.goal_relative(keeper, far)[:, :2]
    for batch, densities in model.iter_densities(features):
        rows = placed[batch]
        ghosts[rows, :2], ghosts[rows, 2] = densities.points, densities.spread
        if real is not None and (seen := np.isfinite(real[rows, 0])).any():
            levels[rows[seen]] = keeper_levels(densities.probabilities[seen], model.grid, *real[rows[seen]].T)

    on_pitch = timeline.turn(ghosts[:, 0], ghosts[:, 1], far, to="pitch")
    table = pd.DataFrame(np.column_stack([ghosts, *on_pitch]), columns=GHOST_COLUMNS).assign(status=status)
    if real is None:
        return table
    table = table.assign(gk_x=real[:, 0], gk_y=real[:, 1], density_level=levels)
    ball_y = timeline.goal_relative(timeline.ball_row[frame], far)[:, 1]
    return table.assign(**offsets(table.assign(status=GRADED, ball_y=ball_y)))


def _in_spans(clock: np.ndarray, spans: tuple[tuple[float, float], ...]) -> np.ndarray:
    first, last = np.array([(-np.inf, -np.inf), *sorted(spans)]).T
    return clock <= last[np.searchsorted(first, clock + 1e-6) - 1] + 1e-6


def keeper_rows(timeline: Timeline, frame: np.ndarray, team: np.ndarray) -> np.ndarray:
    """The row of each team's keeper in each frame, or -1 where he was not seen."""
    seen = np.flatnonzero(
        timeline.is_keeper & timeline.match.frames["visibility"].to_numpy(bool, na_value=True)
    )
    # The extra frame and team are those of -1.
    rows = np.full((len(timeline.clock) + 1, 3), -1)
    rows[timeline.frame_of(seen), timeline.team[seen]] = seen
    return rows[frame, team]


def nearest_frames(timeline: Timeline, clock: np.ndarray, tolerance_s: float) -> np.ndarray:
    """The frame with players that is nearest to each moment, or -1 if none is near enough."""
    with_players = np.flatnonzero(timeline.outfield_counts.any(axis=0))
    times, first = np.unique(timeline.clock[with_players], return_index=True)
    nearest = pd.Index(times).get_indexer(clock, "nearest", tolerance=tolerance_s + 1e-6)
    return np.append(with_players[first], -1)[nearest]


def strike_frames(
    timeline: Timeline, clock: np.ndarray, acting: np.ndarray, tolerance_s: float
) -> np.ndarray:
    """For each shot, the frame that the match's events have for its strike, or -1."""
    events, frames = timeline.match.events, np.full(len(clock), -1)
    if events is None:
        return frames
    shots = events[events["frame_id"].notna()]
    stamps, team = (
        event_times(shots),
        timeline.teams.get_indexer(shots["team_id"]),
    )
    known = pd.MultiIndex.from_arrays([timeline.period, timeline.frame_id])
    struck = known.get_indexer(pd.MultiIndex.from_frame(shots[["period_id", "frame_id"]]))
    taken = np.zeros(len(shots))
    for place in range(len(clock)):
        apart = np.where(team == acting[place], np.abs(stamps - clock[place]), np.inf)
        if len(apart) and apart.min() <= tolerance_s + 1e-6:
            # Shots that share a stamp are taken in turn.
            shot = (apart + 1e-3 * taken).argmin()
            frames[place], taken[shot] = struck[shot], taken[shot] + 1
    return frames
