"""The frame in which a shot is struck."""

import numpy as np
import pandas as pd

from ghost_platform.tracking.rows import Rows

_TOLERANCE_S = 0.2


def named_frames(events: pd.DataFrame, rows: Rows, starts: np.ndarray) -> np.ndarray:
    """For each event, the place in `starts` of the frame that it names, or -1."""
    first = starts[:-1]
    frames = pd.Index(rows.frame[first] * 16 + rows.period[first])
    named = events["frame_id"].to_numpy(np.int64, na_value=0) * 16 + events["period_id"].to_numpy()
    return np.where(events["frame_id"].notna(), frames.get_indexer(named), -1)


def find_strikes(events: pd.DataFrame, rows: Rows, starts: np.ndarray) -> np.ndarray:
    """For each event, the place in `starts` of the frame in which its shot is struck, or -1."""
    peopled = np.flatnonzero(np.add.reduceat(~rows.is_ball, starts[:-1]))
    clock, first = np.unique(
        rows.period[starts[peopled]] * 1e5 + rows.time[starts[peopled]], return_index=True
    )
    stamps = events["period_id"].to_numpy() * 1e5 + events["time_seconds"].to_numpy()
    nearest = pd.Index(clock).get_indexer(stamps, "nearest", tolerance=_TOLERANCE_S)
    return np.where(events["type"] == "shot", np.append(peopled[first], -1)[nearest], -1)
