"""`ghost report`: one self-contained page for a match or a season."""

from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.cli.score import model_option, name_default_model


@click.command()
@click.argument("match_dir", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="An .html file.")
@model_option
@click.option("--nfl", is_flag=True, help="The NFL season, where the warehouse holds both sports.")
@warehouse_option
def report(match_dir: Path | None, out: Path, model: str | None, nfl: bool, warehouse: Path) -> None:
    """Write a page of keeper tables, maps and a replay.

    It covers the match in MATCH_DIR, or without one the season in the warehouse.
    """
    if match_dir and nfl:
        raise click.UsageError("--nfl reports on the season in the warehouse; leave out MATCH_DIR.")
    if model and not match_dir:
        raise click.UsageError(
            "--model needs a MATCH_DIR: a season is graded by its cross-validation models."
        )
    from ghost_platform.api.pages import match_report, season_report
    from ghost_platform.storage.warehouse import Warehouse

    if match_dir:
        match_report(match_dir, out, model or "default", warehouse=warehouse)
        name_default_model(model)
    else:
        store = Warehouse.existing(warehouse)
        season_report(store, out, nfl=nfl)
        if store.simulated:
            click.echo(f"Simulated data, in {store.root}", err=True)
    click.echo(f"Wrote {out}")
