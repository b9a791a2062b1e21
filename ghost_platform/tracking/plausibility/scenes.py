"""A thin sample of a match's frames, on which the checks cost little, and the record of what they find."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.clock import one_clock
from ghost_platform.tracking.rows import Rows

_STEP_S = 1.0
_MOST_OBJECTS = 32


class Scenes:
    """About one frame with players a second. Points are complex, x + iy, and NaN where there is none.

    Attributes:
        peopled: Every frame with players, as a place in `frame_starts`; `peopled_clock` has their times.
        row: (scenes, objects) positions in the rows.
        players: (scenes, objects) points.
        ball: (scenes,) points.
    """

    def __init__(self, rows: Rows) -> None:
        starts = rows.frame_starts()
        self.peopled = np.flatnonzero(np.diff(starts) > 1)
        self.peopled_clock = one_clock(rows.period[starts[self.peopled]], rows.time[starts[self.peopled]])
        chosen = np.diff(np.floor(self.peopled_clock / _STEP_S), prepend=-np.inf) != 0
        self.clock, self.row = self.peopled_clock[chosen], frame_rows(starts, self.peopled[chosen])
        first = self.row[:, 0]
        self.period = rows.period[first]
        self.is_dead = (rows.state[self.row] == 1).any(axis=1)
        is_ball = rows.is_ball[self.row]
        self.is_player = (np.diff(self.row, axis=1, prepend=-1) > 0) & ~is_ball
        self.is_keeper = self.is_player & (rows.keeper[self.row] == 1)
        self.players = np.where(self.is_player, points(rows, self.row), np.complex64(np.nan))
        self.ball_row = np.where(is_ball.any(axis=1), first + is_ball.argmax(axis=1), -1)
        self.ball = np.where(self.ball_row >= 0, points(rows, self.ball_row), np.nan)

    def __len__(self) -> int:
        return len(self.row)


@dataclass
class Review:
    """A match under review, and what has been found.

    Attributes:
        dropped: How many rows were left out, by reason.
        bad_spans: The stretches of `one_clock` whose frames were left out whole.
    """

    rows: Rows
    length: float
    width: float
    dropped: Counter[str]
    notes: list[str]
    bad_spans: list[tuple[float, float]] = field(default_factory=list)

    @property
    def pitch(self) -> complex:
        return complex(self.length, self.width)

    @cached_property
    def scenes(self) -> Scenes:
        return Scenes(self.rows)

    def look_again(self) -> None:
        """Forget the sample, as the rows have changed."""
        vars(self).pop("scenes", None)

    def drop(self, unwanted: Sequence[np.ndarray], reason: str) -> None:
        """Leave out the rows at the positions in `unwanted`."""
        if any(map(len, unwanted)):
            keep = np.ones(len(self.rows), bool)
            keep[np.concatenate(unwanted)] = False
            if not keep.any():
                raise InputError(f"no row of the frames table can be used ({reason})")
            self.dropped[reason] += len(keep) - int(keep.sum())
            self.rows.select(keep)
            self.look_again()


def frame_rows(starts: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """(frames, objects) positions in the rows. A short frame repeats its last."""
    first, sizes = starts[frames, None], (starts[frames + 1] - starts[frames])[:, None]
    return first + np.minimum(np.arange(min(sizes.max(initial=1), _MOST_OBJECTS)), sizes - 1)


def points(rows: Rows, index: np.ndarray) -> np.ndarray:
    found = np.empty(index.shape, np.complex64)
    found.real, found.imag = rows.x[index], rows.y[index]
    return found


def runs(continues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last index of each run of n items, given whether each of n - 1 goes on to the next."""
    last = np.flatnonzero(np.append(~continues, True))
    return np.append(0, last[:-1] + 1), last


def within(first: np.ndarray, last: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each item, whether its run is chosen."""
    return np.repeat(chosen, last - first + 1)
