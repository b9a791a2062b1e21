"""The folder's asset, and an asset for each weekly table, with a status and checks for each week."""

import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from ghost_platform.orchestration.factory import display, weeks
from ghost_platform.orchestration.factory.pipeline import Intake, Pipeline, Site
from ghost_platform.orchestration.factory.resources import (
    at_site,
    folder_of,
    in_steps,
    note_done,
    show_new_tables,
)
from ghost_platform.orchestration.factory.weeks import Report
from ghost_platform.orchestration.runtime.instance import add_weeks
from ghost_platform.storage.keys import digest
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.drift import drift_table

FOLDER_VERSION = "folder"
"""The folder's asset is a look and not data, so it never puts another out of sync."""
WEEKS_FAILED = "weeks_failed"
_CHECKS = {
    "schema": "Every row of the week's tables passed its schema. Rows that fail are not published.",
    "complete": "Nothing was left out. What fails keeps its earlier data, and the rest goes on.",
}
_HOLDS = {"holds": "The champion's error and coverage on the week are what its validation promised."}


def partitions(pipeline: Pipeline) -> dg.DynamicPartitionsDefinition:
    return dg.DynamicPartitionsDefinition(name=pipeline.named("week"))


def folder_asset(pipeline: Pipeline) -> dg.AssetsDefinition:
    name, readable = pipeline.named("folder"), "Every file has a week, and belongs in this warehouse."

    @dg.asset(
        name=name,
        description="What the data folder holds, and what is kept although its files are gone.",
        group_name=f"{pipeline.name}_data",
        code_version=FOLDER_VERSION,
        required_resource_keys={"warehouse", pipeline.named("settings"), pipeline.named("source")},
        check_specs=[dg.AssetCheckSpec("readable", asset=name, description=readable)],
    )
    def folder(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with at_site(context.op_execution_context, pipeline) as site:
            for warning in site.warehouse.prepare():
                context.log.warning(warning)
            chosen = folder_of(context.op_execution_context, site)
            intake = pipeline.source.look(site, chosen)
            if not site.folder.data_dir:
                site.watch(chosen)
            add_weeks(site.warehouse, context.instance, pipeline.named("week"), intake.weeks)
            weeks.files_report(intake).keep(site)
        check = dg.AssetCheckResult(**display.verdict("readable", intake.problems))
        version = dg.DataVersion(FOLDER_VERSION)
        return dg.MaterializeResult(metadata=intake.shown, check_results=[check], data_version=version)

    return folder


def weekly_assets(pipeline: Pipeline) -> dg.AssetsDefinition:
    """Steps build the weeks, and the last reports each week by itself.

    An output would give every week of the run one status and one data version, so none is yielded.
    """
    name, folder, stages = f"{pipeline.name}_rows", pipeline.named("folder"), weeks.weekly_stages(pipeline)
    needs = {"warehouse", pipeline.named("settings"), pipeline.named("source")}
    drifts = {drift_table(model).name: model for model in pipeline.models}
    tables = {table.name: (table, stage.code) for stage in stages for table in stage.tables}
    before = [folder, *(stage.tables[0].name for stage in pipeline.source.stages)]
    parents = {t.name: parent for parent, stage in zip(before, stages, strict=False) for t in stage.tables}
    parents |= {drift: model.rows.name for drift, model in drifts.items()}
    checks = {before[1]: _CHECKS} | dict.fromkeys(drifts, _HOLDS)
    with warnings.catch_warnings(action="ignore"):  # Partitioned checks are a preview.
        specs = [
            dg.AssetCheckSpec(check, asset=asset, description=text, partitions_def=partitions(pipeline))
            for asset, described in checks.items()
            for check, text in described.items()
        ]
    optional = dg.Out(dg.Nothing, is_required=False)

    @lru_cache(maxsize=1)
    def intake_of(run_id: str, root: str, folder_json: str) -> Intake:
        """One look for all the steps of a run that a process takes."""
        site = Site(pipeline, Warehouse(root))
        return pipeline.source.look(site, pipeline.source.folder.model_validate_json(folder_json))

    def look(context: dg.OpExecutionContext, site: Site) -> Intake:
        return intake_of(
            context.run.run_id, str(site.warehouse.root), folder_of(context, site).model_dump_json()
        )

    @dg.op(name=f"plan_{name}", ins={"after": dg.In(dg.Nothing)}, out=dg.DynamicOut(list[str]))
    def plan(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput]:
        yield from in_steps(context.partition_keys, str)

    @dg.op(name=f"build_{name}", required_resource_keys=needs)
    def build(context: dg.OpExecutionContext, keys: list[str]) -> list[Report]:
        def work(week: str) -> Report:
            report = weeks.build_week(site, intake, week)
            note_done(context, week)
            return report

        with at_site(context, pipeline) as site:
            return (intake := look(context, site)).share_out(work, keys)

    def log_week(context: dg.OpExecutionContext, site: Site, report: Report) -> None:
        week, intake, versions = report.week, look(context, site), {folder: FOLDER_VERSION}
        for asset, (table, code) in tables.items():
            parts, parent = weeks.parts_in(site, intake, table, week), parents[asset]
            versions[asset] = digest([header.key for header in parts])
            shown = weeks.counts(parts) | (dict(intake.describe(week)) if asset == before[1] else {})
            shown |= {"verdict": parts[0].notes.message or "Not judged."} if asset in drifts and parts else {}
            tags = {
                "dagster/code_version": code,
                "dagster/data_version": versions[asset],
                "dagster/data_version_is_user_provided": "true",
                f"dagster/input_data_version/{parent}": versions[parent],
                f"dagster/input_event_pointer/{parent}": "NULL",
            }
            if not report.failures:
                context.log_event(dg.AssetMaterialization(asset, metadata=shown, partition=week, tags=tags))
            for check in checks.get(asset, ()):
                is_drift = asset in drifts
                found = (
                    weeks.drift_warnings(site, drifts[asset], week)
                    if is_drift
                    else report.failures.get(check, [])
                )
                _log_check(context, dg.AssetKey(asset), week, display.verdict(check, found, is_drift))

    outs = dict.fromkeys(tables, optional) | {"failures": dg.Out(str)}

    @dg.op(name=f"publish_{name}", out=outs, required_resource_keys=needs)
    def publish(context: dg.OpExecutionContext, done: list[list[Report]]) -> Iterator[dg.Output]:
        reports = [report for step in done for report in step]
        with at_site(context, pipeline) as site:
            show_new_tables(context, site)
            for report in reports:
                log_week(context, site, report)
                report.keep(site)
        failures = (failure for report in reports for found in report.failures.values() for failure in found)
        yield dg.Output("\n".join(failures), "failures")

    check_outs = {spec.get_python_identifier(): optional for spec in specs}

    # Dagster shows a week as failed when its run fails without it. Nothing depends on this step.
    @dg.op(name=f"judge_{name}", out=check_outs)
    def judge(failures: str) -> Iterator[dg.Output]:
        if failures:
            raise dg.Failure(failures, metadata={WEEKS_FAILED: True}, allow_retries=False)
        yield from ()

    @dg.graph(
        name=name, ins={"after": dg.GraphIn()}, out={out: dg.GraphOut() for out in (*tables, *check_outs)}
    )
    def graph(after: Any) -> dict[str, Any]:
        *made, failures = publish(plan(after).map(build).collect())
        return dict(zip((*tables, *check_outs), (*made, *judge(failures)), strict=True))

    return dg.AssetsDefinition.from_graph(
        graph,
        keys_by_input_name={"after": dg.AssetKey(folder)},
        keys_by_output_name={asset: dg.AssetKey(asset) for asset in tables},
        internal_asset_deps={asset: {dg.AssetKey(parents[asset])} for asset in tables},
        partitions_def=partitions(pipeline),
        backfill_policy=dg.BackfillPolicy.single_run(),
        can_subset=True,
        check_specs=specs,
        group_name=f"{pipeline.name}_data",
        descriptions_by_output_name={asset: table.description for asset, (table, _) in tables.items()},
        metadata_by_output_name={asset: display.columns(table) for asset, (table, _) in tables.items()},
        code_versions_by_output_name={asset: code for asset, (_, code) in tables.items()},
    )


def _log_check(
    context: dg.OpExecutionContext, asset: dg.AssetKey, week: str, verdict: dict[str, Any]
) -> None:
    # The UI shows a check as missing unless it names the week's latest materialization.
    latest = context.instance.fetch_materializations(dg.AssetRecordsFilter(asset, asset_partitions=[week]), 1)
    target = next(
        (Target(storage_id=r.storage_id, run_id=r.run_id, timestamp=r.timestamp) for r in latest.records),
        None,
    )
    evaluation: Any = dg.AssetCheckEvaluation(
        asset, partition=week, target_materialization_data=target, **verdict
    )
    context.log_event(evaluation)
