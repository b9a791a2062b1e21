"""The tables of keeper samples and features."""

import pandera.pandas as pa

from ghost_platform.goalkeeper.rows.asides import ASIDES
from ghost_platform.goalkeeper.rows.features import FEATURES
from ghost_platform.goalkeeper.rows.samples import REASONS

KeeperSamples = pa.DataFrameSchema(
    {
        "game_id": pa.Column(str, description="The match."),
        "period_id": pa.Column("int8", description="The period, from 1."),
        "frame_id": pa.Column("int64", description="The provider's frame number."),
        "time_seconds": pa.Column("float64", description="Since the start of the period."),
        "team_id": pa.Column(str, description="The keeper's team."),
        "player_id": pa.Column(str, nullable=True, description="The keeper; null if his team never has one."),
        "gk_x": pa.Column("float32", nullable=True, description="Metres off his goal line."),
        "gk_y": pa.Column(
            "float32", nullable=True, description="Metres across; the middle of the goal is 34."
        ),
        "excluded": pa.Column(
            str, pa.Check.isin(REASONS), nullable=True, description="Why the row does not train, or null."
        ),
        "set_aside": pa.Column(
            str, pa.Check.isin(ASIDES), nullable=True, description="Why it is not graded even if it trains."
        ),
    },
    checks=pa.Check(
        lambda rows: rows["excluded"].notna() | (rows["gk_x"].notna() & rows["gk_y"].notna()),
        error="a row that trains has the keeper's position",
    ),
    unique=["game_id", "period_id", "frame_id", "team_id", "player_id"],
    name="KeeperSamples",
    description="One keeper in one frame.",
)

KeeperFeatures = KeeperSamples.add_columns(
    {
        "feed": pa.Column(str, description="The tracking system."),
        "competition": pa.Column(str, nullable=True, description="The match's competition."),
    }
    | {name: pa.Column("float32", nullable=True) for name in FEATURES if name not in KeeperSamples.columns}
)
KeeperFeatures.name = "KeeperFeatures"
