"""The closing lines of a command that ran a job."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ghost_platform.orchestration.runner import Outcome

MOST_PROBLEMS_SHOWN = 12


def print_problems(outcome: "Outcome") -> None:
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
