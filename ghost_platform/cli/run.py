"""`ghost run`: a folder of matches in, validated and registered goalkeeper ghosts out."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ghost_platform.cli.options import (
    given_settings,
    league_option,
    open_warehouse,
    settings_options,
    warehouse_option,
)
from ghost_platform.cli.selection import selection_options
from ghost_platform.cli.summary import print_models, print_next_steps, print_problems
from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings

if TYPE_CHECKING:
    from ghost_platform.orchestration.factory.pipeline import Site
    from ghost_platform.orchestration.runtime.runner import Outcome
    from ghost_platform.orchestration.soccer.inventory import MatchFolder


def _span(_: click.Context, __: click.Parameter, text: str | None) -> Callable[[str], bool] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{4}-W\d\d)(?:\.\.(\d{4}-W\d\d))?", text.upper())
    if not found or (found[2] and found[1] > found[2]):
        raise click.BadParameter(
            f"{text!r} is not a week or a range, such as 2024-W48 or 2024-W48..2025-W03."
        )
    return lambda week: found[1] <= week <= (found[2] or found[1])


@click.command()
@click.argument("data_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--weeks",
    metavar="FIRST..LAST",
    callback=_span,
    help="Backfill these weeks, such as 2024-W48..2025-W03, up to their features. Nothing is trained.",
)
@click.option("--prune", is_flag=True, help="Take out the matches from DATA_DIR whose files are gone.")
@selection_options
@league_option
@warehouse_option
@settings_options(KeeperSettings)
def run(
    data_dir: Path,
    weeks: Callable[[str], bool] | None,
    prune: bool,
    competition: tuple[str, ...],
    season: tuple[str, ...],
    league: str | None,
    warehouse: Path,
    settings: KeeperSettings,
) -> None:
    """Ingest the matches in DATA_DIR, then validate, fit and register the goalkeeper ghosts.

    Only what has changed is done again. A bad match is left out and reported, and the exit status is then 1.
    The warehouse remembers the settings that you give, until you give others.
    """
    from ghost_platform.orchestration.factory.pipeline import Site
    from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER, MATCHES
    from ghost_platform.orchestration.runtime.runner import run_pipeline

    if settings.goal_model:
        from ghost_platform.goalkeeper.shots.model import GoalModel

        GoalModel.load(settings.goal_model)  # Refused now, before the warehouse remembers it.
    site = Site(GOALKEEPER, open_warehouse(warehouse, league))
    folder = match_folder(site, data_dir, competition, season)
    if prune and (pruned := MATCHES.prune(site, folder, weeks)):
        click.echo(f"Pruned: {', '.join(pruned)}.")
    print_outcome(site, run_pipeline(site, folder, given_settings(settings, site.settings), weeks))


def match_folder(
    site: Site, path: Path, competition: tuple[str, ...], season: tuple[str, ...]
) -> MatchFolder:
    """The watched folder keeps its choice of matches, until another is made."""
    from ghost_platform.orchestration.soccer.inventory import MatchFolder

    if site.folder.data_dir == str(path.resolve()) and not (competition or season):
        return site.folder
    return MatchFolder(data_dir=str(path.resolve()), competition=list(competition), season=list(season))


def print_outcome(site: Site, outcome: Outcome) -> None:
    """The closing summary: the data, the scores, the models, what to do next, and what went wrong."""
    from ghost_platform.goalkeeper.rows.tables import FEATURES
    from ghost_platform.orchestration.factory.weeks import counts

    warehouse = site.warehouse
    if parts := list(warehouse.headers(FEATURES).values()):
        found, weeks = counts(parts), {header.week for header in parts}
        usable = found.get("usable_rows", found["dagster/partition_row_count"])
        excluded = [
            f"{name.partition('/')[2]} {n:,}" for name, n in found.items() if name.startswith("excluded")
        ]
        click.secho(f"\n{'Simulated data' if warehouse.simulated else 'Data'} in {warehouse.root}", bold=True)
        click.echo(f"  Matches: {len(parts)}. Weeks: {len(weeks)}. Usable keeper rows: {usable:,}.")
        click.echo(f"  Excluded: {', '.join(excluded) or 'none'}.")
    print_models(site, outcome)
    if outcome.is_trained:
        steps = {
            "ghost ui": "browse the runs and models",
            "ghost models list": "versions and champions",
            'ghost sql "show tables"': "query the tables",
        }
        print_next_steps(warehouse.root, steps)
        page = warehouse.reports / "season.html"
        click.echo(f"\nSeason report{' (simulated)' if warehouse.simulated else ''}: {page}")
    elif not outcome.failures:
        print_next_steps(warehouse.root, {"ghost run DATA_DIR": "retrain on every week"})
    print_problems(outcome)
