"""How assets are built in any sport: work that fans out, and tables that are published week by week."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import dagster as dg
from dagster import AssetExecutionContext as Context

from ghost_platform.errors import GhostError
from ghost_platform.storage.catalog import refresh_catalog
from ghost_platform.storage.tables import SchemaViolation, Table

SCHEMA_CHECK = "schema"
COMPLETE_CHECK = "complete"
CHECK_DESCRIPTIONS = {
    SCHEMA_CHECK: "Every row passed the table's schema before it was published.",
    COMPLETE_CHECK: "Nothing was left out. What fails keeps its earlier data, and the rest goes on.",
}


@dataclass(frozen=True)
class Result:
    """What an asset shows once it is done.

    Attributes:
        problems: For each check, what failed it. A check that is not named has passed.
        by_week: Metadata for single partitions.
    """

    metadata: Mapping[str, Any] = field(default_factory=dict)
    problems: Mapping[str, Sequence[str]] = field(default_factory=dict)
    by_week: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


def step_asset(
    name: str,
    *,
    finish: Callable[[Context, list[Any]], Result],
    plan: Callable[[Context], Mapping[str, Any]] | None = None,
    work: Callable[[Context, Any], Any] | None = None,
    description: str,
    group: str,
    deps: Iterable[str] = (),
    resources: Iterable[str] = (),
    table: Table | None = None,
    checks: Mapping[str, str] | None = None,
    warnings: Mapping[str, str] | None = None,
    weeks: dg.PartitionsDefinition | None = None,
) -> dg.AssetsDefinition:
    """An asset whose work may be spread over steps, and so over a cluster's workers.

    Args:
        plan: Gives the tasks that are left to do, by label. Tasks and their results must fit in JSON.
        work: Does one task, in a step of its own.
        finish: Is given the tasks' results (none if there is no plan), publishes, and says what to show.
        table: The table that the asset publishes, which gives it a schema check and a data dictionary.
        checks: Further checks, by name, with their descriptions. A failed one makes a command fail.
        warnings: Checks whose failure is only shown.
    """
    warnings = warnings or {}
    described = {SCHEMA_CHECK: CHECK_DESCRIPTIONS[SCHEMA_CHECK]} if table else {}
    described |= {**(checks or {}), **warnings}
    specs = [dg.AssetCheckSpec(check, asset=name, description=text) for check, text in described.items()]
    needs = {"warehouse", *resources}
    upstream = {dep: dg.In(dg.Nothing) for dep in deps}
    outputs = {"result": dg.Out(dg.Nothing)} | {f"{name}_{check}": dg.Out(dg.Nothing) for check in described}

    def verdict(check: str, problems: Sequence[str]) -> dg.AssetCheckResult:
        return dg.AssetCheckResult(
            check_name=check,
            passed=not problems,
            severity=dg.AssetCheckSeverity.WARN if check in warnings else dg.AssetCheckSeverity.ERROR,
            metadata={"problems": dg.MetadataValue.json(list(problems))} if problems else {},
        )

    @dg.op(name=f"plan_{name}", ins=upstream, out=dg.DynamicOut(), required_resource_keys=needs)
    def plan_step(context: Context) -> Iterator[dg.DynamicOutput]:
        with _plain_failures():
            tasks = plan(context) if plan else {}
        for label, task in tasks.items():
            yield dg.DynamicOutput([task], "".join(c if c.isascii() and c.isalnum() else "_" for c in label))

    @dg.op(name=f"build_{name}", required_resource_keys=needs)
    def work_step(context: Context, task: list) -> list:
        # Values travel in lists of one, so that None can be a result.
        with _plain_failures():
            return [work(context, task[0]) if work else None]

    gathered = {"results": dg.In()} if plan else upstream

    @dg.op(name=f"publish_{name}", ins=gathered, out=outputs, required_resource_keys=needs)
    def finish_step(context: Context, **inputs: Any) -> Iterator[dg.Output | dg.AssetCheckResult]:
        with _plain_failures():
            try:
                result = finish(context, [value for (value,) in inputs.get("results", [])])
            except SchemaViolation as error:
                yield verdict(SCHEMA_CHECK, [str(error)])
                raise
            refresh_catalog(context.resources.warehouse)
        for week, metadata in result.by_week.items():
            context.add_asset_metadata(metadata, partition_key=week)
        yield dg.Output(None, metadata=result.metadata)
        yield from (verdict(check, result.problems.get(check, [])) for check in described)

    def graph(**after: Any) -> Any:
        done = (
            finish_step(results=plan_step(**after).map(work_step).collect()) if plan else finish_step(**after)
        )
        return dict(zip(outputs, done, strict=True)) if described else done

    return dg.graph_asset(
        name=name,
        description=description,
        group_name=group,
        ins={dep: dg.AssetIn(dep, dagster_type=dg.Nothing) for dep in upstream},
        partitions_def=weeks,
        backfill_policy=dg.BackfillPolicy.single_run(),
        check_specs=specs,
        metadata={"dagster/column_schema": _column_schema(table)} if table else None,
        kinds={"duckdb"} if table else None,
    )(graph)


def weekly_table(
    table: Table,
    *,
    weeks: dg.PartitionsDefinition,
    is_stale: Callable[[Context, str], bool],
    build: Callable[[Context, str], Iterable[GhostError] | None],
    describe: Callable[[Context, str], Mapping[str, Any]],
    **asset: Any,
) -> dg.AssetsDefinition:
    """A table that is built one stale week to a step. A week that fails does not stop the others.

    Args:
        is_stale: Whether a week has work left, judged by keys alone.
        build: Publishes a week. It may raise a GhostError, or give those that it went on after.
        describe: A week's metadata, such as counts from its stamps.
        asset: `group`, `deps` and `resources`, as for `step_asset`.
    """

    def plan(context: Context) -> dict[str, str]:
        return {week: week for week in sorted(context.partition_keys) if is_stale(context, week)}

    def work(context: Context, week: str) -> list[tuple[str, str]]:
        try:
            with context.resources.warehouse.lock(f"{table.name} {week}"):
                errors = list(build(context, week) or [])
        except GhostError as error:
            errors = [error]
        return [(SCHEMA_CHECK if isinstance(e, SchemaViolation) else COMPLETE_CHECK, str(e)) for e in errors]

    def finish(context: Context, results: list[Any]) -> Result:
        problems: dict[str, list[str]] = {}
        for check, message in (problem for week in results for problem in week):
            problems.setdefault(check, []).append(message)
        by_week = {week: describe(context, week) for week in context.partition_keys}
        return Result({"weeks_built": len(results)}, problems, by_week)

    return step_asset(
        table.name,
        plan=plan,
        work=work,
        finish=finish,
        description=table.description,
        table=table,
        checks={COMPLETE_CHECK: CHECK_DESCRIPTIONS[COMPLETE_CHECK]},
        weeks=weeks,
        **asset,
    )


@contextmanager
def _plain_failures() -> Iterator[None]:
    # A Failure's description reaches the command line and the UI as it is, from any worker.
    try:
        yield
    except (GhostError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from error


def _column_schema(table: Table) -> dg.TableSchema:
    columns = table.columns
    return dg.TableSchema([dg.TableColumn(name, str(c.dtype), c.description) for name, c in columns.items()])
