"""One match in the provider-neutral form that everything downstream reads."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class MatchInfo:
    """What is known of a match without reading its tracking. Names are keyed by id.

    Attributes:
        feed: The system that measured the positions: the provider, unless a match.json names another.
        snapshots: Whether the frames are single moments from event data, not continuous tracking.
    """

    match_id: str
    provider: str = "frames"
    kickoff: datetime | None = None
    competition: str | None = None
    season: str | None = None
    round: str | None = None
    pitch_length: float = 105.0
    pitch_width: float = 68.0
    home_team_id: str | None = None
    away_team_id: str | None = None
    team_names: Mapping[str, str] = field(default_factory=dict)
    player_names: Mapping[str, str] = field(default_factory=dict)
    simulated: bool = False
    goalkeeper_ids: tuple[str, ...] = ()
    competition_id: str | None = None
    season_id: str | None = None
    feed: str = ""
    snapshots: bool = False

    def __post_init__(self) -> None:
        # These names group matches, so two spellings that look alike must be equal.
        tidied = {
            "feed": _tidy(self.feed or self.provider),
            "competition": self.competition and _tidy(self.competition),
            "season": self.season and _tidy(self.season),
            "team_names": {team: _tidy(name or team) for team, name in self.team_names.items()},
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)


def _tidy(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


@dataclass(frozen=True, repr=False)
class Match:
    """A validated match.

    Attributes:
        frames: One row per object per frame, sorted by period and time, with every column of the frames
            schema. Positions are metres from a pitch corner.
        events: Shots, goals and restarts, or None where they are unknown.
        ends: `period_id`, `team_id` and `defends_far_goal` (the goal at x = pitch length).
        dropped: How much of the input was left out, by reason.
        notes: What a person should know about the data, such as a guess that had to be made.
        source_rows: For each row of `frames`, its position in the table that the match was built from.
        running_on: The periods whose times ran on from the one before, and were moved to start at zero.
        bad_spans: The stretches of `clock.one_clock` whose frames were left out as wrong.
    """

    info: MatchInfo
    frames: pd.DataFrame
    events: pd.DataFrame | None
    ends: pd.DataFrame
    dropped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    source_rows: np.ndarray | None = None
    running_on: tuple[int, ...] = ()
    bad_spans: tuple[tuple[float, float], ...] = ()

    @cached_property
    def defends_far_goal(self) -> np.ndarray:
        """`ends` as an array, by period and by the team's code in the frames."""
        teams, periods = self.frames["team_id"].array.categories.tolist(), self.ends["period_id"].to_numpy()
        far = np.zeros((int(periods.max(initial=0)) + 1, len(teams)), bool)
        far[periods, list(map(teams.index, self.ends["team_id"].tolist()))] = self.ends["defends_far_goal"]
        return far

    @property
    def fixture(self) -> str:
        """Such as "Home v Away"."""
        info = self.info
        teams = [info.home_team_id, info.away_team_id] if info.home_team_id else self.ends["team_id"].unique()
        return " v ".join(info.team_names.get(team, team) for team in teams if team)

    def __repr__(self) -> str:
        info, frames = self.info, self.frames
        facts = [
            self.fixture,
            info.kickoff and f"{info.kickoff:%Y-%m-%d}",
            info.provider + " (simulated)" * info.simulated,
            f"{len(frames[['period_id', 'frame_id']].drop_duplicates()):,} frames",
            "no events" if self.events is None else f"{(self.events['type'] == 'shot').sum()} shots",
            self.dropped and f"{sum(self.dropped.values()):,} dropped",
            self.notes and f"{len(self.notes)} note{'s' * (len(self.notes) > 1)}",
        ]
        return f"<Match {info.match_id}: {', '.join(str(fact) for fact in facts if fact)}>"
