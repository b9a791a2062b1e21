"""The warehouse's tables of keeper rows. Each has one part for each match."""

import pandera.pandas as pa

from ghost_platform.goalkeeper.rows.schemas import KeeperFeatures, KeeperSamples
from ghost_platform.storage.tables import Table, WeekNotes
from ghost_platform.training.scoring import WEEK_COLUMN

SAMPLES = Table(
    "keeper_samples",
    KeeperSamples,
    "One row per keeper per sampled frame, with why it is excluded, if it is.",
    WeekNotes,
).with_columns(**WEEK_COLUMN)
FEATURES = Table(
    "keeper_features",
    KeeperFeatures,
    "One row per keeper per sampled frame: the game state, and where he stood.",
    WeekNotes,
).with_columns(
    provider=pa.Column(str, description="The format that the match was read from."),
    simulated=pa.Column(bool, description="True if the match was simulated, not played."),
    **WEEK_COLUMN,
)
