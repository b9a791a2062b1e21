"""`ghost fetch`: download a provider's open data."""

import shlex
from pathlib import Path
from typing import Any

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.cli.selection import selection_options


@click.command()
@click.argument("provider", type=click.Choice(["skillcorner", "sportec", "metrica", "statsbomb"]))
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Fetch only the first N matches.")
@click.option("--mirror", metavar="URL", help="A server that holds the files under the same paths.")
@selection_options
@warehouse_option
def fetch(provider: str, folder: Path | None, warehouse: Path, **choices: Any) -> None:
    """Download a provider's open matches into DIR (default: data/PROVIDER).

    Files that are already there are kept, so an interrupted download resumes. StatsBomb's whole collection
    is thousands of matches of several MB each: pick from it with --competition and --season.
    """
    from rich.progress import DownloadColumn, Progress

    from ghost_platform.providers.open_data import COLLECTIONS, fetch_collection

    folder = folder or Path("data", provider)
    click.echo(COLLECTIONS[provider].terms)
    with Progress(*Progress.get_default_columns(), DownloadColumn()) as bars:
        task = bars.add_task("")

        def show(name: str, received: int, total: int | None) -> None:
            bars.update(task, description=name, completed=received, total=total)

        matches = fetch_collection(provider, folder, progress=show, **choices)

    click.echo(f"Matches in {folder}: {len(matches)}.")
    if provider == "metrica":
        click.echo('Games 1 and 2 have no date. To train on them, give each a match.json with a "kickoff".')
    click.echo(f"Next: ghost inspect {shlex.quote(str(folder))}, then ghost run {shlex.quote(str(folder))}")
