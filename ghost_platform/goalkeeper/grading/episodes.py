"""The spells in which a keeper was farthest from typical, for finding on video."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.grades import OFFSETS, UNUSUAL_LEVEL
from ghost_platform.goalkeeper.grading.situations import situations
from ghost_platform.goalkeeper.grading.summaries import Grades
from ghost_platform.tracking.clock import CLOCK_AT_START_S
from ghost_platform.tracking.columns import as_table

LONGEST_LULL_S = 3.0
SHORTEST_S = 0.5
# A keeper who sees that his team will win the ball moves for a pass this long before it does.
TURNOVER_S = 2.0
# Beyond this the tail of a density is too thin to rank positions by.
HIGHEST_LEVEL = 0.999


def unusual_episodes(grades: Grades, per_keeper: int = 3) -> pd.DataFrame:
    """Each keeper's top episodes in each task: defending first, then sweeping and build-up.

    An episode is a spell of one task outside the ghost's 90% region. `surprise` ranks them: -log(1 - level),
    summed over its seconds. Its offsets are means over the spell, and its labels are those that held longest.
    `frame_id` is where he was farthest from the ghost.
    """
    parts = grades if isinstance(grades, Iterator) else [grades]
    tops = (_ranked(_episodes(as_table(part, "grades")), per_keeper) for part in parts)
    top = _ranked(pd.concat(tops), per_keeper).drop(columns="distance").astype({"task": "str"})
    clocks = map(stadium_clock, top["period_id"], top["start_seconds"], strict=True)
    return top.assign(clock=pd.array(list(clocks), "str")).reset_index(drop=True)


def _episodes(grades: pd.DataFrame) -> pd.DataFrame:
    track = ["player_id", "team_id", "game_id", "period_id"]
    rows = grades[grades["density_level"] > UNUSUAL_LEVEL].sort_values(
        [*track, "time_seconds"], ignore_index=True
    )
    own_from = (
        rows.assign(own=rows["time_seconds"].where(rows["team_in_possession"] == 1))
        .groupby(track)["own"]
        .bfill()
    )
    rows.loc[own_from - rows["time_seconds"] <= TURNOVER_S, "team_in_possession"] = 1
    rows = rows.assign(**situations(rows)).dropna(subset=["player_id", "task"])
    rows = rows.sort_values([*track, "task", "time_seconds"], ignore_index=True)
    rows = rows.assign(
        spell=(~(rows.groupby([*track, "task"])["time_seconds"].diff() <= LONGEST_LULL_S)).cumsum(),
        surprise=-np.log1p(-rows["density_level"].clip(upper=HIGHEST_LEVEL)) * rows["duration_seconds"],
        distance=np.hypot(rows["depth_offset_m"], rows["near_post_offset_m"]),
    )
    spells = rows.groupby("spell")
    start, end = spells["time_seconds"].min(), spells["time_seconds"].max()
    return (
        spells[[*track, "task"]]
        .first()
        .assign(
            frame_id=rows.set_index("frame_id").groupby("spell")["distance"].idxmax().astype("int64"),
            start_seconds=start,
            duration_seconds=end - start + spells["duration_seconds"].last(),
            surprise=spells["surprise"].sum(),
            distance=spells["distance"].mean(),
            **spells[list(OFFSETS)].mean().astype("float32"),
            **{label: _commonest(rows, label) for label in ("ball_zone", "possession", "phase")},
        )
    )


def _ranked(episodes: pd.DataFrame, per_keeper: int) -> pd.DataFrame:
    ranked = episodes[episodes["duration_seconds"] >= SHORTEST_S].sort_values(
        ["player_id", "task", "surprise", "distance"], ascending=[True, True, False, False]
    )
    ranked = ranked.assign(rank=ranked.groupby(["player_id", "task"]).cumcount() + 1)
    return ranked[ranked["rank"] <= per_keeper]


def _commonest(rows: pd.DataFrame, label: str) -> pd.Series:
    counts = rows.groupby(["spell", label]).size().sort_values(kind="stable").reset_index()
    return counts.groupby("spell")[label].last().astype("str")


def stadium_clock(period: int, seconds: float) -> str:
    """Minutes and seconds as the stadium clock shows them: the second half starts at 45:00."""
    minutes, rest = divmod(int(CLOCK_AT_START_S.get(period, 0) + max(seconds, 0)), 60)
    return f"{minutes}:{rest:02d}"
