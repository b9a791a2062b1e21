"""The grid in front of the goal, and the ghost's probabilities on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from ghost_platform.errors import InputError
from ghost_platform.evaluation.scores import densest_cells
from ghost_platform.parallel import map_slices

_LOG_2 = np.float32(np.log(2))


@dataclass(frozen=True)
class Grid:
    """Square cells in goal-relative metres, indexed [ix, iy]."""

    depth_m: float = 30.0
    cell_m: float = 0.5
    y_min: float = 18.0
    y_max: float = 50.0

    def to_json(self) -> dict[str, Any]:
        return {"shape": list(self.shape), "cell_m": self.cell_m, "origin_m": [0, self.y_min]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        (nx, ny), cell_m, (_, y_min) = stored["shape"], stored["cell_m"], stored["origin_m"]
        return cls(nx * cell_m, cell_m, y_min, y_min + ny * cell_m)

    @property
    def shape(self) -> tuple[int, int]:
        return round(self.depth_m / self.cell_m), round((self.y_max - self.y_min) / self.cell_m)

    @property
    def x(self) -> np.ndarray:
        return (np.arange(self.shape[0]) + 0.5) * self.cell_m

    @property
    def y(self) -> np.ndarray:
        return self.y_min + (np.arange(self.shape[1]) + 0.5) * self.cell_m

    def contains(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        x, y = np.asarray(x), np.asarray(y)
        return (x >= 0) & (x <= self.depth_m) & (y >= self.y_min) & (y <= self.y_max)

    def cells(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The flat index of the cell that holds each point, or of the nearest one."""
        ix = (np.asarray(x) // self.cell_m).astype(np.intp)
        iy = ((np.asarray(y) - self.y_min) // self.cell_m).astype(np.intp)
        return np.ravel_multi_index((ix, iy), self.shape, mode="clip")


@dataclass(frozen=True, eq=False)
class GhostGkDensity:
    """Where a league-average keeper would stand in one frame. `spread` is the effective area in m2."""

    mode_x: float
    mode_y: float
    mean_x: float
    mean_y: float
    spread: float
    probabilities: np.ndarray
    grid_x: np.ndarray
    grid_y: np.ndarray

    def region(self, level: float) -> np.ndarray:
        """A mask of the fewest cells that together hold `level` of the probability."""
        return _regions(self.probabilities[None], level)[0]


@dataclass(frozen=True, eq=False)
class GhostGkDensities:
    """The densities of many frames. Index or iterate to get a `GhostGkDensity`."""

    probabilities: np.ndarray  # (n, nx, ny) float32; each frame sums to 1
    points: np.ndarray  # (n, 2) the point predictions
    grid: Grid

    @cached_property
    def spread(self) -> np.ndarray:
        """(n,) each density's effective area in m2."""
        return _spread(self.probabilities, self.grid)

    def regions(self, level: float) -> np.ndarray:
        """(n, nx, ny) each density's `region`."""
        return _regions(self.probabilities, level)

    def __len__(self) -> int:
        return len(self.probabilities)

    def __iter__(self) -> Iterator[GhostGkDensity]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, row: int) -> GhostGkDensity:
        cells, x, y = self.probabilities[row], self.grid.x, self.grid.y
        cells.flags.writeable = False
        ix, iy = np.unravel_index(cells.argmax(), cells.shape)
        return GhostGkDensity(
            mode_x=float(x[ix]),
            mode_y=float(y[iy]),
            mean_x=float(cells.sum(axis=1) @ x),
            mean_y=float(cells.sum(axis=0) @ y),
            spread=float(_spread(cells[None], self.grid)[0]),
            probabilities=cells,
            grid_x=x,
            grid_y=y,
        )


def _regions(probabilities: np.ndarray, level: float) -> np.ndarray:
    if not 0 < level < 1:
        raise InputError(f"A region's level lies between 0 and 1, such as 0.9; got {level}.")
    (inside,) = densest_cells(probabilities.reshape(len(probabilities), -1), [level])
    return inside.reshape(probabilities.shape)


def _spread(probabilities: np.ndarray, grid: Grid) -> np.ndarray:
    entropy = np.empty(len(probabilities), np.float32)

    flat = np.require(probabilities.reshape(len(entropy), np.prod(grid.shape)), np.float32, ["C", "W"])
    map_slices(lambda part: _entropies(flat[part], entropy[part]), len(flat))
    return grid.cell_m**2 * np.exp(entropy)


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _entropies(flat: np.ndarray, out: np.ndarray) -> None:
    """numba's own logarithm is not vectorised. This one is the exponent, and a series in the mantissa."""
    one, third, fifth, seventh = np.float32(1), np.float32(1 / 3), np.float32(1 / 5), np.float32(1 / 7)
    for row in range(len(flat)):
        values, total = flat[row], np.float32(0)
        for cell in range(len(values)):
            bits = np.float32(values[cell]).view(np.int32)
            mantissa = np.int32(bits & 0x7FFFFF | 0x3F800000).view(np.float32)
            ratio = (mantissa - one) / (mantissa + one)
            square = ratio * ratio
            series = (ratio + ratio) * (one + square * (third + square * (fifth + square * seventh)))
            total += values[cell] * (np.float32(np.int32((bits >> 23) - 127)) * _LOG_2 + series)
        out[row] = -total
