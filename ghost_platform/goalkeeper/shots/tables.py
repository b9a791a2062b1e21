"""The warehouse's tables of shots."""

import pandera.pandas as pa

from ghost_platform.goalkeeper.grading.grades import AT_EDGE, GRADED
from ghost_platform.goalkeeper.grading.tables import KeeperGrades
from ghost_platform.goalkeeper.rows.tables import FEATURES
from ghost_platform.goalkeeper.shots.rows import REASONS
from ghost_platform.goalkeeper.shots.values import CARRIED, METRES
from ghost_platform.storage.tables import Table, WeekNotes
from ghost_platform.tracking.events import SHOT_WORDS


def _number(description: str) -> pa.Column:
    return pa.Column("float64", nullable=True, description=description)


def _word(choices: tuple[str, ...], description: str, nullable: bool = True) -> pa.Column:
    text = f"{description}: {', '.join(choices)}."
    return pa.Column(str, pa.Check.isin(choices), nullable=nullable, description=text)


_COLUMNS = {name: column for name, column in FEATURES.columns.items() if name != "set_aside"} | {
    "frame_id": pa.Column("Int64", nullable=True, description="The frame in which the ball is struck."),
    "team_id": pa.Column(str, nullable=True, description="The keeper's team."),
    "shooter_id": pa.Column(str, nullable=True, description="Who shot."),
    "shot_type": _word(SHOT_WORDS["shot_type"], "The kind of shot"),
    "body_part": _word(SHOT_WORDS["body_part"], "What it was struck with"),
    "outcome": _word(SHOT_WORDS["outcome"], "How it ended"),
    "is_goal": pa.Column(bool, description="Whether it scored."),
    "excluded": _word(REASONS, "Why it does not train"),
}
SHOT_FEATURES = Table(
    "keeper_shot_features",
    pa.DataFrameSchema(_COLUMNS),
    "One row per shot: the game state as the ball is struck, where the keeper stood, and how it ended.",
    WeekNotes,
)

_VALUES = {
    "is_rebound": pa.Column(bool, description="Whether it came moments after another shot."),
    "status": _word((GRADED, *REASONS, AT_EDGE), "Whether the shot is graded, or why not", nullable=False),
    **{name: KeeperGrades.columns[name] for name in ("in_sample", *METRES)},
    "goal_chance": _number("The chance of a goal with the real keeper. Null without a goal model."),
    "ghost_goal_chance": _number("That chance, averaged over the ghost's density."),
    "positioning_goals": _number("Their difference; positive cost goals."),
    "safest_x": _number("The place in the ghost's 90% region with the least chance: metres off the line."),
    "safest_y": _number("That place, in metres across."),
    "safest_goal_chance": _number("The chance of a goal with the keeper there."),
}
SHOTS: Table = Table(
    "keeper_shots",
    pa.DataFrameSchema({name: _COLUMNS[name] for name in CARRIED} | _VALUES),
    "One row per shot: what the keeper's position cost, by models that never saw its week.",
)

_HABITS = {
    "positioning_per_100_shots": "Goals that his positioning costs in 100 shots",
    "shot_stopping_per_100_shots": "Goals that his shot-stopping costs in 100 shots",
    "depth_offset_m": "How much farther off his line he stands at shots",
}
SHOT_SUMMARIES: Table = Table(
    "keeper_shot_summaries",
    pa.DataFrameSchema(
        {
            "player_id": pa.Column(str, unique=True, description="The keeper."),
            "matches": pa.Column(int, description="Matches with a graded shot."),
            "shots": pa.Column(int, description="Graded shots."),
            "goals": pa.Column(int, description="Those that scored."),
            "ghost_goals": _number("The goals expected of them with the ghost in goal."),
            "positioning_goals": _number("The goals that his positioning added to those, as it happened."),
            "shot_stopping_goals": _number("Goals, minus those expected with him where he stood."),
            **{
                name + suffix: _number(text)
                for name, meaning in _HABITS.items()
                for suffix, text in (
                    ("", f"{meaning}, against the league's keepers; shrunk."),
                    ("_low", "The low end of its 90% interval."),
                    ("_high", "The high end of its 90% interval."),
                )
            },
            "positioning_matches_needed": _number("How many more matches would settle his positioning."),
        }
    ),
    "One row per keeper: the goals that his positioning cost, apart from his shot-stopping.",
)
