"""`ghost fetch`: download a provider's open data."""

import shlex
from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option


@click.command()
@click.argument("provider", type=click.Choice(["skillcorner", "sportec", "metrica"]))
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Fetch only the first N matches.")
@click.option("--mirror", metavar="URL", help="A server that holds the files under the same paths.")
@warehouse_option
def fetch(provider: str, folder: Path | None, limit: int | None, mirror: str | None, warehouse: Path) -> None:
    """Download a provider's open matches into DIR (default: data/PROVIDER).

    Files that are already there are kept, so an interrupted download resumes.
    """
    from rich.progress import DownloadColumn, Progress, TaskID

    from ghost_platform.providers.open_data import COLLECTIONS, fetch_collection

    folder = folder or Path("data", provider)
    click.echo(COLLECTIONS[provider].terms)
    tasks: dict[str, TaskID] = {}
    with Progress(*Progress.get_default_columns(), DownloadColumn()) as bars:

        def show(name: str, received: int, total: int | None) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name)
            bars.update(tasks[name], completed=received, total=total)

        matches = fetch_collection(provider, folder, limit=limit, mirror=mirror, progress=show)

    click.echo(f"Matches in {folder}: {len(matches)}.")
    if provider == "metrica":
        click.echo('Games 1 and 2 have no date. To train on them, give each a match.json with a "kickoff".')
    click.echo(f"Next: ghost inspect {shlex.quote(str(folder))}, then ghost run {shlex.quote(str(folder))}")
