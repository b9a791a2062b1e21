"""Compares each real keeper with his ghost, frame by frame."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.scores import density_levels
from ghost_platform.goalkeeper.densities import GhostGkDensities, Grid
from ghost_platform.goalkeeper.grading.deterrence import Threat, deterrent_values
from ghost_platform.goalkeeper.grading.threat import physical_threat
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.asides import ASIDES
from ghost_platform.goalkeeper.rows.samples import REASONS, WITHOUT_GHOST
from ghost_platform.tracking.clock import frame_step
from ghost_platform.tracking.geometry import GOAL_Y_M

GRADED = "graded"
AT_EDGE = "ghost_at_edge"
STATUSES = (GRADED, *(reason for reason in REASONS if reason != "outside_grid"), *ASIDES, AT_EDGE)
UNUSUAL_LEVEL = 0.9

KEYS = ["game_id", "period_id", "frame_id", "time_seconds", "team_id", "player_id"]
LEAGUE = ["feed", "competition"]
CONTEXT = ["ball_x", "ball_y", "team_in_possession", "phase", "gk_x", "gk_y"]
GHOST = ["ghost_gk_x", "ghost_gk_y", "ghost_gk_density_spread"]
OFFSETS = ("depth_offset_m", "near_post_offset_m")

# The model never saw a keeper beyond the grid, so a ghost that presses against its edge stands too deep.
EDGE_CELLS = 2
EDGE_MASS = 0.025
# One snapshot of a sparse feed says little about the seconds until the next.
LONGEST_ROW_S = 1.0


def grade_rows(
    model: KeeperModel, rows: pd.DataFrame, threat: Threat | None = physical_threat
) -> pd.DataFrame:
    """The ghost, the status and the keeper's grades for each of the feature `rows`, in their order.

    Only rows whose status is `graded` have offsets, a level and, given a threat, a deterrent value.
    """
    return Grading(model, rows, threat).table()


class Grading:
    """Grades rows in bounded batches, for callers who also want each batch's densities."""

    def __init__(
        self, model: KeeperModel, rows: pd.DataFrame, threat: Threat | None = physical_threat
    ) -> None:
        if missing := [name for name in (*KEYS, *CONTEXT, "excluded") if name not in rows]:
            raise InputError(f"Grading needs the rows of keeper_features; these lack {', '.join(missing)}.")
        self.model, self.rows, self.threat = model, rows, threat
        # Dropping the rows outside the grid would hide the very keepers who differ most.
        reasons = rows.reindex(columns=["excluded", "set_aside"]).astype("str")
        excluded = reasons["excluded"].mask(reasons["excluded"] == "outside_grid")
        self._status = excluded.mask(excluded.isna(), reasons["set_aside"].array).fillna(GRADED)
        self._ghost = np.full((len(rows), len(GHOST)), np.nan, np.float32)
        self._level, self._value = np.full((2, len(rows)), np.nan, np.float32)
        self._at_edge = np.zeros(len(rows), bool)
        self.batches = self._grade_batches()
        """Yields the positions in `rows` of each batch that has a ghost, and its densities."""

    def table(self) -> pd.DataFrame:
        """The grades, once any batches that are left have been graded."""
        for _ in self.batches:
            pass
        grades = self.rows.filter([*KEYS, *LEAGUE]).assign(
            status=self._status.mask(self._at_edge, AT_EDGE),
            in_sample=self.rows["game_id"].isin(self.model.metadata["training_matches"]),
            duration_seconds=self.rows.groupby("game_id")["time_seconds"].transform(_row_seconds),
            **{name: self.rows[name].astype("float32") for name in CONTEXT},
            **dict(zip(GHOST, self._ghost.T, strict=True)),
        )
        return grades.assign(**offsets(grades), density_level=self._level, deterrent_value=self._value)

    def _grade_batches(self) -> Iterator[tuple[np.ndarray, GhostGkDensities]]:
        positions = np.flatnonzero(~self._status.isin(WITHOUT_GHOST))
        is_candidate = (self._status == GRADED).to_numpy()
        for part, densities in self.model.iter_densities(self.rows.iloc[positions]):
            batch = positions[part]
            self._ghost[batch] = np.column_stack([densities.points, densities.spread])
            self._at_edge[batch] = is_candidate[batch] & (_edge_mass(densities.probabilities) > EDGE_MASS)
            is_graded = is_candidate[batch] & ~self._at_edge[batch]
            if is_graded.any():
                self._compare(batch, densities.probabilities, is_graded)
            yield batch, densities

    def _compare(self, batch: np.ndarray, probabilities: np.ndarray, is_graded: np.ndarray) -> None:
        grid, graded = self.model.grid, batch[is_graded]
        x, y = (np.nan_to_num(self.rows[name].to_numpy()[batch]) for name in ("gk_x", "gk_y"))
        self._level[graded] = keeper_levels(probabilities, grid, x, y)[is_graded]
        if self.threat:
            rows = self.rows.iloc[graded]
            self._value[graded] = deterrent_values(rows, probabilities, grid, self.threat, is_graded)


def keeper_levels(probabilities: np.ndarray, grid: Grid, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of each ghost's probability that is at likelier places than the keeper's."""
    levels = density_levels(probabilities, grid.cells(x, y))
    # A foot behind the goal line is as ordinary as a foot on it.
    return np.where(grid.contains(x + grid.cell_m * (x < 0), y), np.minimum(levels, 1), 1)


def offsets(grades: pd.DataFrame) -> dict[str, pd.Series]:
    """Real minus ghost: away from the goal line, and toward the post on the ball's side."""
    is_graded = grades["status"] == GRADED
    sideways = (grades["gk_y"] - grades["ghost_gk_y"]) * np.sign(grades["ball_y"] - GOAL_Y_M)
    return {
        "depth_offset_m": (grades["gk_x"] - grades["ghost_gk_x"]).where(is_graded),
        "near_post_offset_m": sideways.where(is_graded),
    }


def _edge_mass(probabilities: np.ndarray) -> np.ndarray:
    """The mass along the grid's three open sides. The goal line is a real limit, so it does not count."""
    far, rest = probabilities[:, -EDGE_CELLS:], probabilities[:, :-EDGE_CELLS]
    sides = far, rest[..., :EDGE_CELLS], rest[..., -EDGE_CELLS:]
    return np.sum([np.einsum("nij->n", side) for side in sides], axis=0)


def _row_seconds(times: pd.Series) -> float:
    return float(np.fmin(frame_step(times.to_numpy()), LONGEST_ROW_S).round(6))
