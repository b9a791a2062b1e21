"""`ghost simulate`: seasons whose truth is known."""

from pathlib import Path
from typing import get_args

import click

from ghost_platform.cli.options import settings_options, warehouse_option
from ghost_platform.simulation.soccer_settings import (
    DEFAULT_HABITS,
    NATIVE_HZ,
    FileFormat,
    Habit,
    SeasonSettings,
)


@click.group()
def simulate() -> None:
    """Write a simulated season, with the truth that was planted in it."""


@simulate.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@settings_options(SeasonSettings)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(get_args(FileFormat)),
    default="frames",
    show_default=True,
    help="The frames table, or a provider's own files.",
)
@click.option(
    "--habit",
    "habits",
    type=(int, float, float),
    multiple=True,
    metavar="TEAM DEPTH_M NEAR_POST_M",
    help="Give a team's keeper a habit, in place of the default habits. May be repeated.",
)
@click.option("--no-habits", is_flag=True, help="Leave out the default habits, so that keepers are alike.")
@warehouse_option
def soccer(
    directory: Path,
    settings: SeasonSettings,
    file_format: FileFormat,
    habits: tuple[tuple[int, float, float], ...],
    no_habits: bool,
    warehouse: Path,
) -> None:
    """Write a seeded soccer season to DIR, one folder for each match.

    By default Keeper 01 stands 1.5 m deep, Keeper 02 stands 2.5 m high, Keeper 03 favours the near post and
    Keeper 04 the far one. Each folder's truth.json lists the habits and the sweeper rushes.
    StatsBomb's format holds shots alone, and its truth.json the goals that each keeper's positioning cost.
    """
    from rich.progress import track

    from ghost_platform.simulation.soccer.season import simulate_for, write_match

    if click.get_current_context().get_parameter_source("hz") is click.core.ParameterSource.DEFAULT:
        settings = settings.model_copy(update={"hz": NATIVE_HZ.get(file_format, settings.hz)})
    chosen = {team: Habit(depth_m, near_post_m) for team, depth_m, near_post_m in habits}
    matches = simulate_for(
        file_format, habits=chosen if chosen or no_habits else DEFAULT_HABITS, **dict(settings)
    )
    count = settings.weeks * settings.matches_per_week
    for match in track(matches, "Simulating", total=count, transient=True):
        write_match(match, directory, file_format)
    click.echo(f"Wrote {count} simulated {'match' if count == 1 else 'matches'} to {directory}.")
    click.echo(f"Next: ghost run {directory} --warehouse {warehouse}")
