"""Packs clips of a match for the page's replay: the players, the ball, and each keeper with his ghost."""

import base64
import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.density.parallel import map_slices
from ghost_platform.goalkeeper.grading.deterrence import Threat
from ghost_platform.goalkeeper.grading.grades import STATUSES, Grading
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.reports.goalkeeper.wording import STATUS_WORDS
from ghost_platform.tracking.clock import CLOCK_AT_START_S
from ghost_platform.tracking.geometry import GOAL_Y_M
from ghost_platform.tracking.match import Match

REPLAY_HZ = 5.0
REGION_PERCENTS = (50, 90)
_UNKNOWN = -99999
_KEEPER_SCALES = {
    **dict.fromkeys(["gk_x", "gk_y", "ghost_gk_x", "ghost_gk_y", "depth_offset_m", "near_post_offset_m"], 10),
    "density_level": 100,
}


@dataclass(frozen=True)
class Footage:
    """Graded rows of one match, with the ghost's regions for each."""

    match: Match
    model: KeeperModel
    grades: pd.DataFrame
    regions: dict[int, list[np.ndarray]]

    @classmethod
    def of(cls, match: Match, model: KeeperModel, rows: pd.DataFrame, threat: Threat) -> "Footage":
        grading = Grading(model, rows.reset_index(drop=True), threat)
        regions = {percent: [np.empty(0, np.int16)] * len(rows) for percent in REGION_PERCENTS}
        for batch, densities in grading.batches:
            for row, outlines in zip(batch, region_runs(densities.probabilities), strict=True):
                for percent, runs in zip(REGION_PERCENTS, outlines, strict=True):
                    regions[percent][row] = runs
        return cls(match, model, grading.table(), regions)

    def clip(self, period: int, labels: dict[str, str], start: float = -np.inf, end: float = np.inf) -> dict:
        """Part of a period, seen from the goal of each team in `labels`."""
        grades, info, grid = self.grades, self.match.info, self.model.grid
        grades = grades[(grades["period_id"] == period) & grades["time_seconds"].between(start, end)]
        times = grades.groupby("frame_id", sort=False)["time_seconds"].first()
        teams = self.match.frames["team_id"].array.categories
        ends = self.match.ends.set_index(["period_id", "team_id"])["defends_far_goal"]
        views = [
            {
                "label": label,
                "team_id": team,
                "side": teams.get_loc(team),
                "defends_far_goal": bool(ends[period, team]),
                **self._keeper(grades[grades["team_id"] == team].drop_duplicates("frame_id"), times.index),
            }
            for team, label in labels.items()
        ]
        return {
            "length": float(info.pitch_length),
            "width": float(info.pitch_width),
            "grid": {"ny": grid.shape[1], "cell_m": grid.cell_m},
            "clock_start": CLOCK_AT_START_S.get(period, 0),
            "seconds": _steps(times, 1000),
            "objects": self._objects(period, times.index),
            "views": views,
        }

    def _objects(self, period: int, frame_ids: pd.Index) -> dict:
        frames = self.match.frames
        rows = frames[(frames["period_id"] == period) & frames["frame_id"].isin(frame_ids)]
        objects = pd.DataFrame(
            {
                "object": np.where(rows["is_ball"], -2, rows["player_id"].array.codes),
                "frame": frame_ids.get_indexer(rows["frame_id"]),
                "side": np.where(rows["is_ball"], -1, rows["team_id"].array.codes),
                **rows[["is_goalkeeper", "x", "y"]],
            }
        ).sort_values(["object", "frame"])
        return {name: _steps(column, 10 if name in ("x", "y") else 1) for name, column in objects.items()}

    def _keeper(self, grades: pd.DataFrame, frame_ids: pd.Index) -> dict:
        codes, players = pd.factorize(grades["player_id"].fillna("The keeper"))
        regions = {}
        for percent, every_row in self.regions.items():
            runs = [np.empty(0, np.int16), *(every_row[row] for row in grades.index)]
            regions[percent] = {
                "runs": _steps(np.concatenate(runs)),
                "starts": _steps(np.cumsum([len(run) for run in runs])),
            }
        return {
            "names": [self.match.info.player_names.get(player, player) for player in players],
            "statuses": [STATUS_WORDS[status] for status in STATUSES],
            "regions": regions,
            "keeper": {
                "frame": _steps(frame_ids.get_indexer(grades["frame_id"])),
                "name": _steps(codes),
                "status": _steps(pd.Index(STATUSES).get_indexer(grades["status"])),
                **{name: _steps(grades[name], scale) for name, scale in _KEEPER_SCALES.items()},
            },
        }


def region_runs(probabilities: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """For each density and region, the flat indices at which runs of its cells start and stop."""
    flat = probabilities.reshape(len(probabilities), -1)

    def outline(part: slice) -> Iterable[tuple[np.ndarray, ...]]:
        descending = np.sort(flat[part])[:, ::-1]
        mass = descending.cumsum(axis=1)
        regions = []
        for percent in REGION_PERCENTS:
            last = (mass >= percent / 100).argmax(axis=1, keepdims=True)
            inside = flat[part] >= np.take_along_axis(descending, last, axis=1)
            changes = np.diff(inside, prepend=False, append=False)
            row, cell = np.divmod(np.flatnonzero(changes), changes.shape[1])
            regions.append(np.split(cell.astype(np.int16), np.flatnonzero(np.diff(row)) + 1))
        return zip(*regions, strict=True)

    return [runs for part in map_slices(outline, len(flat), max_rows=256) for runs in part]


def pack(clips: list[dict]) -> str:
    """The clips as text that is safe inside a script element, whatever the names in them."""
    text = json.dumps({"goal_y": GOAL_Y_M, "clips": clips}, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()


def _steps(values: Any, scale: int = 1) -> dict:
    """A column as whole-number differences between neighbours, which are small and so compress well."""
    whole = np.nan_to_num(np.rint(np.asarray(values, np.float64) * scale), nan=_UNKNOWN).astype(np.int64)
    return {"steps": np.diff(whole, prepend=0).tolist(), "scale": scale, "unknown": _UNKNOWN}
