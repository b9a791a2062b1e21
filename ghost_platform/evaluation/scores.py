"""Per-row scores of densities on a grid of any shape: losses, and the highest-density regions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numba import njit

from ghost_platform.parallel import map_slices

REGION_PERCENTS = (50, 80, 90, 95)
# Mixed into every density, so that one empty cell cannot make the log loss infinite.
UNIFORM_SHARE = 0.001
# Cells under this share of the mean cell hold too little, all together, to be in the widest region.
_NEGLIGIBLE = 0.045


def score_densities(
    probabilities: np.ndarray, cells: np.ndarray, cell_size: float, area_unit: str = "m2"
) -> pd.DataFrame:
    """Score `probabilities` (n, ...), each summing to 1, against the flat indices of the true `cells` (n,).

    Losses are of the density per unit of `cell_size`, the log loss in nats. `cover_90` says whether the truth
    is in the 90% highest-density region, and `area_90_<unit>` is the size of that region.
    """
    flat, cells = _flatten(probabilities, cells)
    hit, level, squares = _measure(flat, cells).T
    targets = np.array(REGION_PERCENTS) / 100
    sizes = np.empty((len(flat), len(targets)))
    map_slices(lambda part: _region_sizes(flat[part], targets, sizes[part]), len(flat))
    return pd.DataFrame(
        {
            "log_loss": -np.log(hit / cell_size),
            "cde_loss": (squares - 2 * hit) / cell_size,
            "level": level,
            "mode_cell": flat.argmax(axis=1),
            **{f"cover_{p}": level < p / 100 for p in REGION_PERCENTS},
            **{f"area_{p}_{area_unit}": sizes[:, i] * cell_size for i, p in enumerate(REGION_PERCENTS)},
        }
    )


def density_levels(probabilities: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The mass of the smallest highest-density region around each cell: near 0 at the mode, 1 far out."""
    return _measure(*_flatten(probabilities, cells))[:, 1]


def densest_cells(flat: np.ndarray, levels: Sequence[float]) -> list[np.ndarray]:
    """For each level, a mask like `flat` (n, cells) of the fewest cells that hold that share of each row."""
    totals = np.einsum("nc->n", flat).astype(float)[:, None]
    # Cells under this hold too little, all together, to be needed. That is most of them.
    least = ((1 - max(levels)) * totals / flat.shape[1] / 2).astype(flat.dtype)
    descending = np.sort(flat)[:, ::-1]
    mass = descending[:, : (descending >= least).any(axis=0).sum()].cumsum(axis=1, dtype=np.float64)
    lasts = (
        (mass < level * totals).sum(axis=1, keepdims=True).clip(max=mass.shape[1] - 1) for level in levels
    )
    return [flat >= np.take_along_axis(descending, last, axis=1) for last in lasts]


def _flatten(probabilities: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = int(np.prod(probabilities.shape[1:]))
    flat = np.require(probabilities.reshape(-1, size), np.float32, ["C", "W"])
    cells = np.array(cells, np.int64)
    if cells.shape != (len(flat),) or ((cells < 0) | (cells >= size)).any():
        raise ValueError(f"each of the {len(flat)} densities needs one true cell, from 0 to {size - 1}")
    return flat, cells


def _measure(flat: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each row: the true cell's probability, its level, and the sum of squared probabilities."""
    sums = np.empty((len(flat), 4))
    map_slices(lambda part: _sum_cells(flat[part], cells[part], sums[part]), len(flat))
    if not np.allclose(sums[:, 3], 1, atol=1e-3):
        raise ValueError("each density must be non-negative and sum to 1")
    return sums[:, :3]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})
def _sum_cells(flat: np.ndarray, cells: np.ndarray, sums: np.ndarray) -> None:
    size = flat.shape[1]
    floor = UNIFORM_SHARE / size
    for row in range(len(flat)):
        values = flat[row]
        truth = values[cells[row]]
        above = squares = total = 0.0
        negative = False
        for cell in range(size):
            mixed = (1 - UNIFORM_SHARE) * values[cell] + floor
            above += mixed if values[cell] > truth else 0.0
            squares += mixed * mixed
            total += mixed
            negative |= values[cell] < 0
        hit = (1 - UNIFORM_SHARE) * truth + floor
        sums[row, 0] = hit
        sums[row, 1] = above + hit / 2
        sums[row, 2] = squares
        sums[row, 3] = -1.0 if negative else total


@njit(cache=True, nogil=True)
def _region_sizes(flat: np.ndarray, targets: np.ndarray, sizes: np.ndarray) -> None:
    size = flat.shape[1]
    floor = UNIFORM_SHARE / size
    least = np.float32(_NEGLIGIBLE / size - floor)
    kept, scratch = np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(len(flat)):
        # Unsigned, so that indexing needs no test for a negative index.
        count = np.uint64(0)
        for cell in range(size):
            kept[count] = flat[row, cell]
            count += np.uint64(flat[row, cell] >= least)
        for index in range(len(targets)):
            sizes[row, index] = _cells_to_reach(kept[:count], targets[index], floor, scratch)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})
def _cells_to_reach(values: np.ndarray, target: float, floor: float, scratch: np.ndarray) -> float:
    """How many of the largest values make up `target`: a weighted quickselect, linear where a sort is not."""
    taken = 0.0
    while len(values):
        pivot = values[len(values) // 2]
        mass, above, equal = 0.0, 0, 0
        for i in range(len(values)):
            mass += values[i] if values[i] > pivot else 0.0
            above += values[i] > pivot
            equal += values[i] == pivot
        mass = (1 - UNIFORM_SHARE) * mass + above * floor
        step = (1 - UNIFORM_SHARE) * pivot + floor
        side = np.float32(1)
        if mass < target:
            if mass + equal * step >= target:
                return taken + above + np.ceil((target - mass) / step)
            target -= mass + equal * step
            taken += above + equal
            side = np.float32(-1)
        count = np.uint64(0)
        for i in range(len(values)):
            value = values[i]
            scratch[count] = value
            count += np.uint64(side * value > side * pivot)
        values = scratch[:count]
    return taken
