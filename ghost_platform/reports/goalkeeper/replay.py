"""Turns keepers' rows into the page's scenes, and tracking into reels for its replay.

Both are in metres from the middle of the keeper's goal line, with y running down as on a screen.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.grading.grades import STATUSES, Grading
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.features import add_features
from ghost_platform.goalkeeper.rows.formation import OUTFIELD
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.reports.footage import REGION_LEVELS, points, region_runs, steps
from ghost_platform.reports.goalkeeper.wording import STATUS_WORDS
from ghost_platform.tracking.clock import CLOCK_AT_START_S
from ghost_platform.tracking.geometry import GOAL_Y_M
from ghost_platform.tracking.match import Match

REPLAY_HZ = 5.0
_MARKS = {
    "own": [f"defender{rank + 1}" for rank in range(OUTFIELD)],
    "others": [f"attacker{rank + 1}" for rank in range(OUTFIELD)],
    "ball": ["ball"],
    "player": ["gk"],
    "trail": ["ball", "ball_500ms_ago", "ball_1000ms_ago", "ball_2000ms_ago"],
}

Span = tuple[str, float, float]
"""A team, whose keeper is shown from one second of a period to another."""


def scenes(model: KeeperModel, rows: pd.DataFrame) -> list[dict]:
    """A still picture of each feature row, with its ghost."""
    marks = {
        mark: points(rows[[f"{name}_x" for name in names]], GOAL_Y_M - rows[[f"{name}_y" for name in names]])
        for mark, names in _MARKS.items()
    }
    marks |= {"ghost": [], "regions": []}
    for _, densities in model.iter_densities(rows):
        marks["ghost"] += points(densities.points[:, :1], GOAL_Y_M - densities.points[:, 1:])
        marks["regions"] += [
            [runs.tolist() for runs in pair] for pair in region_runs(densities.probabilities)
        ]
    return [
        dict(zip(marks, own, strict=True)) | _placed(model.grid) for own in zip(*marks.values(), strict=True)
    ]


@dataclass
class Reels:
    """A stage is the players and ball of some frames. A reel is one keeper and his ghost on a stage."""

    stages: list[dict] = field(default_factory=list)
    reels: list[dict] = field(default_factory=list)

    def add(self, match: Match, model: KeeperModel, period: int, spans: list[Span]) -> dict[str, int]:
        """Film the spans of one period. Returns each team's reel."""
        samples = keeper_samples(match, REPLAY_HZ, model.grid).query("period_id == @period")
        is_shown = np.zeros(len(samples), bool)
        for team, start, end in spans:
            is_shown |= (
                (samples["team_id"] == team) & samples["time_seconds"].between(start, end)
            ).to_numpy()
        samples = samples[is_shown].drop_duplicates(["frame_id", "team_id"], ignore_index=True)
        grading = Grading(model, add_features(match, samples), threat=None)
        regions: dict[int, tuple[np.ndarray, ...]] = {}
        for batch, densities in grading.batches:
            regions.update(zip(batch, region_runs(densities.probabilities), strict=True))
        times = samples.groupby("frame_id", sort=False)["time_seconds"].first()
        self.stages.append(_stage(match, period, times))
        ends, numbers = match.ends.set_index(["period_id", "team_id"])["defends_far_goal"], {}
        for team, grades in grading.table().groupby("team_id"):
            numbers[team] = len(self.reels)
            self.reels.append(
                {
                    "stage": len(self.stages) - 1,
                    "side": match.frames["team_id"].array.categories.get_loc(team),
                    "turned": bool(ends[period, team]),
                    "frame": steps(times.index.get_indexer(grades["frame_id"])),
                    "regions": _region_columns([regions.get(row) for row in grades.index]),
                    **_placed(model.grid),
                    **_keeper(match, grades),
                }
            )
        return numbers


def _placed(grid: Grid) -> dict:
    return {"grid": {"ny": grid.shape[1], "cell": grid.cell_m}, "corner": [0, GOAL_Y_M - grid.y_min]}


def _stage(match: Match, period: int, times: pd.Series) -> dict:
    frames, info = match.frames, match.info
    rows = frames[(frames["period_id"] == period) & frames["frame_id"].isin(times.index)]
    objects = pd.DataFrame(
        {
            "object": np.where(rows["is_ball"], -2, rows["player_id"].array.codes),
            "frame": times.index.get_indexer(rows["frame_id"]),
            "side": np.where(rows["is_ball"], -1, rows["team_id"].array.codes),
            "is_graded": rows["is_goalkeeper"],
            "x": rows["x"],
            "y": info.pitch_width / 2 - rows["y"],
        }
    ).sort_values(["object", "frame"])
    return {
        "size": [float(info.pitch_length), float(info.pitch_width)],
        "clock_start": CLOCK_AT_START_S.get(period, 0),
        "seconds": steps(times, 1000),
        **{name: steps(column, 10 if name in ("x", "y") else 1) for name, column in objects.items()},
    }


def _region_columns(regions: list[tuple[np.ndarray, ...] | None]) -> list[dict]:
    none, columns = np.empty(0, np.int16), []
    for level in range(len(REGION_LEVELS)):
        runs = [none, *(own[level] if own else none for own in regions)]
        columns.append(
            {"runs": steps(np.concatenate(runs)), "starts": steps(np.cumsum(list(map(len, runs))))}
        )
    return columns


def _keeper(match: Match, grades: pd.DataFrame) -> dict:
    codes, players = pd.factorize(grades["player_id"].fillna("The keeper"))
    metres = {
        "x": grades["gk_x"],
        "y": GOAL_Y_M - grades["gk_y"],
        "ghost_x": grades["ghost_gk_x"],
        "ghost_y": GOAL_Y_M - grades["ghost_gk_y"],
        "depth": grades["depth_offset_m"],
        "near_post": grades["near_post_offset_m"],
    }
    return {
        "names": [match.info.player_names.get(player, player) for player in players],
        "name": steps(codes),
        "statuses": [STATUS_WORDS[status] for status in STATUSES],
        "status": steps(pd.Index(STATUSES).get_indexer(grades["status"])),
        "level": steps(grades["density_level"], 100),
        **{name: steps(column, 10) for name, column in metres.items()},
    }
