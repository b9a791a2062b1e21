"""`ghost nfl`, `ghost simulate nfl` and `ghost demo nfl`."""

import re
import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ghost_platform.cli.options import (
    given_settings,
    league_option,
    open_warehouse,
    settings_options,
    warehouse_option,
)
from ghost_platform.cli.summary import print_models, print_next_steps, print_problems
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.simulation.nfl.settings import NflSeasonSettings

if TYPE_CHECKING:
    from ghost_platform.storage.warehouse import Warehouse

DEMO_SEASON = NflSeasonSettings(weeks=8, teams=8, plays_per_game=120, tagged_frames_only=True)


@click.group()
def nfl() -> None:
    """Value the nearest defender at each NFL catch against his ghost."""


def _span(_: click.Context, __: click.Parameter, text: str | None) -> range | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+)(?:\.\.(\d+))?", text)
    if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise click.BadParameter(f"{text!r} is not a week or a range, such as 3 or 3..5.")
    return span


@nfl.command()
@click.argument("directory", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--weeks",
    metavar="FIRST..LAST",
    callback=_span,
    help="Backfill only these weeks of DIR, such as 3..5, as far as their catches. Nothing is trained.",
)
@league_option
@warehouse_option
@settings_options(NflSettings)
def run(
    directory: Path, weeks: range | None, league: str | None, warehouse: Path, settings: NflSettings
) -> None:
    """Take the Big Data Bowl files in DIR to play values, leaderboards and two registered models.

    DIR holds the 2021 or the 2025 edition, or a folder for each season. Seasons add up in the warehouse.
    Only what has changed is done again. A bad week is reported and keeps its earlier data. That, or too few
    catches to fit, makes the exit status 1. The warehouse remembers the settings that you give.
    """
    from ghost_platform.nfl.expected_points import load_utility
    from ghost_platform.orchestration.nfl.pipeline import NFL

    load_utility(settings.utility)
    store = open_warehouse(warehouse, league)
    _run(store, directory, given_settings(settings, store.recall(NFL.named("settings"), NflSettings)), weeks)


@nfl.command()
@click.argument("game", type=int)
@click.argument("play", type=int)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .png, .svg or .pdf file.  [default: play-GAME-PLAY.png]",
)
@warehouse_option
def play(game: int, play: int, out: Path | None, warehouse: Path) -> None:
    """Draw a catch: the likely yards after it, where the ghost would be, and what each spot is worth."""
    from ghost_platform.api.nfl import plot_play
    from ghost_platform.api.outputs import output_file

    out = out or Path(f"play-{game}-{play}.png")
    with output_file(out, (".png", ".svg", ".pdf")) as draft:
        figure = plot_play(game, play, warehouse)
        figure.savefig(draft, dpi=130)
    click.echo(f"{figure.get_suptitle()}\nWrote {out}")


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@settings_options(NflSeasonSettings)
@warehouse_option
def simulate_nfl(directory: Path, settings: NflSeasonSettings, warehouse: Path) -> None:
    """Write a seeded NFL season to DIR, in a Big Data Bowl's layout. The default takes 2.2 GB.

    Players 007 and 033 give receivers the least room, and Players 020 and 046 the most. truth.csv lists every
    defender's.
    """
    from rich.progress import track

    from ghost_platform.simulation.nfl.season import write_weeks

    weeks = list(track(write_weeks(directory, settings), "Simulating", total=settings.weeks, transient=True))
    click.echo(f"Wrote {len(weeks)} simulated week(s) to {directory}.")
    print_next_steps(warehouse, {f"ghost nfl run {shlex.quote(str(directory))}": "value its plays"})


@click.command()
@warehouse_option
def demo_nfl(warehouse: Path) -> None:
    """Run the NFL pipeline on a small simulated season, offline, in the warehouse's folder `demo`."""
    click.secho("A demo on SIMULATED plays. Its figures say nothing about real players.", bold=True)

    from ghost_platform.simulation.nfl.season import write_season
    from ghost_platform.storage.warehouse import DEMO_FOLDER, Warehouse

    store = Warehouse(warehouse / DEMO_FOLDER)
    season = store.root / "simulated-nfl"
    with store.lock(season.name):
        if not season.exists():
            with store.staged(season) as draft:
                write_season(draft, DEMO_SEASON)
    _run(store, season, NflSettings.quick().model_dump())


def _run(warehouse: Warehouse, folder: Path, settings: dict[str, Any], weeks: range | None = None) -> None:
    from ghost_platform.nfl import tables
    from ghost_platform.orchestration.factory.pipeline import DataFolder, Site
    from ghost_platform.orchestration.nfl.pipeline import NFL
    from ghost_platform.orchestration.runtime.runner import run_pipeline
    from ghost_platform.providers.big_data_bowl.editions import find_weeks

    site, in_span = Site(NFL, warehouse), None
    if weeks:
        in_span = {name for name, files in find_weeks(folder).items() if files.week in weeks}.__contains__
    outcome = run_pipeline(site, DataFolder(data_dir=str(folder.resolve())), settings, in_span)
    plays = warehouse.read(tables.PLAYS, columns=["season", "match_week", "excluded"])
    if len(plays):
        excluded = ", ".join(
            f"{reason} {count:,}" for reason, count in plays["excluded"].value_counts().items()
        )
        click.secho(f"\n{'Simulated data' if warehouse.simulated else 'Data'} in {warehouse.root}", bold=True)
        for season, own in plays.groupby("season"):
            n_weeks, catches = own["match_week"].nunique(), own["excluded"].isna().sum()
            click.echo(f"  {season}. Weeks: {n_weeks}. Plays: {len(own):,}. Catches: {catches:,}.")
        click.echo(f"  Excluded: {excluded or 'none'}.")
    print_models(site, outcome)
    if outcome.is_trained:
        _print_results(warehouse)
    elif len(plays):
        print_next_steps(
            warehouse.root, {'ghost sql "from nfl_catches"': "see the catches and their features"}
        )
    print_problems(outcome)


def _print_results(warehouse: Warehouse) -> None:
    from ghost_platform.nfl import tables
    from ghost_platform.nfl.leaderboards import MIN_PLAYS, ranked
    from ghost_platform.nfl.paper import verdict

    leaders = ranked(warehouse.read(tables.PLAYERS)).dropna(subset="rank").head(5)
    click.secho("Best defenders: δ a catch against their position, shrunk (negative is better)", bold=True)
    for row in leaders.itertuples():
        click.echo(
            f"  {row.shrunk_delta:+.3f}  {row.defender}, {row.position}, {row.team}: {row.plays} catches"
        )
    if leaders.empty:
        click.echo(f"  Nobody has {MIN_PLAYS} catches yet.")
    if len(figures := warehouse.read(tables.PAPER)):
        click.secho("The 2018 season beside the paper", bold=True)
        shown = figures[["figure", "subject", "paper", "ours"]].to_string(
            index=False, float_format="{:.5g}".format
        )
        click.echo(textwrap.indent("\n".join([shown, *verdict(figures)]), "  "))
    best = warehouse.read(tables.PLAY_VALUES).sort_values("delta").iloc[0]
    steps = {
        f"ghost nfl play {best['game_id']} {best['play_id']}": "draw the best play",
        'ghost sql "from nfl_players"': "the whole leaderboard",
        "ghost ui": "browse the runs and models",
    }
    print_next_steps(warehouse.root, steps)
    page = warehouse.reports / "nfl.html"
    click.echo(f"\nSeason report{' (simulated)' if warehouse.simulated else ''}: {page}")
