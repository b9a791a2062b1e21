"""What can be chosen about a simulated soccer season."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

FileFormat = Literal["frames", "sportec", "skillcorner", "gradient", "statsbomb"]
NATIVE_HZ: Mapping[str, float] = {"sportec": 25, "skillcorner": 10, "gradient": 29.97}


class Habit(NamedTuple):
    """How a keeper differs from the league: farther off his line, and farther toward the ball's side."""

    depth_m: float = 0.0
    near_post_m: float = 0.0


# Keyed by team number. They sum to zero, so that from four teams on each is also an offset from the mean.
DEFAULT_HABITS: Mapping[int, Habit] = {
    1: Habit(depth_m=-1.5),
    2: Habit(depth_m=2.5),
    3: Habit(near_post_m=0.6),
    4: Habit(depth_m=-1.0, near_post_m=-0.6),
}


class SeasonSettings(BaseModel):
    """The size of a season and the manner of its play."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    weeks: int = Field(default=4, ge=1, le=520, description="Match weeks.")
    matches_per_week: int = Field(default=2, ge=1, le=999, description="Matches in each week.")
    teams: int = Field(default=4, ge=2, le=999, description="Teams in the league, each with one keeper.")
    minutes: float = Field(default=90, ge=0.1, le=180, description="Length of a match, both halves together.")
    hz: float = Field(
        default=10, ge=0.1, le=60, description="Frames a second; by default a provider's format has its own."
    )
    seed: int = Field(default=0, ge=0, description="The same seed gives the same season.")
    rushes_per_hour: float = Field(default=12, ge=0, le=240, description="Sweeper rushes to plant.")
    keeper_noise_m: float = Field(
        default=0.6, ge=0, le=5, description="Standard deviation of a keeper's drift in depth, at midfield."
    )
    shots_per_match: int = Field(
        default=25, ge=2, le=500, description="Shots in a match of StatsBomb's format, which has no tracking."
    )
    pitch_length: float = Field(default=105, ge=100, le=110, description="Metres.")
    pitch_width: float = Field(default=68, ge=64, le=75, description="Metres.")
