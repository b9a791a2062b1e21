"""Tunes a ghost to one feed from a few matches, without making their keepers' habits its own."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.evaluation.habits import Components, fit_habits
from ghost_platform.goalkeeper.grading.grades import OFFSETS
from ghost_platform.goalkeeper.grading.summaries import BLOCK_S, COMPONENTS_KEY
from ghost_platform.goalkeeper.learning.inputs import feature_matrix
from ghost_platform.goalkeeper.learning.point import PointModel
from ghost_platform.goalkeeper.learning.scatter import fit_width
from ghost_platform.goalkeeper.learning.training import choose_rows, cross_fit_folds, describe_rows
from ghost_platform.goalkeeper.model import BUNDLED, KeeperModel
from ghost_platform.goalkeeper.validation.scoring import score_model
from ghost_platform.parallel import map_threads, one_blas_thread
from ghost_platform.tracking.columns import as_table
from ghost_platform.tracking.geometry import GOAL_Y_M

MOST_ROWS, FOLDS = 12_000, 4
# Rows this close in time count as one piece of evidence.
ALIKE_S = 10.0
# So much of a difference between keepers is taken as theirs. The rest comes from the situations they met.
OWN_SHARE = 0.5
SCORES = {
    "error_m": ("point error, m", "{:.2f}"),
    "log_loss": ("log loss", "{:.2f}"),
    "cover_50": ("50% region covers", "{:.1%}"),
    "cover_90": ("90% region covers", "{:.1%}"),
}


def adapt[Model: KeeperModel](model: Model, rows: pd.DataFrame) -> Model:
    """A copy of `model` whose own feed is that of the rows. Its `metadata["adaptation"]` has the scores."""
    rows = as_table(rows, "rows")
    if missing := {"feed", "period_id", "time_seconds"} - set(rows.columns):
        raise InputError(f"The rows lack {', '.join(sorted(missing))}. Adapt on those of `keeper_features`.")
    rows = rows.iloc[choose_rows(rows, model.settings.model_copy(update={"max_rows": MOST_ROWS}))]
    if len(feeds := sorted(rows["feed"].unique())) > 1:
        raise InputError(f"A model is adapted to one feed, and these matches have {' and '.join(feeds)}.")
    (_, scatter), fold = model.parts, cross_fit_folds(rows["game_id"], FOLDS)
    residuals = feature_matrix(rows, ("gk_x", "gk_y")) - model.predict(rows)
    held_out = [fold == each for each in range(fold.max() + 1)]
    with one_blas_thread():
        (whole, offsets), *others = map_threads(
            lambda kept: _tune(model, rows[kept], residuals[kept]), [fold >= 0, *(~own for own in held_out)]
        )

    facts = describe_rows(rows)
    metadata: dict[str, Any] = model.metadata | {"feeds": feeds, "new_feed_flag": None, "scores": {}}
    for name in ("training_matches", "training_weeks", "providers", "competitions"):
        metadata[name] = sorted({*model.metadata.get(name, ()), *facts[name]})
    metadata["simulated"] |= facts["simulated"]

    def with_parts(point: PointModel, width: np.ndarray) -> Model:
        tuned = copy(model)
        tuned.source = "not saved"
        widths = np.vstack([scatter.new_widths, [width]])
        tuned.metadata, tuned.parts = (
            metadata,
            (point, replace(scatter, own_widths=width[None], new_widths=widths)),
        )
        return tuned

    misses, scales = np.empty((2, len(rows), 2))
    for own, (point, _) in zip(held_out, others, strict=True):
        inputs = model.inputs(feature_matrix(rows[own], model.features))
        points = point.predict(inputs, model.inputs.signs)
        misses[own] = feature_matrix(rows[own], ("gk_x", "gk_y")) - (0, GOAL_Y_M) - points
        scales[own] = scatter.scales(inputs, model.inputs.signs, points)
    after = pd.concat(
        score_model(with_parts(point, fit_width(misses[~own], scales[~own])), rows[own])
        for own, (point, _) in zip(held_out, others, strict=True)
    )
    metadata["adaptation"] = {
        "feed": feeds[0],
        "rows": len(rows),
        "matches": len(facts["training_matches"]),
        "keepers": rows["player_id"].nunique(),
        "in_sample": bool(rows["game_id"].isin(model.metadata["training_matches"]).any()),
        "offsets": offsets,
        "before": score_model(model, rows)[list(SCORES)].mean().to_dict(),
        "after": after[list(SCORES)].mean().to_dict(),
    }
    return with_parts(whole, fit_width(misses, scales))


def describe_adaptation(model: KeeperModel) -> str:
    facts = model.metadata["adaptation"]
    held_out = "Whole matches" if facts["matches"] > 1 else "Stretches of the match"
    lines = [
        f"Adapted to {facts['feed']} on {facts['rows']:,} rows of {facts['matches']} match(es) and "
        f"{facts['keepers']} keeper(s). {held_out} were held out.",
        f"  {'':<20}{'before':>8}{'after':>8}",
    ]
    for name, (heading, style) in SCORES.items():
        lines.append(
            f"  {heading:<20}" + "".join(f"{style.format(facts[k][name]):>8}" for k in ("before", "after"))
        )
    for name, words in zip(OFFSETS, ("off the line", "toward the near post"), strict=True):
        seen, taken = facts["offsets"][name]
        lines.append(f"  These keepers stood {seen:+.2f} m {words}; {taken:+.2f} m is put down to the feed.")
    if facts["in_sample"]:
        lines.append("  The model had learned some of these matches already, which flatters both columns.")
    return "\n".join(lines)


def _tune(
    model: KeeperModel, rows: pd.DataFrame, residuals: np.ndarray
) -> tuple[PointModel, dict[str, tuple[float, float]]]:
    """The point after learning the rows, less their keepers' own offsets; and each offset, seen and taken."""
    known = model.metadata.get(COMPONENTS_KEY) or KeeperModel.load(BUNDLED).metadata.get(COMPONENTS_KEY, {})
    shared, offsets = residuals.copy(), {}
    toward = np.ones(len(rows)), np.sign(rows["ball_y"].to_numpy() - GOAL_Y_M)
    for axis, name in enumerate(OFFSETS):
        table = rows.assign(offset=residuals[:, axis] * toward[axis], player_id=rows["player_id"].fillna(""))
        own = table.groupby("player_id")["offset"].transform("median").to_numpy()
        offsets[name] = seen, taken = _shared_offset(table, known.get("all", {}).get(name))
        shared[:, axis] -= (OWN_SHARE * (own - seen) + seen - taken) * toward[axis]
    moments = rows.groupby(["game_id", "period_id", "team_id", rows["time_seconds"] // ALIKE_S]).ngroups
    inputs = model.inputs(feature_matrix(rows, model.features))
    return model.parts[0].corrected(inputs, model.inputs.signs, shared, moments), offsets


def _shared_offset(rows: pd.DataFrame, prior: Components | None) -> tuple[float, float]:
    """The keepers' usual offset, and what is left of it beyond what so few keepers and matches explain."""
    block = rows["time_seconds"] // BLOCK_S
    blocks = rows.groupby(["player_id", "game_id", "period_id", block])["offset"].mean().reset_index()
    sizes = fit_habits(blocks, "offset", prior=prior).components
    counts = {
        "player": blocks["player_id"].nunique(),
        "match": blocks["game_id"].nunique(),
        "day": len(blocks.drop_duplicates(["player_id", "game_id"])),
        "noise": len(blocks),
    }
    doubt = sum(sizes[part] ** 2 / count for part, count in counts.items())
    seen = float(rows.groupby("player_id")["offset"].median().mean())
    return seen, seen * (1 - doubt / seen**2) if seen**2 > doubt else 0.0
