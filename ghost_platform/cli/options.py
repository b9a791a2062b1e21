"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import click

if TYPE_CHECKING:
    from pydantic import BaseModel

Command = Callable[..., Any]

warehouse_option = click.option(
    "--warehouse",
    type=click.Path(file_okay=False, path_type=Path),
    default="warehouse",
    envvar="GHOST_WAREHOUSE",
    show_default=True,
    show_envvar=True,
    help="The folder that holds tables, runs and models.",
)


def settings_options(
    model: type["BaseModel"], base: "BaseModel | None" = None
) -> Callable[[Command], Command]:
    """One option for each field of `model`, defaulting to `base`. The command receives them as `settings`."""
    from pydantic import ValidationError

    defaults = base or model()

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_settings(**options: Any) -> Any:
            try:
                settings = model(**{name: options.pop(name) for name in model.model_fields})
            except ValidationError as error:
                problem = error.errors()[0]
                flags = [_flag(str(name)) for name in problem["loc"]] or None
                raise click.BadParameter(f"{problem['input']}: {problem['msg']}.", param_hint=flags) from None
            return command(settings=settings, **options)

        for name, field in reversed(model.model_fields.items()):
            kind: Any = field.annotation
            click.option(
                f"{_flag(name)}/{_flag('no_' + name)}" if kind is bool else _flag(name),
                name,
                type=click.Choice(get_args(kind)) if get_origin(kind) is Literal else kind,
                default=getattr(defaults, name),
                show_default=True,
                help=field.description,
            )(with_settings)
        return with_settings

    return decorate


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
