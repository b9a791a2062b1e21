"""`ghost run`: a folder of matches in, validated and registered goalkeeper ghosts out."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ghost_platform.cli.options import settings_options, warehouse_option
from ghost_platform.cli.summary import print_next_steps, print_problems
from ghost_platform.orchestration.keeper_settings import KeeperSettings

if TYPE_CHECKING:
    from ghost_platform.orchestration.runner import Outcome
    from ghost_platform.storage.warehouse import Warehouse


def _span(_: click.Context, __: click.Parameter, text: str | None) -> tuple[str, str] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{4}-W\d\d)(?:\.\.(\d{4}-W\d\d))?", text.upper())
    if not found or (found[2] and found[1] > found[2]):
        raise click.BadParameter(
            f"{text!r} is not a week or a range, such as 2024-W48 or 2024-W48..2025-W03."
        )
    return found[1], found[2] or found[1]


@click.command()
@click.argument("data_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--weeks",
    metavar="FIRST..LAST",
    callback=_span,
    help="Backfill these weeks, such as 2024-W48..2025-W03, up to their features. Nothing is trained.",
)
@warehouse_option
@settings_options(KeeperSettings)
def run(data_dir: Path, weeks: tuple[str, str] | None, warehouse: Path, settings: KeeperSettings) -> None:
    """Ingest the matches in DATA_DIR, then validate, fit and register the goalkeeper ghosts.

    Only what has changed is done again. A bad match is left out and reported, and the exit status is then 1.
    The warehouse remembers the settings that you give, until you give others.
    """
    from ghost_platform.orchestration.keeper_run import run_keepers
    from ghost_platform.orchestration.resources import recalled
    from ghost_platform.storage.warehouse import Warehouse

    store, source = Warehouse(warehouse), click.get_current_context().get_parameter_source
    remembered = recalled(store, "keeper", KeeperSettings).model_dump(exclude_defaults=True)
    if kept := {name: value for name, value in remembered.items() if source(name) is ParameterSource.DEFAULT}:
        options = " ".join(f"--{name.replace('_', '-')} {value!r}" for name, value in kept.items())
        click.echo(f"Remembered from an earlier run: {options}", err=True)
        settings = settings.model_copy(update=kept)
    print_outcome(store, run_keepers(store, data_dir, settings, weeks))


def print_outcome(warehouse: "Warehouse", outcome: "Outcome") -> None:
    """The closing summary: the data, the scores, the models, what to do next, and what went wrong."""
    made = outcome.metadata
    if "keeper_features" in made:
        _print_data(warehouse)
    if "ghost_gk_registry" in made:
        _print_models(made["cv_scores"], made["ghost_gk_registry"])
        steps = {
            "ghost ui": "browse the runs and models",
            "ghost models list": "versions and champions",
            'ghost sql "show tables"': "query the tables",
        }
        print_next_steps(warehouse.root, steps)
    elif "keeper_features" in made and not outcome.failures:
        print_next_steps(warehouse.root, {"ghost run DATA_DIR": "retrain on every week"})
    if page := made.get("season_report", {}).get("page"):
        click.echo(f"\nSeason report{' (simulated)' if warehouse.simulated else ''}: {page}")
    print_problems(outcome)


def _print_data(warehouse: "Warehouse") -> None:
    from ghost_platform.orchestration.keeper_features import count_rows
    from ghost_platform.orchestration.keeper_tables import FEATURES

    parts = warehouse.stamps(FEATURES)
    counts, weeks = count_rows(parts), {stamp.notes["week"] for stamp in parts.values()}
    excluded = [
        f"{name.partition('/')[2]} {n:,}" for name, n in counts.items() if name.startswith("excluded")
    ]
    click.secho(f"\n{'Simulated data' if warehouse.simulated else 'Data'} in {warehouse.root}", bold=True)
    click.echo(
        f"  Matches: {len(parts)}. Weeks: {len(weeks)}. Usable keeper rows: {counts['usable_rows']:,}."
    )
    click.echo(f"  Excluded: {', '.join(excluded) or 'none'}.")


def _print_models(scores: dict[str, Any], registered: dict[str, Any]) -> None:
    def figure(name: str, form: str) -> str:
        error = f" ± {scores[f'{name}_se']:{form}}" if f"{name}_se" in scores else ""
        return f"{scores[name]:{form}}{error}"

    click.secho("Scores on held-out data (± one standard error)", bold=True)
    click.echo(f"  Point error {figure('error_m', '.2f')} m. Log loss {figure('log_loss', '.2f')}.")
    click.echo(
        f"  The 90% region holds {figure('cover_90', '.1%')} of keepers in {scores['area_90_m2']:.1f} m²."
    )
    click.secho("Models", bold=True)
    for name in (key.removesuffix("/version") for key in registered if key.endswith("/version")):
        click.echo(f"  {name}, version {registered[f'{name}/version']}: {registered[f'{name}/decision']}")
