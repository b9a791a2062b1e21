"""`ghost ui`: the Dagster and MLflow pages, and the daemon that runs a season unattended."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import click

from ghost_platform.cli.options import league_option, open_warehouse, warehouse_option
from ghost_platform.cli.selection import selection_options
from ghost_platform.errors import InputError

PORT = click.IntRange(1, 65535)


@click.command()
@click.argument("data_dir", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--dagster-port", type=PORT, help="Port of Dagster's UI.  [default: 3000, or a free one]")
@click.option("--mlflow-port", type=PORT, help="Port of MLflow's UI.  [default: 5000, or a free one]")
@click.option(
    "--retrain",
    metavar="CRON",
    envvar="GHOST_RETRAIN_CRON",
    show_envvar=True,
    help="When to retrain if anything has changed, in UTC.  [default: Wednesdays at 04:00]",
)
@selection_options
@league_option
@warehouse_option
def ui(
    data_dir: Path | None,
    dagster_port: int | None,
    mlflow_port: int | None,
    retrain: str | None,
    competition: tuple[str, ...],
    season: tuple[str, ...],
    league: str | None,
    warehouse: Path,
) -> None:
    """Open Dagster and MLflow on 127.0.0.1, until Ctrl-C.

    While it runs, matches that arrive in DATA_DIR (by default, the folder of the last `ghost run`) are
    ingested, and the models are retrained on a schedule.
    """
    from ghost_platform.cli.run import match_folder
    from ghost_platform.orchestration.definitions import PIPELINES
    from ghost_platform.orchestration.factory import automation
    from ghost_platform.orchestration.factory.pipeline import Site
    from ghost_platform.orchestration.runtime.servers import serving
    from ghost_platform.storage.warehouse import Warehouse

    if retrain:
        os.environ[automation.CRON_VARIABLE] = retrain
    cron = automation.retraining_cron()
    store = open_warehouse(warehouse, league)
    keepers = Site(PIPELINES[0], store)
    if folder := data_dir or keepers.folder.data_dir:
        keepers.watch(match_folder(keepers, Path(folder), competition, season))
    else:
        with suppress(InputError):
            store = Warehouse.existing(warehouse)
    watched = [site for pipeline in PIPELINES if (site := Site(pipeline, store)).folder.data_dir]
    experiment = (watched[0] if watched else keepers).pipeline.models[0].experiment

    # A shell starts background jobs with Ctrl-C ignored, and a service manager sends SIGTERM.
    for request in signal.Signals:
        if request.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            signal.signal(request, signal.default_int_handler)
    click.echo(f"Starting on {store.root}{' (simulated data)' if store.simulated else ''} ...")
    with suppress(KeyboardInterrupt), serving(store, experiment, dagster_port, mlflow_port) as servers:
        for warning in servers.warnings:
            click.echo(f"Warning: {warning}", err=True)
        click.echo(f"Dagster     {servers.dagster_url}\nMLflow      {servers.mlflow_url}")
        folders = " and ".join(site.folder.data_dir for site in watched)
        click.echo(f"Watching    {folders or 'no folder; name one with `ghost ui DATA_DIR`'}")
        click.echo(f"Retraining  {cron} (UTC), if anything has changed\nCtrl-C stops everything.")
        while True:
            servers.keep_current()
            time.sleep(1)
    click.echo("Stopped.")
