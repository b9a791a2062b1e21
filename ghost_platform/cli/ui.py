"""`ghost ui`: the Dagster and MLflow pages, and the daemon that runs a season unattended."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.errors import InputError

PORT = click.IntRange(1, 65535)


@click.command()
@click.argument("data_dir", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--dagster-port", type=PORT, default=3000, show_default=True, help="Port of Dagster's UI.")
@click.option("--mlflow-port", type=PORT, default=5000, show_default=True, help="Port of MLflow's UI.")
@click.option(
    "--retrain",
    metavar="CRON",
    envvar="GHOST_RETRAIN_CRON",
    show_envvar=True,
    help="When to retrain if anything has changed, in UTC.  [default: Wednesdays at 04:00]",
)
@warehouse_option
def ui(
    data_dir: Path | None, dagster_port: int, mlflow_port: int, retrain: str | None, warehouse: Path
) -> None:
    """Open Dagster and MLflow on 127.0.0.1, until Ctrl-C.

    While it runs, matches that arrive in DATA_DIR (by default, the folder of the last `ghost run`) are
    ingested, and the models are retrained on a schedule.
    """
    from ghost_platform.orchestration import schedules
    from ghost_platform.orchestration.keeper_jobs import watch, watched_folder
    from ghost_platform.orchestration.servers import serving
    from ghost_platform.storage.warehouse import Warehouse

    if retrain:
        os.environ[schedules.CRON_VARIABLE] = retrain
    cron = schedules.retraining_cron()
    store = Warehouse(warehouse)
    if data_dir:
        watch(store, data_dir)
    elif not watched_folder(store):
        with suppress(InputError):
            store = Warehouse.existing(warehouse)

    # A shell starts background jobs with Ctrl-C ignored, and a service manager sends SIGTERM.
    for request in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(request, signal.default_int_handler)
    click.echo(f"Starting on {store.root}{' (simulated data)' if store.simulated else ''} ...")
    with suppress(KeyboardInterrupt), serving(store, dagster_port, mlflow_port) as servers:
        click.echo(f"Dagster     {servers.dagster_url}\nMLflow      {servers.mlflow_url}")
        click.echo(f"Watching    {watched_folder(store) or 'no folder; name one with `ghost ui DATA_DIR`'}")
        click.echo(f"Retraining  {cron} (UTC), if anything has changed\nCtrl-C stops everything.")
        while True:
            servers.check()
            time.sleep(1)
    click.echo("Stopped.")
