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
    from ghost_platform.orchestration.definitions import PIPELINES
    from ghost_platform.storage.warehouse import Warehouse
    from ghost_platform.training.drift import held_weeks

    store, wanted = Warehouse.existing(warehouse), {week.upper() for week in weeks}
    held = [
        (model.rows.name, week, stamp)
        for pipeline in PIPELINES
        for model in pipeline.models
        for week, stamp in held_weeks(store, model).items()
    ]
    if not weeks:
        click.echo(
            "\n".join(f"{week}: {stamp.notes.message}" for _, week, stamp in held) or "No week is held."
        )
        return
    if unknown := wanted - {week for _, week, _ in held}:
        raise InputError(f"Week {min(unknown)} is not held. `ghost accept` lists those that are.")
    with store.editing() as manifest:
        for rows, week, stamp in held:
            if week in wanted:
                manifest.accepted.setdefault(rows, {})[week] = stamp.key
    click.echo(f"The next training learns {', '.join(sorted(wanted))}.")
