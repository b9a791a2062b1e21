"""What can be chosen about a simulated NFL season."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class NflSeasonSettings(BaseModel):
    """The size of a season, which by default is that of the 2018 files, and how much its defenders differ."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    weeks: int = Field(default=17, ge=1, le=17, description="Weeks.")
    teams: int = Field(default=32, ge=2, le=32, multiple_of=2, description="Teams; each plays once a week.")
    plays_per_game: int = Field(default=71, ge=1, le=500, description="Passing plays, of both teams.")
    skill_spread: float = Field(
        default=0.25,
        ge=0,
        le=0.5,
        description="Spread of the log of the room that defenders give; 0 for none.",
    )
    tagged_frames_only: bool = Field(default=False, description="Write only the frames that carry an event.")
    season: int = Field(default=2018, ge=2000, le=2100, description="The year. Defenders keep their skill.")
    edition: Literal["2021", "2025"] = Field(default="2021", description="Whose layout the files have.")
    seed: int = Field(default=0, ge=0, description="The same seed gives the same season.")
