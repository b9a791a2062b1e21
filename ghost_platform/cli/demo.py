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

    from ghost_platform.cli.run import print_outcome
    from ghost_platform.orchestration.keeper_run import run_keepers
    from ghost_platform.orchestration.keeper_settings import KeeperSettings
    from ghost_platform.simulation.soccer import write_season
    from ghost_platform.storage.warehouse import DEMO_FOLDER, Warehouse

    store = Warehouse(warehouse / DEMO_FOLDER)
    store.admit(simulated=True)
    matches = store.root / "simulated-matches"
    with store.lock(matches.name):
        if not matches.exists():
            with store.staged(matches) as draft:
                write_season(draft, format="frames", **SEASON)
    print_outcome(store, run_keepers(store, matches, KeeperSettings.quick()))
