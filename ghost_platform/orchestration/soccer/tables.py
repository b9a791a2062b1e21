"""The tables of a match. Each has one part for each match."""

from typing import Any

import pandera.pandas as pa
from pydantic import BaseModel

from ghost_platform.storage.tables import Table, WeekNotes
from ghost_platform.tracking.match import MatchInfo
from ghost_platform.tracking.schemas import Events, Frames, Matches, Quality
from ghost_platform.training.scoring import WEEK_COLUMN


class Origin(BaseModel):
    files: list[str] = []


class MatchNotes(WeekNotes):
    """What it takes to get the match back, and to know it again.

    Attributes:
        categories: Those of the frames' columns. Parquet keeps only the ones that are used.
        play: The ball's path, from `tracking.identity.play_of`.
        built_by: The code that last checked and completed it.
    """

    origin: Origin
    info: MatchInfo
    ends: dict[str, list[Any]]
    has_events: bool
    has_visibility: bool
    categories: dict[str, list[str]]
    remarks: tuple[str, ...] = ()
    play: str = ""
    built_by: str = ""


_GAME = {"game_id": pa.Column(str, description="The match."), **WEEK_COLUMN}

MATCHES = Table("matches", Matches, "One row per match.", MatchNotes).with_columns(**WEEK_COLUMN)
FRAMES = Table("frames", Frames, "One row per player or ball per frame.", WeekNotes).with_columns(
    match_week=pa.Column("category", description=WEEK_COLUMN["match_week"].description)
)
EVENTS = Table("events", Events, "One row per shot, goal or restart.", WeekNotes).with_columns(**_GAME)
QUALITY = Table("match_quality", Quality, "One row per measure of a match's data.", WeekNotes).with_columns(
    **WEEK_COLUMN
)
PLAYERS = Table(
    "players",
    pa.DataFrameSchema(
        {
            "player_id": pa.Column(str, unique=True, description="As in the frames."),
            "name": pa.Column(str, description="As the provider spells it."),
            **_GAME,
        },
        coerce=True,
    ),
    "One row per named player per match.",
    WeekNotes,
)
# `matches` is last: its row says that the match is there.
MATCH_TABLES: tuple[Table, ...] = (FRAMES, EVENTS, PLAYERS, QUALITY, MATCHES)
