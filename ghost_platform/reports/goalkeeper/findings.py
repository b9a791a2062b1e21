"""Everything that was found about the keepers of a match or a season, for pages and video lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ghost_platform.goalkeeper.grading.grades import GRADED
from ghost_platform.goalkeeper.rows.history import CONTINUOUS_GAP_S
from ghost_platform.reports.goalkeeper.tally import Tally
from ghost_platform.tracking.match import MatchInfo


@dataclass(frozen=True)
class Findings:
    """The grades' tally, the tables `keeper_summaries` and so on. `infos` has each of their matches."""

    infos: Mapping[str, MatchInfo]
    tally: Tally
    summaries: pd.DataFrame
    episodes: pd.DataFrame
    shots: pd.DataFrame
    shot_summaries: pd.DataFrame

    @cached_property
    def graded(self) -> pd.DataFrame:
        return self.tally.totals[self.tally.totals["status"] == GRADED]

    @cached_property
    def graded_shots(self) -> pd.DataFrame:
        return self.shots[(self.shots["status"] == GRADED) & self.shots["player_id"].notna()]

    @cached_property
    def has_goal_model(self) -> bool:
        return bool(self.shots["positioning_goals"].notna().any())

    @cached_property
    def has_only_shots(self) -> bool:
        """Whether the feed shows the players at shots and at no other time."""
        return 0 < len(self.tally.at_shots) == self.tally.totals["frames"].sum()

    @cached_property
    def tracked_matches(self) -> set[str]:
        """The matches whose players are followed through time. The others come in snapshots."""
        games = self.tally.periods.query(f"step <= {CONTINUOUS_GAP_S}")["game_id"]
        return {game for game in games if not self.infos[game].snapshots}

    @property
    def counts_frames(self) -> bool:
        """A snapshot lasts no time, so minutes would mean nothing."""
        return len(self.tracked_matches) < len(self.infos)

    def player_name(self, player: str) -> str:
        return self._names["player"].get(player, player)

    def team_name(self, team: str) -> str:
        return self._names["team"].get(team, team)

    @cached_property
    def _names(self) -> dict[str, dict[str, str]]:
        infos = self.infos.values()
        return {
            "player": {player: name for info in infos for player, name in info.player_names.items()},
            "team": {team: name for info in infos for team, name in info.team_names.items()},
        }
