"""The steps that every model gets from its recipe: validation, fits and registration."""

from pathlib import Path
from typing import Any

import dagster as dg

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import fallback_note
from ghost_platform.orchestration.factory import display
from ghost_platform.orchestration.factory.pipeline import Pipeline, Result, Site, Step, Task
from ghost_platform.orchestration.factory.weeks import build_week, held_warnings
from ghost_platform.registry.publishing import publish_fit, version_key
from ghost_platform.registry.records import Publication
from ghost_platform.storage.code import code_version
from ghost_platform.storage.warehouse import WHOLE
from ghost_platform.training.card import figures
from ghost_platform.training.drift import drift_table
from ghost_platform.training.fit_set import FitSet, fit_set_key, training_parts
from ghost_platform.training.recipe import Recipe

NO_MODEL = "none"


def all_steps(pipeline: Pipeline) -> list[Step]:
    kinds = Validation, Fits, Registration
    return [*(kind(pipeline, model) for model in pipeline.models for kind in kinds), *pipeline.steps]


def publications(site: Site, recipe: Recipe) -> dict[str, Publication | None]:
    """For each variant of the published fit set, its version if that is registered."""
    if (fit_set := FitSet.published(site.warehouse, recipe)) is None:
        return {}
    key, registry = version_key(fit_set.key, site.settings), site.registry
    return {variant: registry.published(name, key) for variant, name in recipe.variants.items()}


class _ModelStep(Step):
    group = "models"

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.code = recipe, recipe.code

    def fit_set(self, site: Site) -> FitSet | None:
        """None for an optional model that has too few rows."""
        return (FitSet.published if self.recipe.is_optional else FitSet.latest)(site.warehouse, self.recipe)


class Validation(_ModelStep):
    warnings = {  # noqa: RUF012
        "whole_weeks": "Whole weeks were held out, which takes at least two.",
        "every_week": "The model was fitted, and no week was kept out of it.",
    }

    def __init__(self, pipeline: Pipeline, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.assets = [recipe.scores_table, recipe.summary_table]
        self.after = [pipeline.named("folder"), recipe.rows.name, drift_table(recipe).name]

    def plan(self, site: Site) -> list[Task]:
        warehouse, recipe = site.warehouse, self.recipe
        warehouse.prepare()
        for name in recipe.variants.values():
            site.registry.claim(name)
        # Whoever launched this, no row is learned before it has today's settings and a verdict on drift.
        intake = site.pipeline.source.look(site, None)
        for week in intake.weeks:
            build_week(site, intake, week)
        try:
            fit_set = FitSet.begin(warehouse, recipe, lambda: site.settings)
        except InputError as error:
            if not recipe.is_optional:
                raise
            with warehouse.building(self._refusal(site), self._key(site)) as draft:
                draft.write_text(str(error), encoding="utf-8")
            return []
        # With every fold done, one is still named, to tell the last step which fit set to publish.
        left = [label for label in fit_set.folds if not fit_set.has(label)] or list(fit_set.folds)[:1]
        # A recipe names its largest fits last, and they should not be left to run alone.
        return [Task(fit_set.key, label) for label in reversed(left)]

    def work(self, site: Site, task: Task) -> None:
        FitSet(site.warehouse, self.recipe, task.key).validate(task.part, site.settings)

    def finish(self, site: Site, done: list[Task]) -> Result:
        warehouse, recipe, scoring = site.warehouse, self.recipe, self.recipe.scoring
        if not done:
            for table in (recipe.scores_table, recipe.summary_table):
                warehouse.remove(table, WHOLE)
            return Result(NO_MODEL, warnings={"every_week": [self._refusal(site).read_text("utf-8")]})
        FitSet(warehouse, recipe, done[0].key).publish()
        fit_set, variant = FitSet.latest(warehouse, recipe), next(iter(recipe.variants))
        overall = warehouse.read(recipe.summary_table).query("breakdown == 'overall'")
        lines = [
            {"model": row[scoring.variant], "method": row["method"]} | figures(scoring, row)
            for _, row in overall.sort_values([scoring.variant, "log_loss"]).iterrows()
        ]
        headline = scoring.headline(scores := fit_set.scores(variant))
        shown: dict[str, Any] = {
            name: round(headline[name], 3) for name, m in scoring.shown.items() if m.best
        }
        shown |= {"against_baselines": display.records(lines)}
        shown |= {Path(name).stem: display.picture(png) for name, png in _pictures(fit_set, variant).items()}
        held = held_warnings(site, warehouse.headers(drift_table(recipe)))
        note = fallback_note(scores["held_out"].iloc[0])
        return Result(fit_set.key, shown, {"whole_weeks": [note] if note else [], "every_week": held})

    def is_current(self, site: Site) -> bool:
        key, fit_set = self._key(site), FitSet.published(site.warehouse, self.recipe)
        if fit_set is None:
            return site.warehouse.is_built(self._refusal(site), key)
        is_published = site.warehouse.is_current(self.recipe.summary_table, WHOLE, key)
        return fit_set.key == key and is_published and all(map(fit_set.has, fit_set.folds))

    def _key(self, site: Site) -> str:
        return fit_set_key(self.recipe, training_parts(site.warehouse, self.recipe), site.settings)

    def _refusal(self, site: Site) -> Path:
        """Where an optional model says why it was not fitted."""
        return site.warehouse.root / "training" / f"{self.recipe.name}.txt"


class Fits(_ModelStep):
    def __init__(self, _: Pipeline, recipe: Recipe) -> None:
        super().__init__(recipe)
        what = (
            f"{' and '.join(recipe.variants.values())}, fitted on the rows and settings that were validated."
        )
        self.assets, self.after = [(recipe.asset("fits"), what)], [recipe.scores_table.name]

    def plan(self, site: Site) -> list[Task]:
        fit_set = self.fit_set(site)
        labels = dict.fromkeys(map(fit_set.fit_label, self.recipe.variants)) if fit_set else {}
        return [Task(fit_set.key, label) for label in labels if fit_set and not fit_set.has(label)]

    def work(self, site: Site, task: Task) -> None:
        FitSet(site.warehouse, self.recipe, task.key).fitted(task.part, site.settings)

    def finish(self, site: Site, done: list[Task]) -> Result:
        fit_set = self.fit_set(site)
        return (
            Result(fit_set.key, fit_set.facts.model_dump(exclude={"folds"})) if fit_set else Result(NO_MODEL)
        )

    def is_current(self, site: Site) -> bool:
        return not self.plan(site)


class Registration(_ModelStep):
    warnings = {"gates": "The newest versions passed every gate."}  # noqa: RUF012

    def __init__(self, _: Pipeline, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.assets = [(recipe.asset("registry"), "A version of each model in MLflow, and its promotion.")]
        self.after = [recipe.asset("fits"), *(table.name for table in recipe.annotated_from)]

    def finish(self, site: Site, done: list[Task]) -> Result:
        shown: dict[str, Any] = {}
        missed = []
        # The fit set is read under the lock, so that a slower run cannot register an older one after this.
        with site.warehouse.lock(f"{self.recipe.name} registry"):
            if (fit_set := self.fit_set(site)) is None:
                return Result(NO_MODEL)
            settings, registry = site.settings, site.registry
            for variant, name in self.recipe.variants.items():
                made = registry.published(name, version_key(fit_set.key, settings)) or publish_fit(
                    registry, fit_set, variant, settings, _pictures(fit_set, variant)
                )
                shown[name] = f"Version {made.version}. {made.decision.summary}"
                shown[f"{name}/mlflow_run"] = dg.MetadataValue.url(made.run_url)
                missed += [f"{made.name}: {warning}" for warning in made.decision.warnings]
        return Result(version_key(fit_set.key, settings), shown, {"gates": missed})

    def is_current(self, site: Site) -> bool:
        return all(publications(site, self.recipe).values())


def _pictures(fit_set: FitSet, variant: str) -> dict[str, bytes]:
    def draw(folder: Path) -> None:
        from ghost_platform.reports.validation import validation_figures

        name, simulated = fit_set.recipe.variants[label], bool(fit_set.warehouse.simulated)
        for file, figure in validation_figures(
            fit_set.recipe.scoring, fit_set.scores(variant), name, simulated
        ).items():
            (folder / file).write_bytes(display.png(figure))

    label = fit_set.fit_label(variant)
    folder = fit_set.make(f"pictures-{label}-{code_version('ghost_platform.reports.validation')}", draw)
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.png"))}
