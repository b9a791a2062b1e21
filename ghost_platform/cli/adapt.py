"""`ghost adapt`: tune a model to a feed from a few of its matches."""

from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.cli.score import model_option
from ghost_platform.cli.selection import selection_options


@click.command()
@click.argument("matches", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new folder.")
@click.option("--overwrite", is_flag=True, help="Replace the model that the folder already holds.")
@model_option
@selection_options
@warehouse_option
def adapt(
    matches: Path,
    out: Path,
    overwrite: bool,
    model: str | None,
    competition: tuple[str, ...],
    season: tuple[str, ...],
    warehouse: Path,
) -> None:
    """Tune a model to the feed of MATCHES, one or more, and show held-out scores before and after."""
    from ghost_platform.api.adapting import write_adapted

    click.echo(write_adapted(matches, out, model or "bundled", overwrite, competition, season, warehouse))
    click.echo(f"Wrote {out}. Use it with --model {out}")
