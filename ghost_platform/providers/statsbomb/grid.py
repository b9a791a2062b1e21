"""StatsBomb's 120 x 80 grid, whose markings are fixed whatever the size of the real pitch."""

import numpy as np

from ghost_platform.tracking.match import MatchInfo

LENGTH, WIDTH = 120.0, 80.0
YARD_M = 0.9144
# Fewer whole numbers than this could be chance, or a file written by hand.
_FEWEST_COARSE = 60


def half_cell(locations: np.ndarray) -> float:
    """A location names a cell by its far corner. Cells are a tenth of a yard, or a yard in older files."""
    is_coarse = len(locations) >= _FEWEST_COARSE and (locations == np.round(locations)).all()
    return 0.5 if is_coarse else 0.05


def in_metres(locations: np.ndarray, attacks_left: np.ndarray, info: MatchInfo) -> np.ndarray:
    """(n, 2) points that face the acting team's attack, with y running down, as pitch coordinates."""
    length, width = info.pitch_length / 2, info.pitch_width / 2
    # From the centre spot outward: the circle, the arc, the area, the spot, the six-yard box, the line.
    along = _stretch(
        locations[:, 0] - LENGTH / 2,
        [0, 10, 38, 42, 48, 54, 60],
        [0, 9.15, *(length - depth for depth in (20.15, 16.5, 11, 5.5, 0))],
    )
    across = _stretch(WIDTH / 2 - locations[:, 1], [0, 4, 10, 22, 40], [0, 3.66, 9.16, 20.16, width])
    sign = np.where(attacks_left, -1, 1)
    return np.column_stack([length + sign * along, width + sign * across])


def _stretch(offsets: np.ndarray, yards: list[int], metres: list[float]) -> np.ndarray:
    """Each marking lands on its real place. Beyond the lines a unit is a yard."""
    size = np.abs(offsets)
    return np.sign(offsets) * (np.interp(size, yards, metres) + np.maximum(size - yards[-1], 0) * YARD_M)
