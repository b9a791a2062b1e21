"""The `ghost` command."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from ghost_platform.errors import GhostError

COMMANDS = [
    "demo",
    "run",
    "remove",
    "accept",
    "ui",
    "sql",
    "models",
    "adapt",
    "score",
    "report",
    "similar",
    "inspect",
    "fetch",
    "simulate",
    "nfl",
]


class Ghost(click.Group):
    """Imports a command when it is asked for, and shows bad input as one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        if cmd_name in ("demo", "simulate"):
            command.add_command(getattr(import_module(f"{__name__}.nfl"), f"{cmd_name}_nfl"), "nfl")
        return command

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Our libraries make a million lasting objects, and looking through them for cycles takes seconds.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has gone.
        except (GhostError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Ghost, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ghost-platform")
def main() -> None:
    """Learn where a league-average player would stand, and grade real players against it.

    Start with `ghost demo`, or with `ghost run DATA_DIR` on your own matches.
    """
