"""The comparison of feature sets, on the catches that were last validated."""

from pathlib import Path

import dagster as dg
import pandas as pd

from ghost_platform.nfl.recipe import FORESTS
from ghost_platform.nfl.tables import FEATURE_COMPARISON
from ghost_platform.nfl.validation import compare_features, comparison_folds, summarise
from ghost_platform.orchestration.factory import display
from ghost_platform.orchestration.factory.pipeline import Result, Site, Task
from ghost_platform.orchestration.factory.products import Product
from ghost_platform.registry.records import RunRecord
from ghost_platform.storage.warehouse import WHOLE
from ghost_platform.training.fit_set import FitSet

_LABELS = ["model", "target", "features"]


class Comparison(Product):
    assets = (FEATURE_COMPARISON,)
    group = "models"

    def plan(self, site: Site) -> list[Task]:
        fit_set = FitSet.latest(site.warehouse, FORESTS)
        return (
            []
            if self.is_current(site)
            else [Task(fit_set.key, label) for label in comparison_folds(fit_set.rows())]
        )

    def work(self, site: Site, task: Task) -> None:
        self._scores(site, FitSet(site.warehouse, FORESTS, task.key), task.part)

    def finish(self, site: Site, done: list[Task]) -> Result:
        from ghost_platform.reports.nfl.figures import comparison_figure

        warehouse, simulated = site.warehouse, bool(site.warehouse.simulated)
        with warehouse.lock(FEATURE_COMPARISON.name):
            key, fit_set = self.key(site), FitSet.latest(warehouse, FORESTS)
            if not self.is_current(site):
                scores = pd.concat(
                    self._scores(site, fit_set, label) for label in comparison_folds(fit_set.rows())
                )
                warehouse.publish(FEATURE_COMPARISON, WHOLE, summarise(scores, _LABELS), key)
        comparison = warehouse.read(FEATURE_COMPARISON)
        picture, registry = display.png(comparison_figure(comparison, simulated)), site.registry
        experiment, data = f"{FORESTS.experiment}-features", {"data": "simulated" if simulated else "real"}
        for labels, scores in comparison.set_index(_LABELS).iterrows():
            params = dict(zip(_LABELS, labels, strict=True)) | data
            record = RunRecord(": ".join(labels[1:]), params, scores.dropna().to_dict())
            registry.log_run(experiment, f"{key} {record.name}", record)
        files: dict = {"tables": {"comparison.csv": comparison}, "figures": {"comparison.png": picture}}
        url = registry.log_run(experiment, key, RunRecord("all feature sets", data, **files))
        columns = ["target", "features", "log_loss", "cde_loss", "mean_error_yd", "mode_error_yd"]
        table = display.records(comparison[columns].to_dict("records"))
        return Result(
            key,
            {"scores": table, "figure": display.picture(picture), "mlflow_run": dg.MetadataValue.url(url)},
        )

    def is_current(self, site: Site) -> bool:
        return site.warehouse.is_current(FEATURE_COMPARISON, WHOLE, self.key(site))

    def _scores(self, site: Site, fit_set: FitSet, label: str) -> pd.DataFrame:
        settings = fit_set.settings(site.settings)

        def compare(folder: Path) -> None:
            catches = fit_set.rows()
            scores = compare_features(catches, comparison_folds(catches)[label], settings)
            scores.to_parquet(folder / "scores.parquet")

        return pd.read_parquet(
            fit_set.make(f"comparison-{self.code}-{settings.comparison_trees}-{label}", compare)
            / "scores.parquet"
        )


COMPARING = Comparison(
    reads=[FORESTS.scores_table],
    modules=[compare_features.__module__],
    settings=lambda settings: settings.comparison_trees,
)
