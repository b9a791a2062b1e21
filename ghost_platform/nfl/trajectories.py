"""Speeds and angles for ghosts, drawn together from real nearest defenders."""

import numpy as np
import pandas as pd

DONOR_COLUMNS = ["def1_dist_to_rec", "def1_s", "def1_dir_offset", "def1_o_offset"]
# Cells whose distances to the receiver round alike share their draws, in every play. A play's value then
# does not depend on which others are valued with it.
DISTANCE_STEP = 0.02
# Farther cells share the last draws.
_FARTHEST = 30
_LEAST_DIFFERENCE = 0.0005
_MOST_DONORS = 20_000


class Trajectories:
    """`n_draws` donors for each distance, all alike or weighted by how near their own distance is to it."""

    def __init__(self, donors: pd.DataFrame, n_draws: int, by_distance: bool, seed: int) -> None:
        # In order of direction, so that one draw's ghosts tend to take the same way down a tree.
        table = donors.sort_values("def1_dir_offset", kind="stable")[DONOR_COLUMNS].to_numpy()
        table = table[:: -(-len(table) // _MOST_DONORS)]
        random, distances = np.random.default_rng(seed), table[:, 0].copy()

        def draw(distance: float) -> np.ndarray:
            if not by_distance:
                return random.choice(len(table), n_draws)
            totals = np.reciprocal(np.maximum(np.abs(distances - distance), _LEAST_DIFFERENCE)).cumsum()
            return np.searchsorted(totals, totals[-1] * random.random(n_draws))

        chosen = np.sort([draw(distance) for distance in np.arange(0, _FARTHEST, DISTANCE_STEP)], axis=1)
        self._draws = table.T[1:].astype(np.float32)[:, chosen]

    def at(self, distances: np.ndarray) -> np.ndarray:
        """(3, n, n_draws) speeds, then directions and orientations from the bearing to the receiver."""
        steps = np.rint(distances / DISTANCE_STEP).astype(int)
        return self._draws.take(steps, axis=1, mode="clip")
