"""The steps that every model gets from its recipe: validation, fits and registration."""

from pathlib import Path
from typing import Any

import dagster as dg

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import fallback_note
from ghost_platform.orchestration.factory import display
from ghost_platform.orchestration.factory.pipeline import Pipeline, Result, Site, Step, Task
from ghost_platform.orchestration.factory.weeks import build_week, held_warnings
from ghost_platform.registry.records import Publication
from ghost_platform.registry.studies import publish_study, version_key
from ghost_platform.storage.code import code_version
from ghost_platform.storage.warehouse import WHOLE
from ghost_platform.training.card import figures
from ghost_platform.training.drift import drift_table
from ghost_platform.training.recipe import Recipe
from ghost_platform.training.study import Study, study_key, training_parts

NO_MODEL = "none"


def all_steps(pipeline: Pipeline) -> list[Step]:
    kinds = Validation, Fits, Registration
    return [*(kind(pipeline, model) for model in pipeline.models for kind in kinds), *pipeline.steps]


def publications(site: Site, recipe: Recipe) -> dict[str, Publication | None]:
    """For each variant of the published study, its version if that is registered."""
    if (study := Study.published(site.warehouse, recipe)) is None:
        return {}
    key, registry = version_key(study.key, site.settings), site.registry
    return {variant: registry.published(name, key) for variant, name in recipe.variants.items()}


class _ModelStep(Step):
    group = "models"

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.code = recipe, recipe.code

    def study(self, site: Site) -> Study | None:
        """None for an optional model that has too few rows."""
        return (Study.published if self.recipe.is_optional else Study.latest)(site.warehouse, self.recipe)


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
            study = Study.begin(warehouse, recipe, lambda: site.settings)
        except InputError as error:
            if not recipe.is_optional:
                raise
            with warehouse.building(self._refusal(site), self._key(site)) as draft:
                draft.write_text(str(error), encoding="utf-8")
            return []
        # With every fold done, one is still named, to tell the last step which study to publish.
        left = [label for label in study.folds if not study.has(label)] or list(study.folds)[:1]
        return [Task(study.key, label) for label in left]

    def work(self, site: Site, task: Task) -> None:
        Study(site.warehouse, self.recipe, task.key).validate(task.part, site.settings)

    def finish(self, site: Site, done: list[Task]) -> Result:
        warehouse, recipe, scoring = site.warehouse, self.recipe, self.recipe.scoring
        if not done:
            for table in (recipe.scores_table, recipe.summary_table):
                warehouse.remove(table, WHOLE)
            return Result(NO_MODEL, warnings={"every_week": [self._refusal(site).read_text("utf-8")]})
        Study(warehouse, recipe, done[0].key).publish()
        study, variant = Study.latest(warehouse, recipe), next(iter(recipe.variants))
        overall = warehouse.read(recipe.summary_table).query("breakdown == 'overall'")
        lines = [
            {"model": row[scoring.variant], "method": row["method"]} | figures(scoring, row)
            for _, row in overall.sort_values([scoring.variant, "log_loss"]).iterrows()
        ]
        headline = scoring.headline(scores := study.scores(variant))
        shown: dict[str, Any] = {
            name: round(headline[name], 3) for name, m in scoring.shown.items() if m.best
        }
        shown |= {"against_baselines": display.records(lines)}
        shown |= {Path(name).stem: display.picture(png) for name, png in _pictures(study, variant).items()}
        held = held_warnings(site, warehouse.stamps(drift_table(recipe)))
        note = fallback_note(scores["held_out"].iloc[0])
        return Result(study.key, shown, {"whole_weeks": [note] if note else [], "every_week": held})

    def is_current(self, site: Site) -> bool:
        key, study = self._key(site), Study.published(site.warehouse, self.recipe)
        if study is None:
            return site.warehouse.is_built(self._refusal(site), key)
        is_published = site.warehouse.is_current(self.recipe.summary_table, WHOLE, key)
        return study.key == key and is_published and all(map(study.has, study.folds))

    def _key(self, site: Site) -> str:
        return study_key(self.recipe, training_parts(site.warehouse, self.recipe), site.settings)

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
        study = self.study(site)
        labels = dict.fromkeys(map(study.fit_label, self.recipe.variants)) if study else {}
        return [Task(study.key, label) for label in labels if study and not study.has(label)]

    def work(self, site: Site, task: Task) -> None:
        Study(site.warehouse, self.recipe, task.key).fitted(task.part, site.settings)

    def finish(self, site: Site, done: list[Task]) -> Result:
        study = self.study(site)
        return Result(study.key, study.facts.model_dump(exclude={"folds"})) if study else Result(NO_MODEL)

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
        # The study is read under the lock, so that a slower run cannot register an older one after this.
        with site.warehouse.lock(f"{self.recipe.name} registry"):
            if (study := self.study(site)) is None:
                return Result(NO_MODEL)
            settings, registry = site.settings, site.registry
            for variant, name in self.recipe.variants.items():
                made = registry.published(name, version_key(study.key, settings)) or publish_study(
                    registry, study, variant, settings, _pictures(study, variant)
                )
                shown[name] = f"Version {made.version}. {made.decision.summary}"
                shown[f"{name}/mlflow_run"] = dg.MetadataValue.url(made.run_url)
                missed += [f"{made.name}: {warning}" for warning in made.decision.warnings]
        return Result(version_key(study.key, settings), shown, {"gates": missed})

    def is_current(self, site: Site) -> bool:
        return all(publications(site, self.recipe).values())


def _pictures(study: Study, variant: str) -> dict[str, bytes]:
    def draw(folder: Path) -> None:
        from ghost_platform.reports.validation import validation_figures

        name, simulated = study.recipe.variants[variant], bool(study.warehouse.simulated)
        for file, figure in validation_figures(
            study.recipe.scoring, study.scores(variant), name, simulated
        ).items():
            (folder / file).write_bytes(display.png(figure))

    folder = study.make(f"pictures-{variant}-{code_version('ghost_platform.reports.validation')}", draw)
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.png"))}
