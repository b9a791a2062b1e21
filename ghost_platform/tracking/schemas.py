"""The schemas of a match's tables, declared once for their checks and their data dictionary.

`build_match` gives tables that pass them without importing this module, since pandera is slow to import.
"""

from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

from ghost_platform.tracking.events import EVENT_TYPES, SHOT_WORDS
from ghost_platform.tracking.match import MatchInfo
from ghost_platform.tracking.rows import BALL_STATES, MAX_PERIOD


class Frames(pa.DataFrameModel):
    """One row per object per frame, in order of period and time."""

    game_id: pd.CategoricalDtype = pa.Field(description="The match.")
    period_id: np.int8 = pa.Field(ge=0, le=MAX_PERIOD, description="1 and 2; 3 and 4 in extra time.")
    frame_id: np.int64 = pa.Field(description="The provider's frame number, unique within the period.")
    time_seconds: np.float64 = pa.Field(description="Counted from the period's kick-off.")
    player_id: pd.CategoricalDtype = pa.Field(nullable=True, description="Null for the ball, or if unknown.")
    team_id: pd.CategoricalDtype = pa.Field(nullable=True, description="Null for the ball.")
    is_ball: bool = pa.Field(description="True on the ball's row.")
    is_goalkeeper: bool = pa.Field(description="From the roster, or inferred from the whole match.")
    x: np.float32 = pa.Field(ge=-40, le=160, description="Metres along the pitch, from a corner.")
    y: np.float32 = pa.Field(ge=-40, le=130, description="Metres across the pitch, from that corner.")
    z: np.float32 = pa.Field(nullable=True, description="Metres above the ground.")
    vx: np.float32 = pa.Field(nullable=True, description="Metres a second along x.")
    vy: np.float32 = pa.Field(nullable=True, description="Metres a second along y.")
    possession_team_id: pd.CategoricalDtype = pa.Field(nullable=True, description="The team with the ball.")
    ball_carrier_id: pd.CategoricalDtype = pa.Field(nullable=True, description="The player on the ball.")
    ball_state: pd.CategoricalDtype = pa.Field(nullable=True, description="alive or dead; null if unknown.")
    visibility: pd.BooleanDtype = pa.Field(
        nullable=True, description="False if the position is extrapolated."
    )

    # Each check answers for the whole table: on millions of rows a verdict per row costs a copy of them all.
    @pa.dataframe_check
    @classmethod
    def ball_state_is_alive_or_dead(cls, frames: pd.DataFrame) -> bool:
        return set(frames["ball_state"].cat.categories) <= set(BALL_STATES)

    @pa.dataframe_check
    @classmethod
    def only_the_ball_has_no_team(cls, frames: pd.DataFrame) -> bool:
        return bool((frames["team_id"].isna() == frames["is_ball"]).all())

    @pa.dataframe_check
    @classmethod
    def each_match_is_in_time_order(cls, frames: pd.DataFrame) -> bool:
        period_step = np.diff(frames["period_id"])
        backward = (period_step < 0) | ((period_step == 0) & (np.diff(frames["time_seconds"]) < 0))
        return not (backward & (np.diff(frames["game_id"].cat.codes) == 0)).any()


def _shot_word(name: str, meaning: str) -> Any:
    words = SHOT_WORDS[name]
    return pa.Field(nullable=True, isin=words, description=f"{meaning}: {', '.join(words)}.")


class Events(pa.DataFrameModel):
    """One row per shot, goal or restart. From `frame_id` on, the columns describe shots alone."""

    period_id: np.int8 = pa.Field(ge=0, le=MAX_PERIOD, description="As in the frames.")
    time_seconds: np.float64 = pa.Field(description="As in the frames.")
    type: str = pa.Field(isin=EVENT_TYPES, description=", ".join(EVENT_TYPES) + ".")
    team_id: str = pa.Field(nullable=True, description="The team that acts; for a goal, the team credited.")
    player_id: str = pa.Field(nullable=True, description="The player who acts.")
    frame_id: pd.Int64Dtype = pa.Field(nullable=True, description="The frame in which the ball is struck.")
    keeper_id: str = pa.Field(nullable=True, description="The keeper who faces it.")
    shot_type: str = _shot_word("shot_type", "The kind of shot")
    outcome: str = _shot_word("outcome", "How it ended; null if it is only known not to have scored")
    body_part: str = _shot_word("body_part", "What it was struck with")
    play_pattern: str = _shot_word("play_pattern", "How the attack began")
    delivery: str = _shot_word("delivery", "How the ball came to the shooter")
    first_touch: pd.BooleanDtype = pa.Field(nullable=True, description="True if it was struck first time.")
    delivery_x: float = pa.Field(nullable=True, description="Where the ball came from, as in the frames.")
    delivery_y: float = pa.Field(nullable=True, description="Where the ball came from, as in the frames.")
    delivery_seconds: float = pa.Field(nullable=True, description="How long before the shot it left there.")


class Matches(pa.DataFrameModel):
    """One row per match."""

    game_id: str = pa.Field(unique=True, description="The match.")
    provider: str = pa.Field(description="The format that it was read from.")
    feed: str = pa.Field(description="The system that measured it: the provider, unless match.json says.")
    kickoff: pd.DatetimeTZDtype = pa.Field(
        dtype_kwargs={"unit": "us", "tz": "UTC"}, nullable=True, description="In UTC."
    )
    competition: str = pa.Field(nullable=True, description="As the provider names it.")
    season: str = pa.Field(nullable=True, description="As the provider names it.")
    round: str = pa.Field(nullable=True, description="The provider's round, which is not the match week.")
    pitch_length_m: float = pa.Field(ge=90, le=120, description="Goal line to goal line.")
    pitch_width_m: float = pa.Field(ge=45, le=90, description="Touchline to touchline.")
    home_team_id: str = pa.Field(nullable=True, description="As in the frames.")
    home_team: str = pa.Field(nullable=True, description="Its name.")
    away_team_id: str = pa.Field(nullable=True, description="As in the frames.")
    away_team: str = pa.Field(nullable=True, description="Its name.")
    simulated: bool = pa.Field(description="True if the match was simulated, not played.")

    class Config:
        # A column that is null for every match has no type of its own.
        coerce = True


class Quality(pa.DataFrameModel):
    """One row per measure of a match's data, or per note on it."""

    game_id: str = pa.Field(description="The match.")
    topic: str = pa.Field(description="coverage, gaps, keepers, events, dropped or notes.")
    measure: str = pa.Field(description="What is measured, with its unit; for a drop, the reason.")
    value: float = pa.Field(nullable=True, description="Null for a note, or where the data cannot tell.")
    detail: str = pa.Field(description="What it means, in words.")


def match_row(info: MatchInfo) -> dict[str, Any]:
    """A match's row of the `Matches` table."""
    return {
        "game_id": info.match_id,
        "provider": info.provider,
        "feed": info.feed,
        "kickoff": info.kickoff,
        "competition": info.competition,
        "season": info.season,
        "round": info.round,
        "pitch_length_m": float(info.pitch_length),
        "pitch_width_m": float(info.pitch_width),
        "home_team_id": info.home_team_id,
        "home_team": info.team_names.get(info.home_team_id or ""),
        "away_team_id": info.away_team_id,
        "away_team": info.team_names.get(info.away_team_id or ""),
        "simulated": info.simulated,
    }
