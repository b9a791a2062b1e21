"""What each keeper or team did in each situation, and how much of that is a habit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.habits import Components, Habits, fit_habits
from ghost_platform.goalkeeper.grading.grades import CONTEXT, GRADED, LEAGUE, OFFSETS, UNUSUAL_LEVEL
from ghost_platform.goalkeeper.grading.situations import SPLITS, situations
from ghost_platform.tracking.columns import as_table

HabitComponents = Mapping[str, Mapping[str, Components]]
"""The sizes of an offset's parts, by situation and measure. A model keeps them under `COMPONENTS_KEY`."""

type Grades = pd.DataFrame | Iterator[pd.DataFrame]
"""One table, or one after another that divide no match."""
COMPONENTS_KEY = "habit_components"
MEASURES = (*OFFSETS, "deterrent_value")
_TERMS = [
    "seconds",
    "unusual",
    "frames",
    *(f"{name}_{part}" for name in MEASURES for part in ("sum", "seconds")),
]
HABIT_COLUMNS = ("habit", "low", "high", "league", "matches_needed")
# Offsets half a minute apart are nearly independent, so a block of that length is one observation.
BLOCK_S = 30.0
FEWEST_BLOCKS = 3
# An interval is for what a scout would see over a further season, so it never shrinks to a point.
SEASON_MATCHES = 30
# Real habits move within a season. This many standard deviations between keepers make intervals hold.
DRIFT = 0.4


def summarise(
    grades: Grades,
    by: str | Sequence[str] = "player_id",
    components: HabitComponents | None = None,
) -> pd.DataFrame:
    """One row for each group of `by` and each situation that was graded, defending first.

    Each measure has its mean over time, and the habit behind it with a 90% interval. Groups that are parts
    of one match have only the mean. `components` are a model's, for what these grades are too few to show.
    """
    keys = [by] if isinstance(by, str) else list(by)
    tables = []
    for split, situation, blocks in _situation_blocks(grades, keys):
        table = _describe(blocks, keys)
        is_enough = table["basis"] != "too_little"
        for measure in MEASURES:
            prior = (components or {}).get(situation, {}).get(measure)
            habits = _fit(blocks[:0] if "game_id" in keys else blocks, measure, prior).players
            columns = habits[list(HABIT_COLUMNS)].add_prefix(f"{measure}_").reindex(table.index)
            mean = blocks.groupby("group")[[f"{measure}_sum", f"{measure}_seconds"]].sum()
            columns.insert(0, measure, mean[f"{measure}_sum"] / mean[f"{measure}_seconds"])
            table = table.join(columns.astype(float).where(is_enough, axis=0))
        table.insert(len(keys), "split", split)
        table.insert(len(keys) + 1, "situation", situation)
        tables.append(table)
    summary = pd.concat(tables).sort_index(kind="stable", ignore_index=True)
    return summary.astype(dict.fromkeys(["split", "situation", "basis"], "str"))


def habit_components(grades: Grades) -> dict[str, dict[str, dict[str, float]]]:
    """The sizes of the offsets' parts in each situation, from out-of-fold grades, ready for JSON."""
    return {
        situation: {measure: _fit(blocks, measure, None).components for measure in OFFSETS}
        for _, situation, blocks in _situation_blocks(grades, ["player_id"])
        if blocks["game_id"].nunique() > 1
    }


def leagues(rows: pd.DataFrame) -> pd.Series:
    """A number for each pair of feed and competition, as far as the rows name them."""
    named = [name for name in LEAGUE if name in rows]
    return rows.groupby(named, dropna=False).ngroup() if named else pd.Series(0, rows.index)


def _situation_blocks(grades: Grades, keys: list[str]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each split and situation, with a row of totals for each group in each block of time."""
    parts = grades if isinstance(grades, Iterator) else [grades]
    totals = pd.concat([_block_totals(part, keys) for part in parts], ignore_index=True)
    groups = totals.groupby(keys).ngroup()
    block = totals.groupby([groups, "game_id", "period_id", "block"]).ngroup()
    labels = totals[list(dict.fromkeys([*keys, "game_id"]))].assign(group=groups, league=leagues(totals))
    labels, terms = labels.set_axis(block)[~block.duplicated().to_numpy()], totals[_TERMS]
    for split in SPLITS:
        for name, rows in terms.groupby(totals[f"in_{split}"]):
            yield split, str(name), rows.groupby(block).sum().join(labels)
    yield "all", "all", terms.groupby(block).sum().join(labels)


def _block_totals(grades: Any, keys: list[str]) -> pd.DataFrame:
    """The graded rows, added up as far as they share their keys, their block and every situation."""
    grades = as_table(grades, "grades")
    needed = ["status", "game_id", "period_id", "time_seconds", "duration_seconds", "density_level"]
    if missing := [name for name in (*keys, *needed, *MEASURES, *CONTEXT[:4]) if name not in grades]:
        raise InputError(f"A summary needs the grades of score_match; these lack {', '.join(missing)}.")
    if not keys:
        raise InputError('`by` must name at least one column, such as "player_id".')
    graded = grades[(grades["status"] == GRADED) & grades[keys].notna().all(axis=1)].reset_index(drop=True)
    seconds = graded["duration_seconds"]
    terms = pd.DataFrame({"seconds": seconds, "unusual": seconds * (graded["density_level"] > UNUSUAL_LEVEL)})
    terms["frames"] = 1
    for name in MEASURES:
        terms[f"{name}_sum"] = seconds * graded[name]
        terms[f"{name}_seconds"] = seconds * graded[name].notna()
    labels = graded.filter(dict.fromkeys([*keys, "game_id", "period_id", *LEAGUE]))
    labels = labels.assign(block=graded["time_seconds"] // BLOCK_S).join(situations(graded).add_prefix("in_"))
    return labels.join(terms).groupby(list(labels), dropna=False, as_index=False).sum()


def _describe(blocks: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = blocks.groupby("group")
    seconds, matches, is_enough = (
        groups["seconds"].sum(),
        groups["game_id"].nunique(),
        groups.size() >= FEWEST_BLOCKS,
    )
    return (
        groups[keys]
        .first()
        .assign(
            matches=matches,
            frames=groups["frames"].sum(),
            minutes=seconds / 60,
            basis=np.select([~is_enough, matches > 1], ["too_little", "matches"], "one_match"),
            unusual_share=(groups["unusual"].sum() / seconds).where(is_enough),
        )
    )


def _fit(blocks: pd.DataFrame, measure: str, prior: Components | None) -> Habits:
    seconds = f"{measure}_seconds"
    return fit_habits(
        blocks.assign(mean=blocks[f"{measure}_sum"] / blocks[seconds]),
        "mean",
        player="group",
        league="league",
        weight=seconds,
        prior=prior,
        matches_ahead=SEASON_MATCHES,
        drift=DRIFT,
    )
