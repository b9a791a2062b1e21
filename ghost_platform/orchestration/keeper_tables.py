"""The goalkeeper pipeline's tables. Those up to the features have one part for each match."""

import pandera.pandas as pa

from ghost_platform.goalkeeper.grading.schemas import KeeperEpisodes, KeeperGrades, KeeperSummaries
from ghost_platform.goalkeeper.rows.schemas import KeeperFeatures, KeeperSamples
from ghost_platform.goalkeeper.validation.cv_tables import CvScores, CvSummary
from ghost_platform.storage.tables import Table
from ghost_platform.tracking.schemas import Events, Frames, Matches, Quality

_WEEK_TEXT = "The Tuesday-to-Monday week of the kick-off, by that Tuesday's ISO week."
_WEEK = {"match_week": pa.Column(str, description=_WEEK_TEXT)}
_GAME = {"game_id": pa.Column(str, description="The match."), **_WEEK}

MATCHES = Table("matches", Matches, "One row per match.").with_columns(**_WEEK)
FRAMES = Table("frames", Frames, "One row per player or ball per frame.").with_columns(
    match_week=pa.Column("category", description=_WEEK_TEXT)
)
EVENTS = Table("events", Events, "One row per shot, goal or restart.").with_columns(**_GAME)
QUALITY = Table("match_quality", Quality, "One row per measure of a match's data.").with_columns(**_WEEK)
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
)

SAMPLES = Table(
    "keeper_samples",
    KeeperSamples,
    "One row per keeper per sampled frame, with why it is excluded, if it is.",
).with_columns(**_WEEK)
FEATURES = Table(
    "keeper_features",
    KeeperFeatures,
    "One row per keeper per sampled frame: the game state, and where he stood.",
).with_columns(
    provider=pa.Column(str, description="The format that the match was read from."),
    simulated=pa.Column(bool, description="True if the match was simulated, not played."),
    **_WEEK,
)

DRIFT = Table(
    "champion_drift",
    pa.DataFrameSchema(
        {
            **_WEEK,
            "slipped": pa.Column(bool, description="Whether the error or the coverage passed its limit."),
            "message": pa.Column(str, description="The verdict, in words."),
            "rows": pa.Column(int, description="Rows scored."),
            "error_m": pa.Column(float, description="Mean distance from the ghost to the keeper."),
            "error_limit_m": pa.Column(float, description="The most that validation led us to expect."),
            "cover_90": pa.Column(float, description="Share of keepers inside the 90% region."),
            "cover_90_limit": pa.Column(float, description="The least that validation led us to expect."),
            "log_loss": pa.Column(float, description="In nats, of the density per m2."),
        },
        coerce=True,
    ),
    "One row per week that the champion scored before any model had learned it.",
)
CV_SCORES = Table(
    "cv_scores",
    CvScores,
    "One row per method, match period and ball zone, scored by a model that never saw it.",
)
CV_SUMMARY = Table(
    "cv_summary", CvSummary, "One row per method, overall or in one week, provider or ball zone."
)

GRADES = Table(
    "keeper_grades", KeeperGrades, "One row per keeper per sampled frame, against a ghost that never saw it."
).with_columns(**_WEEK)
SUMMARIES = Table("keeper_summaries", KeeperSummaries, "One row per keeper and situation, over the season.")
EPISODES = Table("keeper_episodes", KeeperEpisodes, "One row for each of a keeper's most unusual spells.")
