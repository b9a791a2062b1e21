"""A step's assets: its plan, a task for each worker, and the publishing at the end."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dagster as dg

from ghost_platform.orchestration.factory import display
from ghost_platform.orchestration.factory.pipeline import Pipeline, Step, Task
from ghost_platform.orchestration.factory.resources import at_site, in_steps, note_done, show_new_tables
from ghost_platform.orchestration.runtime.instance import on_cluster
from ghost_platform.parallel import map_overlapping
from ghost_platform.storage.tables import Table


def step_assets(pipeline: Pipeline, step: Step, turn: int) -> dg.AssetsDefinition:
    """Of the steps that are ready, the lowest `turn` runs first: a promotion does not wait for reports."""
    tables = {asset.name: asset for asset in step.assets if isinstance(asset, Table)}
    described = dict((a.name, a.description) if isinstance(a, Table) else a for a in step.assets)
    name, needs = next(iter(described)), {"warehouse", pipeline.named("settings")}
    # Celery ignores this tag, and warns of it.
    op = partial(
        dg.op, required_resource_keys=needs, tags={} if on_cluster() else {"dagster/priority": -turn}
    )
    specs = [dg.AssetCheckSpec(check, asset=name, description=text) for check, text in step.warnings.items()]
    outs = {
        out: dg.Out(dg.Nothing, is_required=False)
        for out in (*described, *(s.get_python_identifier() for s in specs))
    }

    @op(name=f"plan_{name}", ins={"after": dg.In(dg.Nothing)}, out=dg.DynamicOut(list[Task]))
    def plan(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput]:
        with at_site(context, pipeline) as site:
            tasks = step.plan(site)
        yield from in_steps(tasks, lambda task: task.part)

    @op(name=f"build_{name}")
    def build(context: dg.OpExecutionContext, tasks: list[Task]) -> list[Task]:
        def work(task: Task) -> None:
            step.work(site, task)
            note_done(context, task.part)

        with at_site(context, pipeline) as site:
            map_overlapping(work, tasks)
        return tasks

    fans_out = type(step).plan is not Step.plan

    ins = {"done": dg.In(list[list[Task]])} if fans_out else {"after": dg.In(dg.Nothing)}

    @op(name=f"publish_{name}", ins=ins, out=outs)
    def publish(
        context: dg.OpExecutionContext, **inputs: list[list[Task]]
    ) -> Iterator[dg.Output | dg.AssetCheckResult]:
        with at_site(context, pipeline) as site:
            result = step.finish(site, [task for tasks in inputs.get("done", []) for task in tasks])
            show_new_tables(context, site)
        for asset in filter(context.selected_output_names.__contains__, described):
            shown = dict(result.shown) if asset == name else {}
            if asset in tables:
                shown["dagster/row_count"] = sum(
                    header.rows for header in site.warehouse.headers(tables[asset]).values()
                )
            yield dg.Output(None, asset, shown, dg.DataVersion(result.version))
        for check in step.warnings:
            yield dg.AssetCheckResult(
                asset_key=name, **display.verdict(check, result.warnings.get(check, ()), only_warns=True)
            )

    @dg.graph(
        name=name, ins={dep: dg.GraphIn() for dep in step.after}, out={out: dg.GraphOut() for out in outs}
    )
    def graph(**after: Any) -> Any:
        # As one list, so that the step runs if any has given an output. Weekly assets give none.
        upstream = list(after.values())
        made = publish(done=plan(upstream).map(build).collect()) if fans_out else publish(after=upstream)
        return dict(zip(outs, made, strict=True)) if len(outs) > 1 else made

    return dg.AssetsDefinition.from_graph(
        graph,
        keys_by_input_name={dep: dg.AssetKey(dep) for dep in step.after},
        keys_by_output_name={asset: dg.AssetKey(asset) for asset in described},
        can_subset=True,
        check_specs=specs,
        group_name=f"{pipeline.name}_{step.group}",
        descriptions_by_output_name=described,
        metadata_by_output_name={asset: display.columns(table) for asset, table in tables.items()},
        code_versions_by_output_name=dict.fromkeys(described, step.code),
    )
