"""The assets from features to registered models: drift, cross-validation, the fits and publishing."""

import json
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd
from dagster import AssetExecutionContext as Context

from ghost_platform.errors import GhostError
from ghost_platform.goalkeeper.settings import VARIANTS
from ghost_platform.goalkeeper.validation.cv_tables import headline, summarise_scores
from ghost_platform.orchestration import display
from ghost_platform.orchestration.building import Result, step_asset
from ghost_platform.orchestration.keeper_settings import KeeperSettings
from ghost_platform.orchestration.keeper_study import Study, data_version, study_key
from ghost_platform.orchestration.keeper_tables import CV_SCORES, CV_SUMMARY, DRIFT, FEATURES
from ghost_platform.orchestration.keeper_weeks import WEEKS, of_week
from ghost_platform.registry.goalkeeper import champion_drift, model_name, publish_keeper_model
from ghost_platform.registry.store import Registry
from ghost_platform.storage.keys import digest
from ghost_platform.storage.warehouse import WHOLE, Warehouse

GROUP = "goalkeeper_models"
SHOWN_SCORES = ["error_m", "log_loss", "cover_50", "cover_90", "area_90_m2"]


def is_registered(warehouse: Warehouse, registry: Registry, settings: KeeperSettings) -> bool:
    """Whether the newest versions were made from today's features, settings and code."""
    key = _version_key(study_key(warehouse.stamps(FEATURES).values(), settings), settings)
    return all(registry.is_published(model_name(variant), key) for variant in VARIANTS)


def _version_key(study: str, settings: KeeperSettings) -> str:
    return digest(study, settings.credit)


def _check_drift(context: Context, _: list) -> Result:
    warehouse, slips = context.resources.warehouse, []
    newest = max((stamp.notes["week"] for stamp in warehouse.stamps(FEATURES).values()), default=None)
    by_week: dict[str, dict[str, Any]] = {}
    for week in sorted(context.partition_keys):
        try:
            is_new = _score_week(warehouse, context.resources.registry, week)
        except GhostError as error:  # A champion that cannot score is one more reason to train its successor.
            slips.append(f"{week}: the champion could not score it: {error}")
            continue
        stamp = warehouse.stamp(DRIFT, week)
        by_week[week] = stamp.notes if stamp else {}
        if by_week[week].get("slipped") and (is_new or week == newest):
            slips.append(f"{week}: {by_week[week]['message']}")
    return Result(problems={"holds": slips}, by_week=by_week)


def _score_week(warehouse: Warehouse, registry: Registry, week: str) -> bool:
    """Score a week's features with the champion, if they have changed. Says whether that was done now."""
    with warehouse.lock(f"{DRIFT.name} {week}"):
        matches, before = of_week(warehouse, FEATURES, week), warehouse.stamp(DRIFT, week)
        key = data_version(matches.values())
        if not matches:
            warehouse.remove(DRIFT, week)
        if not matches or (before and before.key == key):
            return False
        drift = champion_drift(registry, warehouse.read(FEATURES, matches))
        # Once a week has been learned it cannot be scored afresh, so its earlier record stands.
        record = before.notes if before else {}
        if drift:
            record = {"match_week": week, "slipped": drift.slipped, "message": drift.message, **drift.figures}
        rows = pd.DataFrame([record] if record else [], columns=list(DRIFT.columns))
        warehouse.publish(DRIFT, week, rows, key, **record)
        return drift is not None


def _plan_folds(context: Context) -> dict[str, Any]:
    warehouse = context.resources.warehouse
    study = Study.begin(warehouse, context.resources.keeper)
    folds = {label: [study.key, label] for label in study.folds if not study.has(label)}
    is_published = all(warehouse.is_current(table, WHOLE, study.key) for table in (CV_SCORES, CV_SUMMARY))
    # With every fold done, one of them is still named, to tell the last step which study to publish.
    return folds or ({} if is_published else {"resumed": [study.key, next(iter(study.folds))]})


def _score_fold(context: Context, task: list[str]) -> str:
    key, label = task
    Study(context.resources.warehouse, key).validate(label)
    return key


def _publish_scores(context: Context, keys: list[str]) -> Result:
    warehouse = context.resources.warehouse
    study = Study(warehouse, keys[0]) if keys else Study.latest(warehouse)
    scores = study.scores()
    if keys:
        with warehouse.lock(CV_SCORES.name):
            drafts: Any = [(CV_SUMMARY, summarise_scores(scores), {}), (CV_SCORES, scores, {})]
            warehouse.publish_together(WHOLE, study.key, drafts)
    summary = warehouse.read(CV_SUMMARY)
    overall = summary.loc[summary["breakdown"] == "overall", ["variant", "method", "rows", *SHOWN_SCORES]]
    shown: dict[str, Any] = {name: float(value) for name, value in headline(scores, "default").items()}
    shown |= {
        "dagster/row_count": len(scores),
        "folds": len(study.folds),
        "data_version": study.facts["data_version"],
        "against_baselines": display.records(overall.to_dict("records")),
    }
    shown |= {Path(name).stem: display.picture(image) for name, image in _figures(study, "default").items()}
    _, fold = next(iter(study.folds.values()))
    return Result(shown, {"whole_weeks": [fold.note] if fold.note else []})


def _figures(study: Study, variant: str) -> dict[str, bytes]:
    def draw(folder: Path) -> None:
        from ghost_platform.reports.goalkeeper.calibration import calibration_figures

        folder.mkdir()
        for name, figure in calibration_figures(
            study.scores(), variant, simulated=bool(study.warehouse.simulated)
        ).items():
            (folder / name).write_bytes(display.png(figure))

    folder = study.make(f"figures-{study.fit_label(variant)}", draw)
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def _plan_fits(context: Context) -> dict[str, Any]:
    study = Study.latest(context.resources.warehouse)
    return {label: [study.key, label] for label in map(study.fit_label, VARIANTS) if not study.has(label)}


def _fit(context: Context, task: list[str]) -> None:
    key, variant = task
    Study(context.resources.warehouse, key).fitted(variant)


def _describe_fits(context: Context, _: list) -> Result:
    facts = Study.latest(context.resources.warehouse).facts
    return Result({name: facts[name] for name in ("usable_rows", "full_differs", "data_version", "settings")})


def _register(context: Context, _: list) -> Result:
    shown: dict[str, Any] = {}
    missed = []
    with context.resources.warehouse.lock("goalkeeper registry"):
        study = Study.latest(context.resources.warehouse)
        for variant in VARIANTS:
            name = model_name(variant)
            receipt, is_new = _publish(study, context.resources.registry, variant, context.resources.keeper)
            shown[f"{name}/version"] = receipt["version"]
            shown[f"{name}/decision"] = receipt["summary"] if is_new else "Nothing has changed."
            shown[f"{name}/mlflow_run"] = dg.MetadataValue.url(receipt["run_url"])
            missed += [f"{name}: {warning}" for warning in receipt["warnings"]]
    return Result(shown, {"gates": missed})


def _publish(study: Study, registry: Registry, variant: str, settings: KeeperSettings) -> tuple[dict, bool]:
    """Publish a variant unless it has been. The receipt spares a run with nothing new from opening MLflow."""
    warehouse, path, key = (
        study.warehouse,
        study.folder / f"{variant}.json",
        _version_key(study.key, settings),
    )
    is_new = not registry.is_published(model_name(variant), key)
    if is_new or not warehouse.is_built(path, key):
        made = publish_keeper_model(
            registry,
            variant,
            study.fitted(variant),
            study.rows(),
            study.scores(),
            key=key,
            data_version=study.facts["data_version"],
            figures=_figures(study, variant),
            credit=settings.credit,
            run_settings=study.settings,
        )
        receipt = {"version": made.version, "run_url": made.run_url}
        receipt |= {"summary": made.decision.summary, "warnings": made.decision.warnings}
        with warehouse.building(path, key) as draft:
            draft.write_text(json.dumps(receipt), encoding="utf-8")
    return json.loads(path.read_bytes()), is_new


drift = step_asset(
    DRIFT.name,
    finish=_check_drift,
    description=DRIFT.description,
    group=GROUP,
    deps=[FEATURES.name],
    resources=["registry"],
    table=DRIFT,
    warnings={"holds": "The champion's error and coverage on a new week are what its validation promised."},
    weeks=WEEKS,
)
cv_scores = step_asset(
    CV_SCORES.name,
    plan=_plan_folds,
    work=_score_fold,
    finish=_publish_scores,
    description=CV_SCORES.description,
    group=GROUP,
    deps=[FEATURES.name, DRIFT.name],
    resources=["keeper"],
    table=CV_SCORES,
    warnings={"whole_weeks": "Whole weeks were held out, which takes at least two."},
)
fits = step_asset(
    "ghost_gk_fits",
    plan=_plan_fits,
    work=_fit,
    finish=_describe_fits,
    description="The `default` and `full` models, fitted on the rows and settings that were validated.",
    group=GROUP,
    deps=[CV_SCORES.name],
)
registered = step_asset(
    "ghost_gk_registry",
    finish=_register,
    description="A version of each model in the MLflow registry, and the decision on its promotion.",
    group=GROUP,
    deps=["ghost_gk_fits"],
    resources=["registry", "keeper"],
    warnings={"gates": "The newest versions beat the baselines, are calibrated, and match the champion."},
)
ASSETS = [drift, cv_scores, fits, registered]
