"""`ghost remove`: take matches out of the warehouse."""

from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.errors import InputError


@click.command()
@click.argument("matches", metavar="MATCH...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Let these matches be ingested again.")
@warehouse_option
def remove(matches: tuple[str, ...], undo: bool, warehouse: Path) -> None:
    """Take matches out of the warehouse, by id. They stay out while their files stay as they are.

    The models and grades follow at the next training. Their files are not touched.
    """
    from ghost_platform.orchestration.factory.pipeline import Site
    from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER, MATCHES
    from ghost_platform.storage.warehouse import MANIFEST, Warehouse

    if not (warehouse.expanduser() / MANIFEST).exists():
        raise InputError(f"There is no warehouse at {warehouse}.")
    store = Warehouse(warehouse)
    if undo:
        with store.editing() as manifest:
            if unknown := set(matches) - set(manifest.removed):
                raise InputError(f"Match {min(unknown)} has not been removed.")
            manifest.removed = {
                match: files for match, files in manifest.removed.items() if match not in matches
            }
        click.echo(f"The next run takes in {', '.join(matches)} again.")
        return
    MATCHES.remove(Site(GOALKEEPER, store), matches)
    click.echo(f"Removed {', '.join(matches)}. The models and grades follow at the next training.")
