"""A fit set's models in the registry: their runs and evidence, and the champion's verdict on new weeks."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from ghost_platform.errors import GhostError
from ghost_platform.registry.records import Candidate, Evidence, Publication, RunRecord
from ghost_platform.registry.store import Registry
from ghost_platform.storage.keys import digest, folder_key
from ghost_platform.storage.tables import Header, WeekNotes
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.drift import DriftNotes, drift_table, measure_drift, week_content
from ghost_platform.training.fit_set import FitSet
from ghost_platform.training.recipe import Recipe


def version_key(fit_set: str, settings: BaseModel) -> str:
    return digest(fit_set, getattr(settings, "credit", ""))


def publish_fit(
    registry: Registry, fit_set: FitSet, variant: str, current: BaseModel, figures: Mapping[str, bytes]
) -> Publication:
    """Register a variant's fit, with its scores and card added, and decide its promotion."""
    recipe, scoring, settings = fit_set.recipe, fit_set.recipe.scoring, fit_set.settings(current)
    fitted, scores, weeks = fit_set.fitted(variant, current), fit_set.scores(variant), fit_set.facts.weeks
    model, weekly, gaps = recipe.load(fitted), scoring.weekly(scores), scoring.baseline_gaps(scores)
    simulated, headline = bool(fit_set.warehouse.simulated), scoring.headline(scores)
    model.metadata = {"training_weeks": weeks, "simulated": simulated} | model.metadata
    model.metadata |= {"scores": headline, "weekly_scores": weekly.reset_index().to_dict("records")}
    recipe.annotate(model, fit_set)

    # MLflow lists metrics by name, and shows about six at a time.
    deciding = [(f"{name} - {m.best}", headline[name]) for name, m in scoring.shown.items() if m.best]
    deciding += [("lead over the best baseline - higher is better", min(gaps.values()))] if gaps else []
    run = RunRecord(
        name=variant + (" (simulated)" if simulated else ""),
        params={
            **fit_set.facts.settings,
            **getattr(model, "settings", settings).model_dump(include=set(fit_set.facts.settings)),
            **settings.model_dump(include={"credit"}),
            "variant": variant,
            "data": "simulated" if simulated else "real",
            "data_version": fit_set.facts.data_version,
            "training_rows": model.metadata.get("training_rows", len(fit_set.stored.outline)),
            "training_weeks": len(weeks),
            "folds": scores["fold"].nunique(),
            "held_out": scores["held_out"].iloc[0],
        },
        metrics={f"{rank}. {name}": value for rank, (name, value) in enumerate(deciding, start=1)}
        | headline
        | {f"gap/{name}": gap for name, gap in gaps.items()},
        weekly=weekly,
        tables={"cv_summary.csv": scoring.summarise(scores)},
        figures=figures,
        card=recipe.card(model, variant, fit_set.stored.outline, scores, settings),
    )
    own = scoring.by_block(scores[scores["method"] == scoring.own])
    evidence = Evidence(own, gaps, weeks, simulated, recipe.support(model))

    def score(folder: Path, chosen: list[str]) -> pd.DataFrame:
        found = recipe.group_scores(recipe.load(folder), fit_set.batches(chosen))
        return pd.DataFrame() if found is None else scoring.by_block(found)

    with tempfile.TemporaryDirectory() as scratch:
        model.save(carded := Path(scratch, "model"), card=run.card)
        names = recipe.variants[variant], version_key(fit_set.key, settings), folder_key(fitted)
        candidate = Candidate(*names, carded, recipe.serving(model), run, evidence, recipe.experiment)
        return registry.publish(candidate, score)


def screen_week(
    warehouse: Warehouse, registry: Registry, recipe: Recipe, week: str, parts: list[Header[WeekNotes]]
) -> None:
    """Judge a week's rows for drift, once for each state of its data."""
    table, key = drift_table(recipe), week_content(parts)
    with warehouse.lock(f"{table.name} {week}"):
        if not parts:
            return warehouse.remove(table, week)
        if warehouse.is_current(table, week, key):
            return None
        record = None
        # A champion that cannot score is one more reason to train its successor.
        with suppress(GhostError):
            arrived = cache(lambda: warehouse.read(recipe.rows, [header.part for header in parts]))
            if judge := _judge(warehouse, registry, recipe, week, arrived):
                record = measure_drift(recipe, *judge, arrived())
        rows = pd.DataFrame(
            [record | {recipe.scoring.week: week}] if record else [], columns=list(table.columns)
        )
        return warehouse.publish(table, week, rows, key, DriftNotes.model_validate(record or {}))


def _judge(
    warehouse: Warehouse, registry: Registry, recipe: Recipe, week: str, rows: Callable[[], pd.DataFrame]
) -> tuple[Any, pd.DataFrame] | None:
    """A model that has not learned the week, and its validated weekly scores."""
    variant, name = next(iter(recipe.variants.items()))
    champion = registry.champion(name)
    if champion and week not in champion.training_weeks:
        return recipe.load(registry.fetch(champion.uri)), registry.weekly_scores(champion)
    # A late or corrected match in a week that has been learned.
    fit_set = FitSet.published(warehouse, recipe)
    for label, (own, fold) in fit_set.folds.items() if fit_set else ():
        if fit_set and own == variant and fold.holds_out(rows()).all():
            return fit_set.fold_model(label), recipe.scoring.weekly(fit_set.scores(variant))
    return None
