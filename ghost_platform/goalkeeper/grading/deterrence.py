"""Deterrent value: the threat with the real keeper, minus the threat averaged over the ghost's density."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numba import njit

from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.parallel import map_slices

Threat = Callable[[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""`threat(rows, row, x, y)`: for each `i`, the danger in state `rows.iloc[row[i]]` with a keeper at
goal-relative `x[i]`, `y[i]`. NaN means that it does not apply."""

# Most cells hold next to nothing, so a faint block of them counts as one position, at its centre of mass.
BLOCK_CELLS = 4
FAINT_MASS = 0.02
NEGLIGIBLE_MASS = 1e-6


def deterrent_values(
    rows: pd.DataFrame, probabilities: np.ndarray, grid: Grid, threat: Threat, own: np.ndarray | None = None
) -> np.ndarray:
    """One value for each row. Negative is good. `own` marks the rows' grids, if there are others too."""

    def evaluate(row: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        threats = np.asarray(threat(rows, row, x, y), np.float64)
        if threats.shape != x.shape:
            raise InputError(
                f"A threat must give one value a position: shape {x.shape}, not {threats.shape}."
            )
        return threats

    which = np.arange(len(rows)) if own is None else np.flatnonzero(own)
    pieces = map_slices(
        lambda part: _ghost_positions(probabilities, which[part], part.start, grid.x, grid.y),
        len(rows),
        128,
        128,
    )
    row, x, y, mass = map(np.concatenate, zip(*pieces, strict=True))
    ghost = np.bincount(row, mass * evaluate(row, x, y)) / np.bincount(row, mass)
    real = evaluate(np.arange(len(rows)), rows["gk_x"].to_numpy(float), rows["gk_y"].to_numpy(float))
    return real - ghost


@njit(cache=True, nogil=True, fastmath=True)
def _ghost_positions(
    probabilities: np.ndarray, which: np.ndarray, first: int, grid_x: np.ndarray, grid_y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The row, x, y and mass of weighted positions that stand for some densities. Rows count from `first`."""
    n_rows, (_, nx, ny) = len(which), probabilities.shape
    most = n_rows * (int(BLOCK_CELLS**2 / FAINT_MASS) + (nx // BLOCK_CELLS + 1) * (ny // BLOCK_CELLS + 1))
    row, x, y, mass = np.empty(most, np.int64), np.empty(most), np.empty(most), np.empty(most)
    n, strip, moments = 0, np.empty(ny, np.float32), np.empty(ny, np.float32)
    for i, own in enumerate(which, first):
        cells = probabilities[own]
        for left in range(0, nx, BLOCK_CELLS):
            right = min(left + BLOCK_CELLS, nx)
            strip.fill(0)
            moments.fill(0)
            for ix in range(left, right):
                line, place = cells[ix], np.float32(grid_x[ix])
                for iy in range(ny):
                    strip[iy] += line[iy]
                    moments[iy] += line[iy] * place
            if strip.sum() <= NEGLIGIBLE_MASS:
                continue
            for bottom in range(0, ny, BLOCK_CELLS):
                top, total, moment_x, moment_y = min(bottom + BLOCK_CELLS, ny), 0.0, 0.0, 0.0
                for iy in range(bottom, top):
                    total += strip[iy]
                    moment_x += moments[iy]
                    moment_y += strip[iy] * grid_y[iy]
                if total > FAINT_MASS:
                    for ix in range(left, right):
                        for iy in range(bottom, top):
                            row[n], x[n], y[n], mass[n] = i, grid_x[ix], grid_y[iy], cells[ix, iy]
                            n += 1
                elif total > NEGLIGIBLE_MASS:
                    row[n], x[n], y[n], mass[n] = i, moment_x / total, moment_y / total, total
                    n += 1
    return row[:n].copy(), x[:n].copy(), y[:n].copy(), mass[:n].copy()
