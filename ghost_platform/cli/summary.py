"""The closing lines of a command that ran a job."""

import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ghost_platform.orchestration.factory.pipeline import Site
    from ghost_platform.orchestration.runtime.runner import Outcome

MOST_PROBLEMS_SHOWN = 12


def print_models(site: Site, outcome: Outcome) -> None:
    """What is kept without its files; then each model's held-out scores, newest version and verdict."""
    from ghost_platform.orchestration.factory.pipeline import GONE
    from ghost_platform.orchestration.factory.training import publications
    from ghost_platform.training.card import figures
    from ghost_platform.training.fit_set import FitSet

    if gone := outcome.folder.get(GONE):
        click.echo(f"  Kept, though their files are gone: {textwrap.shorten(gone, 200, placeholder=' ...')}")
    if not outcome.is_trained:
        return
    click.secho("Models, with scores on held-out data (± one standard error)", bold=True)
    if outcome.is_unchanged:
        click.echo("  Nothing has changed.")
    for recipe in site.pipeline.models:
        fit_set = FitSet.published(site.warehouse, recipe)
        for variant, made in publications(site, recipe).items():
            if fit_set and made:
                click.echo(f"  {made.name}, version {made.version}. {made.decision.summary}")
                if fit_set.fit_label(variant) == variant:
                    scores = figures(recipe.scoring, recipe.scoring.headline(fit_set.scores(variant)))
                    click.echo("".join(f"    {name:<24}{text}\n" for name, text in scores.items()), nl=False)


def print_problems(outcome: Outcome) -> None:
    """Show the warnings and what was left out. If anything was left out, exit with status 1."""
    for label, colour, problems in (
        ("Warning", "yellow", outcome.warnings),
        ("Failed", "red", outcome.failures),
    ):
        for problem in problems[:MOST_PROBLEMS_SHOWN]:
            click.echo(f"{click.style(label + ':', fg=colour)} {problem}", err=True)
        if len(problems) > MOST_PROBLEMS_SHOWN:
            click.echo(f"... and {len(problems) - MOST_PROBLEMS_SHOWN} more, in `ghost ui`.", err=True)
    if outcome.failures:
        raise SystemExit(1)


def print_next_steps(warehouse: Path, steps: dict[str, str]) -> None:
    """List commands to try, each with its purpose, pointed at `warehouse` unless it is the default."""
    where = (
        ""
        if warehouse.resolve() == Path("warehouse").resolve()
        else f" --warehouse {shlex.quote(str(warehouse))}"
    )
    click.secho("\nNext:", bold=True)
    for command, purpose in steps.items():
        click.echo(f"  {command}{where}  {click.style('# ' + purpose, dim=True)}")
