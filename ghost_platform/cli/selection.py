"""The options that pick matches from a large download."""

import click

from ghost_platform.cli.options import Command


def selection_options(command: Command) -> Command:
    """Adds `--competition` and `--season`, which the command receives as tuples."""
    for name in ("season", "competition"):
        text = f"Take only this {name}, by name or id. May be repeated."
        command = click.option(f"--{name}", multiple=True, metavar="NAME", help=text)(command)
    return command
