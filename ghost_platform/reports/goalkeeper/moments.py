"""The shots and episodes that are worth watching, ranked and put in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.episodes import stadium_clock
from ghost_platform.reports.goalkeeper import wording
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.tally import FRAME_KEYS

SHOT = "shots"
SHOT_BUILD_UP_S, EPISODE_LEAD_IN_S = 8.0, 3.0


@dataclass(frozen=True)
class Moment:
    """`kind` is `SHOT` or an episode's task. `frame_id` shows it best, and it lasts from `start` to `end`."""

    kind: str
    rank: int
    player_id: str
    game_id: str
    period_id: int
    frame_id: int
    team_id: str
    start: float
    end: float
    figure: str
    finding: str
    situation: str
    tone: str = ""
    safest: tuple[float, float] = (np.nan, np.nan)

    @property
    def frame(self) -> tuple[str, int, int, str]:
        """Its values of `FRAME_KEYS`."""
        return self.game_id, self.period_id, self.frame_id, self.team_id

    @property
    def clock(self) -> str:
        return stadium_clock(self.period_id, self.start)

    @property
    def lead_in(self) -> float:
        """When a clip of it starts."""
        return self.start - (SHOT_BUILD_UP_S if self.kind == SHOT else EPISODE_LEAD_IN_S)


def moments(findings: Findings, most_shots: int | None = None) -> list[Moment]:
    """Each keeper's shots, costliest first, then his episodes.

    Past `most_shots`, keepers share them evenly, and each keeps those at which his place mattered most.
    """
    episodes = findings.episodes[:0] if findings.has_only_shots else findings.episodes
    return [*_shots(findings, most_shots), *map(_episode, episodes.itertuples())]


def _shots(findings: Findings, most: int | None) -> Iterator[Moment]:
    # An event's own clock can be seconds off the frame in which the ball is struck.
    times = findings.tally.at_shots.drop_duplicates(FRAME_KEYS)
    shots = findings.graded_shots.drop(columns="time_seconds").merge(times)
    distance = np.hypot(shots["depth_offset_m"], shots["near_post_offset_m"])
    shots = shots.assign(
        distance=distance, cost=shots["positioning_goals"] if findings.has_goal_model else distance
    )
    order = shots.groupby("player_id")["cost"].rank(method="first", ascending=False)
    turn = shots["cost"].abs().groupby(shots["player_id"]).rank(method="first", ascending=False)
    shots = (
        shots.assign(rank=order, turn=turn).dropna(subset="rank").sort_values("turn", kind="stable")[:most]
    )
    for shot in shots.sort_values(["player_id", "rank"]).itertuples():
        figure, finding, tone = f"{wording.metres(shot.distance)} from the ghost", _offsets(shot), ""
        if pd.notna(shot.positioning_goals):
            tone = {1: "above", -1: "below", 0: ""}[int(np.sign(round(shot.positioning_goals, 2)))]
            figure = wording.goals_in_words(shot.positioning_goals)
            finding += (
                f" Chance of a goal: {shot.goal_chance:.0%} with him, {shot.ghost_goal_chance:.0%} with the "
                f"ghost, {shot.safest_goal_chance:.0%} at the safest place."
            )
        yield Moment(
            SHOT,
            *_keys(shot),
            start=shot.time_seconds,
            end=shot.time_seconds,
            figure=figure,
            finding=finding,
            situation=wording.shot_in_words(shot),
            tone=tone,
            safest=(shot.safest_x, shot.safest_y),
        )


def _episode(episode: Any) -> Moment:
    labels: tuple = (
        episode.possession,
        episode.ball_zone,
        episode.phase if episode.phase != "open_play" else None,
    )
    situation = ", ".join(wording.SITUATION_WORDS[label] for label in labels if pd.notna(label))
    distance = np.hypot(episode.depth_offset_m, episode.near_post_offset_m)
    return Moment(
        episode.task,
        *_keys(episode),
        start=episode.start_seconds,
        end=episode.start_seconds + episode.duration_seconds,
        figure=f"{wording.metres(distance)} from the ghost",
        finding=_offsets(episode),
        situation=situation.capitalize(),
    )


def _keys(row: Any) -> tuple[int, str, str, int, int, str]:
    return int(row.rank), row.player_id, row.game_id, int(row.period_id), int(row.frame_id), row.team_id


def _offsets(row: Any) -> str:
    return f"He stood {wording.offsets_in_words(row.depth_offset_m, row.near_post_offset_m)}."
