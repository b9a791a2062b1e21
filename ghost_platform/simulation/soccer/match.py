"""One simulated match as tables, with the truth that was planted in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.simulation.soccer.movement import SIDE_SIZE, Movement, move
from ghost_platform.simulation.soccer.play import Play
from ghost_platform.simulation.soccer_settings import Habit, SeasonSettings
from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.match import Match, MatchInfo

FIRST_KICKOFF = datetime(2024, 8, 10, 15, tzinfo=UTC)
OBJECTS_PER_FRAME = 2 * SIDE_SIZE + 1
EVENT_COLUMNS = ["period_id", "time_seconds", "type", "team_id", "player_id"]
RUSH_COLUMNS = ["period_id", "start_seconds", "end_seconds", "team_id", "player_id"]


@dataclass(frozen=True)
class SimulatedMatch:
    """A match as a provider would deliver it, and what is true of it.

    Attributes:
        frames: A frames table without velocities. Each frame is the home side, the away side (each with
            its keeper first) and the ball.
        rushes: One row per sweeper rush, from the start of the keeper's sprint until he has recovered.
        habits: Each keeper's habit, by player id.
    """

    info: MatchInfo
    hz: float
    frames: pd.DataFrame
    events: pd.DataFrame
    rushes: pd.DataFrame
    habits: Mapping[str, Habit]

    def to_match(self) -> Match:
        """The validated match, as if it had been written and loaded."""
        return build_match(self.info, self.frames, self.events)

    def truth(self) -> dict[str, Any]:
        return {"rushes": self.rushes.to_dict("records")}

    @property
    def squads(self) -> dict[str, list[str]]:
        """Player ids by team id, home side first, in order of shirt number from the keeper's 1."""
        players = list(self.info.player_names)
        return dict(zip(self.info.team_names, (players[:SIDE_SIZE], players[SIDE_SIZE:]), strict=True))

    @property
    def score(self) -> list[int]:
        """The goals of the home and the away side."""
        scorers = self.events.team_id[self.events.type == "goal"].tolist()
        return [scorers.count(team) for team in self.info.team_names]

    @property
    def ball(self) -> pd.DataFrame:
        """The ball's rows, one for each frame."""
        return self.frames.iloc[OBJECTS_PER_FRAME - 1 :: OBJECTS_PER_FRAME].reset_index(drop=True)

    @property
    def half_seconds(self) -> float:
        """The length of each half."""
        return len(self.frames) / OBJECTS_PER_FRAME / 2 / self.hz

    @property
    def home_starts_left(self) -> bool:
        """Whether the home side defends the goal at x = 0 in the first half."""
        return bool(self.frames.x[0] < self.info.pitch_length / 2)

    def centred_positions(self) -> np.ndarray:
        """Metres from the centre spot, with shape (frames, objects, 2)."""
        centre = self.info.pitch_length / 2, self.info.pitch_width / 2
        return (self.frames[["x", "y"]].to_numpy() - centre).reshape(-1, OBJECTS_PER_FRAME, 2)


def simulate_fixture(
    settings: SeasonSettings, week: int, slot: int, teams: tuple[int, int], habits: Mapping[int, Habit]
) -> SimulatedMatch:
    """Play the home and away `teams`. Weeks, slots within a week and teams are numbered from 1."""
    rng = np.random.default_rng([settings.seed, week, slot])
    info = describe_fixture(settings, week, slot, teams)
    team_ids, player_ids = list(info.team_names), list(info.player_names)
    keeper_habits = [Habit(*habits.get(team, ())) for team in teams]
    times = np.arange(max(round(settings.minutes * 30 * settings.hz), 1)) / settings.hz
    first_turn = rng.choice([1, -1])
    halves, events, rushes = [], [], []
    for period_id, turn in ((1, first_turn), (2, -first_turn)):
        play = Play(settings, kicking_side=period_id - 1, rng=rng)
        movement = move(play, times, keeper_habits, settings.keeper_noise_m, rng)
        halves.append(_tabulate(info, period_id, times, movement, int(turn)))
        events += [
            (period_id, round(seconds, 2), kind, team_ids[side], player_ids[movement.toucher[touch]])
            for seconds, kind, side, touch in play.events
            if seconds < play.seconds
        ]
        rushes += [
            (period_id, *interval, team_ids[rush.side], player_ids[rush.side * SIDE_SIZE])
            for rush, interval in zip(play.rushes, movement.rush_intervals, strict=True)
        ]
    return SimulatedMatch(
        info=info,
        hz=settings.hz,
        frames=pd.concat(halves, ignore_index=True),
        events=pd.DataFrame(events, columns=EVENT_COLUMNS),
        rushes=pd.DataFrame(rushes, columns=RUSH_COLUMNS),
        habits=dict(zip(player_ids[::SIDE_SIZE], keeper_habits, strict=True)),
    )


def describe_fixture(settings: SeasonSettings, week: int, slot: int, teams: tuple[int, int]) -> MatchInfo:
    return MatchInfo(
        match_id=str(1000 * week + slot),
        kickoff=FIRST_KICKOFF + timedelta(weeks=week - 1),
        competition="Simulated League",
        season=f"Seed {settings.seed}",
        round=str(week),
        pitch_length=settings.pitch_length,
        pitch_width=settings.pitch_width,
        home_team_id=str(teams[0]),
        away_team_id=str(teams[1]),
        team_names={str(team): f"Team {team:02}" for team in teams},
        player_names={
            str(100 * team + shirt): f"Keeper {team:02}" if shirt == 1 else f"Player {team:02}-{shirt:02}"
            for team in teams
            for shirt in range(1, SIDE_SIZE + 1)
        },
        simulated=True,
    )


def _tabulate(info: MatchInfo, period_id: int, times: np.ndarray, half: Movement, turn: int) -> pd.DataFrame:
    count = len(times)
    teams, players = pd.Index(list(info.team_names)), pd.Index(list(info.player_names))
    points = turn * np.column_stack([half.players, half.ball]).ravel()
    heights = np.full((count, OBJECTS_PER_FRAME), np.nan, np.float32)
    heights[:, -1] = half.ball_height
    player_codes = np.append(np.arange(2 * SIDE_SIZE, dtype=np.int8), np.int8(-1))

    def by_frame(values: np.ndarray) -> np.ndarray:
        return np.repeat(values, OBJECTS_PER_FRAME)

    def by_object(values: np.ndarray) -> np.ndarray:
        return np.tile(values, count)

    columns = {
        "game_id": pd.Categorical.from_codes(by_frame(np.zeros(count, np.int8)), [info.match_id]),
        "period_id": np.int8(period_id),
        "frame_id": by_frame((period_id - 1) * count + np.arange(count)),
        "time_seconds": by_frame(times),
        "player_id": pd.Categorical.from_codes(by_object(player_codes), players),
        "team_id": pd.Categorical.from_codes(by_object(player_codes // SIDE_SIZE), teams),
        "is_ball": by_object(player_codes < 0),
        "is_goalkeeper": by_object(player_codes % SIDE_SIZE == 0),
        "x": (points.real + info.pitch_length / 2).astype(np.float32),
        "y": (points.imag + info.pitch_width / 2).astype(np.float32),
        "z": heights.ravel(),
        "possession_team_id": pd.Categorical.from_codes(by_frame(half.side_in_possession), teams),
        "ball_carrier_id": pd.Categorical.from_codes(by_frame(half.carrier), players),
        "ball_state": pd.Categorical.from_codes(by_frame((~half.alive).astype(np.int8)), ["alive", "dead"]),
    }
    return pd.DataFrame(columns, copy=False)
