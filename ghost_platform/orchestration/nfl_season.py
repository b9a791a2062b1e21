"""The NFL assets that cover the whole season: feature sets, registered models, leaderboards and the page."""

from dataclasses import asdict
from typing import Any

import dagster as dg
import pandas as pd
from dagster import AssetExecutionContext as Context

from ghost_platform.evaluation.folds import Fold
from ghost_platform.nfl import leaderboards, tables
from ghost_platform.orchestration.building import Result, step_asset
from ghost_platform.orchestration.display import picture, records
from ghost_platform.orchestration.nfl_weeks import GROUP, season_of
from ghost_platform.storage.warehouse import WHOLE

PAGE = "nfl.html"
MODELS = ("nfl-yac", "nfl-ghost")


def _plan_comparison(context: Context) -> dict[str, Any]:
    season = season_of(context)
    if season.warehouse.is_current(tables.FEATURE_COMPARISON, WHOLE, season.comparison_key):
        return {}
    from ghost_platform.nfl.validation import season_folds

    return {fold.name: [season.comparison_key, asdict(fold)] for fold in season_folds(season.catches)}


def _compare(context: Context, task: list) -> list:
    from ghost_platform.nfl.validation import compare_features

    season, (key, fold) = season_of(context), task
    return [key, compare_features(season.catches, Fold(**fold), season.settings).to_dict("records")]


def _publish_comparison(context: Context, folds: list) -> Result:
    warehouse, shown = context.resources.warehouse, {}
    if folds:
        from ghost_platform.nfl.validation import summarise
        from ghost_platform.registry.nfl import log_comparison
        from ghost_platform.reports.nfl.figures import comparison_figure

        key, simulated = folds[0][0], bool(warehouse.simulated)
        scores = pd.DataFrame([row for _, rows in folds for row in rows]).sort_values(
            "game_id", kind="stable"
        )
        comparison = summarise(scores, ["model", "target", "features"])
        figure = comparison_figure(comparison, simulated)
        url = log_comparison(context.resources.registry, comparison, figure, key, simulated)
        warehouse.publish(tables.FEATURE_COMPARISON, WHOLE, comparison, key)
        shown = {"figure": picture(figure), "mlflow_run": dg.MetadataValue.url(url)}
    columns = ["target", "features", "log_loss", "cde_loss", "mean_error_yd", "mode_error_yd"]
    return Result(
        {"scores": records(warehouse.read(tables.FEATURE_COMPARISON, columns=columns).to_dict("records"))}
        | shown
    )


def _plan_models(context: Context) -> dict[str, str]:
    season = season_of(context)
    season.require_values()
    return {
        name: name for name in MODELS if not context.resources.registry.is_published(name, season.model_key)
    }


def _register(context: Context, name: str) -> dict[str, Any]:
    from ghost_platform.nfl.models import KINDS
    from ghost_platform.registry.nfl import publish_nfl_model

    season = season_of(context)
    key, scores = season.model_key, season.warehouse.read(tables.CV_SCORES)
    model = KINDS[name](season.settings).fit(season.catches)
    made = publish_nfl_model(context.resources.registry, model, season.catches, scores, key, season.data_key)
    decision = f"version {made.version}. {made.decision.summary}"
    return {"name": name, "decision": decision, "url": made.run_url, "warnings": made.decision.warnings}


def _show_models(context: Context, published: list) -> Result:
    shown: dict[str, Any] = dict.fromkeys(MODELS, "unchanged.")
    for model in published:
        shown |= {
            model["name"]: model["decision"],
            f"{model['name']}/mlflow_run": dg.MetadataValue.url(model["url"]),
        }
    missed = [f"{model['name']}: {warning}" for model in published for warning in model["warnings"]]
    return Result(shown, {"gates": missed})


def _rank(context: Context, _: list) -> Result:
    season = season_of(context)
    warehouse, key = season.warehouse, season.summary_key
    season.require_values()
    if not warehouse.is_current(tables.PLAYERS, WHOLE, key):
        values = warehouse.read(tables.PLAY_VALUES)
        players = leaderboards.player_table(values)
        teams = leaderboards.team_table(values, warehouse.read(tables.PLAYS))
        relations = leaderboards.relation_table(values, players, teams)
        made = {tables.TEAMS: teams, tables.RELATIONS: relations, tables.PLAYERS: players}
        warehouse.publish_together(WHOLE, key, [(table, rows, {}) for table, rows in made.items()])
    players = warehouse.read(
        tables.PLAYERS, columns=["defender", "position", "plays", "total_delta", "mean_delta"]
    )
    return Result(
        {
            "dagster/row_count": len(players),
            "best": records(players.head(10).to_dict("records")),
            "relations": records(warehouse.read(tables.RELATIONS).to_dict("records")),
        }
    )


def _write_page(context: Context, _: list) -> Result:
    season = season_of(context)
    season.require_values()
    warehouse, page = season.warehouse, season.warehouse.reports / PAGE
    if not warehouse.is_built(page, season.summary_key):
        from ghost_platform.reports.nfl.page import write_season_page

        with warehouse.building(page, season.summary_key) as draft:
            write_season_page(warehouse, draft)
    return Result({"page": dg.MetadataValue.path(page)})


nfl_feature_comparison = step_asset(
    tables.FEATURE_COMPARISON.name,
    plan=_plan_comparison,
    work=_compare,
    finish=_publish_comparison,
    description=tables.FEATURE_COMPARISON.description,
    table=tables.FEATURE_COMPARISON,
    group=GROUP,
    deps=[tables.CATCHES.name],
    resources=["nfl_settings", "registry"],
)
nfl_models = step_asset(
    "nfl_models",
    plan=_plan_models,
    work=_register,
    finish=_show_models,
    description="nfl-yac and nfl-ghost, fitted to every catch and registered; gates decide promotion.",
    warnings={
        "gates": "Each new version beat its baseline, was calibrated, and was no worse than the champion."
    },
    group=GROUP,
    deps=[tables.PLAY_VALUES.name],
    resources=["nfl_settings", "registry"],
)
nfl_players = step_asset(
    tables.PLAYERS.name,
    finish=_rank,
    description=f"{tables.PLAYERS.description} nfl_teams and nfl_relations are published with it.",
    table=tables.PLAYERS,
    group=GROUP,
    deps=[tables.PLAY_VALUES.name],
    resources=["nfl_settings"],
)
nfl_report = step_asset(
    "nfl_report",
    finish=_write_page,
    description="The season's page: leaderboards and pictures of plays, from out-of-fold values.",
    group=GROUP,
    deps=[tables.PLAYERS.name, tables.FEATURE_COMPARISON.name],
    resources=["nfl_settings"],
)
