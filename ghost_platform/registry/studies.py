"""A study's models in the registry: their runs and evidence, and the champion's verdict on new weeks."""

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
from ghost_platform.storage.tables import Stamp, WeekNotes
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.drift import DriftNotes, drift_table, measure_drift, week_content
from ghost_platform.training.recipe import Recipe
from ghost_platform.training.study import Study


def version_key(study: str, settings: BaseModel) -> str:
    return digest(study, getattr(settings, "credit", ""))


def publish_study(
    registry: Registry, study: Study, variant: str, current: BaseModel, figures: Mapping[str, bytes]
) -> Publication:
    """Register a variant's fit, with its scores and card added, and decide its promotion."""
    recipe, scoring, settings = study.recipe, study.recipe.scoring, study.settings(current)
    fitted, scores, weeks = study.fitted(variant, current), study.scores(variant), study.facts.weeks
    model, weekly, gaps = recipe.load(fitted), scoring.weekly(scores), scoring.baseline_gaps(scores)
    simulated, headline = bool(study.warehouse.simulated), scoring.headline(scores)
    model.metadata = {"training_weeks": weeks, "simulated": simulated} | model.metadata
    model.metadata |= {"scores": headline, "weekly_scores": weekly.reset_index().to_dict("records")}
    recipe.annotate(model, study.warehouse)

    # MLflow lists metrics by name, and shows about six at a time.
    deciding = [(f"{name} - {m.best}", headline[name]) for name, m in scoring.shown.items() if m.best]
    deciding += [("lead over the best baseline - higher is better", min(gaps.values()))] if gaps else []
    run = RunRecord(
        name=variant + (" (simulated)" if simulated else ""),
        params={
            **study.facts.settings,
            **getattr(model, "settings", settings).model_dump(include=set(study.facts.settings)),
            **settings.model_dump(include={"credit"}),
            "variant": variant,
            "data": "simulated" if simulated else "real",
            "data_version": study.facts.data_version,
            "training_rows": model.metadata.get("training_rows", len(study.stored.outline)),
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
        card=recipe.card(model, variant, study.stored.outline, scores, settings),
    )
    own = scoring.by_block(scores[scores["method"] == scoring.own])
    evidence = Evidence(own, gaps, weeks, simulated, recipe.support(model))

    def score(folder: Path, chosen: list[str]) -> pd.DataFrame:
        found = recipe.group_scores(recipe.load(folder), study.batches(chosen))
        return pd.DataFrame() if found is None else scoring.by_block(found)

    with tempfile.TemporaryDirectory() as scratch:
        model.save(carded := Path(scratch, "model"), card=run.card)
        names = recipe.variants[variant], version_key(study.key, settings), folder_key(fitted)
        candidate = Candidate(*names, carded, recipe.serving(model), run, evidence, recipe.experiment)
        return registry.publish(candidate, score)


def screen_week(
    warehouse: Warehouse, registry: Registry, recipe: Recipe, week: str, parts: list[Stamp[WeekNotes]]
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
            arrived = cache(lambda: warehouse.read(recipe.rows, [stamp.part for stamp in parts]))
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
    study = Study.published(warehouse, recipe)
    for label, (own, fold) in study.folds.items() if study else ():
        if study and own == variant and fold.holds_out(rows()).all():
            return study.fold_model(label), recipe.scoring.weekly(study.scores(variant))
    return None
