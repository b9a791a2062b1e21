"""`ghost accept`: let a week into training although the champion found it far off."""

from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.errors import InputError


@click.command()
@click.argument("weeks", metavar="[WEEK]...", nargs=-1)
@warehouse_option
def accept(weeks: tuple[str, ...], warehouse: Path) -> None:
    """Let weeks that are held out for drift into the next training. With no WEEK, list them."""
    from ghost_platform.storage.warehouse import Warehouse
    from ghost_platform.training.drift import held_weeks

    store, wanted = Warehouse.existing(warehouse), sorted({week.upper() for week in weeks})
    held = held_weeks(store)
    if not wanted:
        click.echo(
            "\n".join(f"{week}: {header.notes.message}" for week, header in held.items())
            or "No week is held."
        )
        return
    if unknown := set(wanted) - set(held):
        raise InputError(f"Week {min(unknown)} is not held. `ghost accept` lists those that are.")
    with store.editing() as manifest:
        manifest.accepted += [held[week].key for week in wanted]
    click.echo(f"The next training learns {', '.join(wanted)}.")
