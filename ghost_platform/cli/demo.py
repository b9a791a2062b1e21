"""`ghost demo`: the whole pipeline on a small simulated season, kept apart from any real data."""

from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option

SEASON = {"weeks": 3, "matches_per_week": 3, "teams": 6, "minutes": 20, "hz": 5}


@click.group(invoke_without_command=True)
@warehouse_option
@click.pass_context
def demo(context: click.Context, warehouse: Path) -> None:
    """Run the whole pipeline on a small simulated season, offline.

    Everything goes into the folder `demo` inside the warehouse, so it never meets real data.
    """
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"warehouse": warehouse}}
        return
    click.secho("A demo on SIMULATED matches. Its figures say nothing about real football.", bold=True)

    from ghost_platform.cli.run import match_folder, print_outcome
    from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings
    from ghost_platform.orchestration.factory.pipeline import Site
    from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER
    from ghost_platform.orchestration.runtime.runner import run_pipeline
    from ghost_platform.simulation.soccer import write_season
    from ghost_platform.storage.warehouse import DEMO_FOLDER, Warehouse

    store = Warehouse(warehouse / DEMO_FOLDER)
    store.admit(simulated=True)
    matches = store.root / "simulated-matches"
    with store.lock(matches.name):
        if not matches.exists():
            with store.staged(matches) as draft:
                write_season(draft, format="frames", **SEASON)
    site = Site(GOALKEEPER, store)
    print_outcome(
        site, run_pipeline(site, match_folder(site, matches, (), ()), KeeperSettings.quick().model_dump())
    )
