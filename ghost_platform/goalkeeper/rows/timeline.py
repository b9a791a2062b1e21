"""A match's frames table as arrays, indexed by frame."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numba import njit

from ghost_platform.tracking.clock import one_clock
from ghost_platform.tracking.geometry import turn
from ghost_platform.tracking.match import Match
from ghost_platform.tracking.rows import frame_starts

_IDS_A_PERIOD = 2**59


class Timeline:
    """Frame f holds the table's rows from `starts[f]` up to `starts[f + 1]`. Teams are category codes.

    Attributes:
        ball_row: (frames,) the ball's row, or -1.
        outfield_counts: (2, frames) each team's outfield players.
        outfield_sums: (2, 2, frames) the sums of their x and y.
    """

    def __init__(self, match: Match) -> None:
        frames = match.frames
        self.match = match
        self.teams: pd.Index = frames["team_id"].array.categories
        self.team = frames["team_id"].array.codes
        self.is_keeper = frames["is_goalkeeper"].to_numpy()
        is_ball = frames["is_ball"].to_numpy()
        self.outfield_team = np.where(self.is_keeper | is_ball, -1, self.team).astype(np.int8)
        self.motion = [frames[name].to_numpy() for name in ("x", "y", "vx", "vy")]

        period, frame_id = frames["period_id"].to_numpy(), frames["frame_id"].to_numpy()
        self.starts = frame_starts(period, frame_id)
        first = self.starts[:-1]
        self.period, self.frame_id = period[first], frame_id[first]
        self.time = frames["time_seconds"].to_numpy()[first]
        self.clock = one_clock(self.period, self.time)

        self.ball_row, self.outfield_counts, self.outfield_sums = _survey(
            self.starts,
            *(np.require(own, requirements="W") for own in (is_ball, self.outfield_team, *self.motion[:2])),
        )

    def frame_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def find(self, period: np.ndarray, frame_id: np.ndarray) -> np.ndarray:
        """The frame with each period and id, or -1."""
        known, wanted = (
            self.period * np.int64(_IDS_A_PERIOD) + self.frame_id,
            period * np.int64(_IDS_A_PERIOD) + frame_id,
        )
        if (known[1:] <= known[:-1]).any():
            return pd.Index(known).get_indexer(wanted)
        found = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        return np.where(known[found] == wanted, found, -1)

    @cached_property
    def shot_faced(self) -> np.ndarray:
        """(frames, 2) the row in the events of the shot that each keeper faces, or -1. Penalties are not."""
        faced, events = np.full((len(self.clock), len(self.teams)), -1), self.match.events
        if events is not None:
            shots = np.flatnonzero(
                events["frame_id"].notna().to_numpy() & (events["shot_type"].array != "penalty")
            )
            frame = self.find(
                events["period_id"].to_numpy()[shots], events["frame_id"].array[shots].to_numpy(int)
            )
            shooting = self.teams.get_indexer(events["team_id"].array[shots])
            is_known = (frame >= 0) & (shooting >= 0)
            faced[frame[is_known], 1 - shooting[is_known]] = shots[is_known]
        return faced

    def frame_codes(self, column: str) -> np.ndarray:
        """Each frame's category code in a column that describes the frame, or -1."""
        return self.match.frames[column].array.codes[self.starts[:-1]]

    def defends_far_goal(self, frame: np.ndarray, team: np.ndarray | int) -> np.ndarray:
        return self.match.defends_far_goal[self.period[frame], team]

    def turn(
        self, x: np.ndarray, y: np.ndarray, far: np.ndarray, to: Literal["goal", "pitch"] = "goal"
    ) -> tuple[np.ndarray, np.ndarray]:
        return turn(x, y, far, self.match.info.pitch_length, self.match.info.pitch_width, to=to)

    def goal_relative(self, rows: np.ndarray, far: np.ndarray) -> np.ndarray:
        """(*rows.shape, 4) float32: x, y, vx and vy of the table's rows, with NaN for row -1."""
        x, y, vx, vy = (np.where(rows >= 0, column[rows], np.nan) for column in self.motion)
        turned = *self.turn(x, y, far), *turn(vx, vy, far, vector=True)
        return np.stack(turned, axis=-1, dtype=np.float32)


@njit(nogil=True, cache=True)
def _survey(
    starts: np.ndarray, is_ball: np.ndarray, outfield_team: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_frames = len(starts) - 1
    ball_row, counts, sums = (
        np.full(n_frames, -1),
        np.zeros((2, n_frames), np.int32),
        np.zeros((2, 2, n_frames)),
    )
    for frame in range(n_frames):
        for row in range(starts[frame], starts[frame + 1]):
            team = outfield_team[row]
            if is_ball[row]:
                ball_row[frame] = row
            elif team >= 0:
                counts[team, frame] += 1
                sums[team, 0, frame] += x[row]
                sums[team, 1, frame] += y[row]
    return ball_row, counts, sums
