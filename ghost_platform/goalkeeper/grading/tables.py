"""The tables of grades, summaries and episodes."""

from itertools import chain

import pandera.pandas as pa

from ghost_platform.goalkeeper.grading.grades import GRADED, KEYS, LEAGUE, STATUSES
from ghost_platform.goalkeeper.grading.situations import PHASES, POSSESSIONS, SPLITS, TASKS, ZONES
from ghost_platform.goalkeeper.rows.schemas import KeeperFeatures
from ghost_platform.storage.tables import Table
from ghost_platform.training.scoring import WEEK_COLUMN

_MEASURES = {
    "depth_offset_m": "Real minus ghost; positive is farther off the line.",
    "near_post_offset_m": "Real minus ghost, across the goal; positive is toward the ball's side.",
    "deterrent_value": "Threat with the real keeper minus that with the ghost; negative is good.",
}


def _numbers(dtype: str, descriptions: dict[str, str]) -> dict[str, pa.Column]:
    return {name: pa.Column(dtype, nullable=True, description=text) for name, text in descriptions.items()}


def _choice(choices: tuple[str, ...], description: str, nullable: bool = False) -> pa.Column:
    text = f"{description}: {', '.join(choices)}."
    return pa.Column(str, pa.Check.isin(choices), nullable=nullable, description=text)


def _samples(*names: str) -> dict[str, pa.Column]:
    return {name: KeeperFeatures.columns[name] for name in names}


KeeperGrades = pa.DataFrameSchema(
    {
        **_samples(*KEYS, *LEAGUE, "gk_x", "gk_y"),
        "status": _choice(STATUSES, "Whether the row is graded, or why not"),
        "in_sample": pa.Column(bool, description="Whether the model trained on this match."),
        "duration_seconds": pa.Column("float64", description="The playing time that the row stands for."),
        **_numbers(
            "float32",
            {
                "ball_x": "The ball, in metres off the keeper's goal line.",
                "ball_y": "The ball, in metres across.",
                "team_in_possession": "Whose ball it is: 1 for his own side, 0 for the opponents.",
                "phase": "The latest restart, within 10 s: none (0), corner or free kick (1), goal kick (2).",
                "ghost_gk_x": "The ghost, in metres off the goal line.",
                "ghost_gk_y": "The ghost, in metres across.",
                "ghost_gk_density_spread": "The effective area of the ghost's density, in m2.",
                "density_level": "The smallest ghost region that holds the keeper: 0 is typical, 1 far out.",
                **_MEASURES,
            },
        ),
    },
    checks=pa.Check(
        lambda rows: (rows["status"] == GRADED) == rows["depth_offset_m"].notna(),
        error="graded rows have an offset, and no others do",
    ),
    name="KeeperGrades",
    description="One keeper in one frame, compared with his ghost.",
)

KeeperSummaries = pa.DataFrameSchema(
    {
        "player_id": pa.Column(str, description="The keeper."),
        "split": _choice((*SPLITS, "all"), "What his rows are split by"),
        "situation": _choice((*chain(*SPLITS.values()), "all"), "The part of the split"),
        "matches": pa.Column(int, description="Matches with a graded row in this situation."),
        "frames": pa.Column(int, description="Graded rows in this situation."),
        "minutes": pa.Column(float, description="Graded time; a snapshot counts as a second at most."),
        "basis": _choice(("matches", "one_match", "too_little"), "What the figures rest on"),
        **_numbers(
            "float64",
            {
                "unusual_share": "The share of time outside the ghost's 90% region.",
                **{
                    name + suffix: text
                    for name, meaning in _MEASURES.items()
                    for suffix, text in (
                        ("", f"Mean over time. {meaning}"),
                        ("_habit", "His own part of it, apart from league, matches, days and noise."),
                        ("_low", "The low end of the habit's 90% interval."),
                        ("_high", "The high end of the habit's 90% interval."),
                        ("_league", "The part of the mean that his whole league or feed shares."),
                        ("_matches_needed", "How many more matches would settle the habit."),
                    )
                },
            },
        ),
    },
    unique=["player_id", "situation"],
    name="KeeperSummaries",
    description="One keeper in one situation, over all his matches.",
)

KeeperEpisodes = pa.DataFrameSchema(
    {
        **_samples("player_id", "team_id", "game_id", "period_id"),
        "frame_id": pa.Column("int64", description="The frame in which he was farthest from the ghost."),
        "task": _choice(TASKS, "The opponents' ball near goal, theirs farther off, or his team's"),
        "rank": pa.Column(int, description="Its place among his episodes of that task, from 1."),
        "start_seconds": pa.Column(float, description="Its start, since the start of the period."),
        "clock": pa.Column(str, description="Its start on the match clock."),
        "duration_seconds": pa.Column(float, description="How long it lasted."),
        "surprise": pa.Column(float, description="-log(1 - density level), summed over its seconds."),
        **_numbers("float32", {name: _MEASURES[name] for name in ("depth_offset_m", "near_post_offset_m")}),
        "ball_zone": _choice(ZONES, "Where the ball was"),
        "possession": _choice(POSSESSIONS, "Who had it", nullable=True),
        "phase": _choice(PHASES, "The phase of play", nullable=True),
    },
    name="KeeperEpisodes",
    description="One of a keeper's most unusual spells, with its mean offsets and its commonest labels.",
)

GRADES: Table = Table(
    "keeper_grades", KeeperGrades, "One row per keeper per sampled frame, against a ghost that never saw it."
).with_columns(**WEEK_COLUMN)
SUMMARIES: Table = Table(
    "keeper_summaries", KeeperSummaries, "One row per keeper and situation, over the season."
)
EPISODES: Table = Table(
    "keeper_episodes", KeeperEpisodes, "One row for each of a keeper's most unusual spells."
)
