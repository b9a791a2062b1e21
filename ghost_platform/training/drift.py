"""Whether a model does worse on a new week than its own validation led us to expect, and by how much."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

from ghost_platform.evaluation.means import merge_groups
from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import Header, Table, WeekNotes, read_header
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.recipe import Recipe

# How far the error may rise, as a share, and coverage fall: before a warning, and before the week is held out
# of training. Sound weeks of real matches reach the first, but only wrong data has reached the second.
SLIP_ALLOWANCE = (0.15, 0.05)
HOLD_ALLOWANCE = (1.0, 0.25)
# Fewer rows than this are a few passages of play, and say nothing about a week.
MIN_ROWS = 100


class DriftNotes(WeekNotes):
    slipped: bool = False
    held: bool = False
    message: str = ""


@cache
def drift_table(recipe: Recipe) -> Table[DriftNotes]:
    columns = {
        recipe.scoring.week: pa.Column(str, description="The week."),
        "slipped": pa.Column(bool, description="Whether a score passed its limit."),
        "held": pa.Column(bool, description="Whether it is so far off that it trains only once accepted."),
        "message": pa.Column(str, description="The verdict, in words."),
        "rows": pa.Column(int, description="Rows scored."),
    }
    for name in dict.fromkeys([*_watched(recipe), "log_loss"]):
        columns[name] = pa.Column(float, description=recipe.scoring.metrics[name].description)
    for name in _watched(recipe):
        columns[_limit(name)] = pa.Column(float, description="The worst that validation led us to expect.")
    description = "One row per week, scored on arrival by a model that had not learned it."
    return Table(recipe.asset("drift"), pa.DataFrameSchema(columns, coerce=True), description, DriftNotes)


def measure_drift(recipe: Recipe, model: Any, validated: pd.DataFrame, rows: pd.DataFrame) -> dict | None:
    """A row of the drift table, or None if too few rows can be scored. `validated` has a row a week."""
    scores = recipe.group_scores(model, [rows])
    if scores is None or scores["rows"].sum() < MIN_ROWS:
        return None
    watched = _watched(recipe)
    found = merge_groups(scores.assign(all=0), ["all"], list(dict.fromkeys([*watched, "log_loss"]))).iloc[0]
    record, slips, details, is_held = found.to_dict(), [], [], False
    for name, slip, hold in zip(watched, SLIP_ALLOWANCE, HOLD_ALLOWANCE, strict=False):
        metric, expected = (
            recipe.scoring.metrics[name],
            np.average(validated[name], weights=validated["rows"]),
        )
        worse, unit = (-1, 1) if name == "cover_90" else (1, abs(expected))
        scatter = 3 * np.nan_to_num(validated[name].std())
        excess, margin = worse * (found[name] - expected), max(slip * unit, scatter)
        record[_limit(name)] = limit = expected + worse * margin
        slips += [] if excess <= margin else ["coverage" if worse < 0 else "error"]
        is_held |= not excess <= max(hold * unit, scatter)
        now, before, most = map(metric.style.format, (found[name], expected, limit))
        details.append(f"{metric.heading} {now} (validated {before}, limit {most})")
    verdict = f"The champion's {' and '.join(slips)} slipped" if slips else "The champion holds"
    return record | {"slipped": bool(slips), "held": is_held, "message": f"{verdict}: {'; '.join(details)}."}


def week_content(headers: list[Header[WeekNotes]]) -> str:
    return digest(sorted(header.notes.content for header in headers))


def held_weeks(warehouse: Warehouse) -> dict[str, Header[DriftNotes]]:
    """The weeks that stay out of training until their files are corrected or a person accepts them.

    Data that is wrong for one model is wrong for all, so every model's verdict counts.
    """
    headers = (read_header(path, DriftNotes) for path in sorted(warehouse.tables.glob("*_drift/*.parquet")))
    accepted = warehouse.manifest.accepted
    return {s.part: s for s in headers if s and s.notes.held and s.key not in accepted}


def _watched(recipe: Recipe) -> list[str]:
    return [recipe.watched, *({"cover_90"} & set(recipe.scoring.metrics))]


def _limit(metric: str) -> str:
    """The unit stays last in the name."""
    return f"{metric}_limit".replace("_m_limit", "_limit_m").replace("_yd_limit", "_limit_yd")
