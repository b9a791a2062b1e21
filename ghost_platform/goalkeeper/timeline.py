"""A match's frames table as arrays, indexed by frame."""

import numpy as np
import pandas as pd

from ghost_platform.tracking.geometry import turn
from ghost_platform.tracking.match import Match

# Longer than any period, so that no window in time reaches into the next one.
PERIOD_SPAN_S = 100_000.0


def match_clock(table: pd.DataFrame) -> np.ndarray:
    """Seconds on one clock that runs through all periods."""
    return table["period_id"].to_numpy(np.float64) * PERIOD_SPAN_S + table["time_seconds"].to_numpy(
        np.float64
    )


class Timeline:
    """Frame f holds the table's rows from `starts[f]` up to `starts[f + 1]`. Teams are category codes."""

    def __init__(self, match: Match) -> None:
        frames = match.frames
        self.match = match
        self.teams: pd.Index = frames["team_id"].array.categories
        self.team = frames["team_id"].array.codes
        self.is_keeper = frames["is_goalkeeper"].to_numpy()
        is_ball = frames["is_ball"].to_numpy()
        self.is_outfield = ~(self.is_keeper | is_ball)
        self.motion = [frames[name].to_numpy() for name in ("x", "y", "vx", "vy")]

        period, frame_id = frames["period_id"].to_numpy(), frames["frame_id"].to_numpy()
        changes = np.flatnonzero((frame_id[1:] != frame_id[:-1]) | (period[1:] != period[:-1])) + 1
        self.starts = np.concatenate([[0], changes, [len(frames)]])
        first = self.starts[:-1]
        self.period, self.frame_id = period[first], frame_id[first]
        self.time = frames["time_seconds"].to_numpy()[first]
        self.clock = self.period * PERIOD_SPAN_S + self.time

        ball_rows = np.flatnonzero(is_ball)
        self.ball_row = np.full(len(first), -1)
        self.ball_row[self.frame_of(ball_rows)] = ball_rows

    def frame_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def frame_codes(self, column: str) -> np.ndarray:
        """Each frame's category code in a column that describes the frame, or -1 where no row has one."""
        return np.maximum.reduceat(self.match.frames[column].array.codes, self.starts[:-1])

    def defends_far_goal(self, frame: np.ndarray, team: np.ndarray) -> np.ndarray:
        ends = self.match.ends
        far = np.zeros((int(self.period.max()) + 1, len(self.teams)), bool)
        far[ends["period_id"].to_numpy(), self.teams.get_indexer(ends["team_id"])] = ends["defends_far_goal"]
        return far[self.period[frame], team]

    def goal_relative(self, rows: np.ndarray, far: np.ndarray) -> np.ndarray:
        """(*rows.shape, 4) float32: x, y, vx and vy of the table's rows, with NaN for row -1."""
        x, y, vx, vy = (np.where(rows >= 0, column[rows], np.nan) for column in self.motion)
        pitch = self.match.info.pitch_length, self.match.info.pitch_width
        turned = *turn(x, y, far, *pitch), *turn(vx, vy, far, vector=True)
        return np.stack(turned, axis=-1, dtype=np.float32)
